import json
from dataclasses import asdict

import click

from shellguard import text
from shellguard.checkpoints import forget as forgetting
from shellguard.checkpoints import listing
from shellguard.checkpoints import prune as pruning
from shellguard.cli import _restore, forget
from shellguard.disk.paths import shorten
from shellguard.disk.project import project_root

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """Show the size of the checkpoint store, and tend it."""
    if context.invoked_subcommand is None:
        context.invoke(status, as_json=as_json)


command.add_command(forget.command, "forget")


@command.command()
@json_option
def status(as_json: bool) -> None:
    """Show the size of the store, by project. Content that projects share counts for each."""
    store = _restore.settled_store(need_limits=True)
    found = listing.status(store)
    if as_json:
        click.echo(json.dumps(asdict(found), indent=2))
        return
    most = text.size(store.limits.max_total_size_mb * 2**20)
    click.echo(f"{text.one_line(shorten(found.folder, '/'))}: {text.size(found.size)} of {most}")
    if not store.limits.enabled:
        click.echo("Checkpoints are off (checkpoints.enabled).")
    if found.projects:
        click.secho(f"{'Size':>9}  {'Checkpoints':>11}  Project", bold=True)
    for row in found.projects:
        click.echo(f"{text.size(row.size):>9}  {row.checkpoints:>11,}  {text.one_line(shorten(row.project, '/'))}")
    if found.problem:
        click.secho(text.one_line(found.problem, 300), fg="red")


@command.command()
def prune() -> None:
    """Compress the store and evict what is past its limits. This also happens by itself."""
    store = _restore.settled_store(need_limits=True)
    with _restore.progress_line() as progress:
        result = pruning.prune(store, progress)
    store.objects.remove("prune.log")
    if result.damaged:
        click.echo(f"Dropped {text.count(result.damaged, 'damaged checkpoint')}.")
    evicted = text.count(result.evicted, "checkpoint")
    click.echo(f"Evicted {evicted} and freed {text.size(result.freed)}. The store holds {text.size(result.size)}.")


@command.command()
@click.option("--project", "only_here", is_flag=True, help="Only this project's.")
@_restore.yes_option
def clear(only_here: bool, yes: bool) -> None:
    """Delete every checkpoint. This cannot be undone."""
    store = _restore.settled_store(need_limits=True)
    project = project_root(_restore.here()) if only_here else None
    whose = text.one_line(shorten(project, "/")) if project else "all projects"
    _restore.confirm(f"Delete the checkpoints of {whose} for good?", yes)
    click.echo(f"Deleted {text.count(forgetting.clear(store, project), 'checkpoint')}.")
