"""Every way of changing a file meets the write guard, and can be undone."""

import os
import platform
import shutil
import sqlite3
import subprocess

import pytest

from tests.support.console import undo
from tests.support.gated import agent, checkpoints, contents, gated, needs_gate
from tests.support.world import configure, put

pytestmark = needs_gate
DENIED = "Permission denied"
TOOLS = """
import struct
def fd(path, flags=os.O_RDONLY):
    return os.open(path, flags)
def openat2(path, flags):
    return libc.syscall(437, -100, path.encode(), struct.pack("3Q", flags, 0, 0), ctypes.c_long(24))
def in_thread(action):
    from concurrent.futures import ThreadPoolExecutor
    return ThreadPoolExecutor().submit(action).result()
"""
# Each damages the file `name` in the current folder. `link` points at it, and `here` at the folder.
WAYS = [
    "open(name, 'w').close()",
    "open(name, 'a').write('more')",
    "open(name, 'r+').write('X')",
    "libc.creat(name.encode(), 0o600)",
    "openat2(name, os.O_WRONLY | os.O_TRUNC)",
    "fd(name, os.O_RDONLY | os.O_TRUNC)",
    "os.truncate(name, 1)",
    "os.unlink(name)",
    "os.unlink(os.path.abspath(name))",
    "os.unlink('../' + name, dir_fd=fd('src'))",
    "os.unlink(f'/proc/self/cwd/{name}')",
    "os.unlink(f'/dev/fd/{fd(\".\")}/{name}')",
    "os.unlink(f'here/./src/..//{name}')",
    "open(f'/proc/self/fd/{fd(name)}', 'w').close()",
    "open(link, 'w').close()",
    "(os.link(name, 'hard'), open('hard', 'w').close())",
    "(os.link(name, 'harder'), os.chmod('harder', 0o666))",
    "os.rename(name, name + '-moved')",
    "(shutil.copy('README.md', 'spare'), os.replace('spare', name))",
    "(shutil.copy('README.md', 'other'), libc.renameat2(-100, b'other', -100, name.encode(), 2))[1]",
    "os.chmod(name, 0o666)",
    "os.chmod(link, 0o666)",
    "os.fchmod(fd(name), 0o666)",
    "in_thread(lambda: os.unlink(name))",
    "(libc.prctl(4, 0, 0, 0, 0), os.unlink(name))",
]


def test_no_way_of_writing_gets_past_the_write_guard(world):
    (world / "here").symlink_to(world)
    (world / "secrets").symlink_to(".env")
    before = contents(world)[".env"]
    tries = "".join(f"report(attempt(lambda: {way}))\n" for way in WAYS)
    done = agent(TOOLS + "name, link = '.env', 'secrets'\n" + tries)
    assert dict(zip(WAYS, done.reports, strict=True)) == dict.fromkeys(WAYS, DENIED)
    assert contents(world)[".env"] == before
    assert "guard.env_file" in done.stderr


def test_every_way_of_writing_is_undone(world):
    (world / "here").symlink_to(world)
    for number in range(len(WAYS)):
        (world / f"link{number}").symlink_to(put(world / f"work {number} é", f"only copy {number}"))
    before = contents(world)
    tries = (f"name, link = 'work {n} é', 'link{n}'\nreport(attempt(lambda: {way}))\n" for n, way in enumerate(WAYS))
    assert agent(TOOLS + "".join(tries)).reports == ["done"] * len(WAYS)
    after = contents(world)
    assert [way for n, way in enumerate(WAYS) if after.get(f"work {n} é") == before[f"work {n} é"]] == []
    for _ in checkpoints():
        undo()
    assert contents(world) == before


def test_what_a_script_made_goes_away_with_undo(world):
    before = contents(world)
    agent("""
        os.makedirs("made/deep"); os.symlink("README.md", "soft"); os.link("README.md", "hard")
        Path(os.fsdecode(b"made/deep/\\xff\\n")).write_text("new"); Path("plain").touch()
    """)
    for _ in checkpoints():
        undo()
    assert contents(world) == before


def test_nothing_can_be_made_in_a_credentials_folder(world, home):
    done = agent("""
        key = os.path.expanduser("~/.ssh/authorized_keys")
        for make in (os.mkdir, os.mkfifo, lambda p: os.symlink("x", p), lambda p: os.link("README.md", p),
                     lambda p: os.rename("README.md", p), lambda p: open(p, "x")):
            report(attempt(lambda: make(key)))
    """)
    assert done.reports == [DENIED] * 6
    assert not os.path.lexists(home / ".ssh/authorized_keys")
    assert done.stderr.count("guard.credentials") == 1


