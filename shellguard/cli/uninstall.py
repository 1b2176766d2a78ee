"""shellguard uninstall"""

import os
import sys

import click

from shellguard import places
from shellguard.errors import ShellguardError
from shellguard.text import visible
from shellguard.upkeep import uninstall
from shellguard.upkeep.source import is_managed


@click.command()
@click.option("--hooks", is_flag=True, help="Only unhook shells and agents; the program stays.")
@click.option("--full", is_flag=True, help="Also delete the config, secrets, checkpoints and logs.")
@click.option("-n", "--dry-run", is_flag=True, help="Only list what would be removed.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
def command(hooks: bool, full: bool, dry_run: bool, yes: bool) -> None:
    """Remove the hooks and the program, and keep your data.

    The rest of each rc file and of agents' settings stays as it was, and open shells stay usable.
    """
    if hooks and full:
        raise click.UsageError("choose one of --hooks and --full")
    steps = uninstall.steps("hooks" if hooks else "full" if full else "program")
    by_pip = not hooks and not is_managed()
    click.echo("\n".join(f"- {visible(what)}" for what, _ in steps) or "There is nothing to remove.")
    if steps and not dry_run:
        if not (yes or sys.stdin.isatty()):
            raise ShellguardError("nothing was removed; add --yes to go on without a terminal")
        if not yes:
            click.confirm("Checkpoints cannot be brought back. Go on?" if full else "Go on?", abort=True)
        for _, action in steps:
            action()
        click.echo("Done. Shells that are open stay guarded until they close." if hooks else "Done.")
        folders = dict.fromkeys((places.config_dir(), places.state_dir()))
        if not hooks and (kept := [str(folder) for folder in folders if os.path.exists(folder)]):
            click.echo(f"{'Other files' if full else 'Your data'} stayed in {visible(' and '.join(kept))}")
    if by_pip:
        click.echo(f"This copy was installed by pip or pipx; remove it from {visible(sys.prefix)} the same way.")
