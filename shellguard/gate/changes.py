"""What a stopped file call is about to change. A call that is going to fail anyway changes nothing."""

import os
import stat
from collections.abc import Callable, Sequence
from typing import NamedTuple

from shellguard.disk.paths import lstat
from shellguard.effects.model import Action
from shellguard.gate.paths import AT_FDCWD, Place, locate
from shellguard.gate.process import Memory
from shellguard.gate.seccomp import WRITING

AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH, _AT_REMOVEDIR = 0x100, 0x1000, 0x200
_NOREPLACE, _EXCHANGE = 1, 2
_RESOLVE_IN_ROOT, _AT_SYMLINK_FOLLOW = 0x10, 0x400
_MOST_LINKS = 50_000


class Change(NamedTuple):
    action: Action
    path: str
    destination: str | None = None
    named: str = ""  # the symlink through which the program got there
    opens: bool = False  # the program gets a descriptor through which it can overwrite the content


Changes = Sequence[Change]


def descriptor(argument: int) -> int:
    """A C int, of which only the low half of the register counts."""
    return ((argument & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000


def _is_dir(info: os.stat_result) -> bool:
    return stat.S_ISDIR(info.st_mode)


def _has_entries(place: Place) -> bool:
    try:
        with os.scandir(place.route) as entries:
            return next(entries, None) is not None
    except OSError:
        return False


def _read_only(route: str, info: os.stat_result) -> bool:
    if os.access(route, os.W_OK):
        return False
    # In a user namespace, a process may override the permissions of what its user owns.
    return info.st_uid != os.geteuid() or bool(os.statvfs(route).f_flag & os.ST_RDONLY)


def _fixed(place: Place) -> bool:
    """Whether no entry can be added to its folder, or removed."""
    return _read_only(place.route.rpartition("/")[0], place.folder)


def _change(action: Action, place: Place, opens: bool = False) -> Changes:
    if place.path is None or place.path.startswith(("/proc/", "/sys/")):
        return ()
    return (Change(action, place.path, None, place.link, opens),)


class FileCall:
    """One method for each kind of call, with the arguments of its most general form."""

    def __init__(self, proc: str, memory: Memory, linked: dict[int, str]) -> None:
        """`linked` has, by inode, the first name of each file that was given a second one under the gate."""
        self._proc, self._memory, self._linked = proc, memory, linked

    def _place(self, base: int, address: int | None, follow: bool = False, flags: int = 0) -> Place | None:
        name = "" if address is None else self._memory.path(address)
        if name == "/dev/null" and follow or not (name or flags & AT_EMPTY_PATH):
            return None
        return locate(self._proc, descriptor(base), name, follow and not flags & AT_SYMLINK_NOFOLLOW)

    def open(self, base: int, address: int, flags: int) -> Changes:
        follow = not flags & os.O_NOFOLLOW and not (flags & os.O_CREAT and flags & os.O_EXCL)
        return self._open(self._place(base, address, follow), flags)

    def open_how(self, base: int, address: int, how: int) -> Changes:
        words = self._memory.words(how, 8)
        flags, _, resolve = next(words), next(words), next(words)
        if not flags & WRITING:
            return ()
        if resolve & _RESOLVE_IN_ROOT:
            return self._open(locate(self._proc, descriptor(base), self._memory.path(address).lstrip("/"), True), flags)
        return self.open(base, address, flags)

    def _open(self, place: Place | None, flags: int) -> Changes:
        if place is None or place.held or flags & os.O_PATH:
            return ()
        action = Action.REPLACE if flags & os.O_TRUNC else Action.EDIT
        if place.info is None:
            return _change(Action.CREATE, place) if flags & os.O_CREAT and not _fixed(place) else ()
        if flags & os.O_CREAT and flags & os.O_EXCL or not flags & WRITING & ~os.O_CREAT:
            return ()
        if stat.S_IFMT(place.info.st_mode) not in (stat.S_IFREG, stat.S_IFBLK) or _read_only(place.route, place.info):
            return ()
        return self._in_place(action, place, place.info, opens=not flags & os.O_APPEND)

    def _in_place(self, action: Action, place: Place, info: os.stat_result, opens: bool = False) -> Changes:
        """A change through a new hard link is also a change to the file that the link was made from."""
        first = self._linked.get(info.st_ino) if info.st_nlink > 1 else None
        if first and first != place.path and (other := lstat(first)) and os.path.samestat(info, other):
            return (Change(action, first, opens=opens), *_change(action, place, opens))
        return _change(action, place, opens)

    def link(self, old_base: int, old_address: int, new_base: int, new_address: int, flags: int = 0) -> Changes:
        old = self._place(old_base, old_address, bool(flags & _AT_SYMLINK_FOLLOW), flags)
        if old and old.path and old.info:
            if len(self._linked) >= _MOST_LINKS:
                self._linked.clear()
            if old.info.st_nlink == 1 or old.info.st_ino not in self._linked:
                self._linked[old.info.st_ino] = old.path
        return self.create(new_base, new_address)

    def create(self, base: int, address: int) -> Changes:
        place = self._place(base, address)
        return () if place is None or place.info or _fixed(place) else _change(Action.CREATE, place)

    def delete(self, base: int, address: int, flags: int) -> Changes:
        place = self._place(base, address)
        if place is None or place.info is None or _is_dir(place.info) != bool(flags & _AT_REMOVEDIR):
            return ()
        return () if _is_dir(place.info) and _has_entries(place) or _fixed(place) else _change(Action.DELETE, place)

    def rename(self, old_base: int, old_address: int, new_base: int, new_address: int, flags: int = 0) -> Changes:
        old, new = self._place(old_base, old_address), self._place(new_base, new_address)
        if not (old and new and old.info) or old.folder.st_dev != new.folder.st_dev or _fixed(old) or _fixed(new):
            return ()
        if flags & _EXCHANGE:
            return (*_change(Action.REPLACE, old), *_change(Action.REPLACE, new)) if new.info else ()
        if new.info and (
            flags & _NOREPLACE
            or os.path.samestat(old.info, new.info)
            or _is_dir(old.info) != _is_dir(new.info)
            or (_is_dir(new.info) and _has_entries(new))
        ):
            return ()
        if old.path is None or new.path is None:
            return (*_change(Action.DELETE, old), *_change(Action.REPLACE, new))
        return (*(_change(Action.REPLACE, new) if new.info else ()), Change(Action.MOVE, old.path, new.path))

    def chmod(self, base: int, address: int | None, mode: int, flags: int = 0) -> Changes:
        place = self._place(base, address, True, flags)
        if not (place and place.info) or stat.S_IMODE(place.info.st_mode) == mode & 0o7777:
            return ()
        return self._attributes(place, place.info)

    def chown(self, base: int, address: int | None, user: int, group: int, flags: int = 0) -> Changes:
        place = self._place(base, address, True, flags)
        if not (place and place.info):
            return ()
        if descriptor(user) in (-1, place.info.st_uid) and descriptor(group) in (-1, place.info.st_gid):
            return ()
        return self._attributes(place, place.info)

    def _attributes(self, place: Place, info: os.stat_result) -> Changes:
        if os.geteuid() not in (0, info.st_uid) or stat.S_ISCHR(info.st_mode) or stat.S_ISSOCK(info.st_mode):
            return ()
        return self._in_place(Action.MODE, place, info)


_HERE = AT_FDCWD
CALLS: dict[str, Callable[[FileCall, list[int]], Changes]] = {
    "open": lambda call, a: call.open(_HERE, a[0], a[1]),
    "openat": lambda call, a: call.open(a[0], a[1], a[2]),
    "openat2": lambda call, a: call.open_how(a[0], a[1], a[2]),
    "creat": lambda call, a: call.open(_HERE, a[0], os.O_WRONLY | os.O_CREAT | os.O_TRUNC),
    "truncate": lambda call, a: call.open(_HERE, a[0], os.O_WRONLY),
    "unlink": lambda call, a: call.delete(_HERE, a[0], 0),
    "unlinkat": lambda call, a: call.delete(a[0], a[1], a[2]),
    "rmdir": lambda call, a: call.delete(_HERE, a[0], _AT_REMOVEDIR),
    "rename": lambda call, a: call.rename(_HERE, a[0], _HERE, a[1]),
    "renameat": lambda call, a: call.rename(a[0], a[1], a[2], a[3]),
    "renameat2": lambda call, a: call.rename(a[0], a[1], a[2], a[3], a[4]),
    "mkdir": lambda call, a: call.create(_HERE, a[0]),
    "mkdirat": lambda call, a: call.create(a[0], a[1]),
    "mknod": lambda call, a: call.create(_HERE, a[0]),
    "mknodat": lambda call, a: call.create(a[0], a[1]),
    "link": lambda call, a: call.link(_HERE, a[0], _HERE, a[1]),
    "linkat": lambda call, a: call.link(a[0], a[1], a[2], a[3], a[4]),
    "symlink": lambda call, a: call.create(_HERE, a[1]),
    "symlinkat": lambda call, a: call.create(a[1], a[2]),
    "chmod": lambda call, a: call.chmod(_HERE, a[0], a[1]),
    "fchmod": lambda call, a: call.chmod(a[0], None, a[1], AT_EMPTY_PATH),
    "fchmodat": lambda call, a: call.chmod(a[0], a[1], a[2]),
    "fchmodat2": lambda call, a: call.chmod(a[0], a[1], a[2], a[3]),
    "chown": lambda call, a: call.chown(_HERE, a[0], a[1], a[2]),
    "lchown": lambda call, a: call.chown(_HERE, a[0], a[1], a[2], AT_SYMLINK_NOFOLLOW),
    "fchown": lambda call, a: call.chown(a[0], None, a[1], a[2], AT_EMPTY_PATH),
    "fchownat": lambda call, a: call.chown(a[0], a[1], a[2], a[3], a[4]),
}
CALLS |= {"truncate64": CALLS["truncate"], **{name + "32": CALLS[name] for name in ("chown", "lchown", "fchown")}}
