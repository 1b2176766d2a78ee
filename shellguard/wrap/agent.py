"""The wrapped process, as its parent sees it."""

import errno
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NoReturn

from shellguard.kernel import libc
from shellguard.text import one_line
from shellguard.wrap.plan import FAILED
from shellguard.wrap.signals import FORWARDED, FROM_KEYBOARD, handle

_LINUX = sys.platform == "linux"
# Linux's __WNOTHREAD: the programs that the guard runs on other threads are theirs to wait for.
_THIS_THREAD = 0x20000000 if _LINUX else 0
_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """To know when the last has ended, and because under Yama the gate may read only its descendants' memory."""
    if _LINUX:
        libc("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)


class Agent:
    def __init__(self, argv: Sequence[str], environ: Mapping[str, str], pty: int | None, last: Callable[[], None]):
        """Fork. The child waits for `release`, then calls `last` and becomes the program."""
        self.pty = pty
        self.ended = False
        held, self._release = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                os.close(self._release)
                handle(FORWARDED, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_UNBLOCK, FORWARDED)
                if os.read(held, 1):
                    _become(argv, environ, last)
            except BaseException as error:
                os.write(2, f"shellguard: could not start {one_line(argv[0])}: {error}\n".encode())
            finally:
                os._exit(FAILED)
        os.close(held)
        # A group of its own below the session's leader: in an orphaned group, the kernel would drop Ctrl-Z.
        os.setpgid(self.pid, self.pid)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        self._put_in_front(self.pid)

    def release(self, allowed: bool) -> None:
        if allowed:
            with suppress(BrokenPipeError):  # Ctrl-C came first
                os.write(self._release, b"1")
        os.close(self._release)

    def _put_in_front(self, group: int) -> None:
        if self.pty is not None:
            with suppress(OSError):
                os.tcsetpgrp(self.pty, group)

    def send(self, number: int) -> None:
        """Deliver a signal that the front got. Those that end or pause a job go to all of it."""
        if self.ended:
            return
        with suppress(OSError):
            if number in (signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM):
                os.kill(self.pid, number)
            elif number in FROM_KEYBOARD and self.pty is not None:
                os.killpg(os.tcgetpgrp(self.pty), number)
            else:
                os.killpg(self.pid, number)

    def wait(self, follow: Callable[[int], None]) -> int:
        """The exit status, negative for a signal. `follow` gets each signal that stops it, and 0 when it goes on."""
        while True:
            pid, status = os.waitpid(-1 if _LINUX else self.pid, os.WUNTRACED | os.WCONTINUED | _THIS_THREAD)
            if pid != self.pid:  # an adopted orphan
                continue
            if os.WIFCONTINUED(status):
                follow(0)
            elif os.WIFSTOPPED(status):
                follow(os.WSTOPSIG(status))
            else:
                self.ended = True
                self._put_in_front(os.getpgrp())  # or its background children would be hung up with the PTY
                return os.waitstatus_to_exitcode(status)

    def has_heirs(self) -> bool:
        """Whether any process that it started lives on."""
        try:
            if _LINUX:
                while os.waitpid(-1, os.WNOHANG | _THIS_THREAD)[0]:
                    pass
            else:
                os.killpg(self.pid, 0)
        except OSError:
            return False
        return True

    def outlive_heirs(self) -> None:
        while self.has_heirs():
            if _LINUX:
                os.waitpid(-1, _THIS_THREAD)
            else:
                time.sleep(1)


def _become(argv: Sequence[str], environ: Mapping[str, str], last: Callable[[], None]) -> NoReturn:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these
        signal.signal(number, signal.SIG_DFL)
    program = argv[0] if "/" in argv[0] else shutil.which(argv[0])
    last()
    try:
        if not program:
            raise FileNotFoundError(errno.ENOENT, "command not found")
        try:
            os.execve(program, list(argv), environ)
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
            os.execve("/bin/sh", ["sh", program, *argv[1:]], environ)  # a script with no #! line, as shells run it
    except OSError as error:
        os.write(2, f"shellguard: {one_line(argv[0])}: {error.strerror}\n".encode())
        os._exit(127 if error.errno == errno.ENOENT else 126)
