"""Saving a whole folder.

Each folder's entries form one listing in the store. A listing is used again while the metadata of its entries stays
the same, so an unchanged tree costs one lstat per entry, and memory grows with the folders and not with the files.
"""

import hashlib
import json
import marshal
import os
import stat
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from shellguard.checkpoints import entries
from shellguard.checkpoints.budget import MB, MOST_FILES, SMALL_BYTES, Allowance, Meter
from shellguard.checkpoints.entries import MOVED, OUTPUT, Entry
from shellguard.checkpoints.objects import Objects, to_json
from shellguard.disk.output import is_output
from shellguard.errors import ShellguardError

TOO_LARGE = "larger than checkpoints.max_file_size_mb"
NO_ROOM = "more than fits in checkpoints.max_total_size_mb"
DISK_FULL = "more than fits on the store's disk"
_WORTH_A_CACHE = 100  # files
_WORTH_A_THREAD = 8 * MB


class TooManyFiles(Exception):
    pass


@dataclass
class Snapshot:
    folders: dict[str, tuple[str, str]] = field(default_factory=dict)  # path -> signature, id of the listing
    holes: dict[str, str] = field(default_factory=dict)  # folders that were not entered, and why

    @classmethod
    def read(cls, objects: Objects, oid: str) -> Self:
        return cls(*objects.get_json(oid))

    def write(self, objects: Objects) -> str:
        return objects.put(to_json([self.folders, self.holes]))

    def listing(self, objects: Objects, folder: str) -> dict[str, Entry]:
        if folder not in self.folders:
            return {}
        return {name: Entry(*row) for name, row in objects.get_json(self.folders[folder][1]).items()}

    def files(self, objects: Objects) -> Iterator[tuple[str, Entry]]:
        for folder in self.folders:
            for name, entry in self.listing(objects, folder).items():
                if entries.is_file(entry):
                    yield f"{folder}/{name}", entry


def signature(found: dict[str, os.stat_result]) -> str:
    rows = [(name, s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for name, s in found.items()]
    # Later versions of marshal write equal values differently when they are shared.
    return hashlib.sha1(marshal.dumps(rows, 2), usedforsecurity=False).hexdigest()[:20]


def cache_name(root: str) -> str:
    return "folders/" + hashlib.sha1(os.fsencode(root), usedforsecurity=False).hexdigest()


def read_cache(objects: Objects, name: str) -> tuple[str, str] | None:
    """The folder that a cache is for, and the id of its latest snapshot."""
    try:
        root, oid = json.loads(Path(objects.folder, name).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return root, oid


@dataclass
class Saver:
    """Takes one snapshot."""

    objects: Objects
    root: str
    skip: str  # shellguard's own folder
    largest: int  # a file's size
    room: int
    meter: Meter
    # Gives what a folder of build output is charged to. None: such folders are entered like any other.
    allowance: Callable[[], Allowance] | None
    copy: bool = True  # False: note where each file is, and leave its content alone
    unsaved: dict[str, Entry] = field(default_factory=dict)
    size: int = 0
    _fits: int = 0  # the size of the largest file for which there is room
    _why: str = NO_ROOM
    _old: Snapshot = field(default_factory=Snapshot)
    _new: Snapshot = field(default_factory=Snapshot)

    def run(self, *, cache: bool = False) -> tuple[Snapshot, str]:
        name = cache_name(self.root)
        if cached := self.copy and read_cache(self.objects, name):
            with suppress(ShellguardError):  # a damaged cache only costs time
                self._old = Snapshot.read(self.objects, cached[1])
        stale, sizes = self._survey()
        self._fit(sizes)
        if self.meter.total > _WORTH_A_THREAD and len(stale) > 1 and self.copy:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(2) as pool:
                list(pool.map(self._save_folder, stale))
        else:
            for folder in stale:
                self._save_folder(folder)
        oid = self._new.write(self.objects)
        # Writing a cache that was used tells a prune that its objects are still wanted.
        if self.copy and (cache or cached or len(sizes) >= _WORTH_A_CACHE):
            self.objects.replace(name, to_json([self.root, oid]))
        return self._new, oid

    def _survey(self) -> tuple[list[str], "array[int]"]:
        """Find the folders whose listing is out of date, and the size of every file, before anything is copied."""
        stale: list[str] = []
        sizes = array("q")
        stack = [(self.root, self.allowance)]
        while stack:
            folder, allowance = stack.pop()
            if (found := self._scan(folder)) is None:
                continue
            here = [info.st_size for info in found.values() if stat.S_ISREG(info.st_mode)]
            sizes.extend(here)
            if len(sizes) + len(stale) > MOST_FILES:
                raise TooManyFiles
            known = self._old.folders.get(folder)
            if known and known[0] == signature(found):
                self._new.folders[folder] = known
            else:
                stale.append(folder)
                self.meter.total += sum(here)
            for path in [f"{folder}/{name}" for name, info in found.items() if stat.S_ISDIR(info.st_mode)]:
                if path == self.skip:
                    continue
                if allowance is None or not is_output(path, True):
                    stack.append((path, allowance))
                elif self._old.holes.get(path) != OUTPUT and allowance().take_tree(path):
                    stack.append((path, None))
                else:
                    self._new.holes[path] = OUTPUT
        return stale, sizes

    def _scan(self, folder: str) -> dict[str, os.stat_result] | None:
        try:
            return entries.scan(folder)
        except (FileNotFoundError, NotADirectoryError):  # removed since its parent was read
            return None
        except OSError as error:
            self._new.holes[folder] = entries.unreadable(error)
            return None

    def _fit(self, sizes: "array[int]") -> None:
        """If not everything fits, leave out the largest files: that covers the most."""
        room = self.room
        if self.meter.total > SMALL_BYTES and (free := self.objects.free_space() - SMALL_BYTES) < self.meter.total:
            room, self._why = min(room, free + sum(sizes) - self.meter.total), DISK_FULL
        self._fits = self.largest
        for size in sorted(sizes) if self.copy else ():
            if size > self.largest:
                break
            if self.size + size > room:
                self._fits = size - 1
                break
            self.size += size

    def _save_folder(self, folder: str) -> None:
        if (found := self._scan(folder)) is None:
            return
        try:
            old = self._old.listing(self.objects, folder)
        except ShellguardError:
            old = {}
        listing, reusable = {}, True
        for name, info in found.items():
            path = f"{folder}/{name}"
            entry = entries.describe(path, info)
            if entries.is_file(entry):
                known = old.get(name)
                fresh = known and known.data is not None and entries.untouched(known, entry)
                entry = known if known and fresh else self._save_file(path, entry)
            listing[name] = entry
            reusable = reusable and entry.data is not None and (entry.ctime != 0 or entries.is_dir(entry))
        self._new.folders[folder] = (signature(found) if reusable else "", self.objects.put(to_json(listing)))

    def _save_file(self, path: str, entry: Entry) -> Entry:
        if not self.copy:
            entry = entry._replace(why=MOVED)
        elif entry.size > min(SMALL_BYTES, self._fits) and is_output(path, False):
            entry = entry._replace(why=OUTPUT)
        elif entry.size > self._fits:
            entry = entry._replace(why=TOO_LARGE if entry.size > self.largest else self._why)
        else:
            entry = copy_in(self.objects, path, entry, self.meter)
        if entry.data is None:
            self.unsaved[path] = entry
        return entry


def copy_in(objects: Objects, path: str, entry: Entry, meter: Meter) -> Entry:
    def put(chunk: bytes) -> str:
        meter.add(len(chunk))
        return objects.put(chunk)

    return entries.with_content(path, entry, put)
