"""Calls to Linux that Python lacks, or that some builds of it leave out."""

import ctypes
import os

_PIDFD_OPEN = 434  # on every architecture

_libc = ctypes.CDLL(None, use_errno=True)


def libc(function: str, *arguments: int) -> int:
    """Call a C function whose arguments are all machine words."""
    result: int = getattr(_libc, function)(*map(ctypes.c_long, arguments))
    if result == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def pidfd_open(pid: int) -> int:
    """conda's Python is built against headers that are too old for `os.pidfd_open`."""
    return libc("syscall", _PIDFD_OPEN, pid, 0)
