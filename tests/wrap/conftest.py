import os
import sys

import pytest

from shellguard.wrap.layers import why_no_gate
from shellguard.wrap.plan import Plan


@pytest.fixture(autouse=True)
def plain_environment(home, monkeypatch):
    """A developer's own secrets would add a line to what `wrap` prints."""
    for name in os.environ.keys() - {"HOME", "PATH", "GIT_CONFIG_NOSYSTEM", "TMPDIR"}:
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("SHELL", "/bin/sh")


@pytest.fixture
def gate():
    if reason := why_no_gate(Plan()):
        pytest.skip(f"no kernel gate: {reason}")


@pytest.fixture
def script(tmp_path):
    """Gives the command that runs some Python as an agent."""

    def write(code):
        path = tmp_path / "agent.py"
        path.write_text("import os, signal, subprocess, sys, termios, time, tty\n" + code)
        return [sys.executable, "-u", str(path)]

    return write
