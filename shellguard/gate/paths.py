"""From a name in another process's system call to a path of ours.

That process has its own folder and descriptors, its own meaning of /proc/self, and perhaps its own mounts and root.
So names are followed through its /proc entry, and only the folder that they end in is translated.
"""

import errno
import os
import re
import stat
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from shellguard.disk.paths import lstat, within
from shellguard.gate.process import read

AT_FDCWD = -100
_MOST_LINKS = 40
_SELF = re.compile(r"/+proc/+(?:thread-)?self(?=/|$)")
_FAILS_TOO = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ELOOP, errno.ENAMETOOLONG)


class Place(NamedTuple):
    path: str | None  # None: only that process can reach it, as in a sandbox's private /tmp
    info: os.stat_result | None  # None: absent
    folder: os.stat_result
    route: str  # a path through /proc that reaches it in either case
    held: bool = False  # named through a descriptor that is open for writing already, like /dev/stdout
    link: str = ""  # the symlink that the name ended in


def locate(proc: str, base: int, name: str, follow: bool) -> Place | None:
    """Where `name` leads from the descriptor `base`, or None if it leads nowhere. "" names `base` itself."""
    start = proc + "/cwd" if base == AT_FDCWD else f"{proc}/fd/{base}"
    try:
        if not name:
            return _behind(proc, start)
        place = _direct(proc, start, name) or _walk(proc, start, name, False)
        if follow and place and place.info and stat.S_ISLNK(place.info.st_mode):
            target = _walk(proc, start, name, True)
            return target and target._replace(link=place.path or "")
    except OSError as error:
        if error.errno not in _FAILS_TOO:
            raise
        os.readlink(proc + "/root")  # raises if the fault is that we may not look, or that the process is gone
        return None
    return place


def folder_of(proc: str) -> str:
    """The process's current folder, by our name for it if there is one."""
    seen = os.readlink(proc + "/cwd")
    try:
        return _ours(proc, seen, os.stat(proc + "/cwd")) or seen
    except PermissionError:
        return seen


def _real(route: str) -> str:
    fd = os.open(route, os.O_PATH | os.O_DIRECTORY)
    try:
        return os.readlink(f"/proc/self/fd/{fd}")
    finally:
        os.close(fd)


def _direct(proc: str, start: str, name: str) -> Place | None:
    """The usual case, in a few calls: no symlink on the way, which the kernel would follow from our root."""
    folder, _, leaf = name.rpartition("/")
    if leaf in ("", ".", ".."):
        return None
    if name == leaf:
        return _entry(proc, start, os.readlink(start), leaf)
    if name[0] == "/":
        route, expected = f"{proc}/root{folder}", folder or "/"
    else:
        route, expected = f"{start}/{folder}", os.path.normpath(os.path.join(os.readlink(start), folder))
    try:
        return _entry(proc, route, expected, leaf) if _real(route) == expected else None
    except OSError:
        return None


def _walk(proc: str, route: str, name: str, follow: bool) -> Place | None:
    for _ in range(_MOST_LINKS):
        if name[0] == "/":
            own = _SELF.match(name)
            route, name = (proc, name[own.end() :]) if own else (proc + "/root", name)
        parts = [part for part in name.split("/") if part not in ("", ".")]
        for index, part in enumerate(parts):
            step, last = f"{route}/{part}", index == len(parts) - 1
            info = lstat(step) if last else os.lstat(step)
            if info and stat.S_ISLNK(info.st_mode) and (follow or not last):
                if route not in (proc, proc + "/fd"):
                    name = "/".join([os.readlink(step), *parts[index + 1 :]])
                    break
                if last:  # the kernel's own links lead to the file itself, not to a name
                    place = _behind(proc, step)
                    return place and place._replace(held=bool(info.st_mode & stat.S_IWUSR))
            elif last and part != "..":
                return _entry(proc, route, _real(route), part)
            route = step
        else:
            return _whole(proc, route, _real(route))
    return None


def _entry(proc: str, route: str, seen: str, leaf: str) -> Place:
    info = os.stat(route)
    folder = _ours(proc, seen, info)
    route = f"{route}/{leaf}"
    found = lstat(route)
    path = folder and f"{folder.rstrip('/')}/{leaf}"
    if found and (folder != seen or found.st_dev != info.st_dev):  # it may be a mount of its own
        path = _ours(proc, f"{seen.rstrip('/')}/{leaf}", found)
    return Place(path, found, info, route)


def _whole(proc: str, route: str, seen: str) -> Place:
    info = os.stat(route)
    return Place(_ours(proc, seen, info), info, info, route)


def _behind(proc: str, link: str) -> Place:
    return _whole(proc, link, os.readlink(link))


def _ours(proc: str, seen: str, info: os.stat_result) -> str | None:
    """Our path for the file that the process's mount namespace calls `seen`."""
    if not seen.startswith("/"):  # a pipe or a socket
        return None
    for path in _candidates(proc, seen):
        found = lstat(path)
        if found and found.st_ino == info.st_ino and found.st_dev == info.st_dev:
            return path
    return None


def _candidates(proc: str, seen: str) -> Iterator[str]:
    yield seen
    ours = _mounts(read("/proc/self/mountinfo"))
    for device, source, point in reversed(_mounts(read(proc + "/mountinfo"))):
        if within(seen, point):
            inner = _moved(seen, point, source)
            yield from (_moved(inner, root, at) for on, root, at in ours if on == device and within(inner, root))


def _moved(path: str, old: str, new: str) -> str:
    return os.path.normpath(os.path.join(new, path[len(old) :].lstrip("/")))


@lru_cache(maxsize=4)
def _mounts(table: bytes) -> list[tuple[str, str, str]]:
    """Each mount's device, the folder of that device that it shows, and where it shows it."""

    def text(field: bytes) -> str:
        return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), field))

    rows = (line.split(b" ", 5) for line in table.split(b"\n") if line)
    return [(text(row[2]), text(row[3]), text(row[4])) for row in rows]
