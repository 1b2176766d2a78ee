"""What the earlier commands of a line will have done to the disk, by the time that a later one runs."""

import os
from dataclasses import replace

from shellguard.disk.paths import lineage, within
from shellguard.effects.model import UNKNOWN, Action, FileChange, Stream, known

_MOST_PLACES = 1000
_MOST_LINKS = 8
# These replace a link, where other writers go through it.
_RELINKERS = ("ln", "gln", "mv", "gmv", "install")


class Changes:
    def __init__(self) -> None:
        self._written: dict[str, Stream] = {}
        self._links: dict[str, str] = {}
        self._made: set[str] = set()
        self._removed: set[str] = set()
        self._filled: set[str] = set()  # places at or below which anything may have appeared

    def note(self, change: FileChange) -> None:
        if change.action in (Action.DELETE, Action.MOVE):
            self._removed.add(change.path)
            self._made.discard(change.path)
        if change.action not in (Action.DELETE, Action.MODE):
            self.fill((change.destination or change.path).partition(UNKNOWN)[0].rstrip("/") or "/")

    def fill(self, place: str) -> None:
        self._filled.add(place if len(self._filled) < _MOST_PLACES else "/")

    def through_links(self, change: FileChange) -> FileChange | None:
        """The same change where it lands, if that is behind a link that the line makes."""
        path, command = change.path, change.command
        writes = change.action in (Action.REPLACE, Action.EDIT, Action.MODE) and command.program not in _RELINKERS
        for _ in range(_MOST_LINKS if self._links else 0):
            link = next((place for place in lineage(path) if place in self._links), None)
            slashed = link and any(word.endswith(os.path.basename(link) + "/") for word in command.argv)
            if link is None or (link == path and not writes and not slashed):
                break
            path = command.path(self._links[link] + path[len(link) :], follow=link == path)
        return None if path == change.path else replace(change, path=path)

    def make_link(self, path: str, target: str) -> None:
        self._links[path] = os.path.join(os.path.dirname(path), target)

    def is_dir(self, path: str) -> bool:
        path = self._links.get(path, path)
        return path in self._made or (known(path) and os.path.isdir(path))

    def make_dir(self, path: str) -> None:
        self._made.update(lineage(path))

    def written(self, path: str) -> Stream | None:
        return self._written.get(path)

    def write(self, path: str, content: Stream) -> None:
        self._written[path] = content

    def may_be_gone(self, path: str) -> bool:
        return path not in self._made and not self._removed.isdisjoint(lineage(path))

    def may_have_made(self, path: str) -> bool:
        path = os.path.realpath(path)
        return any(within(path, place) or within(place, path) for place in self._filled)
