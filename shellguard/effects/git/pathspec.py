"""git's patterns for naming files."""

import os
import re
from collections.abc import Sequence
from fnmatch import translate

from shellguard.disk.paths import within
from shellguard.effects.model import UNKNOWN, known

_MAGIC = re.compile(r":(?:\((?P<long>[^)]*)\)|(?P<short>[/!^]*):?)")
_WILD = re.compile(r"[*?[\0]")


class Pathspec:
    """Names are relative to the work tree. A part of a pattern that is unknown matches anything."""

    def __init__(self, words: Sequence[str], cwd: str, tree: str) -> None:
        self.roots: list[str] = []  # everything that matches is at or below one of these; "" is the whole tree
        self._names: set[str] = set()
        self._wanted: list[re.Pattern[str]] = []
        self._unwanted: list[re.Pattern[str]] = []
        cwd = cwd if within(cwd, tree) else tree
        excluded = sum(self._add(word, cwd, tree) for word in words)
        if excluded == len(words):
            self._add(".", cwd, tree)

    def _add(self, word: str, cwd: str, tree: str) -> bool:
        found = _MAGIC.match(word)
        magic = {*(found["long"] or "").split(","), *(found["short"] or "")} if found else set()
        word = word[found.end() :] if found else word
        excludes = bool(magic & {"exclude", "!", "^"})
        base = tree if magic & {"top", "/"} or word.startswith(UNKNOWN) else cwd
        path = os.path.normpath(os.path.join(base, word))
        if not within(path, tree) and known(path):
            path = os.path.realpath(path)
        if not within(path, tree) or (excludes and not known(path)):
            return excludes
        name = path[len(tree) :].lstrip("/")
        wild = None if "literal" in magic else _WILD.search(name)
        if not excludes:
            self._names.add(name)
            self.roots.append("" if "icase" in magic else name[: wild.start()].rpartition("/")[0] if wild else name)
        if wild or excludes or "icase" in magic:
            pattern = name.replace(UNKNOWN, "*").replace("**/", "*" if "glob" in magic else "**/")
            literal = re.escape(name) + "(/.*)?" if name else ".*"
            either = f"(?s:{literal})|{translate(pattern)}" if wild else f"(?s:{literal})"
            (self._unwanted if excludes else self._wanted).append(re.compile(either, re.I * ("icase" in magic)))
        return excludes

    def __contains__(self, name: str) -> bool:
        if any(pattern.fullmatch(name) for pattern in self._unwanted):
            return False
        place = name
        while place and place not in self._names:
            place = place.rpartition("/")[0]
        return place in self._names or any(pattern.fullmatch(name) for pattern in self._wanted)

    def reaches_into(self, folder: str) -> bool:
        """Whether something below this folder may match."""
        return any(not root or within(folder, root) or within(root, folder) for root in self.roots)
