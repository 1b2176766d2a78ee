"""Running one command for many items, as `xargs` and `find -exec` do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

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


@contextmanager
def deleting_under(rule: str, walk: Walk, items: Sequence[str]) -> Iterator[None]:
    start = len(walk.reading.effects)
    yield
    bulk = any(map(is_bulk, items))
    for effect in walk.reading.effects[start:]:
        if isinstance(effect, FileChange) and effect.action is Action.DELETE:
            effect.rule, effect.bulk = effect.rule or rule, effect.bulk or bulk