def test_a_call_that_would_fail_anyway_fails_in_its_own_way(world):
    code = """
        ssh = os.path.expanduser("~/.ssh")
        for action in (
            lambda: os.mkdir(ssh), lambda: os.rmdir(ssh), lambda: os.unlink(ssh), lambda: os.unlink(ssh + "/absent"),
            lambda: open(".env", "x"), lambda: open(ssh, "w"), lambda: open(ssh + "/absent", "r+"),
            lambda: os.rename("absent", ".env"), lambda: os.rename("docs", ssh), lambda: os.chmod(".env", 0o600),
            lambda: os.rmdir(".env"), lambda: open(".env/below", "w"), lambda: os.unlink("x" * 9000),
            lambda: libc.unlink(None), lambda: libc.unlinkat(99, b".env", 0), lambda: os.unlink(""),
        ):
            report(attempt(action))
    """
    done = agent(code)
    assert DENIED not in done.reports and len(done.reports) == 16
    assert "guard." not in done.stderr
    assert checkpoints() == []


def test_a_database_update_is_undone(world):
    with sqlite3.connect("data/shop.db") as database:
        database.execute("create table orders as select 1 as id")
    before = contents(world)
    agent("import sqlite3; d = sqlite3.connect('data/shop.db'); d.execute('update orders set id = 2'); d.commit()")
    assert contents(world) != before
    undo()
    assert contents(world) == before


def test_the_safe_root_holds_inside_a_script(world, home, monkeypatch):
    monkeypatch.setenv("SHELLGUARD_WRITE_SAFE_ROOT", str(world / "src"))
    done = agent("""
        for path in ("src/new.py", "/dev/null", "/dev/stderr", "notes/ideas.md", "../Documents/new.md"):
            report(attempt(lambda: open(path, "w").close()))
        report(sh("git add notes")[0] != 0)
    """)
    assert done.reports == ["done", "done", "done", DENIED, DENIED, True]


def test_work_that_cannot_be_saved_is_asked_about(world, home):
    configure(home, "checkpoints:\n  max_file_size_mb: 1\n  max_total_size_mb: 1\n")
    (world / "data/video.mp4").write_bytes(os.urandom(3 << 20))
    assert agent("report(attempt(lambda: open('data/video.mp4', 'w')))").reports == [DENIED]
    assert (world / "data/video.mp4").stat().st_size == 3 << 20


def test_an_agents_own_state_is_not_saved(world, home):
    put(home / ".claude/history.jsonl")
    put(home / ".cache/tool/index")
    agent("""
        for name in (".claude/history.jsonl", ".claude/new.json", ".cache/tool/index"):
            (Path.home() / name).write_text("changed")
    """)
    assert checkpoints() == []


def test_io_uring_is_absent(project):
    assert agent("report(attempt(lambda: libc.syscall(425, 1, bytes(120))))").reports == ["Function not implemented"]


def test_paths_in_a_sandbox_are_translated(world):
    """The project is mounted elsewhere, and the folder at its usual place is the sandbox's own."""
    before = contents(world)
    box = f"bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs {world} --bind {world} /mnt"
    put(
        world.parent / "inside.sh", f"echo x > {world}/.env && echo private\necho x > /mnt/.env\n: > /mnt/notes/todo.md"
    )
    [(status, out, error)] = agent(f"report(sh('{box} sh {world.parent}/inside.sh'))").reports
    assert (status, out) == (0, "private\n") and "guard.env_file" in error
    assert (world / "notes/todo.md").read_text() == ""
    undo()
    assert contents(world) == before


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("gcc"), reason="needs gcc on x86-64")
def test_a_32_bit_program_is_held_too(world, tmp_path):
    source = """void _start(void) {
        int result;
        asm volatile("int $0x80" : "=a"(result) : "a"(10), "b"(".env"));
        asm volatile("int $0x80" : : "a"(1), "b"(-result));
    }"""
    program = tmp_path / "old"
    build = ["gcc", "-m32", "-static", "-nostdlib", "-fno-pic", "-xc", "-", "-o", program]
    subprocess.run(build, input=source, text=True, check=True)
    if subprocess.run(["sh", "-c", program], cwd=tmp_path).returncode != 2:
        pytest.skip("this kernel runs no 32-bit programs")
    assert gated(program).returncode == 13
    assert (world / ".env").exists()
