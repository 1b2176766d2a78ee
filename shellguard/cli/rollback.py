import json
import shutil
import time
from dataclasses import asdict
from itertools import islice

import click

from shellguard import text
from shellguard.checkpoints import history, listing
from shellguard.checkpoints.diff import diff_lines
from shellguard.checkpoints.plan import make_plan
from shellguard.checkpoints.store import Store
from shellguard.cli import _restore
from shellguard.disk.paths import shorten
from shellguard.errors import ShellguardError

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_PUBLIC = ("id", "label", "cwd", "project", "session", "created", "changed", "deleted", "restore")


@click.command()
@click.argument("words", nargs=-1, metavar="[diff] [N] [FILE]...")
@click.option("--all", "force", is_flag=True, help="Also overwrite and remove what someone has changed or made since.")
@click.option("-e", "--everywhere", is_flag=True, help="Number the checkpoints of all projects, not only this one's.")
@click.option("--limit", type=click.IntRange(0), default=30, show_default=True, help="How many to list; 0 for all.")
@click.option("--json", "as_json", is_flag=True, help="List as JSON.")
@_restore.yes_option
@_restore.dry_run_option
def command(
    words: tuple[str, ...], force: bool, everywhere: bool, limit: int, as_json: bool, yes: bool, dry_run: bool
) -> None:
    """List checkpoints, preview one, or return to the state before one.

    \b
    rollback           list this project's checkpoints; 1 is the newest
    rollback diff N    preview what `rollback N` would change
    rollback N         return to the state before N
    rollback N FILE    restore only that file or folder
    """
    is_diff = words[:1] == ("diff",)
    number, *files = words[is_diff:] or ("1",)
    if not number.isdecimal() or len(number) > 9 or not int(number):
        raise click.UsageError(f"{text.one_line(number)} is not a checkpoint's number; they count from 1")
    if force and not words:
        raise click.UsageError("--all needs a checkpoint's number; --everywhere lists those of all projects")
    store = _restore.settled_store()
    project = _restore.scope(store, everywhere)
    if not words:
        _list(store, project, limit, as_json)
        return
    chosen = list(islice(listing.checkpoints(store, project), int(number)))
    if len(chosen) < int(number):
        raise ShellguardError(f"there is no checkpoint {number}: the list has {text.count(len(chosen), 'checkpoint')}")
    if project is None and not everywhere:  # a stray folder's list must not revert other projects along the way
        chosen = [found for found in chosen if found.project == chosen[-1].project]
    plan = make_plan(store.objects, chosen, [_restore.absolute(file) for file in files], force)
    if files and not plan.matched:
        raise ShellguardError(f"neither checkpoint {number} nor a later one changed {text.listing(files)}")
    click.echo(f"Back to before {_restore.describe(chosen[-1])}")
    if is_diff:
        for line in diff_lines(store.objects, plan, _restore.here()):
            is_title = line.startswith(("--- ", "+++ "))
            click.secho(line, fg=None if is_title else _COLOURS.get(line[:1]), bold=is_title)
        if not plan.steps:
            click.echo("Nothing would change.")
    else:
        label = f"rollback to before: {chosen[-1].label}"
        _restore.carry_out(store, plan, label, yes=yes, dry_run=dry_run, everywhere=everywhere)


def _list(store: Store, project: str | None, limit: int, as_json: bool) -> None:
    rest = listing.checkpoints(store, project)
    found, undone = list(enumerate(islice(rest, limit or None), 1)), history.undone(store.objects)
    if as_json:
        rows = [
            {"number": number, "time": each.time, "undone": each.id in undone}
            | {key: value for key, value in asdict(each).items() if key in _PUBLIC}
            for number, each in found
        ]
        click.echo(json.dumps(rows, indent=2))
        return
    if not found:
        click.echo("No checkpoints yet.")
        return
    click.echo(f"Checkpoints of {text.one_line(shorten(project, '/')) if project else 'all projects'}")
    click.secho(f"{'N':>4}  {'When':15}  {'New':>5} {'Changed':>7} {'Deleted':>7}  Command", bold=True)
    for number, each in found:
        when = time.strftime("%b %d %H:%M:%S", time.localtime(each.time))
        counts = f"{each.created or '-':>5} {each.changed or '-':>7} {each.deleted or '-':>7}"
        place = "" if project else f"  in {text.one_line(shorten(each.project, '/'))}"
        note = " (undone)" if each.id in undone else " (build output)" if each.minor else ""
        start = f"{number:>4}  {when}  {counts}  "
        room = shutil.get_terminal_size((140, 0)).columns - len(start + note + place)
        click.secho(start + text.one_line(each.label, max(room, 30)) + note + place, dim=bool(note))
    if next(rest, None):
        click.echo("There are older ones: --limit 0 lists all.")
