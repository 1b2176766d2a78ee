"""The person's terminal, and the descriptors that `wrap` was given."""

import contextlib
import fcntl
import os
import select
import termios
from typing import Any, Self

Modes = list[Any]


def write_all(fd: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(fd, data) :]
        except BlockingIOError:  # whoever shares the descriptor made it non-blocking
            select.select([], [fd], [])


def write_line(fd: int, line: str) -> None:
    """A line of our own. That nobody can read it is no reason to stop the command."""
    with contextlib.suppress(OSError):
        write_all(fd, line.encode(errors="replace") + b"\n")


def inherited() -> list[int]:
    """The descriptors above stderr that the caller left open for the command, as in `3<file` or `<(...)`."""
    found = []
    for fd in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):  # the listing's own
            if fd > 2 and os.get_inheritable(fd):
                found.append(fd)
    return found


def put_back(fd: int, saved: Modes, raw: Modes) -> None:
    """Restore the modes, unless another program has set its own since."""
    with contextlib.suppress(termios.error):
        if termios.tcgetattr(fd)[3] == raw[3]:
            termios.tcsetattr(fd, termios.TCSANOW, saved)


class Terminal:
    def __init__(self, fd: int) -> None:
        self.fd = fd
        self.saved: Modes = termios.tcgetattr(fd)
        self.raw: Modes | None = None  # set while we hold the keyboard
        self.hung_up = False
        self._prints_alone = os.isatty(1)
        self._reads_alone = self._prints_alone and os.isatty(0)

    @classmethod
    def find(cls) -> Self | None:
        for fd in filter(os.isatty, (0, 1, 2)):
            if fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDWR:
                return cls(os.dup(fd))
            return cls(os.open(os.ttyname(fd), os.O_RDWR | os.O_NOCTTY))
        return None

    def is_free(self) -> bool:
        """Whether this job is in the foreground, and no pager or password prompt of its pipeline has the keyboard."""
        with contextlib.suppress(OSError):  # not our controlling terminal, so there is no job control
            if os.tcgetpgrp(self.fd) != os.getpgrp():
                return False
        plain = termios.ICANON | termios.ECHO
        return self._reads_alone or termios.tcgetattr(self.fd)[3] & plain == plain

    def take(self) -> bool:
        """Go raw, if the terminal is free: the agent's PTY does the echoing and editing."""
        try:
            if not self.is_free():
                return False
            self.saved = termios.tcgetattr(self.fd)
            raw = termios.tcgetattr(self.fd)
            raw[0] &= ~(termios.BRKINT | termios.ICRNL | termios.INLCR | termios.IGNCR | termios.ISTRIP | termios.IXON)
            if self._prints_alone:
                raw[1] &= ~termios.OPOST
            raw[3] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
            raw[6][termios.VMIN], raw[6][termios.VTIME] = 1, 0
            termios.tcsetattr(self.fd, termios.TCSADRAIN, raw)
            self.raw = termios.tcgetattr(self.fd)
        except termios.error:
            self.hung_up = True
        return self.raw is not None

    def check(self) -> None:
        """Notice if a pager has started since, or the shell has had the terminal while we were stopped."""
        with contextlib.suppress(termios.error):
            if self.raw and termios.tcgetattr(self.fd)[3] != self.raw[3]:
                self.raw = None

    def release(self) -> None:
        if self.raw:
            put_back(self.fd, self.saved, self.raw)
            self.raw = None

    def read(self) -> bytes:
        try:
            self.check()
            if not self.raw:
                return b""
            keys = os.read(self.fd, 65536)
        except BlockingIOError:
            return b""
        except OSError:
            keys = b""
        self.hung_up = not keys
        return keys

    def write(self, data: bytes) -> None:
        if not (self.raw and self._prints_alone) and self.saved[1] & termios.OPOST:
            data = data.replace(b"\r\n", b"\n")  # this terminal adds the returns itself
        try:
            write_all(self.fd, data)
        except OSError:
            self.hung_up = True

    def copy_size(self, pty: int) -> None:
        with contextlib.suppress(OSError):
            fcntl.ioctl(pty, termios.TIOCSWINSZ, fcntl.ioctl(self.fd, termios.TIOCGWINSZ, bytes(8)))
