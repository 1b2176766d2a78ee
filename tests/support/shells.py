"""Real shells for tests: on a terminal, hooked from an rc file, or below a server of the kind that `wrap` runs."""

import os
import re
import shutil
import signal
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pexpect

from shellguard import places
from tests.support.waiting import PATIENCE, is_running

# TEST_BASH=/path/to/bash runs the tests on another version.
PROGRAMS = {"bash": os.environ.get("TEST_BASH") or shutil.which("bash"), "zsh": shutil.which("zsh")}
# Not one that the line editor has only drawn again.
_PROMPT = r"(?<!\x1b\[K)(?<!\x1b\[K\r)<(\d+)>ready% "
_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?]*[a-zA-Z]|[=>])|\r")
_SETUP = {
    "bash": "PS1='<$?>ready% ' PS2=''\n",
    "zsh": "PS1='<%?>ready%% ' PS2=''; unsetopt prompt_sp prompt_cr\n",
}


def write_rc(name, before="", after="", hooked=True):
    """Write the rc file in the scratch home: a known prompt, `before`, the hook, `after`."""
    from shellguard.upkeep.rc import init_lines

    hook = init_lines(name) if hooked else ""
    Path(places.home(), f".{name}rc").write_text(f"{_SETUP[name]}{before}\n{hook}\n{after}\n")


class Terminal:
    """An interactive shell on a PTY, which reads the rc file of `write_rc`. Use it in a `with`."""

    def __init__(self, name, arguments=(), env=None, argv=None):
        program, *arguments = argv or (PROGRAMS[name], *arguments)
        env = {**os.environ, "TERM": "xterm", "LANG": "C.UTF-8", **(env or {})}
        self.child = pexpect.spawn(
            program,
            arguments,
            env=env,
            encoding="utf-8",
            codec_errors="replace",
            timeout=PATIENCE,
            dimensions=(50, 200),
        )
        self.child.delaybeforesend = None
        self.child.ptyproc.delayafterclose = self.child.ptyproc.delayafterterminate = 0.02
        self.status = None
        self.greeting = self.finish()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(pexpect.ExceptionPexpect):
            self.child.close(force=True)

    def send(self, keys):
        self.child.send(keys)

    def expect(self, pattern):
        self.child.expect(pattern)
        return _ESCAPES.sub("", self.child.before)

    def finish(self):
        """Wait for the next prompt. Gives what was shown before it, and sets `status`."""
        shown = self.expect(_PROMPT)
        self.status = int(self.child.match[1])
        return shown

    def run(self, line):
        """Type a line. Gives its output, without the echo of its first line."""
        self.send(line + "\r")
        return self.finish().partition("\n")[2]

    def answer(self, key):
        """Wait for shellguard's prompt and press a key until it is taken, since early keys are thrown away."""
        from shellguard.approvals import queue

        shown = self.expect(r"(?i)\[?o\]?nce")
        while any(ask.is_waiting and not queue.answer_to(ask.id) for ask in queue.every()):
            self.send(key)
            time.sleep(0.3)
        return shown

    def exit(self):
        self.send("exit\r")
        return self.expect(pexpect.EOF)


def resident_pids():
    """The resident processes of the scratch home."""
    pids = [int(text) for file in places.state_dir().glob("run/*/pid") if (text := file.read_text().strip())]
    return [pid for pid in pids if is_running(pid)]


def stop_residents():
    """End the scratch home's resident processes. Call it when a test that hooked a shell ends."""
    for pid in resident_pids():
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
            os.kill(pid, signal.SIGCONT)


@contextmanager
def wrapped(session=None, caller=None, withheld=(), base=None):
    """Gives a server in this process, its guard, and the environment of the shells below it."""
    from shellguard.guard import Guard
    from shellguard.server.hook_server import HookServer
    from shellguard.session import Session

    guard = Guard(session or Session("test", attendance="attended" if caller else "unattended"))
    path = f"{os.path.dirname(PROGRAMS['bash'])}{os.pathsep}{os.environ['PATH']}" if "TEST_BASH" in os.environ else None
    with tempfile.TemporaryDirectory(prefix="hooks-") as folder:
        server = HookServer(folder, guard, caller)
        environ = server.environ({**os.environ, "PATH": path or os.environ["PATH"], **(base or {})}, withheld)
        # Shells that a test starts are below the agent, not the wrapped command itself.
        environ["SHELLGUARD_WRAP_PID"] = "0"
        server.start()
        try:
            yield server, guard, environ
        finally:
            server.close()
