"""Answering one stopped call."""

import errno
import os
import stat
import traceback
from collections.abc import Callable
from contextlib import suppress

from shellguard import log
from shellguard.approvals.queue import Ask
from shellguard.disk.paths import lstat, within
from shellguard.effects.model import Action
from shellguard.gate import git, refusal
from shellguard.gate.abi import Machine
from shellguard.gate.changes import CALLS, Change, Changes, FileCall
from shellguard.gate.family import Family, Kin, Role
from shellguard.gate.holders import Holder
from shellguard.gate.jobs import Job, Jobs
from shellguard.gate.names import KEY_HOLDERS, SANDBOXES, base_name
from shellguard.gate.process import BadArgument, Memory, Process
from shellguard.gate.seccomp import Call, Listener
from shellguard.gate.starts import Start, read_start
from shellguard.gate.turns import Turns
from shellguard.guard import Caller, Guard, Outcome, Run
from shellguard.text import one_line

_STARTS = ("execve", "execveat")
_MOST_TOLD = 20  # refusals of file calls that one run's stderr gets
_MOST_KNOWN = 1024
_PASS = Outcome(True)


class _Stopped(Caller):
    """A process that waits for the guard, with wrap's terminal for any ask."""

    def __init__(self, call: Call, listener: Listener, turns: Turns, terminal: Caller) -> None:
        self._call, self._listener, self._turns, self._terminal = call, listener, turns, terminal

    def step_aside(self) -> None:
        self._turns.step_aside(self._call)

    def show(self, ask: Ask) -> bool:
        self.step_aside()
        return self._terminal.show(ask)

    def wait(self, note: str) -> None:
        self.step_aside()
        self._terminal.wait(note)

    def notify(self, line: str) -> None:
        self._terminal.notify(line)

    def gone(self) -> bool:
        return not self._listener.waiting(self._call) or self._terminal.gone()


