"""Folders as globs and `find` will see them: what is on disk, and what the line has moved there."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from shellguard.disk.paths import lineage
from shellguard.effects.limits import MOST_ENTRIES, Budget, TooMany
from shellguard.effects.model import Walk


@dataclass(slots=True)
class Arrival:
    """Like a DirEntry, for a file that is still at `origin`."""

    name: str
    path: str
    origin: str

    def is_symlink(self) -> bool:
        return os.path.islink(self.origin)

    def is_dir(self, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self.origin) and (follow_symlinks or not self.is_symlink())

    def is_file(self, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self.origin) and (follow_symlinks or not self.is_symlink())


class Lister:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._listed: dict[str, list[os.DirEntry[str]]] = {}
        self._arrivals: dict[str, dict[str, str]] = {}  # folder -> name -> origin

    def move(self, source: str, destination: str) -> None:
        folder, name = os.path.split(destination)
        self._arrivals.setdefault(folder, {})[name] = self.origin(source)

    def origin(self, path: str) -> str:
        """Where what will be at this path is now."""
        for place in lineage(os.path.normpath(path)) if self._arrivals else ():
            folder, name = os.path.split(place)
            if origin := self._arrivals.get(folder, {}).get(name):
                return origin + os.path.normpath(path)[len(place) :]
        return path

    def entries(self, folder: str, most: int = MOST_ENTRIES) -> Sequence[os.DirEntry[str] | Arrival]:
        """By name; none if it cannot be listed. Raises TooMany."""
        if not self._arrivals:
            return self._on_disk(folder, most)
        real = os.path.realpath(folder)
        origin, arrivals = self.origin(real), self._arrivals.get(real, {})
        if origin == real and not arrivals:
            return self._on_disk(folder, most)
        self._budget.entries -= len(arrivals)
        origins = {entry.name: entry.path for entry in self._on_disk(origin, most)} | arrivals
        return [Arrival(name, os.path.join(real, name), origins[name]) for name in sorted(origins)]

    def _on_disk(self, folder: str, most: int) -> list[os.DirEntry[str]]:
        most = max(0, min(most, self._budget.entries))
        if (entries := self._listed.get(folder)) is None:
            entries = []
            try:
                with os.scandir(folder) as found:
                    entries = sorted(islice(found, most), key=lambda entry: entry.name)
            except (OSError, ValueError):
                pass
            if len(entries) < most:
                self._listed[folder] = entries
        self._budget.entries -= min(most, len(entries) + 1)
        if len(entries) >= most:
            raise TooMany
        return entries


def lister(walk: Walk) -> Lister:
    found = walk.notes["lister"]
    assert isinstance(found, Lister)
    return found
