"""Reaching into folders for a restore: never through a link, and in spite of a mode that shuts their owner out."""

import os
import stat
from contextlib import suppress
from typing import Self

from shellguard.checkpoints import entries
from shellguard.checkpoints.entries import UNKNOWN, Entry, parent_of

_FLAGS = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


class Folders:
    def __init__(self) -> None:
        self.opened_up: dict[str, int] = {}  # the modes to put back
        self._last: tuple[str, int] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for folder in sorted(self.opened_up, reverse=True):
            with suppress(FileNotFoundError, NotADirectoryError):
                fd, name = self.locate(folder)
                if stat.S_ISDIR(os.lstat(name, dir_fd=fd).st_mode):
                    os.chmod(name, self.opened_up[folder], dir_fd=fd)
        self.forget()

    def forget(self) -> None:
        if self._last:
            os.close(self._last[1])
            self._last = None

    def locate(self, path: str, *, write: bool = False) -> tuple[int, str]:
        """A descriptor of the folder that holds `path`, good until the next call, and the name in it."""
        folder, _, name = path.rpartition("/")
        if not self._last or self._last[0] != folder:
            self.forget()
            fd = os.open("/", _FLAGS)
            for part in folder.split("/")[1:]:
                try:
                    inner = os.open(part, _FLAGS, dir_fd=fd)
                finally:
                    os.close(fd)
                fd = inner
            self._last = (folder, fd)
        fd = self._last[1]
        if write:
            self.open_up(folder, os.W_OK | os.X_OK)
        return fd, name

    def open_up(self, folder: str, need: int) -> None:
        if folder and not os.access(folder, need):
            with suppress(OSError):  # someone else's: what comes next fails, and says so
                info = os.lstat(folder)
                if stat.S_ISDIR(info.st_mode):
                    os.chmod(folder, info.st_mode | stat.S_IRWXU)
                    self.opened_up.setdefault(folder, stat.S_IMODE(info.st_mode))

    def look(self, path: str) -> Entry | None:
        """The caller has seen that the parent is a real folder."""
        self.open_up(parent_of(path), os.X_OK)
        try:
            entry = entries.look(path)
        except OSError:
            return UNKNOWN
        if entry and path in self.opened_up:
            return entry._replace(mode=entry.kind | self.opened_up[path])
        return entry

    def names(self, folder: str) -> list[str]:
        self.open_up(folder, os.R_OK | os.X_OK)
        return os.listdir(folder)
