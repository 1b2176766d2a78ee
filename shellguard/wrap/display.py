"""Everything that reaches the person's terminal: the agent's output, our own lines, and prompts over the top."""

import os
import signal
import termios
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from shellguard.wrap.screen import Screen
from shellguard.wrap.terminal import Terminal

_HELD_LIMIT = 64 << 20  # output kept behind a prompt before the agent has to wait
_NUDGE_SECONDS = 0.3


class Display:
    def __init__(self, terminal: Terminal, pty: int, before_switch: Callable[[], None] = lambda: None) -> None:
        self._before_switch = before_switch  # called before output that changes the terminal's modes is written
        self.terminal, self.pty = terminal, pty
        self.screen = Screen()
        self.asks: deque[str] = deque()
        self.problems: list[str] = []
        self._prompt: threading.Thread | None = None
        self._uncover = b""
        self._held = bytearray()
        self._nudged_until = 0.0
        self._in_progress = False  # the last thing written was a progress note

    @property
    def prompting(self) -> bool:
        return self._prompt is not None

    @property
    def full(self) -> bool:
        return len(self._held) > _HELD_LIMIT

    @property
    def busy(self) -> bool:
        """Whether `tend` has something to wait for."""
        return bool(self.prompting or self.asks or self._nudged_until)

    def write(self, data: bytes) -> None:
        self.terminal.write(b"\r\x1b[K" + data if self._in_progress else data)
        self._in_progress = False

    def output(self, data: bytes) -> None:
        if self._prompt:
            self._held += data
        elif data:
            self.screen.feed(data)
            if self.screen.switched:
                self._before_switch()
            self.write(data)

    def say(self, line: str) -> None:
        self.write(self.screen.line(line))

    def notice(self, line: str) -> bool:
        """Show a line now, if that disturbs nothing."""
        if is_calm := self._is_calm():
            self.say(line)
        return is_calm

    def progress(self, note: str) -> None:
        """Show a note until the next thing is written. With wrapping off, it stays on one row."""
        if self._is_calm() and self.screen.at_line_start:
            self.write(b"\x1b[?7l" + note.encode(errors="replace") + b"\x1b[?7h")
            self._in_progress = True

    def _is_calm(self) -> bool:
        return bool(self.terminal.raw) and not (self._prompt or self._drawing() or self.screen.unfinished())

    def _drawing(self) -> bool:
        """Whether the agent lays out the screen itself, and does not just print lines."""
        with suppress(termios.error):
            return bool(self.screen.alternate) or not termios.tcgetattr(self.pty)[3] & termios.ICANON
        return False

    def tend(self) -> None:
        if self._prompt and not self._prompt.is_alive():
            self.close_prompt()
        if self.asks and not self._prompt and self.terminal.raw:
            cover, self._uncover = self.screen.cover(whole=self._drawing())
            self.write(cover)
            # On a thread, so that the agent's other work can go on printing.
            id = self.asks.popleft()
            self._prompt = threading.Thread(target=self._ask, args=(id,), name=id, daemon=True)
            self._prompt.start()
        if self._nudged_until and time.monotonic() > self._nudged_until:
            self._nudged_until = 0
            self.terminal.copy_size(self.pty)

    def _ask(self, id: str) -> None:
        try:
            from shellguard.approvals import prompt, queue

            if queue.is_open(id) and (ask := queue.get(id)):
                prompt.prompt(self.terminal.fd, ask)
        except Exception as error:  # the ask stays open for `shellguard approve`, and times out as a denial
            self.problems.append(f"shellguard: could not show ask {id}: {error!r}")

    def close_prompt(self) -> None:
        if not self._prompt:
            return
        self._prompt.join(1)
        if self._prompt.is_alive():  # the supervisor is gone, so nothing waits for the answer
            from shellguard.approvals import queue

            queue.withdraw(self._prompt.name)
            self._prompt.join(2)
        self._prompt = None
        self.write(self._uncover)
        self._repaint()
        held, self._held = self._held, bytearray()
        self.output(bytes(held))

    def _repaint(self) -> None:
        with suppress(OSError, termios.error):
            if self.screen.alternate and not self.screen.replayable:
                # Many programs repaint only when the size really changes.
                rows, columns = termios.tcgetwinsize(self.pty)
                termios.tcsetwinsize(self.pty, (rows, max(columns - 1, 1)))
                self._nudged_until = time.monotonic() + _NUDGE_SECONDS
            elif self._drawing() and (group := os.tcgetpgrp(self.pty)) > 0:
                os.killpg(group, signal.SIGWINCH)
