import click

from shellguard.cli._switch import not_here


@click.command()
def command() -> None:
    """Stop guarding this shell: nothing is checked or saved until `on`.

    You are asked first. Other shells stay guarded.
    """
    raise not_here("off")
