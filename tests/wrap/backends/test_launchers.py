"""Backends whose program is missing, or is a stand-in that prints its arguments."""

import os
import shutil
from typing import get_args

import pytest

from shellguard.config.terminal import Backend
from tests.support.console import undo, wrap
from tests.support.world import configure, put

SETTINGS = """terminal:
  ssh: {host: host.invalid}
  docker: {image: box}
  singularity: {image: box.sif}
  custom: {command: [launcher]}
  modal: {sandbox: sb-1}
  daytona: {sandbox: box}
  vercel_sandbox: {sandbox: box, options: [--workdir, /app]}
"""


@pytest.fixture
def stand_ins(project, home, monkeypatch):
    """The only folder on PATH."""
    (home / "bin").mkdir()
    for name in ("shellguard", "touch", "env"):
        (home / "bin" / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(home / "bin"))
    configure(home, SETTINGS)
    return lambda name: put(home / "bin" / name, '#!/bin/sh\nprintf "%s\\n" "$@"\n').chmod(0o755)


@pytest.mark.parametrize("name", get_args(Backend)[1:])
def test_a_missing_backend_never_falls_back(stand_ins, name):
    done = wrap("--backend", name, "touch", "ran")
    assert done.returncode == 125 and "this backend needs" in done.stderr and not os.path.exists("ran")


def test_a_misspelt_backend_runs_nothing(project):
    done = wrap("--backend", "sandbx", "touch", "ran")
    assert done.returncode == 125 and "choose from local, sandbox" in done.stderr and not os.path.exists("ran")


def test_a_missing_setting_is_named(stand_ins, home):
    stand_ins("docker")
    configure(home, "terminal:\n  backend: docker\n")
    assert "terminal.docker.image" in wrap("true").stderr


def test_local_does_not_pretend_to_switch_the_network_off(project):
    assert wrap("--no-network", "touch", "ran").returncode == 125 and not os.path.exists("ran")


@pytest.mark.parametrize(
    ("name", "client", "words"),
    [
        ("modal", "modal", ["shell", "sb-1", "--cmd", "echo 'a {cwd}'"]),
        ("daytona", "daytona", ["exec", "box", "--", "echo 'a {cwd}'"]),
        ("vercel_sandbox", "sandbox", ["exec", "--workdir", "/app", "box", "--", "echo", "a {cwd}"]),
        ("custom", "launcher", ["echo", "a {cwd}"]),
    ],
)
def test_launchers_get_the_command(stand_ins, name, client, words):
    stand_ins(client)
    done = wrap("--backend", name, "echo", "a {cwd}")
    assert done.stdout.splitlines() == words and f"boundary: {name}" in done.stderr


def test_docker_runs_as_the_user_and_gets_no_secret_on_its_command_line(stand_ins, monkeypatch):
    stand_ins("docker")
    monkeypatch.setenv("OPENAI_API_KEY", "placeholder")
    line = " ".join(wrap("--backend", "docker", "true").stdout.splitlines())
    assert f"--user {os.getuid()}:{os.getgid()}" in line and "--env OPENAI_API_KEY " in line
    assert "placeholder" not in line and line.endswith(" box true")


def test_a_custom_launcher_runs_after_a_checkpoint(world, home):
    configure(home, "terminal:\n  backend: custom\n  custom:\n    command: env AT={project} sh -c {line}\n")
    done = wrap("sh", "-c", 'echo "$AT"; rm -r notes')
    assert done.stdout == f"{world}\n" and not os.path.exists("notes")
    undo()
    assert os.path.exists("notes/ideas.md")
