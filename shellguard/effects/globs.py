"""Shell patterns, and the files that they match. In a pattern, a backslash makes the next character literal."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from shellguard.effects.limits import MOST_ENTRIES, TooMany
from shellguard.effects.listing import Arrival, Lister

_MAGIC = re.compile(r"(?:[^\\*?\[(]|\\.|\[(?![^\[]*\]))*+(?:[*?(]|\[)", re.S)
_SPECIAL = re.compile(r"[\\*?\[\]()|]")
_LONGEST_PATTERN = 1024


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def unescape(pattern: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", pattern) if "\\" in pattern else pattern


def is_pattern(pattern: str) -> bool:
    return _MAGIC.match(pattern) is not None


@lru_cache(maxsize=512)
def compiled(pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
    """For `fullmatch`. Slashes and leading dots are ordinary characters. Raises TooMany."""
    flags = re.I if ignore_case else 0
    if len(pattern) > _LONGEST_PATTERN:
        raise TooMany
    if "(" not in pattern and "[:" not in pattern:
        # The standard library's translation cannot backtrack without end, and needs no slow import.
        plain = re.sub(r"(?s)\\([*?\[])|\\(.)|(\[\^)", lambda m: f"[{m[1]}]" if m[1] else m[2] or "[!", pattern)
        return re.compile(fnmatch.translate(plain), flags)
    if pattern.count("*") + 2 * len(re.findall(r"[*+!]\(", pattern)) > 6 or re.search(r"[*+]\([^)]*[*(]", pattern):
        raise TooMany
    from wcmatch import fnmatch as extended

    return re.compile(extended.translate(pattern, flags=extended.EXTMATCH | extended.DOTMATCH, limit=0)[0][0], flags)


def from_regex(pattern: str, bare: str) -> str | None:
    """A POSIX regular expression for Python; None unless it means the same there and cannot take long.

    `bare`: those of `|()+?{}` that are special without a backslash.
    """

    def respell(found: re.Match[str]) -> str:
        char = found[0][-1]
        if found[0][0] == "[" or char not in "|()+?{}":
            return found[0]
        return char if (char in bare) == (found[0] == char) else "\\" + char

    pattern = re.sub(r"\[[^\]]+\]|\\.|[|()+?{}]", respell, pattern)
    foreign = re.search(r"\)[*+]|(?<!\\)\{|\(\?|\[[^\]]*[\[\\]|\\[^\W_bwsWS]|\\[<>`']|--|&&|\|\||~~|[\n\0]", pattern)
    repeats, choices = len(re.findall(r"(?<!\\)[*+]", pattern)), len(re.findall(r"(?<!\\)[?(]", pattern))
    if foreign or repeats > 3 or choices > 4 or len(pattern) > _LONGEST_PATTERN:
        return None
    try:
        return re.compile(pattern).pattern
    except re.error:
        return None


class Glob:
    def __init__(self, cwd: str, options: frozenset[str], lister: Lister, most: int = MOST_ENTRIES) -> None:
        self._cwd, self._options, self._lister, self._left = cwd, options, lister, most

    def matches(self, pattern: str) -> list[str]:
        """In the shell's order. Raises TooMany."""
        found = [""]
        *folders, last = pattern.split("/")
        for part in folders:
            found = [path for prefix in found for path in self._step(prefix, part, "/")]
        found = [path for prefix in found for path in self._step(prefix, last, "") if path]
        if not is_pattern(last):
            found = [path for path in found if os.path.lexists(self._lister.origin(os.path.join(self._cwd, path)))]
        return sorted(set(found))

    def _entries(self, prefix: str, dots: bool) -> Sequence[os.DirEntry[str] | Arrival]:
        entries = self._lister.entries(os.path.join(self._cwd, prefix), self._left)
        self._left -= len(entries)
        return entries if dots or "dotglob" in self._options else [e for e in entries if e.name[0] != "."]

    def _step(self, prefix: str, part: str, slash: str) -> Iterator[str]:
        if not is_pattern(part):
            yield prefix + unescape(part) + slash
        elif part == "**" and "globstar" in self._options:
            yield prefix
            pending = [prefix]
            while pending:
                folder = pending.pop()
                for entry in self._entries(folder, dots=False):
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(f"{folder}{entry.name}/")
                    elif slash:
                        continue
                    yield folder + entry.name + slash
        else:
            match = compiled(part, "nocaseglob" in self._options).fullmatch
            for entry in self._entries(prefix, dots=bool(re.match(r"(?:[@?*+]\((?:.*\|)?)?\.", part))):
                if match(entry.name) and (not slash or os.path.isdir(self._lister.origin(entry.path))):
                    yield prefix + entry.name + slash
