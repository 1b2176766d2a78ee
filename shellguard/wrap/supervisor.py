"""The supervisor: the agent's parent, the leader of its session, and the home of its guard.

Started by the front with the socket's descriptor, and then the terminal's if there is one.
"""

import os
import signal
import socket
import sys
import threading
import traceback
from dataclasses import replace

from shellguard import config, log
from shellguard.approvals.origin import inside_agent
from shellguard.disk.project import project_root
from shellguard.errors import ShellguardError
from shellguard.guard import Guard
from shellguard.session import Session
from shellguard.text import one_line, visible
from shellguard.wrap import backends, environment, layers, report
from shellguard.wrap.agent import Agent
from shellguard.wrap.backends.base import Job
from shellguard.wrap.channel import Channel
from shellguard.wrap.link import Link
from shellguard.wrap.plan import Plan
from shellguard.wrap.signals import FORWARDED, handle
from shellguard.wrap.terminal import inherited, write_line

_REFUSED = 126


class Supervisor:
    def __init__(self, plan: Plan, link: Link) -> None:
        self.plan, self.link = plan, link
        id = f"{os.environ.get('SHELLGUARD_SESSION', '')}/wrap-{os.urandom(4).hex()}".lstrip("/")
        self.session = session = Session.start(id, os.environ)
        session.attendance = "unattended" if plan.attendance == "attended" and not plan.terminal else plan.attendance
        session.yolo |= plan.yolo
        session.mode = plan.mode
        session.agent = os.path.basename(plan.argv[0] if plan.argv else os.environ.get("SHELL") or "sh")
        session.own_pids.add(os.getppid())
        self.guard = Guard(session)
        self.job = self._make_job()
        self.backend = backends.BACKENDS[self.job.config.terminal.backend]
        self.on_screen = os.isatty(1)  # if not, a pager may have the screen when the summary is due
        self.notes: list[str] = []  # worth a line even with no terminal
        if not self.job.config.terminal.network and not self.backend.can_cut_network:
            raise ShellguardError("only the sandbox and container backends can switch the network off; see --backend")
        if self.backend.filters_environ:
            self.job.environ, withheld = environment.for_agent(os.environ, self.job.config)
            self.notes.append(report.withheld(withheld))
        self.layers = self._choose_layers()(self.job, self.guard, link)
        if self.layers.lingers or self.job.config.terminal.backend != "local":  # for `status`, run by the agent
            self.job.environ["SHELLGUARD_BOUNDARY"] = backends.describe(self.job.config)

    def _make_job(self) -> Job:
        try:
            cwd = os.getcwd()
        except FileNotFoundError:
            raise ShellguardError("the current folder no longer exists") from None
        self.session.project = project = project_root(cwd)
        settings = config.load(self.session.profile, project)
        terminal = replace(
            settings.terminal,
            backend=backends.chosen(settings, self.plan.backend),
            network=settings.terminal.network and self.plan.network,
        )
        plan = self.plan._replace(yolo=self.session.yolo)
        environ = environment.for_client(os.environ)
        return Job(plan, replace(settings, terminal=terminal), cwd, project, self.session.safe_roots, environ)

    def _choose_layers(self) -> type[layers.Layers]:
        if self.backend.guards != "commands":
            return layers.ProjectCheckpoint if self.backend.guards == "project" else layers.Layers
        if not os.path.isdir(os.environ.get("SHELLGUARD_WRAP", "")):  # left behind by one that has ended
            os.environ.pop("SHELLGUARD_WRAP", None)
        if inside_agent():
            self.job.hooks_folder = os.environ.get("SHELLGUARD_WRAP", "")
            self.notes.append(report.nested(self.plan))
            return layers.Layers
        if self.session.yolo:
            self.notes.append(report.YOLO)
        if reason := layers.why_no_gate(self.plan):
            self.notes.append(report.no_gate(reason))
            self.session.watch_project = True
            return layers.Hooks
        self.session.gated = True
        return layers.HooksAndGate

    def _announce(self, fd: int) -> None:
        settings = self.job.config
        is_guarded = type(self.layers) is not layers.Layers
        if settings.terminal.backend != "local" or (self.plan.terminal and is_guarded):
            how = f"; {self.session.mode or settings.approvals.mode} mode" if self.layers.lingers else ""
            how += ", unattended" if how and self.session.attendance != "attended" else ""
            write_line(fd, f"shellguard: boundary: {visible(backends.describe(settings))}{how}")
        if is_guarded:
            self.notes += report.injections(self.job.project)
        for note in filter(None, self.notes):
            write_line(fd, f"shellguard: {note}")

    def run(self) -> None:
        try:
            argv = self.backend.command(self.job)
            pty = os.open("/dev/tty", os.O_RDWR) if self.plan.terminal else None
            self._announce(pty or 2)
            agent = Agent(argv, self.job.environ, pty, self.layers.install)
        except BaseException:
            self.layers.close()
            raise
        self.session.own_pids.add(agent.pid)
        handle(FORWARDED, lambda number, _: agent.send(number))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, FORWARDED)
        self.link.listen(agent, self.job.hooks_folder if self.layers.lingers else "")
        outcome = self.layers.admit()
        if outcome.message:
            write_line(2, outcome.message)
        _let_go_of_streams()
        agent.release(outcome.allowed)
        if outcome.allowed:
            self.layers.start(agent.pid)
        status = agent.wait(self.link.follow)
        self._wind_up(agent, status if outcome.allowed else _REFUSED)

    def _wind_up(self, agent: Agent, status: int) -> None:
        self.link.end_prompts()
        lingering = self.layers.lingers and agent.has_heirs()
        self.layers.settle()
        if not lingering:
            self.layers.close()
        tally = self.guard.tally
        has_news = tally.refused or tally.files or (self.on_screen and self.layers.lingers)
        self.link.finish(status, [report.summary(tally, self.job.cwd)] if has_news else [])
        if lingering:
            os.chdir("/")
            agent.outlive_heirs()
            self.layers.settle()
            self.layers.close()


def _let_go_of_streams() -> None:
    """They are the agent's alone now: a reader must see their end when it closes them."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(nothing, fd)
    os.close(nothing)
    for fd in inherited():
        os.close(fd)


def _explain(error: BaseException | None) -> str:
    if isinstance(error, ShellguardError | OSError):
        return f"shellguard: {visible(str(error))}"
    trace = "".join(traceback.format_exception(error, limit=-8))
    log.record("errors", "error", message=repr(error), trace=trace)
    return f"shellguard: internal error: {one_line(repr(error), 300)}; see `shellguard logs errors`"


def main() -> None:
    control, *terminal = map(int, sys.argv[1:])
    for fd in (control, *terminal):
        os.set_inheritable(fd, False)
    link = Link(Channel(socket.socket(fileno=control)), terminal[0] if terminal else None)
    threading.excepthook = lambda failure: link.notify(_explain(failure.exc_value))
    if message := link.channel.receive():
        try:
            Supervisor(Plan(*message[1]), link).run()
        except Exception as error:
            link.fail(_explain(error))
    os._exit(0)  # threads may be blocked in the kernel for good


if __name__ == "__main__":
    main()
