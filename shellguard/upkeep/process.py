"""What can be known of another process."""

import os
import sys
from typing import NamedTuple


class Process(NamedTuple):
    parent: int
    name: str
    is_fork: bool  # a copy of its parent that has started no program, such as a subshell
    arguments: str


def look_up(pid: int) -> Process | None:
    """None if it has ended."""
    try:
        return _from_proc(pid) if sys.platform == "linux" else _from_ps(pid)
    except (OSError, ValueError):
        return None


def _from_proc(pid: int) -> Process:
    with open(f"/proc/{pid}/stat", "rb") as stat, open(f"/proc/{pid}/cmdline", "rb") as cmdline:
        name, _, rest = os.fsdecode(stat.read()).partition("(")[2].rpartition(")")
        _, parent, _, _, _, _, flags, *_ = rest.split()
        forked_no_exec = 0x40
        return Process(int(parent), name, bool(int(flags) & forked_no_exec), os.fsdecode(cmdline.read()))


def _from_ps(pid: int) -> Process:
    import subprocess

    columns = [word for name in ("ppid", "flags", "ucomm", "args") for word in ("-o", f"{name}=")]
    said = subprocess.run(["ps", "-ww", *columns, "-p", str(pid)], capture_output=True).stdout
    parent, flags, name, arguments = os.fsdecode(said).split(None, 3)
    has_exec = 0x4000
    return Process(int(parent), name, not int(flags, 16) & has_exec, arguments)
