"""When a checkpoint opens and closes."""

import os
import select
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from shellguard.approvals.coverage import Coverage
from shellguard.effects.model import Action
from shellguard.gate.holders import Holder, stamps, still_open
from shellguard.guard import Guard, Run
from shellguard.kernel import pidfd_open

PAUSE = 1.0  # seconds without a change that end a burst of edits
_LINGER = 0.2  # the same, once a command's first process has gone: `rm x &` outlives its shell by a moment
_IN_FLIGHT = 0.02  # a call that we let through may take this long to happen


@dataclass(eq=False)
class Job:
    """One command line with all its processes, or one agent. It has a run at a time, and a new one after each seal."""

    label: str  # of its later runs
    cwd: str
    run: Run | None = None
    held: bool = False  # its first process lives, so neither a pause nor another command closes its run
    borrowed: bool = False  # a shell's hook opened the run, and ends it
    pid: int = 0
    patience: float = PAUSE
    busy: int = 0  # calls being judged
    last: float = field(default_factory=time.monotonic)
    writer: int = 0  # the thread of the last change
    approved: Coverage = field(default_factory=Coverage)
    folders: set[str] = field(default_factory=set)
    refused: set[tuple[int, str]] = field(default_factory=set)  # thread and path, in this run
    opened: dict[str, Holder] = field(default_factory=dict)  # existing files that were opened for writing in this run
    carried: list[int] | None = None  # their stamps, while the run holds nothing but those taken over from the last

    @classmethod
    def of(cls, run: Run, cwd: str) -> Self:
        label = f"{run.label[:500]} (in the background)"
        return cls(label, cwd, run, held=True, approved=run.approved, folders=run.folders)


def _is_timed(job: Job) -> bool:
    return not job.held and not job.carried


def _has_paused(job: Job) -> bool:
    if not _is_timed(job) or time.monotonic() < job.last + job.patience:
        return False
    job.opened = still_open(job.opened)
    if job.opened:  # it is still writing
        job.last, job.patience = time.monotonic(), PAUSE
    return not job.opened


class Jobs:
    def __init__(self, guard: Guard, notify: Callable[[str], None]) -> None:
        self._guard, self._notify = guard, notify
        self._open: set[Job] = set()  # those with a run that is ours to end
        self._firsts: dict[int, Job] = {}  # by the pidfd of their first process
        self._exits = select.epoll()
        self._bell = os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK)
        self._lock = threading.Lock()
        self._sealing = threading.Lock()

    def begin(self, run: Run, cwd: str, pid: int) -> Job:
        """Track a command that the guard has just admitted."""
        job = Job.of(run, cwd)
        job.pid = pid
        with self._lock:
            self._open.add(job)
            self._guard.running.setdefault(pid, run)
            try:
                pidfd = pidfd_open(pid)
            except OSError:  # killed while it waited
                self._release(job)
            else:
                self._firsts[pidfd] = job
                self._exits.register(pidfd, select.EPOLLIN)
        return job

    def release(self, job: Job) -> None:
        """From now on, a pause or the next command closes the job's run."""
        with self._lock:
            self._release(job)

    def _release(self, job: Job) -> None:
        job.held = False
        if job.run and not job.borrowed and self._guard.running.get(job.pid) is job.run:
            del self._guard.running[job.pid]
        os.eventfd_write(self._bell, 1)

    def hand_on(self, job: Job) -> Run | None:
        """Take a job's run from it, if its last change was only a moment ago."""
        with self._lock:
            if job.run is None or job.busy or time.monotonic() - job.last > _LINGER:
                return None
            self._open.discard(job)
            run, job.run = job.run, None
            return run

    def enter(self, job: Job) -> Run:
        """The job's run, which stays open until `leave`."""
        with self._lock:
            if job.run is None or job.run.ended:
                job.run = self._guard.open_run(job.label, job.cwd)
                job.run.approved, job.run.folders = job.approved, job.folders
                job.borrowed = False
                job.refused.clear()
                self._open.add(job)
                self._release(job)
            if job.carried:
                job.carried = None
                self._release(job)
            job.busy += 1
            return job.run

    def leave(self, job: Job, writer: int = 0) -> None:
        with self._lock:
            job.busy -= 1
            self.touch(job, writer)

    def touch(self, job: Job, writer: int) -> None:
        """Note that the job is still at work."""
        job.last, job.writer = time.monotonic(), writer or job.writer

    def seal_ended(self, slow: Callable[[], None], but: Job | None = None) -> None:
        """Close every run that only a pause is still to close. `slow` is called before anything that takes time."""
        if len(self._open) > (but in self._open) or self._sealing.locked():
            self._seal(lambda job: job is not but and not job.held and job.carried != stamps(job.opened), slow)

    def seal_all(self) -> None:
        self._seal(lambda job: True, lambda: None)

    def watch(self) -> None:
        """Close runs as they fall quiet. Never returns."""
        poll = select.poll()
        poll.register(self._exits, select.POLLIN)
        poll.register(self._bell, select.POLLIN)
        while True:
            with self._lock:
                due = [job.last + job.patience - time.monotonic() for job in self._open if _is_timed(job)]
            if self._bell in dict(poll.poll(max(min(due), 0.05) * 1000 if due else None)):
                os.eventfd_read(self._bell)
            self._seal(_has_paused, lambda: None)

    def _seal(self, is_due: Callable[[Job], bool], slow: Callable[[], None]) -> None:
        if self._sealing.locked():
            slow()
        with self._sealing:
            for job, run in self._take(is_due):
                if run.saving:
                    slow()
                    if job.writer and os.access(f"/proc/{job.writer}", os.F_OK):
                        time.sleep(max(0, job.last + _IN_FLIGHT - time.monotonic()))
                    self._carry_over(job)
                if notice := self._guard.finish(run):
                    self._notify(notice)

    def _carry_over(self, job: Job) -> None:
        """Save again, for the job's next run, what it can still change in place with no further call."""
        opened, job.opened = job.opened, {}
        if kept := {path: holder for path, holder in still_open(opened).items() if holder.in_place}:
            run = self.enter(job)
            before = stamps(kept)
            for path, holder in kept.items():
                self._guard.admit_change(run, Action.EDIT, path, None, holder.programs)
            job.opened, job.carried = kept | job.opened, before
            self.leave(job)

    def _take(self, is_due: Callable[[Job], bool]) -> list[tuple[Job, Run]]:
        with self._lock:
            for pidfd, _ in self._exits.poll(0):
                job = self._firsts.pop(pidfd)
                self._exits.unregister(pidfd)
                os.close(pidfd)
                if job.held:
                    job.last, job.patience = time.monotonic(), _LINGER
                    self._release(job)
            taken = [(job, job.run) for job in self._open if job.run and not job.busy and is_due(job)]
            for job, _ in taken:
                if job.held:
                    self._release(job)
                self._open.remove(job)
                job.run, job.patience, job.carried = None, PAUSE, None
        return sorted(taken, key=lambda pair: pair[0].last)
