"""The front's loop: keys in, output out, signals across."""

import os
import select
import signal
import termios
from functools import partial

from shellguard.wrap.channel import Channel, Message
from shellguard.wrap.display import Display
from shellguard.wrap.plan import FAILED
from shellguard.wrap.relay import Relay
from shellguard.wrap.signals import FORWARDED, handle, put_down
from shellguard.wrap.terminal import Terminal, write_all, write_line

_TICK = 0.05  # seconds between looks at what no descriptor reports
_NOTICES_SHOWN = 5


class Proxy:
    def __init__(
        self, channel: Channel, terminal: Terminal | None, pty: int | None, pipes: dict[int, int], redacted: bool
    ) -> None:
        self.channel = channel
        self.display = Display(terminal, pty, self._send_rescue) if terminal and pty else None
        self.relays = [Relay(source, partial(write_all, fd), redacted) for source, fd in pipes.items()]
        if self.display:
            self.relays.append(Relay(self.display.pty, self.display.output, redacted))
        self.interrupted = False  # the last key was Ctrl-C
        self._agent, self._hooks_folder = 0, ""
        self._continued, self._bell = os.pipe()
        self._keys = bytearray()
        self._notices: list[str] = []
        self._status: int | None = None
        self._summary: list[str] = []
        self._unflushed = False

    def run(self) -> int:
        """Serve until the agent has ended. Gives its status, negative for a signal."""
        # Handlers act at once, since the loop may be stuck writing to a full pipe.
        handle(FORWARDED, lambda number, _: self.channel.send("signal", number))
        if display := self.display:
            handle([signal.SIGWINCH], lambda *_: display.terminal.copy_size(display.pty))
            handle([signal.SIGCONT], lambda *_: os.write(self._bell, b"."))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, FORWARDED)
        try:
            while self._status is None:
                self._step()
            if display:
                display.close_prompt()
            for relay in self.relays:
                relay.drain()
        finally:
            if display:
                display.write(display.screen.finish())
                display.terminal.release()
        self.channel.send("bye", fds=[relay.source for relay in self.relays if relay.open])
        if skipped := len(self._notices[:-_NOTICES_SHOWN]):
            self._say(f"shellguard: {skipped:,} earlier notices are left out")
        for line in (*self._notices[-_NOTICES_SHOWN:], *(display.problems if display else ()), *self._summary):
            self._say(line)
        return self._status

    def _step(self) -> None:
        display, control = self.display, self.channel.socket.fileno()
        readers = [control, self._continued]
        if not (display and display.full):
            readers += [relay.source for relay in self.relays if relay.open]
        ticking = self._unflushed
        if display:
            self._tend(display)
            if display.terminal.raw and not display.prompting:
                readers.append(display.terminal.fd)
            ticking |= display.busy or not (display.terminal.raw or display.terminal.hung_up)
        writers = [display.pty] if display and self._keys else []
        readable, writable, _ = select.select(readers, writers, [], _TICK if ticking else None)
        if control in readable:
            self._receive(self.channel.receive())
            return
        for relay in self.relays:
            if relay.source in readable:
                relay.pump()
                self._unflushed = bool(display and self.relays[-1].filter)
        if display and self._continued in readable:
            os.read(self._continued, 4096)
            display.terminal.check()
        if display and display.terminal.fd in readable:
            self._read_keys(display.terminal, display.pty)
        if display and self._keys:
            self._send_keys(display.pty)
        if self._unflushed and not readable and not writable:
            self.relays[-1].flush()  # the PTY's: a prompt or an echoed key has no line end to wait for
            self._unflushed = False

    def _tend(self, display: Display) -> None:
        terminal, screen = display.terminal, display.screen
        if not terminal.raw and not terminal.hung_up and terminal.take():
            terminal.copy_size(display.pty)
            screen.switched = True
        self._send_rescue()
        display.tend()

    def _send_rescue(self) -> None:
        """Tell the supervisor how to put the terminal right, should we be killed."""
        if (display := self.display) and display.terminal.raw and display.screen.switched:
            display.screen.switched = False
            self.channel.send("rescue", display.terminal.saved, display.terminal.raw, display.screen.reset())

    def _read_keys(self, terminal: Terminal, pty: int) -> None:
        keys = terminal.read()
        self._keys += keys
        self.interrupted = keys.endswith(terminal.saved[6][termios.VINTR])
        if terminal.hung_up:
            terminal.raw = None
            self.channel.send("hung up")
            os.dup2(os.open(os.devnull, os.O_RDWR), pty)  # which hangs up the agent's terminal too

    def _send_keys(self, pty: int) -> None:
        """Never blocks: a program that echoes a large paste stops reading until its output is taken."""
        try:
            del self._keys[: os.write(pty, self._keys[:65536])]
        except BlockingIOError:
            pass
        except OSError:
            self._keys.clear()

    def _receive(self, message: Message | None) -> None:
        match message:
            case ("notice", line):
                self._catch_up()
                if not (self.display and self.display.notice(line)):
                    self._notices.append(line)
                self.channel.send("noted")
            case ("progress", note) if self.display:
                self.display.progress(note)
            case ("started", pid, folder):
                self._agent, self._hooks_folder = pid, folder
            case ("ask", id) if self.display:
                self._catch_up()
                self.display.asks.append(id)
                if not self.display.terminal.raw:
                    self._say(f"shellguard: a command waits for you: bring this job back, or `shellguard approve {id}`")
            case ("stopped",):
                self._suspend()
            case ("exit", status, lines):
                self._status, self._summary = status, lines
            case None:
                self._lose_supervisor()

    def _catch_up(self) -> None:
        """What the agent printed before a message was sent goes first."""
        for relay in self.relays:
            relay.pump()

    def _suspend(self) -> None:
        """Stop as the agent did, so that the shell above sees it; when we are continued, so is the agent."""
        self._catch_up()
        if self.display:
            self.display.terminal.release()
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        # Ctrl-Z went to the agent's PTY only, so the rest of the pipeline has not had it.
        os.kill(0 if self.display else os.getpid(), signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
        if self.display:
            self._tend(self.display)
        self.channel.send("signal", int(signal.SIGCONT))

    def _lose_supervisor(self) -> None:
        import shutil

        if self._agent:
            put_down(self._agent)
        if self._hooks_folder:
            shutil.rmtree(self._hooks_folder, ignore_errors=True)
        self._status = FAILED
        self._summary = ["shellguard: the supervisor died, so the command was stopped: nothing guards it any more"]

    def _say(self, line: str) -> None:
        if self.display:
            self.display.say(line)
        else:
            write_line(2, line)
