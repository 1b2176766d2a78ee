import click

from shellguard.checkpoints import listing
from shellguard.checkpoints.plan import make_plan
from shellguard.cli import _restore
from shellguard.disk.project import project_root


@click.command()
@_restore.yes_option
@_restore.dry_run_option
def command(yes: bool, dry_run: bool) -> None:
    """Revert the last command that changed files.

    It takes the last one of this shell session, else of this project, else the newest. Run it again to go further
    back. A file that someone has changed since is kept. The exit status is 1 if not everything is as before.
    """
    store = _restore.settled_store()
    checkpoint = listing.last_command(store, _restore.session(), project_root(_restore.here()))
    if checkpoint is None:
        click.echo("Nothing to undo.")
        return
    click.echo(f"Undo {_restore.describe(checkpoint)}")
    plan = make_plan(store.objects, [checkpoint])
    _restore.carry_out(store, plan, f"undo: {checkpoint.label}", yes=yes, dry_run=dry_run)
