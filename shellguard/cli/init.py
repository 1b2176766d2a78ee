import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh"]))
def command(shell: str) -> None:
    """Print the lines that hook a shell.

    \b
    Append them to the rc file:  shellguard init bash >> ~/.bashrc
    or have them made each time: eval "$(shellguard init zsh)"

    The first starts no Python when a shell opens. install.sh does it for you.
    """
    from shellguard.upkeep.rc import init_lines

    click.echo(init_lines(shell), nl=False)
