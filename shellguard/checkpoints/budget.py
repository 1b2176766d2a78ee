"""How much is worth saving."""

import os
import stat
import time
from collections.abc import Callable
from dataclasses import dataclass

from shellguard import text
from shellguard.checkpoints.entries import parent_of, walk
from shellguard.disk.output import is_output

MB = 1 << 20
MOST_FILES = 250_000  # in one folder that is saved whole
SMALL_BYTES = 16 * MB

Progress = Callable[[str], None] | None


@dataclass
class Allowance:
    """What still counts as small, for content that is nice to have but not needed."""

    files: int = 1000
    size: int = SMALL_BYTES

    def take(self, size: int, files: int = 1) -> bool:
        if files > self.files or size > self.size:
            return False
        self.files -= files
        self.size -= size
        return True

    def take_tree(self, root: str) -> bool:
        files = size = 0
        for _, info in walk(root):
            files += 1
            size += info.st_size if stat.S_ISREG(info.st_mode) else 0
            if files > self.files or size > self.size:
                return False
        return self.take(size, files)


class Outputs:
    """`disk.output.output_root` with a memory. A folder stays output after `rm -r` takes the file that marks it."""

    def __init__(self) -> None:
        self._folders: dict[str, str | None] = {"": None}

    def root(self, path: str, is_dir: bool) -> str | None:
        """The outermost entry at or above `path` that is build output."""
        if not is_dir:
            return self.root(parent_of(path), True) or (path if is_output(path, False) else None)
        unknown = []
        while path not in self._folders:
            unknown.append(path)
            path = parent_of(path)
        found = self._folders[path]
        for folder in reversed(unknown):
            if os.access(folder + "/.git", os.F_OK):
                found = None
            elif found is None and is_output(folder, True):
                found = folder
            self._folders[folder] = found
        return found


class Meter:
    """Tells of long work, a few times a second. Short work stays silent."""

    def __init__(self, progress: Progress, verb: str, total: int = 0) -> None:
        self._progress, self._verb, self.total = progress, verb, total
        self._done = 0
        self._next = time.monotonic() + 0.25

    def add(self, size: int) -> None:
        self._done += size
        if self._progress and time.monotonic() >= self._next:
            self._next = time.monotonic() + 0.25
            whole = f" of {text.size(self.total)}" if self.total >= self._done else ""
            self._progress(f"{self._verb}: {text.size(self._done)}{whole}")
