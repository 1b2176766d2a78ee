"""Answers hooked shells, in the resident process and in the supervisor of `wrap`."""

import json
import os
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from shellguard import log
from shellguard.approvals.queue import Ask
from shellguard.effects.model import Shell
from shellguard.guard import Caller, Guard, Request, Run
from shellguard.server import protocol, wrapped
from shellguard.server.live import UNSEEN, Live
from shellguard.server.mailbox import Mailbox, Slot
from shellguard.server.native import Native
from shellguard.server.protocol import Message
from shellguard.server.runs import Runs
from shellguard.server.sessions import Sessions
from shellguard.text import size, visible

Reply = tuple[str, str]


class ShellCaller(Caller):
    """A shell that waits for its verdict. Under `wrap` the person is at the wrapper's terminal, not at the shell's."""

    def __init__(self, slot: Slot, wrapper: Caller | None) -> None:
        self._slot, self._wrapper = slot, wrapper

    def show(self, ask: Ask) -> bool:
        if self._wrapper:
            return self._wrapper.show(ask)
        self._slot.say("ask", ask.id)
        return True

    def wait(self, note: str) -> None:
        if self._wrapper:
            self._wrapper.wait(note)
        elif note:
            self._slot.say("note", note)

    def gone(self) -> bool:
        return self._slot.is_deserted() or bool(self._wrapper and self._wrapper.gone())


