"""Real work runs as it does with no gate, and is never asked about: unattended, an ask would be a refusal."""

import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import zipfile

import pytest

from tests.support.console import undo
from tests.support.gated import agent, checkpoints, contents, gated, needs_gate, script
from tests.support.waiting import eventually
from tests.support.world import git, put

pytestmark = needs_gate


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def works(*lines):
    done = agent(f"for line in {lines!r}: report(sh(line))")
    for line, (status, out, error) in zip(lines, done.reports, strict=True):
        assert status == 0 and "shellguard:" not in error, (line, out, error)
    assert "may not look" not in done.stderr
    return done.reports[-1][1]


def test_pip(world, tmp_path):
    for version in "12":
        with zipfile.ZipFile(tmp_path / f"tiny-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr("tiny/__init__.py", f"print({version})")
            wheel.writestr("tiny/.env", "A=1")
            wheel.writestr(f"tiny-{version}.dist-info/METADATA", f"Name: tiny\nVersion: {version}\n")
            wheel.writestr(f"tiny-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"tiny-{version}.dist-info/RECORD", "")
    install = f".venv/bin/pip install -q --no-index --find-links {tmp_path} tiny"
    works(f"python -m venv .venv && {install}==1")
    assert works(f"{install}==2", ".venv/bin/python -c 'import tiny'") == "2\n"


@needs("npm")
def test_npm(world, tmp_path):
    hook = "mkdir -p tmp && echo 1 > tmp/a && rm -rf tmp && echo built > built.txt"
    put(tmp_path / "dep/package.json", f'{{"name": "dep", "version": "1.0.0", "scripts": {{"build": "{hook}"}}}}')
    put(tmp_path / "dep/.env", "A=1")
    put(world / "package.json", '{"name": "app", "version": "1.0.0"}')
    npm = "npm --offline --no-audit --no-fund --no-update-notifier"
    works(f"{npm} pack {tmp_path}/dep", f"{npm} install ./dep-1.0.0.tgz")
    works(f"{npm} ci", f"cd node_modules/dep && {npm} run build")
    assert (world / "node_modules/dep/built.txt").exists()


@needs("autoreconf", "automake", "gcc", "make")
def test_configure_and_make(project):
    macros = "AC_INIT([hi],[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_HEADERS([config.h])\n"
    put(project / "configure.ac", macros + "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n")
    put(project / "Makefile.am", "bin_PROGRAMS = hi\nhi_SOURCES = a.c b.c\n")
    put(project / "a.c", 'int puts(const char *); int main(void) { puts("hi"); }')
    put(project / "b.c", "int b;")
    subprocess.run(["autoreconf", "-i"], check=True, capture_output=True)
    assert (
        works("./configure && make -j4", "make install DESTDIR=$PWD/out", "make distclean", "out/usr/*/bin/hi")
        == "hi\n"
    )


def test_pytest_with_temporary_env_files(world, tmp_path):
    test = "def test_it(tmp_path):\n    env = tmp_path / '.env'\n    env.write_text('A'); env.write_text('B')\n"
    put(world / "test_it.py", test + "    env.unlink(); env.write_text('C')\n")
    for _ in range(2):  # the second clears away what the first has left
        with_temp = f"python -m pytest -q -c /dev/null --rootdir . --basetemp {tmp_path}/temp test_it.py"
        assert "1 passed" in works(with_temp)


def test_git(world, home):
    out = works(
        "git clone -q ../origin.git ../copy",
        "cd ../copy && echo 1 > a && git add a && git commit -qm A && git push -q",
        "git stash -q -u && git pull -q --rebase && git switch -q spike && git rebase -q main",
        "git switch -q main && git stash pop -q && git gc -q && git fsck",
        "git worktree add -q ../side spike && git worktree remove ../side",
        "git log --format=%s spike",
    )
    assert out == "Try an idea\nA\nStart\n"
    assert (world / "src/main.py").read_text() == "only copy of src/main.py\n"


@needs("gpg", "ssh-agent")
def test_signed_commits(project, home, monkeypatch):
    # A short path, for the agents' sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:
        (home / ".gnupg").mkdir(0o700)
        os.symlink(home / ".gnupg", f"{short}/g")
        monkeypatch.setenv("GNUPGHOME", f"{short}/g")
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", f"{short}/key"], check=True)
        with_ssh = f"git -c gpg.format=ssh -c user.signingkey={short}/key.pub commit -qS --allow-empty -m ssh"
        try:
            works(
                "gpg -q --batch --passphrase '' --quick-generate-key 'Test <test@example.com>' ed25519",
                "git commit -qS --allow-empty -m gpg && git verify-commit HEAD",
                f"ssh-agent sh -c 'ssh-add -q {short}/key && {with_ssh}'",
            )
        finally:
            subprocess.run(["gpgconf", "--kill", "all"])
    assert "SSH SIGNATURE" in git(project, "cat-file", "commit", "HEAD")


@needs("ssh", "/usr/sbin/sshd")
def test_ssh(project, home, tmp_path):
    (home / ".ssh").mkdir(0o700)
    key = home / ".ssh/id_ed25519"
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = f"ListenAddress 127.0.0.1:{port}\nHostKey {key}\nAuthorizedKeysFile {key}.pub\nStrictModes no\n"
    user = pwd.getpwuid(os.geteuid())
    if user.pw_shell.endswith(("nologin", "false")):
        pytest.skip("this user cannot log in")
    if os.geteuid() == 0 and not os.path.isdir("/run/sshd"):
        pytest.skip("as root, sshd needs /run/sshd")
    start = ["/usr/sbin/sshd", "-De", "-f", put(tmp_path / "sshd_config", settings + "PidFile none\n")]
    with subprocess.Popen(start, stderr=subprocess.PIPE) as server:
        try:
            assert b"listening" in server.stderr.readline()
            options = f"-F none -i {key} -p {port} -o UserKnownHostsFile={home}/.ssh/known_hosts"
            login = f"ssh {options} -o StrictHostKeyChecking=accept-new {user.pw_name}@127.0.0.1"
            assert works(f"{login} echo hello").endswith("hello\n")
        finally:
            server.terminate()
    assert (home / ".ssh/known_hosts").read_text()


@needs("tmux")
def test_tmux_outlives_the_agent_and_stays_guarded(world):
    tmux = ["tmux", "-L", f"gate-test-{os.getpid()}"]
    try:
        works(f"{' '.join(tmux)} -f /dev/null new -d sh -i")
        subprocess.run([*tmux, "send", "rm -r notes; rm data/results.csv", "Enter"], check=True)
        eventually(checkpoints)
        assert (world / "notes").exists() and not (world / "data/results.csv").exists()
    finally:
        subprocess.run([*tmux, "kill-server"])


@needs("bwrap")
def test_an_agents_own_sandbox(world):
    box = "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --bind $PWD $PWD"
    assert works(f"{box} sh -c 'echo 1 > /tmp/a && cp /tmp/a made && cat made > /dev/stdout'") == "1\n"
    assert [(each.created, each.changed) for each in checkpoints()] == [(1, 0)]


def test_wrap_inside_wrap(world):
    inner = "shellguard wrap --unattended --"
    done = agent(f"report(sh('{inner} rm notes/todo.md')); report(sh('{inner} rm -r notes'))")
    assert [status for status, _, _ in done.reports] == [0, 126], done.reports
    undo()
    assert (world / "notes/todo.md").exists()


def test_many_processes_at_once_with_signals_flying(project):
    work = "for n in $(seq 25); do mkdir d$1-$n && echo $n > d$1-$n/f && mv d$1-$n e$1-$n || exit; sleep 0 & done"
    put(project / "work.sh", work)
    assert works("seq 8 | xargs -P 8 -n 1 sh work.sh && cat e*/f | wc -l").strip() == "200"


@needs("unshare")
def test_a_user_with_no_privileges(world):
    """Root becomes one in a user namespace."""
    before = contents(world)
    robot = script("""
        report(sh("rm -r notes")[0]); report(attempt(lambda: open(".env", "w")))
        libc.prctl(4, 0, 0, 0, 0)
        shutil.rmtree("data")
    """)
    plain = ["unshare", "--map-user=1000", "--map-group=1000"] * (os.geteuid() == 0)
    argv = [*plain, "shellguard", "wrap", "--unattended", "--", sys.executable, robot]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["126", '"Permission denied"'], done.stderr
    undo()
    assert contents(world) == before


@pytest.mark.skipif(os.geteuid() == 0, reason="root needs no setuid")
@needs("mount")
def test_a_setuid_program_runs_with_a_note(project):
    if not os.stat(shutil.which("mount")).st_mode & 0o4000:
        pytest.skip("mount is not setuid here")
    done = gated("mount", "--version")
    assert done.returncode == 0 and "without its privileges" in done.stderr
