"""The lines that are running, and noticing when the shell of one has ended."""

import os
import select
import selectors
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from shellguard.guard import Guard, Run
from shellguard.kernel import pidfd_open


@dataclass
class Running:
    token: str  # the shell exports it, and shells below name it as their parent
    guard: Guard
    run: Run
    pid: int
    may_ask: bool  # it may be the line that asks for the state
    outer: Run | None = None  # what the gate had this process down for
    exit: int | None = None  # becomes readable when the process ends
    lock: threading.Lock = field(default_factory=threading.Lock)


class Runs:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._open: dict[str, Running] = {}
        self._exits = selectors.DefaultSelector()
        self._stop, self._stopper = os.pipe()
        self._exits.register(self._stop, selectors.EVENT_READ)
        self._watcher = threading.Thread(target=self._watch, name="shellguard-exits", daemon=True)

    def __len__(self) -> int:
        return len(self._open)

    def get(self, token: str) -> Running | None:
        return self._open.get(token)

    def start(self) -> None:
        self._watcher.start()

    def begin(self, token: str, guard: Guard, run: Run, pid: int, may_ask: bool) -> None:
        running = Running(token, guard, run, pid, may_ask, guard.running.get(pid))
        with running.lock:
            if (known := self._open.setdefault(token, running)) is running:
                guard.running[pid] = run
                with suppress(OSError):  # it has ended, or the system cannot say when: see `settle`
                    running.exit = _exit_of(pid)
                    self._exits.register(running.exit, selectors.EVENT_READ, running)
        if known is not running:
            self._finish(known)
            self.begin(token, guard, run, pid, may_ask)

    def end(self, token: str, job: int = 0) -> str:
        """Seal the line that a shell has finished, and give the notice about it. A job that it left puts that off."""
        if not (running := self._open.get(token)):
            return ""
        session = running.guard.session
        # Where whole projects are saved, a server in the background would claim every later change as its own.
        if job and running.run.saving and not (session.gated or session.watch_project) and is_alive(job):
            with running.lock:
                if self._open.get(token) is running:
                    self._forget(running)
                    self.begin(running.run.id, running.guard, running.run, job, False)
            return ""
        return self._finish(running, tell=False)

    def end_others(self, pid: int) -> None:
        """Seal the line in which a shell replaced itself with `exec`."""
        for running in [one for one in list(self._open.values()) if one.pid == pid]:
            self._finish(running)

    def settle(self) -> None:
        """Return once every run whose shell has ended is sealed."""
        if self._open:
            ended = [key.data for key, _ in self._exits.select(0) if key.data]
            ended += [one for one in list(self._open.values()) if one.exit is None and not is_alive(one.pid)]
            for running in ended:
                self._finish(running)

    def close(self) -> None:
        os.close(self._stopper)
        if self._watcher.is_alive():
            self._watcher.join()
        for running in list(self._open.values()):
            self._finish(running)
        self._exits.close()
        os.close(self._stop)

    def _watch(self) -> None:
        while True:
            for key, _ in self._exits.select():
                if key.data is None:
                    return
                self._finish(key.data)

    def _finish(self, running: Running, tell: bool = True) -> str:
        with running.lock:
            if self._open.get(running.token) is not running:
                return ""
            notice = running.guard.finish(running.run)
            if notice and tell:
                self._notify(notice)
            self._forget(running)
            return notice

    def _forget(self, running: Running) -> None:
        if running.guard.running.get(running.pid) is running.run:
            if running.outer and not running.outer.ended:
                running.guard.running[running.pid] = running.outer
            else:
                running.guard.running.pop(running.pid, None)
        if running.exit is not None:
            with suppress(KeyError):
                self._exits.unregister(running.exit)
            os.close(running.exit)
        del self._open[running.token]


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:  # gone, or now another user's
        return False
    return pid > 0


def _exit_of(pid: int) -> int:
    if sys.platform == "linux":
        return pidfd_open(pid)
    else:  # noqa: RET505 (mypy skips only a branch)
        queue = select.kqueue()
        queue.control([select.kevent(pid, select.KQ_FILTER_PROC, select.KQ_EV_ADD, select.KQ_NOTE_EXIT)], 0)
        return os.dup(queue.fileno())
