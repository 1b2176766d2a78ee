"""The front: starts the supervisor, on a PTY if there is a terminal, and ends as the agent ended."""

import contextlib
import os
import resource
import signal
import socket
import subprocess
import sys
import termios
from typing import Any, NoReturn

from shellguard.wrap.channel import Channel
from shellguard.wrap.plan import FAILED, Plan
from shellguard.wrap.proxy import Proxy
from shellguard.wrap.signals import FORWARDED
from shellguard.wrap.terminal import Terminal, inherited, write_line

# Nothing is imported from the current folder or PYTHONPATH: they belong to the agent.
_SUPERVISOR = (sys.executable, "-E", "-P", "-m", "shellguard.wrap.supervisor")


def run(plan: Plan) -> NoReturn:
    signal.pthread_sigmask(signal.SIG_BLOCK, FORWARDED)  # in both processes, until each can pass them on
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:  # or a socket would become a closed stdin
        os.set_inheritable(spare, True)
    os.close(spare)
    terminal = Terminal.find()
    plan = plan._replace(terminal=bool(terminal), piped=not all(map(os.isatty, (0, 1, 2))))
    ours, theirs = socket.socketpair()
    theirs.set_inheritable(True)
    streams = {fd: os.dup(fd) for fd in (0, 1, 2) if not os.isatty(fd)}
    pipes = _intercept(streams) if plan.redact_output else {}
    handed_on = [*streams.values(), *inherited()]
    argv = [*_SUPERVISOR, str(theirs.fileno())]
    if terminal:
        child = _spawn_on_pty(argv, streams, handed_on, terminal)
        pty = child.child_fd
    else:
        pty = None
        # Not posix_spawn: conda's Python cannot start a session with it.
        subprocess.Popen(
            argv, stdin=streams[0], stdout=streams[1], stderr=streams[2], close_fds=False, start_new_session=True
        )
    theirs.detach()
    for fd in handed_on:
        os.close(fd)
    channel = Channel(ours)
    channel.send("plan", tuple(plan))
    proxy = Proxy(channel, terminal, pty, pipes, plan.redact_output)
    try:
        status = proxy.run()
    except OSError as error:  # such as a full disk under --redact-output; the supervisor then ends the agent
        write_line(2, f"shellguard: {error}")
        status = FAILED
    _end(status, whole_job=proxy.interrupted)


def _intercept(streams: dict[int, int]) -> dict[int, int]:
    """Put pipes of ours in the place of stdout and stderr. Gives each read end with its destination."""
    pipes: dict[int, int] = {}
    for fd in sorted(streams.keys() & {1, 2}):
        os.close(streams[fd])
        if pipes and os.path.sameopenfile(1, 2):  # one pipe keeps their order
            streams[fd] = os.dup(streams[1])
        else:
            source, streams[fd] = os.pipe()
            pipes[source] = fd
    return pipes


def _spawn_on_pty(argv: list[str], streams: dict[int, int], keep: list[int], terminal: Terminal) -> Any:
    import pexpect
    from ptyprocess import PtyProcess

    free = terminal.is_free()

    def prepare() -> None:
        if free:  # otherwise the modes are those of a line editor or a pager
            termios.tcsetattr(0, termios.TCSANOW, terminal.saved)
        os.set_inheritable(terminal.fd, True)
        for fd, source in streams.items():
            os.dup2(source, fd)

    class Child(pexpect.spawn):  # type: ignore[type-arg]
        def _spawnpty(self, args: list[str], **options: Any) -> Any:
            return PtyProcess.spawn(args, pass_fds=[*keep, terminal.fd], **options)

    child = Child(argv[0], [*argv[1:], str(terminal.fd)], preexec_fn=prepare)
    terminal.copy_size(child.child_fd)
    return child


def _end(status: int, whole_job: bool) -> NoReturn:
    """Exit, or for a negative status die of that signal. No finalizer runs: ptyprocess's would kill the supervisor."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):  # SIGKILL has no handler
            signal.signal(-status, signal.SIG_DFL)
        # Ctrl-C went to the agent's PTY only, and a calling script stops only if it gets the signal too.
        os.kill(0 if whole_job and -status == signal.SIGINT else os.getpid(), -status)
        status = 128 - status
    os._exit(status)
