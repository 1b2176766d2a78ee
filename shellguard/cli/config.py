"""shellguard config"""

import json
import os
import sys
from typing import Any, get_origin

import click

from shellguard import config, places
from shellguard.config import files, keys, secrets
from shellguard.config.schema import Config
from shellguard.disk.project import project_root
from shellguard.errors import ConfigError
from shellguard.text import visible

_key = click.argument("key", shell_complete=lambda _, __, typed: [key for key in keys.every() if key.startswith(typed)])
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
# A value may be an option of some other program.
_ANY_VALUE = {"ignore_unknown_options": True}


def _show(value: Any, as_json: bool) -> None:
    from shellguard.config.splice import block

    value = keys.plain(value, masked=True)
    if as_json or not (isinstance(value, str) or value and isinstance(value, dict | list)):
        click.echo(json.dumps(value))
    else:
        click.echo(visible(value if isinstance(value, str) else "\n".join(block(value))))


def _in_force() -> Config:
    return config.load(places.profile(), project_root(os.getcwd()))


def _collection(text: str) -> Any:
    """A list or an entry in YAML's brackets. Anything else is one string, however it is spelt."""
    import yaml

    if text[:1] + text[-1:] not in ("[]", "{}"):
        return text
    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        raise ConfigError("""cannot read the brackets; quote each item, as in '["a *", "*b"]'""") from None


@click.group(invoke_without_command=True)
@_json
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """Show, change and check the settings.

    By itself, it shows the settings in force in this folder. A change applies to the next command.
    """
    if ctx.invoked_subcommand is None:
        _show(_in_force(), as_json)


@command.command()
@_key
@_json
def get(key: str, as_json: bool) -> None:
    """Print one setting or section, such as approvals.mode."""
    _show(keys.get(_in_force(), key), as_json)


@command.command("set", context_settings=_ANY_VALUE)
@_key
@click.argument("value")
def set_(key: str, value: str) -> None:
    """Change one setting, keeping the file's comments.

    A list is replaced whole: write it as '["a", "b"]'. `add` and `remove` change one item.
    """
    from shellguard.config import edit

    is_list = get_origin(keys.type_of(key)) is tuple
    edit.set_value(places.profile(), key, _collection(value) if is_list else value)
    _report(key)


@command.command(context_settings=_ANY_VALUE)
@_key
@click.argument("item")
def add(key: str, item: str) -> None:
    """Add an item to a list, such as approvals.deny."""
    from shellguard.config import edit

    edit.append(places.profile(), key, _collection(item) if item.startswith("{") else item)
    _report(key)


@command.command(context_settings=_ANY_VALUE)
@_key
@click.argument("item")
def remove(key: str, item: str) -> None:
    """Take an item out of a list."""
    from shellguard.config import edit

    if not edit.remove(places.profile(), key, _collection(item) if item.startswith("{") else item):
        raise ConfigError(f"{key} has no such item")
    _report(key)


def _report(key: str) -> None:
    value = keys.get(config.load(places.profile()), key)
    click.echo(f"In {places.config_file(places.profile())}:", err=True)
    _show({key: keys.plain(value, masked=True)}, False)


@command.command()
def path() -> None:
    """Print where the config file is."""
    click.echo(places.config_file(places.profile()))


@command.command("env-path")
def env_path() -> None:
    """Print where shellguard's own secrets are."""
    click.echo(places.secrets_file())


@command.command()
@click.argument("name")
def secret(name: str) -> None:
    """Save a secret, such as a bot's token, from a hidden prompt or standard input."""
    value = click.prompt(name, hide_input=True) if sys.stdin.isatty() else sys.stdin.read()
    secrets.put(name, value.strip())
    click.echo(f"Saved in {places.secrets_file()}.")


@command.command()
@_json
def check(as_json: bool) -> None:
    """Look for errors, typos and stale keys, in your config and this project's.

    Exits 1 for an error or a warning. A note is harmless.
    """
    from shellguard.upkeep.review import review

    remarks = review(places.profile(), project_root(os.getcwd()))
    ok = all(level == "note" for level, _ in remarks)
    if as_json:
        click.echo(json.dumps({"ok": ok, "remarks": [{"level": level, "text": text} for level, text in remarks]}))
    else:
        for level, text in remarks:
            click.echo(f"{level}: {visible(text)}")
        if ok:
            file = places.config_file(places.profile())
            click.echo(f"{file} is valid." if file.exists() else f"There is no {file}; the defaults hold.")
    sys.exit(not ok)


@command.command("edit")
def edit_() -> None:
    """Open the config in $VISUAL or $EDITOR. It is replaced only by a version that is valid."""
    from shellguard.config import edit

    file = places.config_file(places.profile())
    before = files.read(file)
    draft = before
    while (edited := click.edit(draft, extension=".yaml", require_save=False) or b"") != before:
        draft = edited
        try:
            edit.replace(places.profile(), before, draft)
        except ConfigError as error:
            click.echo(f"shellguard: {visible(str(error))}", err=True)
            if sys.stdin.isatty() and click.confirm("Edit again?", default=True):
                continue
            files.write(kept := file.with_suffix(".rejected"), draft)
            raise ConfigError(f"nothing was changed; your version is in {kept}") from None
        click.echo(f"Saved {file}.")
        return
    click.echo("No change.")
