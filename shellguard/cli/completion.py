"""shellguard completion"""

import click
from click.shell_completion import BashComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the script that completes shellguard's commands on Tab.

    \b
    bash: shellguard completion bash > ~/.local/share/bash-completion/completions/shellguard
    zsh:  shellguard completion zsh > FOLDER/_shellguard_completion, for a FOLDER in $fpath
    """
    # Under any other file name, zsh's second Tab only registers the function and completes nothing.
    click.echo(_SHELLS[shell](ctx.find_root().command, {}, "shellguard", "_SHELLGUARD_COMPLETE").source())
