import click

from shellguard.text import one_line


@click.command("approve")
@click.argument("id")
@click.option(
    "--session", "choice", flag_value="session", help="Also allow this rule in this project for that session."
)
@click.option("--always", "choice", flag_value="always", help="Also save this exact line for this project.")
def command(id: str, choice: str | None) -> None:
    """Approve a pending ask. A command that was refused runs once when it is tried again."""
    from shellguard.approvals import origin, queue

    origin.require_person()
    ask = queue.answer(id, "session" if choice == "session" else "always" if choice else "once", "person")
    click.echo(f"Approved: {one_line(ask.command)}")
    if not ask.is_waiting:
        click.echo("It runs when the agent tries it again.")
