"""shellguard restore"""

import os
from pathlib import Path

import click

from shellguard import places
from shellguard.errors import ShellguardError
from shellguard.text import count, visible
from shellguard.upkeep.restore import restore
from shellguard.upkeep.review import review


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Check the archive and say what would change.")
def command(file: Path, dry_run: bool) -> None:
    """Bring back what `shellguard backup` saved.

    Nothing is lost: checkpoints and logs are added to those here, and config that is replaced is backed up first.
    To get your own files back, use `undo` or `rollback`.
    """
    done = restore(file, dry_run=dry_run)
    for path in done.config:
        click.echo(f"{'Would write' if dry_run else 'Wrote'} {visible(str(path))}")
    added = f"{count(done.checkpoints, 'checkpoint')} and {count(done.entries, 'log line')}"
    click.echo(f"{'Would add' if dry_run else 'Added'} {added}.")
    if done.previous:
        click.echo(f"The config as it was is in {done.previous}")
    if done.config and not dry_run:
        for level, text in review(places.profile(), os.getcwd()):
            click.echo(f"{level}: {visible(text)}", err=True)
    if done.damaged:
        raise ShellguardError(f"{count(done.damaged, 'object')} in the backup could not be read; the rest is restored")
