"""Patterns that a program, not the shell, expands."""

from itertools import islice

from shellguard.effects.model import UNKNOWN, Word
from shellguard.effects.programs._files import MOST_FILES


def bulk(text: str) -> Word:
    word = Word(text)
    word.bulk = True
    return word


def matches(pattern: str, cwd: str, *, braces: bool = False, hidden: bool = False, deep: bool = True) -> list[Word]:
    """The names that match, as the pattern spells them. Too many to list are one unknown name."""
    from wcmatch import glob

    flags = (glob.GLOBSTAR if deep else 0) | (glob.BRACE if braces else 0) | (glob.DOTGLOB if hidden else 0)
    found = list(islice(glob.iglob(pattern, flags=flags, root_dir=cwd, limit=0), MOST_FILES + 1))
    if len(found) > MOST_FILES:
        start = next(at for at, letter in enumerate(pattern) if letter in "*?[{")
        return [bulk(pattern[:start] + UNKNOWN)]
    return [bulk(name) for name in sorted(found)]
