"""Running one command for many items, as `xargs` and `find -exec` do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

from shellguard.effects.inert import INERT
from shellguard.effects.limits import MOST_TURNS
from shellguard.effects.model import Action, FileChange, Walk, is_bulk
from shellguard.effects.streams import any_of

GREPS = ("grep", "egrep", "fgrep", "ggrep", "zgrep", "rg", "ag", "ack")
# One run for each file does the same as one run for all.
TAKE_MANY = frozenset("rm rmdir shred chmod chown chgrp touch sed gzip truncate dos2unix cat head tail".split())


def only_looks(argv: Sequence[str]) -> bool:
    """Whether it matters nothing which files the command gets, so that they need not be searched for."""
    return bool(argv) and (argv[0] in INERT or argv[0] in GREPS or argv[0] in ("ls", "diff"))


def lists_its_files(argv: Sequence[str]) -> bool:
    """`grep -l`, which prints some of the names that it is given."""
    flags = (word for word in argv[1:] if word.startswith("-"))
    return argv[0] in GREPS and any(
        flag.startswith("--files-") or (flag[1:2] != "-" and "l" in flag.lower()) for flag in flags
    )


def few(items: Sequence[str]) -> Sequence[str]:
    return items if len(items) <= MOST_TURNS else [any_of(items)]


def whole_folders(walk: Walk) -> dict[str, set[str]]:
    """The folders in which a `find` of this line has matched every file, with those files."""
    return cast(dict[str, set[str]], walk.notes.setdefault("whole folders", {}))


@contextmanager
def deleting_under(rule: str, walk: Walk, items: Sequence[str]) -> Iterator[None]:
    start = len(walk.reading.effects)
    yield
    bulk = any(map(is_bulk, items))
    changes = (effect for effect in walk.reading.effects[start:] if isinstance(effect, FileChange))
    deletions = {}
    for change in (change for change in changes if change.action is Action.DELETE):
        deletions[change.path] = change
        change.rule, change.bulk = change.rule or rule, change.bulk or bulk
    for folder, files in whole_folders(walk).items():
        if len(files) > 1 and files <= deletions.keys():  # to empty a home is to delete it
            walk.emit(replace(deletions[min(files)], path=folder, recursive=True))
