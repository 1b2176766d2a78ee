"""The disk as it will be after a restore."""

import stat
from collections import defaultdict

from shellguard.checkpoints import entries
from shellguard.checkpoints.entries import Entry, is_dir, is_file, parent_of
from shellguard.checkpoints.folders import Folders
from shellguard.disk.paths import lineage


class Picture:
    """What is on disk, overlaid with what is wanted. Nothing is looked up through a link."""

    def __init__(self, folders: Folders) -> None:
        self.wanted: dict[str, Entry | None] = {}
        self._folders = folders
        self._disk: dict[str, Entry | None] = {"": Entry(stat.S_IFDIR)}
        self._children: dict[str, set[str]] = defaultdict(set)

    def on_disk(self, path: str) -> Entry | None:
        if path not in self._disk:
            for place in [place for place in lineage(path) if place not in self._disk][::-1]:
                entry = self._folders.look(place) if is_dir(self._disk[parent_of(place)]) else None
                self._disk[place] = entry._replace(at=place) if entry and is_file(entry) else entry
        return self._disk[path]

    def get(self, path: str) -> Entry | None:
        return self.wanted[path] if path in self.wanted else self.on_disk(path)

    def set(self, path: str, entry: Entry | None) -> None:
        self.wanted[path] = entry
        self._children[parent_of(path)].add(path)

    def children(self, folder: str) -> list[str]:
        names = self._folders.names(folder) if is_dir(self.on_disk(folder)) else []
        return [path for path in {f"{folder}/{name}" for name in names} | self._children[folder] if self.get(path)]

    def below(self, folder: str) -> list[str]:
        found = self.children(folder)
        for path in found:  # grows as it goes
            found += self.children(path) if is_dir(self.get(path)) else []
        return found

    def has_content(self, now: Entry | None, other: Entry | None) -> bool:
        if now and other and now.at and is_file(other) and other.data is not None:
            if entries.untouched(other, now):
                return True
            if now.size != other.size:
                return False
            now = entries.with_content(now.at, now)
        return entries.same_content(now, other)
