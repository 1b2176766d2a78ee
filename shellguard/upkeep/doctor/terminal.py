"""An interactive shell on a PTY of our own, started with whatever the user's files make of it."""

import os
import select
import signal
import subprocess
import termios
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from shellguard.upkeep import process, rc
from shellguard.upkeep.doctor.probe import plain

_KEPT = 1 << 16  # bytes of output
_LAST_WORDS = 1.0  # seconds


class Terminal:
    def __init__(self, argv: Sequence[str], cwd: Path, environ: Mapping[str, str], timeout: float) -> None:
        self.timeout, self.has_ended = timeout, False
        self.may_clean_up = False  # whether the shell may run its exit code, which saves its history
        self._output = b""
        self._fd, theirs = os.openpty()
        try:
            termios.tcsetwinsize(theirs, (50, 1000))
            # Not ptyprocess: other threads are running, and it does far more between fork and exec.
            attach = partial(os.login_tty, 0)
            self._child = subprocess.Popen(argv, stdin=theirs, cwd=cwd, env=environ, preexec_fn=attach)
        except BaseException:
            os.close(self._fd)
            raise
        finally:
            os.close(theirs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        groups = {self._child.pid, self._foreground()} - {0}
        if self.may_clean_up:  # an EXIT trap may have an ssh-agent to stop
            self._child.send_signal(signal.SIGHUP)
            self.wait(lambda: self._child.poll() is not None, _LAST_WORDS)
            groups = {self._child.pid}
        for group in groups:
            with suppress(OSError):
                os.killpg(group, signal.SIGKILL)
        os.close(self._fd)
        self._child.wait()

    @property
    def text(self) -> str:
        return plain(os.fsdecode(self._output))

    def type(self, keys: str) -> None:
        with suppress(OSError):  # it has ended, which `wait` notices
            os.write(self._fd, os.fsencode(keys))

    def wait(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        deadline = time.monotonic() + (seconds or self.timeout)
        while not condition():
            if self.has_ended or time.monotonic() > deadline:
                return False
            if select.select([self._fd], [], [], 0.02)[0]:
                try:
                    more = os.read(self._fd, _KEPT)
                except OSError:
                    more = b""
                self._output, self.has_ended = (self._output + more)[-_KEPT:], not more
        return True

    def program(self) -> str:
        """The name of what has the keyboard."""
        found = process.look_up(self._foreground())
        return found.name if found else ""

    def is_editing(self) -> bool:
        """Whether a line editor waits for keys. A question in an rc file echoes, and tmux and ssh take Ctrl-C too."""
        with suppress(termios.error):
            modes = termios.tcgetattr(self._fd)[3]
            return bool(modes & (termios.ICANON | termios.ECHO | termios.ISIG) == termios.ISIG)
        return False

    def is_at_prompt(self) -> bool:
        """Nothing is typed at any other program, where it could mean anything."""
        return self.is_editing() and self.program().startswith(rc.SHELLS)

    def _foreground(self) -> int:
        try:
            return max(0, os.tcgetpgrp(self._fd))
        except OSError:
            return 0
