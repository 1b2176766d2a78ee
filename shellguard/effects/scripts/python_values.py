"""The values that a Python script is read with. Text is `str`, and whatever cannot be told is UNKNOWN."""

import ast
from dataclasses import dataclass

from shellguard.effects.model import UNKNOWN
from shellguard.effects.scripts.host import derived

_MOST_ALTERNATIVES = 4


@dataclass(frozen=True, slots=True)
class Name:
    """A module, or something in one: "os.path.join"."""

    dotted: str


@dataclass(frozen=True, slots=True)
class Path:
    """A pathlib path, or a directory entry."""

    text: str


@dataclass(frozen=True, slots=True)
class Temporary:
    """What NamedTemporaryFile and TemporaryDirectory give."""

    text: str


@dataclass(frozen=True, slots=True)
class Method:
    owner: object
    name: str


@dataclass(frozen=True, slots=True)
class OneOf:
    """What a name holds after branches that disagree."""

    values: tuple[object, ...]


class Listing(list[object]):
    """Files that a pattern or a folder gave."""


Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def one_of(values: list[object]) -> object:
    found: list[object] = []
    # None is what a name holds until the script has something to put there.
    for value in [value for value in values if value is not None] or values:
        found += [each for each in (value.values if isinstance(value, OneOf) else [value]) if each not in found]
    if len(found) == 1 or (found and isinstance(found[0], Name)):
        return found[0]
    is_few = 0 < len(found) <= _MOST_ALTERNATIVES and all(isinstance(value, str | Path) for value in found)
    return OneOf(tuple(found)) if is_few else derived(found)


def text_of(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Path | Temporary):
        return value.text
    return str(value) if isinstance(value, int) else UNKNOWN


def join(parts: list[str]) -> str:
    """As os.path.join, which drops what stands before an absolute part."""
    path = ""
    for part in parts:
        path = part if part.startswith("/") or not path else f"{path.rstrip('/')}/{part}"
    return path
