"""Running a scripted agent under the kernel gate."""

import json
import os
import sys
import textwrap
from pathlib import Path

import pytest

from shellguard.checkpoints import history
from shellguard.checkpoints.store import open_store
from shellguard.config.schema import Checkpoints
from shellguard.gate.gate import unavailable
from tests.support.console import wrap

needs_gate = pytest.mark.skipif(bool(reason := unavailable()), reason=f"no kernel gate: {reason}")

_PRELUDE = """\
import ctypes, json, os, shutil, subprocess, sys, threading, time
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)

def sh(line, shell="/bin/sh"):
    return run(shell, "-c", line)

def run(*argv):
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, start_new_session=True)
    return [done.returncode, done.stdout, done.stderr]

def attempt(action):
    try:
        if action() == -1:
            return os.strerror(ctypes.get_errno())
    except OSError as error:
        return error.strerror
    return "done"

def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)

def report(value):
    print(json.dumps(value), flush=True)

"""


def script(code, name="robot.py"):
    """A Python program, kept outside the home, that has the helpers above."""
    path = Path(os.environ["HOME"]).parent / name
    path.write_text(_PRELUDE + textwrap.dedent(code))
    return str(path)


def gated(*argv, flags=(), **options):
    return wrap("--unattended", *flags, "--", *argv, timeout=150, **options)


def agent(code, flags=()):
    """Run the code as the agent. The result's `reports` are what it passed to `report`."""
    done = gated(sys.executable, script(code), flags=flags)
    assert done.returncode == 0, done.stderr
    done.reports = [json.loads(line) for line in done.stdout.splitlines()]
    return done


def checkpoints():
    """Oldest first."""
    return list(history.newest_first(open_store(Checkpoints()).objects))[::-1]


def contents(folder):
    """Each file's mode and content, and each link's target."""
    paths = (path for path in Path(folder).rglob("*") if ".git" not in path.parts)
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else (path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in paths
    }
