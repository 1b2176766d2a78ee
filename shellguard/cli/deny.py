import click

from shellguard.text import one_line


@click.command("deny")
@click.argument("id")
def command(id: str) -> None:
    """Deny a pending ask."""
    from shellguard.approvals import origin, queue

    origin.require_person()
    click.echo(f"Denied: {one_line(queue.answer(id, 'deny', 'person').command)}")
