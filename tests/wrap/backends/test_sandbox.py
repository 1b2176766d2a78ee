import os
import socket
import subprocess
import sys

import pytest

from tests.support.console import undo, wrap
from tests.support.world import configure, put

SANDBOX = ("--backend", "sandbox")


@pytest.fixture(autouse=True)
def bubblewrap():
    if subprocess.run("bwrap --unshare-all --ro-bind / / true", shell=True, capture_output=True).returncode:
        pytest.skip("needs bubblewrap and user namespaces")


def attempts(*actions, flags=("--no-gate",), agent=sys.executable):
    """What each Python expression gives in the sandbox. With no gate, only the boundary can stop it."""
    code = f"import os\nfor action in {actions!r}:\n try: print(repr(eval(action)))\n except OSError: print('failed')"
    done = wrap(*SANDBOX, *flags, "--", agent, "-", input=code)
    assert done.returncode == 0 and "boundary: sandbox" in done.stderr, done.stderr
    return done.stdout.splitlines()


def test_credentials_and_our_own_files_cannot_be_read(world, home):
    configure(home, "terminal:\n  sandbox:\n    hidden: [data]\n")
    put(home / ".local/state/shellguard/marker")
    put(home / "dotfiles/gcloud/key")
    (home / ".config/gcloud").symlink_to(home / "dotfiles/gcloud")
    secret = ".ssh/id_ed25519 .aws/credentials .netrc .config/gcloud/key dotfiles/gcloud/key app/data/results.csv"
    names = [*secret.split(), ".config/shellguard/config.yaml", ".local/state/shellguard/marker", "Documents/thesis.md"]
    results = attempts(*(f"open('{home}/{name}').read()" for name in names))
    assert results == ["failed"] * 8 + [repr("placeholder\n")]


def test_only_the_project_the_safe_roots_and_a_private_tmp_are_writable(world, home, monkeypatch):
    (home / "out").mkdir()
    monkeypatch.setenv("SHELLGUARD_WRITE_SAFE_ROOT", str(home / "out"))
    private = f"/tmp/private-{os.urandom(8).hex()}"
    paths = ["new", home / "out/new", private, home / "new", home / "Documents/thesis.md", home / ".ssh/new"]
    assert attempts(*(f"open('{path}', 'w').write('x')" for path in paths)) == ["1"] * 3 + ["failed"] * 3
    assert os.path.exists("new") and not os.path.exists(private)


def test_an_agent_has_its_own_state_and_not_anothers(world, home):
    put(home / ".codex/auth.json", "mine")
    put(home / ".claude/.credentials.json")
    (home / "codex").symlink_to(os.path.realpath(sys.executable))
    actions = [f"open('{home}/{name}', 'r+').read()" for name in (".codex/auth.json", ".claude/.credentials.json")]
    assert attempts(*actions, agent=home / "codex") == ["'mine'", "failed"]


def test_the_network_can_be_switched_off_and_other_processes_are_out_of_sight(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        actions = f"bool(__import__('socket').create_connection({server.getsockname()}))", f"os.kill({os.getpid()}, 0)"
        assert attempts(*actions, flags=()) == ["True", "failed"]
        assert attempts(*actions, flags=["--no-network"]) == ["failed", "failed"]


@pytest.mark.parametrize("flags", [[], ["--no-gate"]], ids=["gate", "hooks"])
def test_prompts_and_undo_work(console, world, flags):
    term = console("shellguard", "wrap", *SANDBOX, *flags, "bash", "-c", "rm -rf notes")
    term.answer("o")
    assert term.status() == 0 and not os.path.exists("notes")
    undo()
    assert os.path.exists("notes/ideas.md")


@pytest.mark.parametrize("flags", [[], ["--no-gate"]], ids=["gate", "hooks"])
def test_a_typed_line_is_asked_about_once(console, world, flags):
    term = console("shellguard", "wrap", *SANDBOX, *flags, "bash", "-i")
    term.type("rm -rf notes; exit\n")
    term.answer("o")
    assert term.status() == 0 and not os.path.exists("notes")


def test_the_gate_sees_inside_and_each_command_is_a_checkpoint(world, gate):
    agent = "import os, subprocess; subprocess.run(['sh', '-c', 'rm notes/todo.md']); os.remove('notes/ideas.md')"
    assert wrap(*SANDBOX, sys.executable, put(world / "agent.py", agent)).returncode == 0
    undo()
    assert os.listdir("notes") == ["ideas.md"]
    assert wrap(*SANDBOX, sys.executable, put(world / "agent.py", "open('.env', 'w')")).returncode == 1
    assert os.path.getsize(".env")


def test_ctrl_c_is_the_agents_to_handle(console, project):
    code = (
        "import time\ntry: print('ready', flush=True); time.sleep(100)\nexcept KeyboardInterrupt: exit(input('on? '))"
    )
    term = console("shellguard", "wrap", *SANDBOX, sys.executable, put(project / "agent.py", code))
    term.expect("ready")
    term.type("\x03")
    term.expect("on? ")
    term.type("yes\n")
    assert term.status() == 1


def test_a_whole_home_is_not_made_writable(home):
    done = wrap(*SANDBOX, "touch", "ran")
    assert done.returncode == 125 and "project's folder" in done.stderr and not os.path.exists("ran")
