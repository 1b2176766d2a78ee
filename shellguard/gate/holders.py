"""Files that a process still holds open when its checkpoint is due to close. Writes to those are not stopped."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

from shellguard.disk.paths import lstat


class Holder(NamedTuple):
    pid: int
    programs: tuple[str, ...]
    in_place: bool  # it kept the old content, as a database does


def still_open(opened: dict[str, Holder]) -> dict[str, Holder]:
    found = {}
    for pid in {holder.pid for holder in list(opened.values())}:
        with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as links:
            for link in links:
                with suppress(OSError):
                    if (
                        link.stat(follow_symlinks=False).st_mode & stat.S_IWUSR
                        and (path := os.readlink(link)) in opened
                    ):
                        found[path] = opened[path]
    return found


def stamps(opened: dict[str, Holder]) -> list[int]:
    return [info.st_ctime_ns if (info := lstat(path)) else 0 for path in list(opened)]
