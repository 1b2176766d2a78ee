"""A tool call, in the same terms for every agent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from shellguard.effects.model import Action
from shellguard.errors import ShellguardError

Json = Mapping[str, Any]
Changes = Sequence[tuple[Action, str]]

_PATCH_HEADER = re.compile(r"^[ \t]*\*\*\* ?(Add|Update|Delete|Move)[ \t]+(?:File|to):[ \t]*(.*\S)", re.M)
_PATCH_ACTIONS = {"Add": Action.REPLACE, "Update": Action.EDIT, "Delete": Action.DELETE}


@dataclass(slots=True)
class Call:
    """It has a shell line, the arguments of a program, or the files that it changes."""

    line: str = ""
    argv: Sequence[str] = ()
    changes: Changes = ()
    folder: str = ""  # where it runs, if that is not the agent's current folder
    background: bool = False  # it goes on after the tool has returned


def text(fields: Json, *names: str) -> str:
    """The first of these fields that is there. One must be."""
    value = next((fields[name] for name in names if fields.get(name) is not None), None)
    if not isinstance(value, str):
        raise ShellguardError(f"the agent sent no text as {names[0]}")
    return value


def optional(fields: Json, *names: str) -> str:
    return text(fields, *names) if any(fields.get(name) is not None for name in names) else ""


def table(fields: Json, name: str) -> Json:
    value = fields.get(name)
    return value if isinstance(value, dict) else {}


def one_file(action: Action, fields: Json, *names: str) -> Call:
    return Call(changes=[(action, text(fields, *names))])


def patch(source: str) -> Call:
    """The `*** Begin Patch` format. A move is `Move to: new` below the old name, or `Move File: old -> new`."""
    changes: list[tuple[Action, str]] = []
    for verb, name in _PATCH_HEADER.findall(source):
        if verb != "Move":
            changes.append((_PATCH_ACTIONS[verb], name))
            continue
        old, _, new = name.rpartition("->")
        if old or changes:
            changes += [(Action.DELETE, old.strip() or changes.pop()[1]), (Action.REPLACE, new.strip())]
    if not changes:
        raise ShellguardError("the patch names no file")
    return Call(changes=changes)
