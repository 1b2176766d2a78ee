import json
import sys

import click

from shellguard.cli._rows import row
from shellguard.text import count

_LOOKS = {"ok": ("ok", "green"), "note": ("note", None), "warning": ("warn", "yellow"), "failure": ("FAIL", "red")}


@click.command()
@click.option("--fix", is_flag=True, help="Mend permissions, rc blocks and a stuck resident process; check again.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=15,
    show_default=True,
    metavar="SECONDS",
    help="How long each step of a probe may take.",
)
def command(fix: bool, as_json: bool, timeout: float) -> None:
    """Prove that the guard works, and audit its settings.

    It sends harmless probes through your own bash and zsh, wrap, the gate, connected agents, and a checkpoint and
    restore. The exit status is 1 if a check fails; warnings and notes leave it 0.
    """
    from shellguard.cli._restore import here
    from shellguard.upkeep import doctor

    results = doctor.examine(here(), timeout)
    fixed = doctor.mend(results) if fix else []
    if fixed:
        results = doctor.examine(here(), timeout)
    failures, warnings = (sum(result.level == level for result in results) for level in ("failure", "warning"))
    if as_json:
        click.echo(json.dumps({"healthy": not failures, "checks": [one.as_json() for one in results], "fixed": fixed}))
        sys.exit(bool(failures))

    for line in fixed:
        row("fix ", line, "cyan")
    width = max(len(result.name) for result in results)
    for result in results:
        word, colour = _LOOKS[result.level]
        row(f"{word:<4}  {result.name:<{width}} ", result.detail, colour)
        if result.remedy:
            row(" " * (width + 7), f"-> {result.remedy}")
    summary = f"{count(failures, 'check')} failed" if failures else "Healthy"
    summary += f", with {count(warnings, 'warning')}." if warnings else "."
    if not fix and (mendable := sum(result.fix is not None for result in results)):
        summary += f" `shellguard doctor --fix` mends {mendable}."
    click.echo("\n" + click.style(summary, "red" if failures else "green"))
    sys.exit(bool(failures))
