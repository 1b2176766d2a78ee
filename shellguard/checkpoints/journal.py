"""What a draft has saved so far: in memory, and appended to a file that outlives a kill."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from shellguard.checkpoints import entries
from shellguard.checkpoints.entries import Entry
from shellguard.checkpoints.objects import Objects, to_json, try_lock, write_all
from shellguard.checkpoints.snapshot import Snapshot


class Root(NamedTuple):
    """A path whose state is saved, with all below it. Where roots nest, the inner one was saved first and counts."""

    entry: Entry | None
    snapshot: str = ""
    minor: bool = False  # build output, or temporary


@dataclass
class Saved:
    head: dict[str, Any] = field(default_factory=dict)
    roots: dict[str, Root] = field(default_factory=dict)
    parents: dict[str, Entry] = field(default_factory=dict)  # the folders above the roots
    modes: dict[str, Entry] = field(default_factory=dict)
    moves: list[tuple[str, str]] = field(default_factory=list)
    filled: dict[str, str] = field(default_factory=dict)  # content saved later than its entry, by identity
    dropped: dict[str, Entry] = field(default_factory=dict)  # build output that turned out to be large
    snapshots: dict[str, Snapshot] = field(default_factory=dict)  # by id, as far as they were read

    @classmethod
    def replay(cls, journal: bytes) -> Self:
        saved = cls()
        for line in journal.splitlines():
            try:
                kind, key, value = json.loads(line)
            except ValueError:  # cut short by a kill or a full disk, so never acknowledged
                continue
            if kind == "roots":
                value = Root(entries.load(value[0]), *value[1:])
            elif kind in ("parents", "modes", "dropped"):
                value = Entry(*value)
            saved.note(kind, key, value)
        return saved

    def note(self, kind: str, key: str, value: Any) -> None:
        if kind == "moves":
            self.moves.append((key, value))
        else:
            getattr(self, kind)[key] = value

    def snapshot(self, objects: Objects, root: Root) -> Snapshot:
        if root.snapshot not in self.snapshots:
            self.snapshots[root.snapshot] = Snapshot.read(objects, root.snapshot) if root.snapshot else Snapshot()
        return self.snapshots[root.snapshot]

    def files(self, objects: Objects) -> Iterator[tuple[str, Entry]]:
        for path, root in self.roots.items():
            if root.entry and entries.is_file(root.entry):
                yield path, self.complete(root.entry)
            for inner, entry in self.snapshot(objects, root).files(objects):
                yield inner, self.complete(entry)

    def complete(self, entry: Entry) -> Entry:
        if entry.data is None and entry.identity in self.filled:
            return entry._replace(data=self.filled[entry.identity], why="")
        return entry


class Journal:
    """Its owner holds a lock on it, so a journal that can be locked has lost its owner."""

    def __init__(self, objects: Objects, id: str) -> None:
        self.saved = Saved()
        self._path = f"{objects.folder}/drafts/{id}"
        self._unwritten: list[bytes] = []
        # Locked before it appears, or another process could take it for abandoned.
        hidden = f"{objects.folder}/tmp/{id}"
        self._fd = os.open(hidden, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            try_lock(self._fd)
            os.rename(hidden, self._path)
        except OSError:
            os.close(self._fd)
            raise

    def add(self, kind: str, key: str, value: Any) -> None:
        self.saved.note(kind, key, value)
        self._unwritten.append(to_json((kind, key, value)))

    def flush(self) -> None:
        if self._unwritten:
            # The leading line end closes whatever a failed write left behind; that write is then repeated.
            write_all(self._fd, b"\n" + b"\n".join(self._unwritten))
            self._unwritten.clear()

    def close(self, *, remove: bool) -> None:
        try:
            if remove and os.path.exists(self._path):
                os.unlink(self._path)
        finally:
            os.close(self._fd)
