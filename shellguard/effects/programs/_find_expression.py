"""find's expression. A test that is not understood may hold or not, so the matches are never too few."""

import math
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from shellguard.disk.paths import lstat
from shellguard.effects import globs
from shellguard.effects.limits import TooMany
from shellguard.effects.model import Command, known


@dataclass(slots=True)
class Entry:
    shown: str  # as find prints it
    path: str
    name: str
    kind: str  # as for -type
    depth: int
    pruned: bool = False


@dataclass(slots=True)
class Deed:
    name: str  # -print, -delete, -exec, ...
    words: Sequence[str] = ()
    batched: bool = False
    matches: list[Entry] = field(default_factory=list)


# True, False, or None for "perhaps". The flag says whether find is sure to get this far.
Test = Callable[[Entry, bool], bool | None]

_PRINTS = {"-print": 0, "-print0": 0, "-ls": 0, "-printf": 1, "-fprint": 1, "-fprint0": 1, "-fls": 1, "-fprintf": 2}
_ALWAYS = frozenset("-true -depth -d -xdev -mount -noleaf -follow -ignore_readdir_race -nowarn -warn -quit".split())
_BARE = frozenset("-readable -writable -executable -nouser -nogroup -daystart".split())
_UNITS = {"c": 1, "w": 2, "b": 512, "": 512, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}


def _perhaps(entry: Entry, sure: bool) -> None:
    return None


def _series(tests: list[Test], decisive: bool) -> Test:
    """`and` stops at the first False, and `or` at the first True."""

    def test(entry: Entry, sure: bool) -> bool | None:
        result: bool | None = not decisive
        for part in tests:
            value = part(entry, sure and result is not None)
            if value is decisive:
                return decisive
            result = None if value is None else result
        return result

    return tests[0] if len(tests) == 1 else test


