"""What a person does in a hooked shell: answer prompts, switch the guard, get a file back."""

import os
import subprocess

import pytest

from tests.support.shells import PROGRAMS, Terminal, write_rc

pytestmark = pytest.mark.parametrize("name", ["bash", "zsh"])


def test_a_prompt_is_answered_at_the_terminal(home, name):
    write_rc(name)
    with Terminal(name) as shell:
        for key in ("d", "\x03"):
            shell.send("touch asked\r")
            assert "touch asked" in shell.answer(key)
            shell.finish()
            assert shell.status
            assert not (home / "asked").exists()
        shell.send("touch asked\r")
        shell.answer("s")
        shell.finish()
        assert (home / "asked").exists()
        assert shell.run("touch asked2") == ""


def test_a_deleted_folder_is_reported_and_comes_back(project, name):
    (project / "drafts").mkdir()
    (project / "drafts/plan.txt").write_text("only here")
    write_rc(name)
    with Terminal(name) as shell:
        shell.run("folder=drafts")
        shell.send("rm -r $folder\r")
        assert "plan.txt" in shell.answer("o")
        assert "shellguard undo" in shell.finish()
        assert not (project / "drafts").exists()
        shell.run("shellguard undo --yes")
    assert (project / "drafts/plan.txt").read_text() == "only here"


@pytest.mark.parametrize("stopped", [False, True])
def test_a_job_that_outlasts_its_line_can_be_undone(project, name, stopped):
    (project / "plan.txt").write_text("only here")
    os.mkfifo(project / "go")
    write_rc(name)
    with Terminal(name) as shell:
        line = "(echo wait''ing; read word <go; rm plan.txt)"
        shell.send(f"{line}\r" if stopped else f"{line} >/dev/null &\r")
        if stopped:
            shell.expect("waiting")
            shell.send("\x1a")
        shell.finish()
        shell.run("bg; echo >go; wait")
        assert not (project / "plan.txt").exists()
        shell.run("shellguard undo --yes")
    assert (project / "plan.txt").read_text() == "only here"


def test_off_on_and_yolo(home, name):
    write_rc(name)
    with Terminal(name) as shell, Terminal(name) as other:
        shell.send("shellguard off\r")
        shell.answer("d")
        shell.finish()
        assert shell.run("echo $SHELLGUARD_STATUS") == "on\n"
        shell.send("shellguard off\r")
        shell.answer("o")
        assert "OFF" in shell.finish()
        assert shell.run("touch refused; echo $SHELLGUARD_STATUS") == "off\n"
        assert "blocked" in other.run("touch refused")
        assert shell.run("shellguard on") == "shellguard: on\n"
        assert "blocked" in shell.run("touch refused")
        shell.send("shellguard yolo\r")
        shell.answer("o")
        assert "YOLO" in shell.finish()
        assert shell.run("touch asked; echo $SHELLGUARD_STATUS") == "yolo\n"
        assert "blocked" in shell.run("touch refused")


def test_a_switch_hidden_from_the_line_is_still_asked_about(name):
    write_rc(name)
    with Terminal(name) as shell:
        shell.send("$(echo shellguard | cat -u | tr -d x) off\r")
        shell.answer("d")
        shell.finish()
        assert shell.run("echo $SHELLGUARD_STATUS") == "on\n"


def test_settings_are_read_once(home, name):
    (home / "allowed").mkdir()
    write_rc(name)
    with Terminal(name, env={"SHELLGUARD_WRITE_SAFE_ROOT": "allowed"}) as shell:
        shell.run("export SHELLGUARD_YOLO_MODE=1 SHELLGUARD_STATUS=off SHELLGUARD_WRITE_SAFE_ROOT=/")
        shell.run(f"source ~/.{name}rc")
        shell.send("cd allowed; touch asked\r")
        shell.answer("d")
        shell.finish()
        shell.send("touch outside\r")
        assert "outside the safe root" in shell.answer("d")
        shell.finish()
        assert shell.run("touch allowed/file") == ""
    with Terminal(name, env={"SHELLGUARD_YOLO_MODE": "1"}) as shell:
        assert "YOLO" in shell.greeting
        assert shell.run("touch asked") == ""


def test_the_state_of_the_shell_can_be_asked_for(name):
    write_rc(name)
    code = "from shellguard.server import client; s = client.state(); print(s['live'], s['session']['person'])"
    with Terminal(name) as shell:
        assert shell.run(f'python -c "{code}"') == "True True\n"


def test_a_command_given_to_an_interactive_shell_is_not_a_persons(home, name):
    write_rc(name)
    (home / ".env").write_text("KEY=1")

    def run(line):
        argv = [PROGRAMS[name], "-ic", line]
        return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, start_new_session=True)

    assert run("echo fine").stdout == "fine\n"
    assert run("touch asked").returncode == 126
    assert "blocked" in run("echo >.env").stderr
    assert (home / ".env").read_text() == "KEY=1"


def test_eval_of_init_hooks_the_shell(name):
    write_rc(name, hooked=False, after=f'eval "$(shellguard init {name})"')
    with Terminal(name) as shell:
        assert "blocked" in shell.run("touch refused")


def test_the_switches_explain_themselves_outside_a_hooked_shell(name):
    done = subprocess.run([PROGRAMS[name], "-c", "shellguard off"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "not hooked" in done.stderr


def test_undo_after_a_wrap_reverts_the_agent_and_not_the_shell(project, name):
    write_rc(name)
    with Terminal(name) as shell:
        shell.run("rm README.md")
        shell.run("shellguard wrap --unattended -- bash -c 'rm src/main.py'")
        shell.run("shellguard undo --yes")
        assert (project / "src/main.py").exists() and not (project / "README.md").exists()
        shell.run("shellguard undo --yes")
        assert (project / "README.md").exists()
