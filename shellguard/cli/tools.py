"""`shellguard tools`."""

import json
import os
import textwrap

import click

from shellguard import config, places
from shellguard.disk.project import project_root
from shellguard.rules.tools import FAMILIES, NICKNAMES, disabled_families

_NAMES = click.argument(
    "families", metavar="FAMILY...", nargs=-1, required=True, type=click.Choice([*FAMILIES, *NICKNAMES])
)


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Refuse a whole family of programs, or allow it again."""
    if context.invoked_subcommand is None:
        context.invoke(list_families)


@command.command("list")
@click.option("-v", "--verbose", is_flag=True, help="Name each family's programs.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_families(verbose: bool, as_json: bool) -> None:
    """Show the families, and which are disabled here."""
    off = _disabled_here()
    if as_json:
        rows = [
            {"family": name, "enabled": name not in off, "about": tools.about, "programs": tools.programs.split()}
            for name, tools in FAMILIES.items()
        ]
        click.echo(json.dumps(rows, indent=2))
        return
    for name, tools in FAMILIES.items():
        state = click.style("disabled", fg="red") if name in off else "enabled "
        click.echo(f"{name:15} {state}  {tools.about}")
        if verbose:
            click.echo(
                textwrap.fill(
                    tools.programs, 100, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
                )
            )


@command.command()
@_NAMES
def disable(families: tuple[str, ...]) -> None:
    """Refuse every program of these families, in every mode."""
    _change(families, enabled=False)


@command.command()
@_NAMES
def enable(families: tuple[str, ...]) -> None:
    """Judge the programs of these families command by command again."""
    _change(families, enabled=True)


def _change(names: tuple[str, ...], enabled: bool) -> None:
    from shellguard.config.edit import set_value

    chosen = disabled_families(names)
    before = config.load(places.profile()).tools.disabled
    after = [name for name in before if NICKNAMES.get(name, name) not in chosen] + ([] if enabled else sorted(chosen))
    if set(after) != set(before):
        set_value(places.profile(), "tools.disabled", after)
    still = _disabled_here()
    for name in sorted(chosen):
        note = ", but this project's .shellguard.yaml disables it" if enabled and name in still else ""
        click.echo(f"{name}: {'enabled' if enabled else 'disabled'}{note}")


def _disabled_here() -> set[str]:
    return disabled_families(config.load(places.profile(), project_root(os.getcwd())).tools.disabled)
