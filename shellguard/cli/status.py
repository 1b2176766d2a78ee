import json
import os
import sys
from dataclasses import asdict

import click

from shellguard.cli._rows import row
from shellguard.disk.paths import shorten
from shellguard.text import listing, one_line

_MOST_ALLOWED = 5


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every list in full.")
def command(as_json: bool) -> None:
    """Show what guards this shell or wrapped agent right now.

    The exit status is 1 if protection is degraded: no live hook, switched off, a broken config, an unusable store.
    `shellguard doctor` tests new shells and every other path.
    """
    from shellguard.upkeep.status import gather

    try:
        status = gather(os.getcwd())
    except FileNotFoundError:  # the current folder has been deleted
        status = gather("/")
    if as_json:
        click.echo(json.dumps({"degraded": bool(status.problems), **asdict(status)}))
        sys.exit(bool(status.problems))

    where = f"`wrap` of {one_line(status.agent or 'a command')}" if status.wrapped else "this shell"
    verdict = click.style("DEGRADED", "red") if status.problems else click.style("on", "green")
    click.echo(f"shellguard is {verdict} in {where}")
    for problem in status.problems:
        row("  !", problem, "red")
    click.echo()
    notes = [status.attendance.replace("_", " ")] * (status.attendance != "attended")
    _fact("mode", ", ".join([status.mode, *notes, *[f"profile {status.profile}"] * bool(status.profile)]))
    _fact("YOLO", "ON: nothing is asked; blocks and checkpoints still apply" if status.yolo else "off", status.yolo)
    _fact("boundary", status.boundary)
    for name, layer in status.layers.items():
        colour = "green" if layer.active else "red" if layer.remedy else None
        row(f"{name:<12} {'on ' if layer.active else 'off'} ", layer.detail, colour)
    _fact("safe roots", "; and within ".join(map(_paths, status.safe_roots)) or "none: writes are not confined")
    for number, entry in enumerate(status.allowed[:_MOST_ALLOWED] or ["nothing for good"]):
        _fact("" if number else "allowed", one_line(entry, 200))
    if rest := status.allowed[_MOST_ALLOWED:]:
        _fact("", f"and {len(rest):,} more: `shellguard approvals list`")
    _fact("protected", _paths(status.protected, status.protected.index(".env.*") + 6))
    if status.unprotected:
        _fact("exempt", _paths(status.unprotected))
    _fact("pending", f"{listing(status.pending, 5)}: `shellguard approvals pending`" if status.pending else "no asks")
    sys.exit(bool(status.problems))


def _fact(name: str, text: str, is_alarming: bool = False) -> None:
    row(f"{name:<12}", text, "yellow" if is_alarming else None)


def _paths(paths: list[str], most: int = 20) -> str:
    return listing([shorten(path, "/") for path in paths], most)
