"""The gate as wrap's supervisor uses it."""

import errno
import os
import re
import resource
import socket
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from shellguard.errors import ShellguardError
from shellguard.gate.abi import MACHINES
from shellguard.guard import Caller, Guard

if TYPE_CHECKING:
    from shellguard.gate.seccomp import Listener

_OLDEST_KERNEL = (5, 8)  # from which a listener hears that its last process has gone


def unavailable() -> str | None:
    """Why the gate cannot be had here, in a few words."""
    if sys.platform != "linux":
        return "it needs Linux"
    system = os.uname()
    if system.machine not in MACHINES or sys.maxsize < 1 << 32:
        return "it needs x86-64 or arm64, and a 64-bit Python"
    if tuple(map(int, re.findall(r"\d+", system.release)[:2])) < _OLDEST_KERNEL:
        return "it needs Linux 5.8 or later"
    if os.path.realpath("/proc/self") != f"/proc/{os.getpid()}":
        return "it needs /proc"
    return _rehearse()


def _rehearse() -> str | None:
    """Try the real thing on a child: containers and security modules forbid parts of it in many ways."""
    from shellguard.gate import seccomp
    from shellguard.gate.family import RLIMIT_LOCKS

    if resource.getrlimit(RLIMIT_LOCKS)[1] != resource.RLIM_INFINITY:
        return "it needs `ulimit -Hx` to be unlimited"
    ours, theirs = socket.socketpair()
    with ours, theirs:
        if not (pid := os.fork()):
            status = errno.EINVAL
            try:
                ours.close()
                seccomp.install(MACHINES[os.uname().machine])
                theirs.send(b"1")
                theirs.recv(1)
                status = 0
            except OSError as error:
                status = error.errno or status
            finally:
                os._exit(status)
        theirs.close()
        can_look = bool(ours.recv(1)) and _opens(f"/proc/{pid}/mem")
    if status := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]):
        return "another program already filters system calls" if status == errno.EBUSY else "seccomp is not allowed"
    return None if can_look else "this system forbids reading a child's memory"


def _opens(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError:
        return False
    return True


class Gate:
    """Its modules are imported late, since they load on Linux only."""

    def __init__(self, guard: Guard, caller: Caller, notify: Callable[[str], None]) -> None:
        from shellguard.gate.jobs import Jobs

        self._guard, self._caller, self._notify = guard, caller, notify
        self._machine = MACHINES[os.uname().machine]
        self._jobs = Jobs(guard, notify)
        self._ours, self._theirs = socket.socketpair()
        self._listener: Listener | None = None

    def install(self) -> None:
        """Call in the forked child, as the last thing before exec."""
        from shellguard.gate import seccomp

        fd = seccomp.install(self._machine)
        socket.send_fds(self._theirs, [b"1"], [fd])
        os.close(fd)

    def start(self, pid: int, skip: int = 0) -> None:
        """Call in the parent, right after the fork. The first `skip` program starts are wrap's own."""
        self._theirs.close()
        threading.Thread(target=self._serve, args=(pid, skip), name="gate-jobs", daemon=True).start()

    def _serve(self, pid: int, skip: int) -> None:
        from shellguard.gate.desk import Desk
        from shellguard.gate.seccomp import Listener

        with self._ours:
            fds = socket.recv_fds(self._ours, 1, 1)[1]
        if not fds:  # the child has said why, and ended
            return
        os.set_inheritable(fds[0], False)
        self._listener = Listener(fds[0], self._machine)
        try:
            Desk(self._guard, self._caller, self._notify, self._listener, self._machine, self._jobs).start(pid, skip)
        except (OSError, RuntimeError, ShellguardError) as error:
            self._notify(f"shellguard: the gate failed to start: {error}")
            self._listener = None
            os.close(fds[0])  # the child's exec now fails, rather than waits
            return
        self._jobs.watch()

    def settle(self) -> None:
        """The agent has exited: close its checkpoints. What its survivors change from now on goes into new ones."""
        self._jobs.seal_all()

    def wait(self) -> None:
        """Return when no process is left under the filter. They must be reaped meanwhile."""
        if self._listener:
            self._listener.deserted(None)
        self._jobs.seal_all()
