import click

from shellguard.cli._switch import not_here


@click.command()
@click.argument("state", required=False, type=click.Choice(["on", "off"]))
def command(state: str | None) -> None:
    """Skip prompts in this shell. Blocks and checkpoints still apply.

    You are asked first. SHELLGUARD_STATUS is then `yolo`, for your prompt to show. `shellguard on` ends it.
    """
    raise not_here("yolo")
