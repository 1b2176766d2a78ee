"""shellguard profile"""

import json
from typing import TextIO

import click

from shellguard import config, places
from shellguard.config import keys
from shellguard.config.schema import Config

_DEFAULT = "default"


def _names() -> list[str]:
    return sorted({_DEFAULT, *(path.stem for path in (places.config_dir() / "profiles").glob("*.yaml"))})


@click.group()
def command() -> None:
    """List and export configs.

    `shellguard --profile NAME` or SHELLGUARD_PROFILE selects one. To make one:
    shellguard --profile NAME config set KEY VALUE
    """


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_(as_json: bool) -> None:
    """Name the profiles, with a star at the one in use."""
    active = places.profile() or _DEFAULT
    if as_json:
        click.echo(json.dumps([{"name": name, "active": name == active} for name in _names()]))
    else:
        click.echo("\n".join(f"{'*' if name == active else ' '} {name}" for name in _names()))


@command.command()
@click.argument(
    "name", required=False, shell_complete=lambda _, __, typed: [name for name in _names() if name.startswith(typed)]
)
@click.option("-o", "--output", type=click.File("x", "utf-8"), default="-", help="A new file to write to.")
def export(name: str | None, output: TextIO) -> None:
    """Print a profile as a config file without secrets, for sharing.

    It holds the settings that differ from the defaults. Comments and unknown keys are left out, since either could
    hold a secret.
    """
    from shellguard.config.splice import block

    name = name or places.profile()
    settings = config.load(None if name == _DEFAULT else name)
    lines = block(_changed(keys.plain(settings, masked=True), keys.plain(Config())))
    click.echo("\n".join(lines or ["# Every setting has its default."]), output)


def _changed(values: dict[str, object], defaults: dict[str, object]) -> dict[str, object]:
    return {
        name: _changed(value, default) if isinstance(value, dict) and isinstance(default, dict) else value
        for name, value in values.items()
        if value != (default := defaults.get(name))
    }
