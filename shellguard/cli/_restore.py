"""What `undo`, `rollback`, `checkpoints` and `forget` share."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from shellguard import config, text
from shellguard.checkpoints import listing
from shellguard.checkpoints.budget import Progress
from shellguard.checkpoints.entries import is_dir, parent_of
from shellguard.checkpoints.history import Checkpoint
from shellguard.checkpoints.plan import Plan, Step
from shellguard.checkpoints.restore import restore
from shellguard.checkpoints.store import Store, open_store
from shellguard.config.schema import Checkpoints
from shellguard.disk.paths import shorten
from shellguard.disk.project import project_root
from shellguard.errors import ConfigError, ShellguardError

_SHOWN = 20
_COLOURS = {"restore": "green", "revert": "yellow", "move back": "green", "reset": "yellow", "remove": "red"}

yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
dry_run_option = click.option("-n", "--dry-run", is_flag=True, help="Show every step, and change nothing.")


def here() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # the very thing to undo, perhaps
        return os.path.realpath(os.environ.get("PWD") or "/")


def absolute(path: str) -> str:
    """As the store spells it: links are followed, except a last one."""
    folder, name = os.path.split(os.path.normpath(os.path.join(here(), os.path.expanduser(path))))
    return os.path.join(os.path.realpath(folder), name)


def session() -> str:
    return os.environ.get("SHELLGUARD_SESSION", "")


def settled_store(*, need_limits: bool = False) -> Store:
    """The store, with the commands that have just ended in it."""
    from shellguard import places
    from shellguard.server.client import settle

    settle()
    try:
        return open_store(config.load(places.profile()).checkpoints)
    except ConfigError as error:
        if need_limits:
            raise
        # The broken file may be the very thing to undo. With no limits known, nothing may be evicted.
        click.echo(f"shellguard: {text.visible(str(error))}", err=True)
        return open_store(Checkpoints(max_snapshots=sys.maxsize, max_total_size_mb=1 << 30))


def scope(store: Store, everywhere: bool = False) -> str | None:
    """The project whose checkpoints are numbered: this one, if it has any."""
    project = project_root(here())
    return project if not everywhere and next(listing.checkpoints(store, project), None) else None


def name(path: str) -> str:
    return text.one_line(shorten(path, here()), 4096)


def age(checkpoint: Checkpoint) -> str:
    seconds = max(0, time.time() - checkpoint.time)
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{text.count(int(seconds // length), unit)} ago"
    return "just now"


def describe(checkpoint: Checkpoint) -> str:
    place = "" if checkpoint.cwd == here() else f", in {text.one_line(shorten(checkpoint.cwd, '/'))}"
    return f"{click.style(text.one_line(checkpoint.label), bold=True)} ({age(checkpoint)}{place})"


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise ShellguardError("nothing was changed: there is no terminal to confirm on; add --yes to go ahead")
    if not click.confirm(question):
        raise ShellguardError("nothing was changed")


@contextmanager
def progress_line() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield None
        return
    try:
        yield lambda note: click.echo(f"\r\x1b[K{note}", err=True, nl=False)
    finally:
        click.echo("\r\x1b[K", err=True, nl=False)


def show_steps(plan: Plan, most: int | None) -> int:
    """Gives the number of steps worth telling: a folder that comes or goes with its content is not one."""
    folders = {parent_of(step.path) for step in plan.steps}
    sources = {step.target.at for step in plan.steps if step.target}
    steps = [
        step
        for step in plan.steps
        if (step.now and step.target) or (step.path not in folders and (step.target or step.path not in sources))
    ]
    steps.sort(key=lambda step: "/.git/" in step.path)  # a person's own files first
    for step in steps[:most]:
        verb, detail = _verb(step)
        slash = "/" if is_dir(step.target or step.now) else ""
        click.echo(f"  {click.style(verb.ljust(9), fg=_COLOURS[verb])} {name(step.path)}{slash}{detail}")
    if most and len(steps) > most:
        click.echo(f"  ... and {len(steps) - most:,} more (--dry-run lists all)")
    return len(steps)


def _verb(step: Step) -> tuple[str, str]:
    path, now, target = step
    if target is None:
        return "remove", ""
    if target.at not in ("", path):
        return "move back", f" (from {name(target.at)})"
    if now is None:
        return "restore", ""
    if not target.at and not (is_dir(now) and is_dir(target)):
        return "revert", ""
    if now.mode != target.mode:
        return "reset", f" (mode {now.mode & 0o7777:o} to {target.mode & 0o7777:o})"
    return "reset", " (time)" if now.access == target.access else " (owner)"


def show_exceptions(plan: Plan) -> None:
    for word, colour, paths in (
        ("skip", None, plan.notes),
        ("keep", "cyan", plan.kept),
        ("cannot", "red", plan.missing),
    ):
        for path, why in sorted(paths.items()):
            click.echo(f"  {click.style(word.ljust(9), fg=colour)} {name(path)} ({text.one_line(why, 4096)})")


def carry_out(store: Store, plan: Plan, label: str, *, yes: bool, dry_run: bool, everywhere: bool = False) -> None:
    """Show a plan, confirm it, restore, and say how it went. Exits with 1 if the restore is partial."""
    total = show_steps(plan, None if dry_run else _SHOWN)
    show_exceptions(plan)
    if dry_run:
        click.echo("Dry run: nothing was changed.")
        return
    if plan.steps or plan.kept or plan.missing:
        confirm("Go ahead?", yes)
    with progress_line() as progress:
        failed = restore(store, plan, label=label, cwd=here(), session=session(), progress=progress)
    for path, why in failed.items():
        click.echo(f"shellguard: could not restore {name(path)}: {text.one_line(why, 4096)}", err=True)
    left = {*failed, *plan.kept, *plan.missing}
    if left:
        names = text.listing([name(path) for path in sorted(left)])
        hint = f"; `{_override(store, plan, everywhere)}` overwrites what was kept" if plan.kept else ""
        raise ShellguardError(f"the restore is partial. Not as before: {names}{hint}")
    if plan.steps:
        click.echo(f"Reverted {text.count(total, 'change')}. `{_rollback(store, None, everywhere)}` takes that back.")
    elif any(why.startswith("not saved") for why in plan.notes.values()):
        raise ShellguardError("nothing was restored: what the command removed was not saved; build it again")
    else:
        click.echo("Nothing to do: the files are as they were before.")
    if plan.steps and os.path.isdir(here()) and not os.stat(".").st_nlink:
        click.echo('This shell is still in the deleted folder: run `cd "$PWD"`.')


def _override(store: Store, plan: Plan, everywhere: bool) -> str:
    return _rollback(store, plan.checkpoints[-1], everywhere) + (" FILE --all" if plan.kept else " --all")


def _rollback(store: Store, wanted: Checkpoint | None, everywhere: bool) -> str:
    """The command that returns to before a checkpoint, by default the newest, from this folder."""
    wanted = wanted or next(listing.checkpoints(store))
    project = scope(store, everywhere)
    flag = everywhere or (project is not None and not wanted.belongs_to(project))
    ids = (found.id for found in listing.checkpoints(store, None if flag else project))
    number = next((number for number, id in enumerate(ids, 1) if id == wanted.id), "N")
    return f"shellguard rollback{' --everywhere' if flag else ''} {number}"
