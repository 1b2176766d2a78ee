"""Putting users' text on a screen."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

# Controls, bidirectional marks, zero-width characters, tags, and bytes that were not UTF-8.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    """Spell out every character that a terminal would hide or obey. Line ends and tabs stay."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int = 100) -> str:
    """`visible`, on one line of at most `width` characters."""
    line = visible(text.strip()[: width + 1]).replace("\n", "\\n").replace("\t", " ")
    return line if len(line) <= width else line[: width - 3] + "..."


def shared_start(items: Iterable[Sequence[object]]) -> int:
    """How many leading elements they all have in common."""
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*items, strict=False)))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Sequence[str], most: int = 3, total: int | None = None) -> str:
    """The first few names, and how many more there are."""
    rest = (len(names) if total is None else total) - min(most, len(names))
    return ", ".join(one_line(name, 80) for name in names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def size(number: float) -> str:
    for unit in ("B", "KB", "MB"):
        if number < 1024:
            return f"{number:.0f} {unit}"
        number /= 1024
    return f"{number:.1f} GB"
