"""A real sshd on loopback, with scratch keys. Its sessions get the scratch home."""

import os
import shutil
import socket
import subprocess

import pytest

from tests.support.console import undo, wrap
from tests.support.waiting import eventually
from tests.support.world import configure, put

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(not SSHD, reason="needs the OpenSSH server")


@pytest.fixture
def host(world, home, tmp_path):
    if os.getuid() == 0 and not os.path.isdir("/run/sshd"):
        pytest.skip("sshd needs /run/sshd when it runs as root")
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = f"ListenAddress 127.0.0.1:{port}\nHostKey {key}\nAuthorizedKeysFile {key}.pub\nStrictModes no\n"
    settings += f"PidFile none\nPermitUserRC no\nSetEnv HOME={home} ZDOTDIR={home} PATH=/usr/bin:/bin\n"
    known = put(tmp_path / "known", f"[127.0.0.1]:{port} {(tmp_path / 'key.pub').read_text()}")
    client = f"Port {port}\nIdentityFile {key}\nUserKnownHostsFile {known}\nBatchMode yes\nLogLevel error\n"
    options = f"[-F, {put(tmp_path / 'client', client)}]"
    configure(home, f"terminal:\n  backend: ssh\n  ssh:\n    host: 127.0.0.1\n    cwd: ~/app\n    options: {options}\n")
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/shellguard").symlink_to(shutil.which("shellguard"))
    log = put(tmp_path / "log", "")
    with subprocess.Popen([SSHD, "-D", "-E", log, "-f", put(tmp_path / "server", settings)]) as server:
        try:
            eventually(lambda: "listening" in log.read_text())
            yield
        finally:
            server.terminate()


def test_the_command_runs_there_with_its_words_and_streams_intact(host, world):
    line = 'echo "$1|$PWD|${SSH_CONNECTION%% *}"; cat >&2; exit 4'
    done = wrap("sh", "-c", line, "sh", "it's $HOME; *", input="in\n")
    assert (done.returncode, done.stdout) == (4, f"it's $HOME; *|{world}|127.0.0.1\n")
    assert "boundary: ssh (127.0.0.1" in done.stderr and done.stderr.endswith("in\n")


@pytest.mark.skipif(os.getuid() != 0, reason="only an sshd of root's can give out a terminal")
def test_its_prompt_is_answered_here(host, console):
    term = console("shellguard", "wrap", "bash", "-c", "rm -rf notes")
    term.answer("o")
    assert term.status() == 0 and not os.path.exists("notes")
    undo()
    assert os.path.exists("notes/ideas.md")


def test_flags_hold_there(host):
    assert wrap("--mode", "manual", "bash", "-c", "rm -rf build").returncode == 126


def test_a_host_with_no_shellguard_runs_nothing(host, home):
    (home / ".local/bin/shellguard").unlink()
    done = wrap("touch", "ran")
    assert done.returncode == 125 and "has no shellguard" in done.stderr and "install.sh" in done.stderr
    assert not os.path.exists("ran")
