"""The supervisor's side of the socket: the person, as far as the guard is concerned."""

import os
import select
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from shellguard.approvals import queue
from shellguard.approvals.caller import Caller
from shellguard.wrap.agent import Agent
from shellguard.wrap.channel import Channel
from shellguard.wrap.plan import FAILED
from shellguard.wrap.signals import put_down
from shellguard.wrap.terminal import Modes, put_back

_SHOW_CURSOR = b"\x1b[?2026l\x1b[?25h"


class Link(Caller):
    def __init__(self, channel: Channel, terminal: int | None) -> None:
        self.channel = channel
        self._terminal = terminal  # the person's own, kept only to restore it if the front is killed
        self._watched = terminal is not None
        self._front = os.getppid()
        self._shown: list[str] = []
        self._leaving = False
        self._noted = threading.Event()
        self._left = threading.Event()
        self._agent: Agent | None = None

    def show(self, ask: queue.Ask) -> bool:
        if self._watched:
            self._shown = [*filter(queue.is_open, self._shown), ask.id]
            self.channel.send("ask", ask.id)
        return self._watched

    def wait(self, note: str) -> None:
        if note and self._watched:
            self.channel.send("progress", note)

    def notify(self, line: str) -> None:
        if line:
            self._noted.clear()
            self.channel.send("notice", line)
            if self._watched:  # a shell that has just ended the line must not draw its prompt first
                self._noted.wait(0.25)

    def gone(self) -> bool:
        return self._leaving

    def follow(self, stop: int) -> None:
        """Have the front stop with the agent, or for 0 go on with it. With no terminal, SIGSTOP is a debugger's."""
        if not stop:
            if os.getppid() == self._front:
                os.kill(self._front, signal.SIGCONT)
        elif stop != signal.SIGSTOP or self._watched:
            self.channel.send("stopped")

    def listen(self, agent: Agent, folder: str) -> None:
        """`folder` is for the front to remove if we die."""
        self._agent = agent
        self.channel.send("started", agent.pid, folder)
        threading.Thread(target=self._serve, args=(agent,), daemon=True).start()

    def _serve(self, agent: Agent) -> None:
        rescue: Sequence[Modes] = ()
        escapes = b""
        while (message := self.channel.receive()) != ("bye",):
            match message:
                case ("signal", number):
                    agent.send(number)
                case ("rescue", saved, raw, escapes):
                    rescue = saved, raw
                case ("noted",):
                    self._noted.set()
                case ("hung up",):
                    self.end_prompts()
                case None:
                    if rescue and self._terminal is not None:
                        put_back(self._terminal, *rescue)
                        with suppress(OSError):
                            os.write(self._terminal, escapes + _SHOW_CURSOR)
                    self.end_prompts()
                    if not agent.ended:
                        put_down(agent.pid)
                    break
        if self._terminal is not None:
            os.close(self._terminal)
        self._left.set()
        _discard(self.channel.fds)

    def end_prompts(self) -> None:
        """From here on nobody attends. Asks on the screen become pending ones."""
        self._watched, self._leaving = False, True
        deadline = time.monotonic() + 1
        while any(map(queue.is_open, self._shown)) and time.monotonic() < deadline:
            time.sleep(0.01)
        self._leaving = False

    def fail(self, line: str) -> None:
        """The supervisor cannot go on, so neither may the agent."""
        if self._agent and not self._agent.ended:
            put_down(self._agent.pid)
        self.end_prompts()
        self.finish(FAILED, [line])

    def finish(self, status: int, lines: Sequence[str]) -> None:
        """Let the front exit, and wait until it has taken the last output."""
        self.channel.send("exit", status, list(lines))
        if self._agent:
            self._left.wait()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        else:
            self.channel.receive()


def _discard(outputs: list[int]) -> None:
    """Read what background children still print, so that their writes neither block nor fail."""
    while outputs:
        for fd in select.select(outputs, [], [])[0]:
            try:
                more = bool(os.read(fd, 65536))
            except OSError as error:
                more = isinstance(error, BlockingIOError)
            if not more:
                outputs.remove(fd)