class Expression:
    def __init__(self, words: Sequence[str], command: Command, extended: bool = False) -> None:
        self._bare = "|()+?{}" if extended else "+?"
        self._words, self._command = list(words[::-1]), command
        self.deeds: list[Deed] = []
        self.depths = {"-mindepth": 0, "-maxdepth": 1 << 30}
        self.depth_first = not {"-depth", "-d", "-delete"}.isdisjoint(words)
        self.narrows = False  # some test picks among the files
        self._day_start = "-daystart" in words
        tests = []
        while self._words:  # more than once only if a parenthesis is unmatched
            tests.append(self._either())
            del self._words[-1:]
        if not self.deeds:
            tests.append(self._deed(Deed("-print")))
        self.test = _series(tests, False)

    def _next(self) -> str:
        return self._words.pop() if self._words else ""

    def _either(self) -> Test:
        alternatives: list[list[Test]] = [[]]
        before: list[Test] = []  # what comes before a comma counts only for its deeds
        while self._words and self._words[-1] != ")":
            word = self._next()
            if word in ("-o", "-or"):
                alternatives.append([])
                self.narrows = True
            elif word == ",":
                before.append(_series([*(_series(tests, False) for tests in alternatives), lambda *_: True], True))
                alternatives = [[]]
            elif word not in ("-a", "-and"):
                alternatives[-1].append(self._term(word))
        return _series([*before, _series([_series(tests, False) for tests in alternatives], True)], False)

    def _term(self, word: str) -> Test:
        if word in ("!", "-not"):
            inner, self.narrows = self._term(self._next()), True
            return lambda entry, sure: None if (value := inner(entry, sure)) is None else not value
        if word == "(":
            group = self._either()
            self._next()
            return group
        if word in _PRINTS or word == "-delete":
            return self._deed(Deed(word, [self._next() for _ in range(_PRINTS.get(word, 0))]))
        if word in ("-exec", "-execdir", "-ok", "-okdir"):
            words: list[str] = []
            while self._words and self._words[-1] != ";" and (self._words[-1], words[-1:]) != ("+", ["{}"]):
                words.append(self._next())
            return self._deed(Deed(word, words, batched=self._next() == "+"))
        if word == "-regextype":
            dialect = self._next()
            self._bare = "|()+?{}" if re.search("extended|egrep|awk", dialect) else "+?" if "emacs" in dialect else ""
            return lambda *_: True
        if word in self.depths:
            if (value := self._next()).isdecimal():
                self.depths[word] = int(value[:9])
                self.narrows |= word == "-maxdepth" or self.depths[word] > 1
            return lambda *_: True
        if word in _ALWAYS:
            return lambda *_: True
        self.narrows |= (word, *self._words[-1:]) not in (("-type", "f"), ("-name", "*"), ("-path", "*"))
        return self._picking(word)

    def _deed(self, deed: Deed) -> Test:
        self.deeds.append(deed)

        def test(entry: Entry, sure: bool) -> bool | None:
            deed.matches.append(entry)
            return True if deed.name in _PRINTS or deed.batched else None

        return test

    def _prune(self, entry: Entry, sure: bool) -> bool:
        entry.pruned |= sure and not self.depth_first
        return True

    def _picking(self, word: str) -> Test:
        if word == "-prune":
            return self._prune
        if word == "-false":
            return lambda *_: False
        if word == "-empty":
            return _is_empty
        if word in _BARE or not word.startswith("-") or not known(value := self._next()):
            return _perhaps
        if word in ("-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename"):
            try:
                match = globs.compiled(re.sub(r"(?<!\\)[()]", r"\\\g<0>", value), word[1] == "i").fullmatch
            except TooMany:
                return _perhaps
            by_name = word in ("-name", "-iname")
            return lambda entry, _: match(entry.name if by_name else entry.shown) is not None
        if word in ("-regex", "-iregex") and (source := globs.from_regex(value, self._bare)):
            regex = re.compile(source, re.S | (re.I if word == "-iregex" else 0))
            return lambda entry, _: regex.fullmatch(entry.shown) is not None
        if word == "-perm" and re.fullmatch(r"[-/]?[0-7]{1,4}", value):
            return _permitting(value)
        if word == "-type":
            return lambda entry, _: entry.kind in value if entry.kind else None if value not in "fdl" else False
        if word == "-newer" and (other := lstat(self._command.path(value))):
            return lambda entry, _: (info := lstat(entry.path)) and info.st_mtime_ns > other.st_mtime_ns
        number = re.fullmatch(r"([-+]?)(\d{1,15})([cwbkMG]?)", value)
        if number and (word == "-size" or (re.fullmatch("-[acm](time|min)", word) and not self._day_start)):
            return _measuring(word, number[1], int(number[2]), _UNITS[number[3]])
        return _perhaps


def _is_empty(entry: Entry, sure: bool) -> bool | None:
    """A folder that holds only folders may be empty by the time that find comes back to it."""
    if entry.kind != "d":
        return (info := lstat(entry.path)) and entry.kind == "f" and not info.st_size
    try:
        with os.scandir(entry.path) as children:
            first = next(children, None)
            return first is None or (
                None if all(c.is_dir(follow_symlinks=False) for c in (first, *children)) else False
            )
    except OSError:
        return None


def _permitting(value: str) -> Test:
    bits = int(value.lstrip("-/"), 8)

    def test(entry: Entry, sure: bool) -> bool | None:
        if not (info := lstat(entry.path)):
            return None
        if value[0] == "/":
            return not bits or bool(info.st_mode & bits)
        return info.st_mode & (bits if value[0] == "-" else 0o7777) == bits

    return test


def _measuring(word: str, sign: str, limit: int, unit: int) -> Test:
    now = time.time()

    def test(entry: Entry, sure: bool) -> bool | None:
        if not (info := lstat(entry.path)):
            return None
        if word == "-size":
            amount = math.ceil(info.st_size / unit)
        else:
            age = now - {"a": info.st_atime, "c": info.st_ctime, "m": info.st_mtime}[word[1]]
            amount = math.floor(age / 86400) if word.endswith("time") else math.ceil(age / 60) - (sign == "-")
        return amount > limit if sign == "+" else amount < limit if sign == "-" else amount == limit

    return test
