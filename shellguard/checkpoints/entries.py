"""The state of one path. `None` stands for a path that is absent."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from shellguard.checkpoints.objects import CHUNK, object_id

# Reasons for which content is not in the store.
OUTPUT = "large build output"
TEMPORARY = "large temporary files"
MOVED = "moved, not copied"
REGENERABLE = (OUTPUT, TEMPORARY)

_TICK_NS = 20_000_000  # of the clock that stamps files
_SECOND_NS = 1_000_000_000


class Entry(NamedTuple):
    mode: int  # with the file type
    uid: int = 0
    gid: int = 0
    size: int = 0
    mtime: int = 0
    inode: int = 0
    ctime: int = 0  # 0 if the file could change again without a new ctime
    links: int = 1
    data: str | None = None  # a file's blob ids, a link's target or a device's number; None if not saved
    why: str = ""  # why it is not saved
    at: str = ""  # a path at which the content lies on disk

    @property
    def kind(self) -> int:
        return self.mode & 0o170000

    @property
    def identity(self) -> str:
        """Follows a file through renames, for as long as nothing writes to it."""
        return f"{self.inode} {self.size} {self.mtime}"

    @property
    def access(self) -> tuple[int, int, int]:
        return self.mode, self.uid, self.gid


UNKNOWN = Entry(0)  # equals nothing on disk


class Change(NamedTuple):
    path: str
    before: Entry | None
    after: Entry | None
    minor: bool = False  # build output, a cache, or a new temporary file

    @property
    def only_time(self) -> bool:
        return same(self.before, self.after)


class Unsaved(Exception):
    """A file of the user's cannot be read. A failure of the store itself is an OSError."""


def load(row: list[Any] | None) -> Entry | None:
    return None if row is None else Entry(*row)


def is_dir(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == stat.S_IFDIR


def is_file(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == stat.S_IFREG


def is_racy(info: os.stat_result) -> bool:
    """Whether a write right now could leave the ctime as it is."""
    tick = _TICK_NS if info.st_ctime_ns % _SECOND_NS else 2 * _SECOND_NS
    return info.st_ctime_ns > time.time_ns() - tick


def describe(path: str, info: os.stat_result) -> Entry:
    """All but a file's content."""
    mode = info.st_mode
    data: str | None = None
    if stat.S_ISLNK(mode):
        try:
            data = os.readlink(path)
        except OSError:  # replaced since the lstat
            return UNKNOWN
    elif not stat.S_ISREG(mode):
        data = str(info.st_rdev or "")
    ctime = 0 if is_racy(info) else info.st_ctime_ns
    return Entry(
        mode, info.st_uid, info.st_gid, info.st_size, info.st_mtime_ns, info.st_ino, ctime, info.st_nlink, data
    )


def look(path: str) -> Entry | None:
    """The entry at `path`. Raises OSError if there may be one that cannot be reached."""
    try:
        return describe(path, os.lstat(path))
    except (FileNotFoundError, NotADirectoryError):
        return None


def untouched(old: Entry, new: Entry) -> bool:
    """Whether the metadata alone proves that nothing wrote to the file."""
    return old.ctime != 0 and old[:7] == new[:7]


def same_content(one: Entry | None, other: Entry | None) -> bool:
    if one is None or other is None:
        return one is other
    if one.kind != other.kind or not one.kind:
        return False
    if is_file(one) and (one.data is None or other.data is None):
        return (one.size, one.mtime) == (other.size, other.mtime)
    return is_dir(one) or one.data == other.data


def same(one: Entry | None, other: Entry | None) -> bool:
    return same_content(one, other) and (one is None or other is None or one.access == other.access)


def chunks(path: str, size: int) -> Iterator[bytes]:
    """The first `size` bytes of a regular file, so that one that keeps growing comes to an end."""
    try:
        # The flags matter if a link or a FIFO has just taken the file's place.
        fd = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY)
        try:
            while size > 0 and (chunk := os.read(fd, min(size, CHUNK))):
                size -= len(chunk)
                yield chunk
        finally:
            os.close(fd)
    except OSError as error:
        raise Unsaved(unreadable(error)) from error


def unreadable(error: OSError) -> str:
    return f"cannot be read ({error.strerror})"


def with_content(path: str, entry: Entry, put: Callable[[bytes], str] = object_id) -> Entry:
    """The entry with the ids of its content, or with the reason why there are none."""
    try:
        return entry._replace(data=" ".join(map(put, chunks(path, entry.size))))
    except Unsaved as reason:
        return entry._replace(why=str(reason))


def scan(folder: str) -> dict[str, os.stat_result]:
    found = {}
    with os.scandir(folder) as items:
        for item in items:
            try:  # noqa: SIM105 (suppress() would double the cost of a walk)
                found[item.name] = item.stat(follow_symlinks=False)
            except FileNotFoundError:
                pass
    return found


def walk(root: str) -> Iterator[tuple[str, os.stat_result]]:
    """Whatever can be reached at and below `root`, without following links."""
    try:
        stack = [(root, os.lstat(root))]
    except OSError:
        return
    while stack:
        path, info = stack.pop()
        yield path, info
        if stat.S_ISDIR(info.st_mode):
            try:
                stack += [(f"{path}/{name}", child) for name, child in scan(path).items()]
            except OSError:
                continue


def parent_of(path: str) -> str:
    """The empty string stands for the root."""
    return path.rpartition("/")[0]
