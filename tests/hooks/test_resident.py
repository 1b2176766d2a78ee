"""The resident process, as hooked shells meet it."""

import os
import shutil
import signal
import stat
import sys
from pathlib import Path

import pytest

import shellguard
from shellguard import installation, places
from shellguard.upkeep.rc import init_lines
from tests.support.shells import Terminal, resident_pids, write_rc
from tests.support.waiting import eventually, is_running

both = pytest.mark.parametrize("name", ["bash", "zsh"])


def copy_of_the_program(home, name):
    """Hook the shell with a copy of the package, which a test may change. Gives its folder."""
    copy = home / "copy"
    shutil.copytree(Path(shellguard.__file__).parent, copy / "shellguard")
    shutil.copytree(places.hooks_dir(), copy / "shellguard/hooks", dirs_exist_ok=True)
    python = copy / "python"
    python.write_text(f'#!/bin/sh\nshift\nPYTHONPATH={copy} exec {sys.executable} -P "$@"\n')
    python.chmod(0o755)
    write_rc(name, hooked=False, after=init_lines(name).replace(str(installation.python()), str(python)))
    return copy


@both
def test_it_starts_with_the_shell_quietly_and_is_private(name):
    write_rc(name)
    with Terminal(name) as shell:
        assert shell.greeting == ""
        eventually(resident_pids)
        assert shell.run("jobs") == ""
        [io] = places.state_dir().glob("run/*/io")
        assert [stat.S_IMODE(path.stat().st_mode) for path in (places.state_dir(), io.parent, io)] == [0o700] * 3


def test_shells_of_both_kinds_share_one(monkeypatch, home):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / ("a folder with a long $name " * 7) / ("x" * 200)))
    write_rc("bash"), write_rc("zsh")
    with Terminal("bash") as one, Terminal("zsh") as two, Terminal("bash") as three:
        for shell in (one, two, three):
            assert "blocked" in shell.run("touch refused")
        assert len(resident_pids()) == 1


@both
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
def test_the_verdict_and_the_session_survive_a_signal(home, name, number):
    write_rc(name)
    with Terminal(name, env={"SHELLGUARD_YOLO_MODE": "1"}) as shell:
        shell.run("unset SHELLGUARD_YOLO_MODE")
        os.kill(*resident_pids(), number)
        assert shell.run("touch refused").startswith("shellguard: blocked")
        assert shell.run("touch asked") == ""
    assert (home / "asked").exists()


@both
def test_it_keeps_nothing_of_the_shell_that_started_it(home, name):
    (home / "shellguard.py").write_text("raise SystemExit('shadowed')")
    write_rc(name)
    env = {"SHELLGUARD_YOLO_MODE": "1", "GIT_DIR": "/none", "PYTHONPATH": str(home), "PYTHONHOME": "/none"}
    with Terminal(name, env=env) as first:
        first.run("true")
        with Terminal(name) as second:
            second.send("touch asked\r")
            assert "touch asked" in second.answer("d")


@both
def test_it_makes_way_for_an_upgrade(home, name):
    copy = copy_of_the_program(home, name)
    with Terminal(name) as shell:
        shell.run("true")
        [old] = resident_pids()
        (copy / "shellguard/__init__.py").touch()
        assert "blocked" in shell.run("touch refused")
        assert old not in resident_pids()
        eventually(lambda: not is_running(old))


@both
def test_a_person_is_told_and_not_locked_out(home, name):
    copy = copy_of_the_program(home, name)
    (copy / "shellguard/server/hook_server.py").write_text("raise RuntimeError('broken')")
    with Terminal(name) as shell:
        assert "NOT checked" in shell.run("touch one")
        shutil.rmtree(copy)
        assert "no longer installed" in shell.run("touch two")
        assert shell.run("touch three") == ""
    assert all((home / file).exists() for file in ("one", "two", "three"))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it takes minutes")
def test_it_leaves_when_its_folder_is_deleted():
    write_rc("bash")
    with Terminal("bash") as shell:
        shell.run("true")
        [pid], [io] = resident_pids(), [link.resolve() for link in places.state_dir().glob("run/*/io")]
        shutil.rmtree(places.state_dir())
        eventually(lambda: not is_running(pid))
        assert not io.exists()
        assert "blocked" in shell.run("touch refused")


def test_it_leaves_when_idle(home):
    file = copy_of_the_program(home, "bash") / "shellguard/server/resident.py"
    file.write_text(file.read_text().replace("_ALONE = 600", "_ALONE = 2").replace("_EVERY = 300", "_EVERY = 0.1"))
    with Terminal("bash") as shell:
        shell.run("true")
        [pid] = resident_pids()
        shell.exit()
    eventually(lambda: not is_running(pid))


def test_an_old_bash_is_told(home):
    copy = copy_of_the_program(home, "bash")
    hook = copy / "shellguard/hooks/init.bash"
    hook.write_text(hook.read_text().replace("< 404", "< 9999"))
    write_rc("bash", hooked=False, after=f". {hook}")
    with Terminal("bash") as shell:
        assert "NOT guarded" in shell.greeting
        assert shell.run("echo fine") == "fine\n"


def test_one_that_was_stopped_as_it_started_is_woken(home):
    file = copy_of_the_program(home, "bash") / "shellguard/server/resident.py"
    last_step = "    os.close(starting)\n"
    assert last_step in file.read_text()
    steps = ("os.unlink(io := folder + '/io')", "os.kill(os.getpid(), signal.SIGSTOP)", "os.symlink(resident._io, io)")
    file.write_text(file.read_text().replace(last_step, f"    {'; '.join(steps)}\n{last_step}"))
    with Terminal("bash") as shell:
        assert shell.run("touch refused").startswith("shellguard: blocked")