class Desk:
    def __init__(
        self, guard: Guard, caller: Caller, notify: Callable[[str], None], listener: Listener, cpu: Machine, jobs: Jobs
    ) -> None:
        self._guard, self._caller, self._notify = guard, caller, notify
        self._listener, self._machine, self._jobs = listener, cpu, jobs
        self._turns = Turns(listener, self._serve)
        self._family = Family(os.getcwd())
        self._known: dict[int, Process] = {}
        self._borrowed: dict[str, Job] = {}  # by the id of a hook's run
        self._unseen: set[str] = set()
        self._linked: dict[int, str] = {}
        self._skip = 0
        self._hooks = "\0"  # the folder through which hooked shells talk to the supervisor

    def start(self, pid: int, skip: int) -> None:
        self._skip = skip
        self._family.mark(pid, Kin(Role.WRAPPED, Job(self._guard.session.agent, os.getcwd()), pid))
        self._turns.start()

    def _serve(self, call: Call) -> None:
        """Every call gets an answer, and one that we failed to judge is refused."""
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        process = self._known.get(call.thread) or self._known.setdefault(call.thread, Process(call.thread))
        caller = _Stopped(call, self._listener, self._turns, self._caller)
        try:
            self._reply(call, process, caller, self._decide(call, process, caller))
        except Exception as error:
            if self._listener.waiting(call):
                cause = f"{type(error).__name__}: {error}"
                trace = "".join(traceback.format_exception(error, limit=-8))
                log.record("errors", "error", session=self._guard.session.id, message=cause, trace=trace)
                message = f"shellguard: refused: the gate could not check this {call.name} call ({one_line(cause)})"
                with suppress(Exception):
                    self._reply(call, process, caller, Outcome(False, message))
                self._listener.answer(call, errno.EACCES)

    def _reply(self, call: Call, process: Process, caller: _Stopped, outcome: Outcome | None) -> None:
        if outcome and outcome.message:
            caller.step_aside()
            if not refusal.tell(process, outcome.message) and self._listener.waiting(call):
                self._notify(outcome.message)
        if outcome is None:
            self._listener.answer(call, 0)
        elif outcome.allowed:
            self._listener.proceed(call)
        elif call.name in _STARTS:
            refusal.end(self._listener, call, self._machine)
        else:
            self._listener.answer(call, errno.EACCES)

    def _decide(self, call: Call, process: Process, caller: _Stopped) -> Outcome | None:
        """None: the call is to look successful, and not happen."""
        if call.name == "prctl":
            # A process that is not dumpable cannot be looked into, and neither can its forks.
            return _PASS if call.arguments[1] or process.name().startswith(KEY_HOLDERS) else None
        if call.name == "unlinkat" and (kin := self._family.of(process)).saved_in and kin.saved_in is kin.job.run:
            self._jobs.touch(kin.job, process.thread)
            return _PASS
        try:
            with Memory(call.thread) as memory:
                start = read_start(call, process, memory) if call.name in _STARTS else None
                file_call = FileCall(process.proc, memory, self._linked)
                changes = CALLS[call.name](file_call, call.arguments) if call.name in CALLS else ()
        except BadArgument:
            return _PASS
        except PermissionError:
            self._note_unseen(process.name())
            return _PASS
        if start:
            try:
                return self._start(start, process, caller)
            finally:
                self._known.clear()  # a thread that is not the first takes the first one's number
        return self._change(changes, process, caller) if changes else _PASS

    def _note_unseen(self, name: str) -> None:
        if name not in self._unseen:
            self._unseen.add(name)
            note = f"the gate may not look into {one_line(name)}, so what that process itself does is not checked"
            log.record("errors", "warning", session=self._guard.session.id, message=note)
            if not name.startswith(KEY_HOLDERS):
                self._notify(f"shellguard: {note}")

    def _kin(self, process: Process, caller: _Stopped) -> Kin:
        """As marked, unless it is a hooked shell, or a child of one, that is running a line."""
        kin = self._family.of(process)
        if kin.role is not Role.SHELL or not self._guard.running:
            return kin
        for pid in process.lineage():
            if (run := self._guard.running.get(pid)) and not run.ended:
                return Kin(Role.LINE, self._borrow(run, caller), 0)
            if pid == kin.pid:
                break
        return kin

    def _borrow(self, run: Run, caller: _Stopped) -> Job:
        if (job := self._borrowed.get(run.id)) is None:
            self._jobs.seal_ended(caller.step_aside)
            job = Job.of(run, run.scene.cwd)
            job.borrowed, job.held = True, False
            self._borrowed = {id: old for id, old in self._borrowed.items() if old.run and not old.run.ended}
            self._borrowed[run.id] = job
        return job

    def _start(self, start: Start, process: Process, caller: _Stopped) -> Outcome:
        kin = self._kin(process, caller)
        if kin.role is Role.WRAPPED and (folder := start.environ.get("SHELLGUARD_WRAP")):
            self._hooks = os.path.realpath(folder)
        if kin.role is Role.WRAPPED and self._skip:
            self._skip -= 1
            return _PASS
        if within(start.path, self._hooks) or (kin.role is not Role.WRAPPED and git.is_internal(start, process)):
            return _PASS
        role, is_new = self._family.classify(kin, process, start)
        job = kin.job
        if is_new:
            outcome, job = self._command(start, kin, process, caller)
        elif role is kin.role is Role.AGENT and start.name in SANDBOXES:
            outcome = _PASS  # the command inside is judged when it starts
        elif job.run and start.is_harmless(job.run.scene.config):
            outcome = _PASS
        else:
            run = self._jobs.enter(job)
            try:
                outcome = self._guard.admit(start.request(), caller, run)
            finally:
                self._jobs.leave(job)
        if not outcome.allowed:
            return outcome
        if role in (Role.LINE, Role.COMMAND) and outcome.run and outcome.run.folders and start.is_plain_rm:
            self._family.mark(process.thread, Kin(role, job, process.pid, saved_in=outcome.run))
        elif is_new or role is not kin.role or not kin.pid or kin.saved_in or role in (Role.AGENT, Role.LAUNCHER):
            self._family.mark(process.thread, self._settle_in(role, job, kin, start, process))
        if start.needs_privileges:
            note = f"shellguard: {one_line(start.name)} is setuid, and runs here without its privileges"
            return Outcome(True, f"{outcome.message}\n{note}".lstrip())
        return outcome

    def _command(self, start: Start, kin: Kin, process: Process, caller: _Stopped) -> tuple[Outcome, Job]:
        """Admit the first process of a new command."""
        # A shell opens `> file` just before it starts the command, and the content comes after that.
        if kin.role is Role.SHELL and (redirects := self._jobs.hand_on(kin.job)):
            self._jobs.begin(redirects, start.cwd, process.pid)
        if kin.job.held:
            self._jobs.release(kin.job)
        self._jobs.seal_ended(caller.step_aside)
        outcome = self._guard.admit(start.request(), caller)
        return outcome, self._jobs.begin(outcome.run, start.cwd, process.pid) if outcome.run else kin.job

    def _settle_in(self, role: Role, job: Job, kin: Kin, start: Start, process: Process) -> Kin:
        name = start.identity or start.name
        if role is Role.SHELL or (role is Role.AGENT and job.borrowed):
            if job.pid == process.pid:
                self._jobs.release(job)
            job = Job(name, start.cwd)
        if role is not Role.AGENT:
            return Kin(role, job, process.pid)
        self._family.note_agent(start)
        if kin.role is Role.AGENT and (kin.is_copy or kin.pid != process.pid):
            return Kin(role, job, process.pid, kin.names, is_copy=True)
        job.label = f"edits by {name}"
        self._jobs.release(job)
        return Kin(role, job, process.pid, (name, base_name(self._guard.session.agent)))

    def _change(self, changes: Changes, process: Process, caller: _Stopped) -> Outcome:
        if within(changes[0].path, self._hooks) or _is_mount_point(changes[0], process):
            return _PASS
        kin = self._kin(process, caller)
        job = kin.job
        if kin.role in (Role.AGENT, Role.SHELL):
            self._jobs.seal_ended(caller.step_aside, but=job)
        run = self._jobs.enter(job)
        try:
            return self._admit_changes(changes, run, job, process, process.programs + kin.names, caller)
        finally:
            self._jobs.leave(job, process.thread)

    def _admit_changes(
        self, changes: Changes, run: Run, job: Job, process: Process, programs: tuple[str, ...], caller: _Stopped
    ) -> Outcome:
        if all(any(within(changes[-1].path, root) for root in roots) for roots in run.scene.safe_roots):
            changes = git.worth_saving(changes, process, run.saving)
        messages, scratch = [], run.scene.scratch
        for action, path, destination, named, opens in changes:
            # Programs try again in other ways, and are neither asked about nor told twice.
            if (key := (process.thread, destination or path)) in job.refused:
                return Outcome(False)
            outcome = self._guard.admit_change(run, action, path, destination, programs, caller, named)
            if not outcome.allowed:
                job.refused.add(key)
                return outcome if len(job.refused) <= _MOST_TOLD else Outcome(False)
            if opens and run.saving and not (scratch.is_bookkeeping(path) or scratch.is_temporary(path)):
                job.opened[path] = Holder(process.pid, programs, action is Action.EDIT)
            if outcome.message:
                messages.append(outcome.message)
        return Outcome(True, "\n".join(messages)) if messages else _PASS


def _is_mount_point(change: Change, process: Process) -> bool:
    """Sandboxes put empty files and folders in the project to mount on, with notes of them, and remove both later."""
    if change.action not in (Action.CREATE, Action.DELETE) or process.programs[0] not in SANDBOXES:
        return False
    info = lstat(change.path)
    return info is None or stat.S_ISDIR(info.st_mode) or not info.st_size or "/codex-bwrap-" in change.path
