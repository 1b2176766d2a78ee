import click

from shellguard import text
from shellguard.checkpoints.forget import forget
from shellguard.cli import _restore


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("-y", "--yes", is_flag=True, hidden=True)  # it never asks, but its siblings do
def command(paths: tuple[str, ...], yes: bool) -> None:
    """Remove every saved copy of a file, or of all files in a folder.

    The file itself is not touched. Undo can no longer bring back its earlier content.
    """
    store = _restore.settled_store(need_limits=True)
    for path in map(_restore.absolute, paths):
        result = forget(store, path)
        if not result.versions:
            click.echo(f"There is no saved copy of {_restore.name(path)}.")
            continue
        click.echo(f"Removed {text.count(result.versions, 'saved version')} of {_restore.name(path)}.")
        if result.twins:
            names = text.listing([_restore.name(twin) for twin in sorted(result.twins)])
            click.echo(f"The same content was saved as {names}; that is removed too.")
