"""Whether this process was started by a guarded agent, which must not answer its own asks."""

import os

from shellguard.errors import ShellguardError


def inside_agent() -> bool:
    if os.environ.get("SHELLGUARD_WRAP"):
        return True
    pid = os.getppid()
    try:
        while pid > 1:
            with open(f"/proc/{pid}/cmdline", "rb") as file:
                if b"shellguard.wrap.supervisor" in file.read().split(b"\0"):
                    return True
            with open(f"/proc/{pid}/stat", "rb") as file:
                pid = int(file.read().rpartition(b")")[2].split()[1])
    except OSError:  # no /proc, or the ancestor is gone
        pass
    return False


def require_person() -> None:
    if inside_agent():
        raise ShellguardError("only the person can do this, in a terminal outside `shellguard wrap`")
