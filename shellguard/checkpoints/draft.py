"""A checkpoint in the making: the state before, of whatever one command is about to change."""

import errno
import os
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from shellguard.checkpoints import entries, history, seal
from shellguard.checkpoints.budget import MB, MOST_FILES, SMALL_BYTES, Allowance, Meter, Outputs, Progress
from shellguard.checkpoints.entries import MOVED, OUTPUT, REGENERABLE, TEMPORARY, Entry, is_dir, is_file, parent_of
from shellguard.checkpoints.journal import Journal, Root
from shellguard.checkpoints.moves import Moves
from shellguard.checkpoints.objects import Objects
from shellguard.checkpoints.seal import Sealed
from shellguard.checkpoints.snapshot import DISK_FULL, NO_ROOM, TOO_LARGE, Saver, TooManyFiles, copy_in
from shellguard.checkpoints.usage import record_growth
from shellguard.config.schema import Checkpoints
from shellguard.disk.paths import lineage, within
from shellguard.disk.project import is_too_broad


class Gap(NamedTuple):
    """Something that is not saved."""

    path: str
    reason: str
    regenerable: bool = False


class Draft:
    """Every method may be called from any thread. What a method saved survives a kill once it returns."""

    def __init__(self, objects: Objects, limits: Checkpoints, head: dict[str, Any]) -> None:
        self._objects, self._limits, self._head = objects, limits, head
        self._largest = int(limits.max_file_size_mb * MB)
        self._mutex = threading.Lock()
        self._open: Journal | None = None

    def save(self, paths: Iterable[str], *, optional: bool = False, progress: Progress = None) -> list[Gap]:
        """Save files, links, whole folders, or that a path is absent. The first save of a path counts."""
        with self._saving(progress) as gaps:
            for path in paths:
                self._save(self._resolve(path), optional=optional)
        return gaps

    def save_modes(self, paths: Iterable[str], recursive: bool) -> list[Gap]:
        with self._saving(None) as gaps:
            for path in map(self._resolve, paths):
                for number, (inner, info) in enumerate(entries.walk(path)):
                    if number > MOST_FILES:
                        gaps.append(Gap(path, f"has more than {MOST_FILES:,} files"))
                        break
                    if inner not in self._saved.modes and not self._is_covered(inner):
                        self._journal.add("modes", inner, entries.describe(inner, info))
                    if not recursive:
                        break
        return gaps

    def save_move(self, source: str, destination: str, progress: Progress = None) -> list[Gap]:
        """What is small is copied. What is large is followed, and copied only if a later save says it is at risk."""
        with self._saving(progress) as gaps:
            source, destination = self._resolve(source), self._resolve(destination)
            # The same move is announced twice when both the line and the kernel tell of it.
            if source != destination and not self._moves.is_latest(source, destination):
                # A rename cannot replace a folder's content, though it can swap it.
                self._save(destination, moving=os.path.isdir(destination) and not os.path.islink(destination))
                self._save(source, moving=True)
                self._moves.add(source, destination)
                self._journal.add("moves", source, destination)
        return gaps

    def save_project(self, root: str, progress: Progress = None) -> list[Gap]:
        root = os.path.realpath(root)
        if is_too_broad(root):
            return [Gap(root, "too broad a folder to be saved as one project")]
        with self._saving(progress) as gaps:
            self._journal.add("head", "whole", True)
            self._save(root, project=True)
        return gaps

    def seal(self, marks: dict[str, bool] | None = None) -> Sealed | None:
        """Record the state after. None, and no checkpoint, if nothing changed. A later save starts afresh."""
        with self._mutex:
            journal, self._open = self._open, None
            if journal is None:
                return None
            done = False
            try:
                with self._objects.locked():
                    sealed = seal.seal(self._objects, journal.saved, self._outputs, marks=marks)
                done = True
            finally:
                journal.close(remove=done)  # if not done, the next process to open the store tries again
            del self._journal, self._saved, self._wanted, self._moves
            record_growth(self._objects, self._limits, self._head["project"] if sealed else None)
            return sealed

    def _start(self) -> None:
        self._objects.create()
        id = history.new_id()
        with self._objects.locked():
            self._open = self._journal = Journal(self._objects, id)
        self._saved = self._journal.saved
        for key, value in {**self._head, "draft": id, "restores": history.restores_so_far(self._objects)}.items():
            self._journal.add("head", key, value)
        self._room = int(self._limits.max_total_size_mb * MB)
        self._spare, self._spare_for_moves = Allowance(), Allowance()
        self._outputs, self._moves = Outputs(), Moves()
        self._wanted: dict[str, tuple[str, str]] = {}  # files whose content is not saved: identity -> path, why
        self._plain: set[str] = {""}  # folders with no link in their path

    @contextmanager
    def _saving(self, progress: Progress) -> Iterator[list[Gap]]:
        with self._mutex:
            if self._open is None:
                self._start()
            self._gaps: list[Gap] = []
            self._meter = Meter(progress, "saving a checkpoint")
            with self._objects.locked():
                yield self._gaps
                self._journal.flush()

    def _resolve(self, path: str) -> str:
        """Follow every link but a last one."""
        folder, _, name = os.path.join(self._head["cwd"], path).rpartition("/")
        if name in ("", ".", ".."):
            return os.path.realpath(f"{folder}/{name}")
        if folder not in self._plain:
            folder = os.path.realpath(folder).rstrip("/")
            self._plain.add(folder)
        return f"{folder}/{name}"

    def _is_covered(self, path: str) -> bool:
        """Whether an earlier save tells what was at this path."""
        roots = self._saved.roots
        for place in lineage(path):
            if root := roots.get(place):
                holes = root.snapshot and self._saved.snapshots[root.snapshot].holes
                return not holes or not any(above in holes for above in lineage(path))
        return False

    def _save(self, path: str, *, optional: bool = False, moving: bool = False, project: bool = False) -> None:
        own = parent_of(self._objects.folder)
        if within(path, self._objects.folder) or (within(own, path) and not project):
            self._gaps.append(Gap(path, "holds the checkpoints themselves"))
            if path == "/" or within(path, own):
                return
        if path in self._plain:  # a link may be about to take its place
            self._plain = {""}
        if not self._is_covered(path):
            self._save_root(path, optional, moving, project)
        elif not project and os.path.isdir(path):
            self._save_holes(path, optional, moving)
        if self._wanted and not moving and not project:
            self._fill(path, optional)

    def _save_holes(self, path: str, optional: bool, moving: bool) -> None:
        """Try again what an earlier snapshot left out."""
        for snapshot in list(self._saved.snapshots.values()):
            for hole in snapshot.holes:
                if within(hole, path) and not self._is_covered(hole):
                    self._save_root(hole, optional, moving, False)

    def _save_root(self, path: str, optional: bool, moving: bool, project: bool) -> None:
        try:
            entry = entries.look(path)
            while entry is None and parent_of(path) not in self._saved.parents:
                above = entries.look(parent_of(path) or "/")
                if is_dir(above):
                    break
                path, entry = parent_of(path), above
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG or len(os.fsencode(path.rpartition("/")[2])) < 256:
                self._gaps.append(Gap(path, entries.unreadable(error), optional))
            return
        self._save_parents(path)
        if entry is None or not (is_file(entry) or is_dir(entry)):
            self._journal.add("roots", path, Root(entry, minor=optional))
            return
        output = None if moving or project else self._outputs.root(path, is_dir(entry))
        minor, copy = optional or output is not None, True
        if minor or moving:
            spare = self._spare_for_moves if moving else self._spare
            copy = output not in self._saved.dropped and (
                spare.take_tree(path) if is_dir(entry) else spare.take(entry.size)
            )
        if minor and not copy:
            self._drop(output or path, entry, OUTPUT if output else TEMPORARY)
        elif is_dir(entry):
            # Deleting its files one by one has changed its time since it was first seen.
            entry = entry._replace(mtime=self._saved.parents.get(path, entry).mtime)
            self._save_folder(path, entry, minor, moving, project, copy)
        else:
            entry = self._copy(path, entry) if copy else entry._replace(why=MOVED)
            self._journal.add("roots", path, Root(entry, minor=minor))
            self._note_unsaved({path: entry} if entry.data is None else {}, quiet=True)

    def _save_parents(self, path: str) -> None:
        for folder in lineage(parent_of(path)):
            if folder in self._saved.parents:
                break
            with suppress(OSError):
                if entry := entries.look(folder):
                    self._journal.add("parents", folder, entry)

    def _drop(self, path: str, entry: Entry, why: str) -> None:
        if path not in self._saved.dropped:
            self._journal.add("dropped", path, self._saved.parents.get(path, entry)._replace(data=None, why=why))
            self._gaps.append(Gap(path, why, True))

    def _save_folder(self, path: str, entry: Entry, minor: bool, moving: bool, project: bool, copy: bool) -> None:
        with suppress(OSError), os.scandir(path) as items:
            if next(items, None) is None:
                self._journal.add("roots", path, Root(entry, minor=minor))
                return
        # A project is saved again and again, so must leave room for the checkpoints themselves.
        room = self._room // 2 if project else self._room
        allowance = None if minor or moving else Allowance if project else lambda: self._spare
        own = parent_of(self._objects.folder)
        saver = Saver(self._objects, path, own, self._largest, room, self._meter, allowance, copy)
        try:
            snapshot, oid = saver.run(cache=project)
        except TooManyFiles:
            self._gaps.append(Gap(path, f"has more than {MOST_FILES:,} files"))
            return
        self._room -= saver.size
        self._saved.snapshots[oid] = snapshot
        self._journal.add("roots", path, Root(entry, oid, minor))
        self._gaps += [Gap(hole, why, minor or why == OUTPUT) for hole, why in snapshot.holes.items()]
        self._note_unsaved(saver.unsaved, quiet=not project)

    def _note_unsaved(self, files: dict[str, Entry], quiet: bool) -> None:
        """With `quiet`, naming the gaps is left to `_fill`, which comes next unless the files are only moving."""
        for path, entry in files.items():
            self._wanted[entry.identity] = (path, entry.why)
            if not quiet:
                self._gaps.append(Gap(path, entry.why, entry.why in REGENERABLE))

    def _copy(self, path: str, entry: Entry) -> Entry:
        if entry.size > self._largest:
            return entry._replace(why=TOO_LARGE)
        if entry.size > self._room:
            return entry._replace(why=NO_ROOM)
        if entry.size > SMALL_BYTES and entry.size + SMALL_BYTES > self._objects.free_space():
            return entry._replace(why=DISK_FULL)
        self._room -= entry.size
        return copy_in(self._objects, path, entry, self._meter)

    def _fill(self, path: str, optional: bool) -> None:
        """Save the content that was left out so far, wherever it is now, if it is about to be lost at `path`."""
        for origin in self._moves.take_origins(path):
            for inner, info in entries.walk(origin):
                if not stat.S_ISREG(info.st_mode):
                    continue
                entry = entries.describe(inner, info)
                if entry.identity not in self._wanted:
                    continue
                # What counts is where it came from: work that was moved into build/ is still work.
                first, why = self._wanted[entry.identity]
                if why != OUTPUT and self._outputs.root(first, False) and not self._spare.take(entry.size):
                    why = OUTPUT
                entry = entry._replace(why=why) if why == OUTPUT else self._copy(inner, entry)
                if entry.data is not None:
                    self._journal.add("filled", entry.identity, entry.data)
                    del self._wanted[entry.identity]
                else:
                    self._gaps.append(Gap(inner, entry.why, optional and why != MOVED or why == OUTPUT))
