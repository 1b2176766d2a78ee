"""What stands guard on this machine while the command runs. The supervisor calls the methods in this order."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from itertools import takewhile

from shellguard.effects.model import Shell
from shellguard.guard import Guard, Outcome, Request, Run
from shellguard.server.hook_server import HookServer
from shellguard.wrap import environment
from shellguard.wrap.agent import adopt_orphans
from shellguard.wrap.backends.base import Job
from shellguard.wrap.backends.sandbox import outer_pid
from shellguard.wrap.link import Link
from shellguard.wrap.plan import Plan


def why_no_gate(plan: Plan) -> str | None:
    if not plan.gate:
        return "--no-gate"
    from shellguard.gate.gate import unavailable

    return unavailable()


def _is_hooked(argv: Sequence[str]) -> bool:
    """Whether this starts a shell whose hooks will send us its lines. They do not look inside a script."""
    options = list(takewhile(lambda word: word.startswith("-"), argv[1:]))
    letters = "".join(word for word in options if not word.startswith("--"))
    name = os.path.basename(argv[0])
    loads_hooks = name == "bash" or (name == "zsh" and "f" not in letters and "--no-rcs" not in options)
    return loads_hooks and ("c" in letters or len(options) == len(argv) - 1)


class Layers:
    """None: the guard is elsewhere, on another host or in a `wrap` around this one."""

    lingers = False  # background children need the supervisor

    def __init__(self, job: Job, guard: Guard, link: Link) -> None:
        self.job, self.guard, self.link = job, guard, link
        self._run: Run | None = None

    def install(self) -> None:
        """In the child, just before the command starts."""

    def admit(self) -> Outcome:
        """In the parent, while the child is held."""
        return Outcome(True)

    def start(self, pid: int) -> None:
        """The child has been let go."""

    def settle(self) -> None:
        """The command has ended: seal the checkpoints."""
        if self._run:
            self.link.notify(self.guard.finish(self._run))

    def close(self) -> None:
        """Nothing that the command started is left."""


class ProjectCheckpoint(Layers):
    def admit(self) -> Outcome:
        self._run = self.guard.open_run(shlex.join(self.job.plan.argv or ["a shell"]), self.job.cwd)
        return self.guard.save_project(self._run, self.link)


class Hooks(Layers):
    lingers = True

    def __init__(self, job: Job, guard: Guard, link: Link) -> None:
        super().__init__(job, guard, link)
        adopt_orphans()
        # Not in /dev/shm: an agent's own sandbox, such as Codex's, hides that and leaves the temporary folder writable.
        # The dot keeps it from `rm -r /tmp/*`.
        job.hooks_folder = os.path.realpath(tempfile.mkdtemp(prefix=".shellguard-wrap-"))
        pid_of = outer_pid if job.config.terminal.backend == "sandbox" else None
        self.server = HookServer(job.hooks_folder, guard, link, pid_of)
        job.environ = self.server.environ(job.environ, environment.not_for_shells(job.environ, job.config))

    def admit(self) -> Outcome:
        """No hook sees the command itself, unless it is a shell that loads them."""
        self.server.start()
        argv = self.job.plan.argv
        if not argv or self.guard.session.gated or _is_hooked(argv):
            return Outcome(True)
        outcome = self.guard.admit(Request(Shell(self.job.cwd, self.job.environ), argv=argv, source="wrap"), self.link)
        self._run = outcome.run
        return outcome

    def settle(self) -> None:
        self.server.settle()
        super().settle()

    def close(self) -> None:
        self.server.close()
        shutil.rmtree(self.job.hooks_folder, ignore_errors=True)


class HooksAndGate(Hooks):
    def __init__(self, job: Job, guard: Guard, link: Link) -> None:
        from shellguard.gate.gate import Gate

        super().__init__(job, guard, link)
        self.gate = Gate(guard, link, link.notify)

    def install(self) -> None:
        self.gate.install()

    def start(self, pid: int) -> None:
        self.gate.start(pid, skip=self.job.launchers)

    def settle(self) -> None:
        self.gate.settle()
        super().settle()
