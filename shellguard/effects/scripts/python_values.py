"""The values that a Python script is read with. Text is `str`, and whatever cannot be told is UNKNOWN."""

import ast
from dataclasses import dataclass

from shellguard.effects.model import UNKNOWN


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


class Listing(list[object]):
    """Files that a pattern or a folder gave."""


Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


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
