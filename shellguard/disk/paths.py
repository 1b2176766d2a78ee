"""Absolute paths as strings. pathlib is too slow for the path that every command takes."""

import os
from collections.abc import Iterator


def within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return path.startswith(folder) and (len(path) == len(folder) or path[len(folder)] == "/" or folder == "/")


def lineage(path: str) -> Iterator[str]:
    """The path, then each folder above it, short of the root."""
    while len(path) > 1:
        yield path
        path = path.rpartition("/")[0]


def lstat(path: str) -> os.stat_result | None:
    """None where there is nothing that this user could reach."""
    try:
        return os.lstat(path)
    except (OSError, ValueError):
        return None


def shorten(path: str, cwd: str) -> str:
    """The path as a person in `cwd` would write it."""
    if path != cwd and cwd != "/" and within(path, cwd):
        return path[len(cwd) + 1 :]
    home = os.path.expanduser("~")
    return "~" + path[len(home) :] if home != "/" and within(path, home) else path
