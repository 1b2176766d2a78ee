import os

import click


@click.command("prompt", hidden=True)
@click.argument("id")
def command(id: str) -> None:
    """Put a waiting ask to the person at this terminal. The shell hooks call this."""
    from shellguard.approvals import origin, prompt, queue

    origin.require_person()
    if ask := queue.get(id):
        prompt.prompt(os.open("/dev/tty", os.O_RDWR), ask)
