"""shellguard backup"""

from pathlib import Path

import click

from shellguard.text import size
from shellguard.upkeep import backup


@click.command()
@click.argument("target", metavar="[FILE]", required=False, type=click.Path(path_type=Path))
@click.option("--config-only", is_flag=True, help="Leave out checkpoints and logs.")
def command(target: Path | None, config_only: bool) -> None:
    """Save the config, secrets, checkpoints and logs in one private archive.

    Prints the archive's path. FILE may be a folder; by default it is your home, which `uninstall --full` spares.
    """
    if target is None or target.is_dir():
        target = backup.new_path(target or Path.home(), "shellguard-backup")
    click.echo(backup.create(target, state=not config_only))
    click.echo(f"{size(target.stat().st_size)}. It holds your secrets, so keep it private.", err=True)
