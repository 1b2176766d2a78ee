"""Which command each process belongs to, and which processes are the agent itself.

Ancestry cannot tell: an orphan forgets its parents, and forks are not reported. So each process carries a number in
its soft RLIMIT_LOCKS, which Linux has ignored since 2.4. Children inherit it, whatever becomes of their environment.
"""

import itertools
import resource
import threading
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

from shellguard.effects.registry import READERS
from shellguard.gate.jobs import Job
from shellguard.gate.names import AGENTS, BUILDERS, LAUNCHERS, SANDBOXES, is_interpreter
from shellguard.gate.process import Process, read
from shellguard.gate.starts import SHELLS, Start, shell_call
from shellguard.guard import Run

RLIMIT_LOCKS = 10
_FIRST_MARK = 1_000_000_000  # a 32-bit program can read and restore it
_MOST_REMEMBERED = 4096
_SYSTEM = ("/usr/", "/bin/", "/sbin/")


class Role(Enum):
    WRAPPED = auto()  # wrap's child, before it has started anything
    LAUNCHER = auto()  # on the way from there to the agent: env, npx, a shell script
    AGENT = auto()  # what it starts are commands, and what it changes are its own edits
    SHELL = auto()  # the same, for a shell that reads one line after another
    LINE = auto()  # part of a line that a person gave, which may start an agent
    COMMAND = auto()  # part of one of the agent's commands


@dataclass(frozen=True, slots=True)
class Kin:
    """What a process has in common with its descendants, until one of them is marked anew."""

    role: Role
    job: Job
    pid: int  # the process that was marked
    names: tuple[str, ...] = ()  # the agent's
    is_copy: bool = False  # the agent started it: a relaunch, a helper, or a sandbox on the way to a command
    saved_in: Run | None = None  # it is an `rm` whose targets were judged whole, and saved in this run


class Family:
    def __init__(self, cwd: str) -> None:
        self._marked: dict[int, Kin] = {}
        self._marks = itertools.count(_FIRST_MARK)
        self._lock = threading.Lock()
        self._stray = Kin(Role.SHELL, Job("a background process", cwd), 0)  # it has reset its limits, or is forgotten
        self._root = 0
        self._agents: set[str | tuple[int, int] | None] = set()  # their names, and the inodes of their executables

    def of(self, process: Process) -> Kin:
        try:
            mark = resource.prlimit(process.thread, RLIMIT_LOCKS)[0]
        except PermissionError:  # it has changed its user
            soft = read(process.proc + "/limits").partition(b"Max file locks")[2].split()[0]
            mark = int(soft) if soft.isdigit() else 0
        return self._marked.get(mark, self._stray)

    def mark(self, thread: int, kin: Kin) -> None:
        with self._lock:
            if len(self._marked) > _MOST_REMEMBERED:
                ended = [mark for mark, old in self._marked.items() if not _matters(old)]
                for mark in ended[: _MOST_REMEMBERED // 2]:
                    del self._marked[mark]
            mark = next(self._marks)
            self._marked[mark] = kin
        with suppress(PermissionError, ValueError):  # it keeps the mark that it has
            resource.prlimit(thread, RLIMIT_LOCKS, (mark, resource.prlimit(thread, RLIMIT_LOCKS)[1]))

    def classify(self, kin: Kin, process: Process, start: Start) -> tuple[Role, bool]:
        """The role of a program that is starting, and whether it begins a new command."""
        role, shell = kin.role, start.shell
        is_line = shell is not None and shell.text is not None
        is_host = role in (Role.WRAPPED, Role.AGENT, Role.SHELL)
        if role is Role.WRAPPED:
            self._root = process.pid
        if shell and shell.reads_input and (is_host or "i" in shell.letters or process.reads_terminal()):
            return Role.SHELL, is_host
        if role is Role.COMMAND:  # `sh -c 'exec agent'`
            return Role.AGENT if self._is_agent(start) and process.pid == kin.pid else role, False
        if role is Role.WRAPPED:
            return Role.LINE if is_line else _launched(start, True), True
        if role is Role.AGENT:
            if process.pid == kin.pid and not kin.is_copy:
                return _launched(start, True), False
            return (role, False) if self._is_agent(start) or start.name in SANDBOXES else (Role.COMMAND, True)
        if start.identity in AGENTS:
            return Role.AGENT, is_host
        if role is Role.SHELL:
            return Role.LINE, True
        if role is Role.LINE:  # `wrap -- sh -c 'cd app && exec agent'`
            is_handover = process.pid == self._root and not (kin.job.run and kin.job.run.saving)
            return _launched(start, True) if is_handover and not shell else role, False
        # A shell script that hands lines to shells may be an agent itself. `env` and the like were judged with theirs.
        return _launched(start, process.pid == kin.pid), is_line and _runs_script(process)

    def note_agent(self, start: Start) -> None:
        if start.identity and start.name not in SANDBOXES:
            self._agents.add(start.identity)
            if not is_interpreter(start.name):
                self._agents.add((start.info.st_dev, start.info.st_ino))

    def _is_agent(self, start: Start) -> bool:
        return start.identity in self._agents or (start.info.st_dev, start.info.st_ino) in self._agents


def _launched(start: Start, is_last: bool) -> Role:
    """The role of what a launcher starts. `is_last`: in place of itself."""
    identity = start.identity
    if start.is_shell_code or identity in LAUNCHERS:
        return Role.LAUNCHER
    if identity in BUILDERS:
        return Role.LINE
    if identity in AGENTS or is_interpreter(start.name):
        return Role.AGENT
    is_tool = start.name in READERS or not (is_last or start.interpreter) and start.path.startswith(_SYSTEM)
    return Role.LINE if is_tool else Role.AGENT


def _runs_script(process: Process) -> bool:
    return process.programs[-1] in SHELLS and shell_call(process.argv).text is None


def _matters(kin: Kin) -> bool:
    """Whether some process may still carry its mark. An `rm` has no children."""
    if kin.job.held and not kin.saved_in:
        return True
    try:
        is_watched = kin.saved_in is not None or kin.role in (Role.AGENT, Role.SHELL)
        return is_watched and bool(resource.prlimit(kin.pid, RLIMIT_LOCKS))
    except OSError:
        return False
