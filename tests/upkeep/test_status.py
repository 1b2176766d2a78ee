"""`shellguard status` tells what really guards the shell or agent that runs it."""

import json
import shutil
import subprocess

import pytest

from shellguard import places
from shellguard.gate.gate import unavailable
from tests.support.command_line import shellguard
from tests.support.shells import Terminal, stop_residents, write_rc


@pytest.fixture(autouse=True)
def residents(project):
    yield
    stop_residents()


def settings(text):
    places.private_dir(places.config_dir())
    places.config_file(None).write_text(text)


def typed(terminal, line="shellguard status --json"):
    said = terminal.run(line)
    status = json.loads(said[said.index('{"degraded') :].splitlines()[0])
    assert terminal.status == status["degraded"]
    return status


def wrapped(*flags, status=0):
    said = shellguard("wrap", *flags, "--", "bash", "-c", "shellguard status --json", status=status)
    return json.loads(said.stdout)


def active(status):
    return {name for name, layer in status["layers"].items() if layer["active"]}


def test_a_shell_that_is_not_hooked():
    said = shellguard("status", status=1).stdout
    assert "DEGRADED" in said and "not hooked" in said and "shellguard doctor" in said


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_hooked_shell_through_on_yolo_and_off(shell):
    write_rc(shell)
    with Terminal(shell, env={"SHELLGUARD_WRITE_SAFE_ROOT": "/work"}) as terminal:
        for line in (
            "shellguard status --json",
            "shellguard status --json | cat",
            'echo "$(shellguard status --json)"',
        ):
            status = typed(terminal, line)
            assert active(status) == {"hook", "resident", "checkpoints"} and not status["problems"]
        assert (status["mode"], status["yolo"], status["safe_roots"]) == ("smart", False, [["/work"]])
        assert "Not covered" in status["layers"]["gate"]["detail"]
        for word in ("yolo", "off"):
            terminal.send(f"shellguard {word}\r")
            terminal.answer("o")
            terminal.finish()
            status = typed(terminal)
            assert status["yolo"] if word == "yolo" else "`shellguard on`" in status["problems"][0]
        assert not active(status) & {"hook", "checkpoints"}


def test_variables_that_outlive_the_hook_do_not_count():
    write_rc("zsh")
    with Terminal("zsh") as terminal:
        terminal.run("PS1='<$?>ready% ' bash --norc")
        assert "started bash, but does not see" in typed(terminal)["problems"][0]
        terminal.run("exit")
        terminal.run("preexec_functions=() precmd_functions=() zshaddhistory_functions=()")
        assert typed(terminal)["degraded"]


def test_a_server_that_cannot_start():
    write_rc("bash")
    (places.private_dir(places.state_dir()) / "run").write_text("in the way")
    with Terminal("bash") as terminal:
        assert "does not answer" in typed(terminal)["problems"][0]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("approvals: {mode: lax}", "config is broken"),
        ("security: {website_blocklist: {shared_files: [gone.txt]}}", "blocklist file"),
        ("", "nothing can be saved"),
    ],
)
def test_what_else_degrades_it(text, problem):
    write_rc("bash")
    settings(text)
    if not text:
        (places.private_dir(places.state_dir()) / "checkpoints").write_text("in the way")
    with Terminal("bash") as terminal:
        (found,) = typed(terminal)["problems"]
    assert problem in found


def test_below_wrap_without_the_gate():
    status = wrapped("--no-gate", "--yolo", "--mode", "manual")
    assert active(status) == {"hook", "resident", "checkpoints"} and "sh -c" in status["layers"]["gate"]["detail"]
    assert (status["mode"], status["yolo"], status["attendance"]) == ("manual", True, "unattended")
    assert status["boundary"].startswith("local")


@pytest.mark.skipif(unavailable() is not None, reason="no gate here")
def test_below_the_gate():
    assert active(wrapped()) == {"hook", "resident", "gate", "checkpoints"}


def test_in_the_sandbox_where_the_config_is_hidden(project):
    if not shutil.which("bwrap") or subprocess.run(["shellguard", "wrap", "--backend", "sandbox", "true"]).returncode:
        pytest.skip("no sandbox here")
    allowed = [f"make target-é-{number}" for number in range(300)]  # more than one reply holds
    settings(json.dumps({"approvals": {"mode": "manual"}, "command_allowlist": allowed}))
    shellguard("wrap", "--", "bash", "-c", "rm -r src", status=126)
    status = wrapped("--backend", "sandbox", "--no-network")
    assert status["boundary"].startswith("sandbox") and "no network" in status["boundary"]
    assert (status["mode"], status["allowed"], len(status["pending"])) == ("manual", allowed, 1)
    assert "checkpoints" in active(status)


def test_the_screen_shows_the_settings_as_text():
    token = "ghp_" + "a1B2c3D4e5" * 4
    entries = [f"deploy --token {token}", "make \x1b[2J", *"abcde"]
    security = {"protected_paths": ["~/thesis"], "unprotected_paths": [".env.test"], "write_safe_root": ["/work"]}
    settings(json.dumps({"command_allowlist": entries, "security": security, "terminal": {"backend": "sandbox"}}))
    said = shellguard("status", status=1).stdout
    for part in (
        "deploy --token",
        r"make \x1b[2J",
        "and 2 more",
        "~/thesis",
        "~/.ssh",
        ".env.test",
        "/work",
        "sandbox",
    ):
        assert part in said
    assert token not in said and len(said.splitlines()) < 25
