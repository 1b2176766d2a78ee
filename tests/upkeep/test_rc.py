import os
import subprocess

import pytest

from shellguard.errors import ShellguardError
from shellguard.upkeep import rc
from tests.support.shells import PROGRAMS


@pytest.mark.parametrize(
    "old", [None, b"", b"a=1\n", b"a=1", b"\xef\xbb\xbfa=1\r\n", b"# caf\xe9 \xff\n\n", b"a=1\n\n\n"]
)
def test_one_block_that_comes_out_without_a_trace(home, old):
    file = home / ".bashrc"
    if old is not None:
        file.write_bytes(old)
    rc.add("bash")
    once = file.read_bytes()
    rc.add("bash")
    assert file.read_bytes() == once
    assert once.startswith(old or b"")
    assert once.splitlines().count(rc.BEGIN.encode()) == 1
    assert rc.files() == [file] == rc.remove()
    assert (file.read_bytes() if file.exists() else None) == old


def test_lines_after_the_block_stay_where_they_are(home):
    (file := home / ".bashrc").write_text("a=1")
    rc.add("bash")
    file.write_text(file.read_text() + "b=2\n")
    rc.add("bash")
    assert file.read_text().endswith(f"{rc.END}\nb=2\n")
    rc.remove()
    assert file.read_text() == "a=1\nb=2\n"


def test_a_block_that_lost_its_end_takes_no_lines_of_the_user(home):
    (file := home / ".bashrc").write_text(f"{rc.BEGIN}\nmine=1\n")
    rc.add("bash"), rc.add("bash"), rc.remove()
    assert file.read_text() == f"{rc.BEGIN}\nmine=1\n"


def test_a_link_stays_a_link_and_may_serve_both_shells(home):
    (shared := home / "shared").write_text("a=1\n")
    shared.chmod(0o640)
    for name in rc.SHELLS:
        (home / f".{name}rc").symlink_to("shared")
    rc.add("bash"), rc.add("zsh")
    assert (home / ".bashrc").is_symlink()
    assert shared.stat().st_mode & 0o777 == 0o640
    assert [shared.read_text().count(part) for part in (rc.BEGIN, ". /")] == [1, 2]


@pytest.mark.parametrize("exported", [True, False])
def test_zdotdir(home, monkeypatch, exported):
    (home / "zsh").mkdir()
    if exported:
        monkeypatch.setenv("ZDOTDIR", str(home / "zsh"))
    else:
        (home / ".zshenv").write_text("echo hello; ZDOTDIR=~/zsh")
    assert [rc.add("zsh")] == rc.files() == [home / "zsh/.zshrc"]


@pytest.mark.parametrize(
    ("files", "skips"),
    [
        ({}, True),
        ({".bash_profile": "# . ~/.bashrc\n. /etc/bashrc", ".profile": ". ~/.bashrc"}, True),
        ({".profile": '. "$HOME/.bashrc"'}, False),
        ({".bash_profile": ". ~/.profile", ".profile": ". ~/.bashrc"}, False),
    ],
)
def test_whether_a_login_shell_needs_its_own_block(home, files, skips):
    for name, text in files.items():
        (home / name).write_text(text)
    assert rc.login_skips_bashrc() == skips


@pytest.mark.skipif(os.getuid() == 0, reason="root may write anything")
def test_a_read_only_file_is_named(home):
    (home / ".bashrc").touch(0o444)
    with pytest.raises(ShellguardError, match=r"\.bashrc.*read-only"):
        rc.add("bash")


@pytest.mark.parametrize("name", rc.SHELLS)
def test_the_block_steps_aside_when_the_program_is_gone(home, name):
    file = rc.add(name)
    file.write_text(file.read_text().replace(f"init.{name}", "gone"))
    done = subprocess.run([PROGRAMS[name], "-euc", f". {file}; echo $?"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("0\n", "")