class HookServer:
    """With a guard, every shell belongs to its session and asks go to `caller`. No thread runs before `start`.

    `pid_of` translates the pids of shells in another namespace. `is_stale` says that a newer server should answer.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        guard: Guard | None = None,
        caller: Caller | None = None,
        pid_of: Callable[[int], int] | None = None,
        is_stale: Callable[[], bool] | None = None,
    ) -> None:
        self.folder = os.fspath(folder)
        self.sessions = Sessions()
        self._guard = guard
        self._wrapper = (caller or Caller()) if guard else None
        self._pid_of, self._is_stale = pid_of, is_stale
        self.runs = Runs((caller or Caller()).notify)
        self.mailbox = Mailbox(self.folder, self._handle)
        self.native = Native(guard, self._wrapper)
        self._closed = False
        self.kinds: dict[str, Callable[[Message, Slot], Reply]] = {
            "line": self._line,
            "end": self._end,
            "switch": self._switch,
            "settle": self._settle,
            "state": self._state,
            "overview": self._overview,
            "agent": self.native.handle,
        }

    def start(self) -> None:
        self.runs.start()
        self.mailbox.start()

    def settle(self) -> None:
        self.runs.settle()
        if self._guard:
            self.native.seal_all()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.mailbox.close()
            self.runs.close()
            self.native.seal_all()

    def environ(self, base: Mapping[str, str], withheld: Iterable[str] = ()) -> dict[str, str]:
        """The environment that makes shells load the hooks. They unset the variables named in `withheld`."""
        assert self._guard, "only a wrapper starts shells"
        return wrapped.environ(base, self.folder, self._guard.session, withheld)

    def _handle(self, message: Message, slot: Slot) -> Reply:
        if "oversize" in message:
            return "refuse", f"shellguard: not run: the line and its variables are over {size(protocol.MOST_BYTES)}"
        if self._is_stale and message["kind"] != "end" and self._is_stale():
            return "again", ""
        if message["version"] != protocol.VERSION or message["kind"] not in self.kinds:
            return "fail", "this shell's hook is from another version of shellguard; open a new shell"
        try:
            return self.kinds[message["kind"]](message, slot)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            with suppress(OSError):
                log.record("errors", "error", message=cause, trace=traceback.format_exc(limit=-8))
            return "fail", visible(cause)

    def _line(self, message: Message, slot: Slot) -> Reply:
        live = Live(message)
        if names := live.needs():
            return "need", names
        notes = [self._end(message, slot)[1]]  # of the line before, if the shell never said that it ended
        self.runs.settle()
        lines, pid = [live.line], self._pid(message, "pid")
        if "typed" in message:
            self.runs.end_others(pid)
        if message["unseen"] or "line" not in message:
            lines = [UNSEEN]
            notes.append(f"shellguard: cannot see this line: {visible(message['unseen'])}")
        elif live.reruns_history() or live.is_exhausted:
            lines.append(UNSEEN)
            notes.append("shellguard: cannot see all that this line runs")
        if not self._wrapper and any(notes):
            slot.say("note", _joined(notes))
            notes = []
        guard, parent = self._parent(message, pid) or (self._guard_for(message), None)
        run, caller = parent, ShellCaller(slot, self._wrapper)
        for line in lines:
            outcome = guard.admit(Request(live.shell(), line, private=bool(message["private"])), caller, run)
            notes.append(outcome.message)
            if not outcome.allowed:
                if run and run is not parent:
                    guard.finish(run)
                return "refuse", _joined(notes)
            run = outcome.run
        if not run or run is parent:
            return "join", _joined(notes)
        # A typed line that killed the hook is never ended, and must not vouch for the lines after it.
        self.runs.begin(message["run"], guard, run, pid, "typed" not in message or live.names_us())
        return "allow", _joined(notes)

    def _parent(self, message: Message, pid: int) -> tuple[Guard, Run] | None:
        """The line that started this shell. Agents detach their commands, and each of those is a line of its own."""
        if self._guard and (run := self.native.run_of(message["line"])):  # the agent's own hook has admitted it
            return self._guard, run
        found = None
        if running := self.runs.get(message["parent"]):
            found, above = (running.guard, running.run), running.pid
        elif self._guard and self._guard.session.gated and "ppid" in message:
            above = self._pid(message, "ppid")
            found = (self._guard, run) if (run := self._guard.running.get(above)) else None
        with suppress(OSError):
            if found and os.getsid(pid) == os.getsid(above):
                return found
        return None

    def _end(self, message: Message, slot: Slot) -> Reply:
        notice = self.runs.end(message["run"], message.number("job"))
        if self._wrapper and notice:
            self._wrapper.notify(notice)
            return "done", ""
        return "done", notice

    def _switch(self, message: Message, slot: Slot) -> Reply:
        """`shellguard on|off|yolo`. It is judged again here, because a function or a sourced file can hide it."""
        guard, wanted = self._guard_for(message), message["to"]
        if wanted not in ("on", "off", "yolo") or (self._guard and wanted == "off"):
            return "refuse", "shellguard: the guard of `shellguard wrap` stays on until its command ends"
        if wanted != "on":
            running = self.runs.get(message["run"])
            request = Request(Shell(message["cwd"]), argv=("shellguard", wanted))
            outcome = guard.admit(request, ShellCaller(slot, self._wrapper), running.run if running else None)
            if not outcome.allowed:
                return "refuse", outcome.message
            if outcome.run and not (running and outcome.run is running.run):
                guard.finish(outcome.run)
        guard.session.yolo = wanted == "yolo"
        return "allow", ""

    def _settle(self, message: Message, slot: Slot) -> Reply:
        self.runs.settle()
        return "done", ""

    def _state(self, message: Message, slot: Slot) -> Reply:
        running = self.runs.get(message["run"])
        state = {"pid": os.getpid(), "wrapped": bool(self._guard), "live": bool(running and running.may_ask)}
        session = guard.session if (guard := self._guard or self.sessions.get(message["session"])) else None
        names = ("id", "person", "attendance", "mode", "yolo", "safe_roots", "profile", "gated", "agent")
        return "done", json.dumps({**state, "session": session and {name: getattr(session, name) for name in names}})

    def _overview(self, message: Message, slot: Slot) -> Reply:
        from shellguard.server import overview

        guard = self._guard or self.sessions.get(message["session"])
        return (
            ("done", overview.page(guard.session, message["cwd"], message.number("offset"))) if guard else ("fail", "")
        )

    def _guard_for(self, message: Message) -> Guard:
        return self._guard or self.sessions.guard_for(message, message.number("pid"))

    def _pid(self, message: Message, key: str) -> int:
        return self._pid_of(message.number(key)) if self._pid_of else message.number(key)


def _joined(lines: list[str]) -> str:
    return "\n".join(filter(None, lines))
