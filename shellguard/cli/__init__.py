"""The `shellguard` command. Each module here is one subcommand, and is imported only when it is called."""

import importlib
import os
import re
import sys

import click

from shellguard import __version__
from shellguard.errors import ShellguardError
from shellguard.text import visible

USAGE_ERROR = 64


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name[:-3] for name in os.listdir(__path__[0]) if name.endswith(".py") and name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="shellguard", message="%(prog)s %(version)s")
@click.option("--profile", metavar="NAME", help="Use the config of this profile.")
def cli(profile: str | None) -> None:
    """Let an agent work unattended, lose nothing, and be asked almost never."""
    if profile is not None:
        if not re.fullmatch(r"\w[\w.-]*", profile):
            raise click.BadParameter("use letters, digits, dots and dashes", param_hint="--profile")
        os.environ["SHELLGUARD_PROFILE"] = profile


def main() -> None:
    # Click's own status for a usage error is 2, which `check` uses for "ask".
    click.UsageError.exit_code = USAGE_ERROR
    try:
        cli(prog_name="shellguard")
    except (ShellguardError, OSError) as error:
        click.echo(f"shellguard: {visible(str(error))}", err=True)
        sys.exit(1)
