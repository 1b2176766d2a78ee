import click

from shellguard.cli._switch import not_here


@click.command()
def command() -> None:
    """Guard this shell again, after `off` or `yolo`."""
    raise not_here("on")
