"""Every test gets a scratch home, so none can touch the real one."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.console import console  # noqa: F401
from tests.support.world import make_project, make_world


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(("SHELLGUARD_", "XDG_", "GIT_")) or name in ("BASH_ENV", "ENV", "ZDOTDIR", "CDPATH"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def project(home, monkeypatch):
    """~/app: a small git repository with nothing uncommitted. It is the current folder."""
    folder = make_project(home)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def world(home, project):
    """`project`, with work that exists nowhere else, build output, and credentials in the home."""
    return make_world(home, project)
