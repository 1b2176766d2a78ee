import click

from shellguard import agents


@click.command()
@click.argument("agent", type=click.Choice(agents.NAMES), required=False)
@click.option("--all", "every", is_flag=True, help="Every agent that is connected.")
def command(agent: str | None, every: bool) -> None:
    """Take shellguard's hooks out of an agent's settings.

    A file that has not changed since `connect` is put back byte for byte.
    """
    from shellguard.agents import connect
    from shellguard.disk.paths import shorten
    from shellguard.text import visible

    if bool(agent) == every:
        raise click.UsageError("name one agent, or give --all")
    changed = connect.disconnect(agent) if agent else connect.disconnect_all()
    for path in changed:
        click.echo(f"{'Changed' if path.exists() else 'Removed'} {visible(shorten(str(path), '/'))}")
    if agent:
        click.echo(f"{agents.adapter(agent).title} {'is disconnected' if changed else 'was not connected'}.")
    elif not changed:
        click.echo("No agent was connected.")
