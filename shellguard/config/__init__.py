"""Reading and changing the user's settings."""

import os
import stat
import time
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from shellguard import places
from shellguard.config import files
from shellguard.config.schema import Config
from shellguard.errors import ConfigError

if TYPE_CHECKING:
    from shellguard.config.reader import Note

PROJECT_FILE = ".shellguard.yaml"
# A file can change twice within one tick of its clock, and the coarsest clocks tick every two seconds.
_TICK_NS = 2_500_000_000


@dataclass(eq=False)
class _File:
    """One version of a file, and what it came to."""

    data: bytes = b""
    config: Config = field(default_factory=Config)
    notes: "list[Note]" = field(default_factory=list)
    error: str = ""
    signature: tuple[int, ...] = ()  # empty while the file is too fresh for its times to prove anything


_ABSENT = _File()
_seen: dict[tuple[str, bool], _File] = {}


def load(profile: str | None = None, project: str | None = None) -> Config:
    """The user's config, tightened by the project's `.shellguard.yaml`. Raises ConfigError.

    While neither file changes, the same object comes back, for the price of a stat each.
    """
    user, local = _both(profile, project)
    return user.config if local is _ABSENT else _tightened(user, local)


def notes(profile: str | None = None, project: str | None = None) -> "list[Note]":
    """What `load` ignored: unknown keys, Hermes Agent's, and what a project may not set. As cheap as `load`."""
    user, local = _both(profile, project)
    return user.notes + local.notes


def _both(profile: str | None, project: str | None) -> tuple[_File, _File]:
    path = str(places.config_file(profile))
    user = _current(path, False)
    if profile and user is _ABSENT:
        raise ConfigError(f"there is no profile {profile}: {path} does not exist")
    return user, _current(f"{project}/{PROJECT_FILE}", True) if project else _ABSENT


@lru_cache(64)
def _tightened(user: _File, local: _File) -> Config:
    from shellguard.config.project import tighten

    return tighten(user.config, local.config)


def _current(path: str, of_project: bool) -> _File:
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return _ABSENT
    except OSError as error:
        if of_project:  # a folder that this user cannot enter
            return _ABSENT
        raise ConfigError(f"{path} cannot be read: {error.strerror}") from None
    if stat.S_ISLNK(status.st_mode):
        try:
            status = os.stat(path)
        except OSError as error:
            raise ConfigError(f"{path} is a broken link: {error.strerror}") from None
    signature = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    file = _seen.get((path, of_project))
    if file is None or file.signature != signature:
        settled = time.time_ns() - status.st_ctime_ns > _TICK_NS
        data = files.read(path)
        if file is None or file.data != data:
            if len(_seen) > 256:
                _seen.clear()
            file = _seen[path, of_project] = _parse(data, path, of_project)
        file.signature = signature if settled else ()
    if file.error:
        raise ConfigError(file.error)
    return file


def _parse(data: bytes, path: str, of_project: bool) -> _File:
    from shellguard.config import document, keys, project
    from shellguard.config.reader import Note, Reader

    reader = Reader(path)
    try:
        config = reader.read(document.decode(data, path))
    except ConfigError as error:
        return _File(data, error=str(error))
    for key, line in reader.lines.items():
        if of_project and not project.may_set(key, keys.get(config, key)):
            reader.notes.append(Note(path, line, f"{key} is ignored: a project's file can only tighten"))
    return _File(data, config, reader.notes)
