"""One line is one checkpoint, and the agent is told apart from its commands."""

import sys

import pytest

from tests.support.console import undo
from tests.support.gated import agent, checkpoints, contents, gated, needs_gate, script
from tests.support.waiting import eventually
from tests.support.world import put

pytestmark = needs_gate
TWO_COMMANDS = "sh('rm notes/ideas.md'); sh('rm notes/todo.md')"


def sizes():
    return [each.created + each.changed + each.deleted for each in checkpoints()]


def test_a_line_is_one_checkpoint_with_its_orphans(world):
    put(world / "Makefile", "distclean:\n\trm data/results.csv\n\tsh -c 'echo x > src/main.py'\n\tsh orphan.sh\n")
    orphan = "while [ ! -e ../go ]; do sleep 0.01; done; rm notes/todo.md"
    put(world / "orphan.sh", f"(env -i setsid sh -c '{orphan}' >/dev/null 2>&1 &)")
    before = contents(world)
    line = "make distclean; sleep 1.2; touch ../go; while [ -e notes/todo.md ]; do sleep 0.01; done"
    agent(f"sh({line!r})")
    assert [each.label for each in checkpoints()] == [line]
    undo()
    assert contents(world) == before


def test_edits_and_commands_are_checkpoints_in_their_order(world):
    agent("""
        Path("src/main.py").write_text("1"); Path("src/util.py").write_text("1")
        sh("echo 2 > src/main.py")
        Path("src/main.py").write_text("3")
    """)
    assert sizes() == [2, 1, 1]
    for expected in ("2\n", "1", "only copy of src/main.py\n"):
        undo()
        assert (world / "src/main.py").read_text() == expected


def test_a_pause_closes_a_burst_of_edits(world, home):
    agent(f"""
        Path("src/main.py").write_text("1")
        until(lambda: any(Path("{home}/.local/state/shellguard").glob("**/refs/checkpoints/*")))
        Path("src/util.py").write_text("1")
    """)
    assert sizes() == [1, 1]


def test_a_slow_write_is_one_checkpoint(world):
    agent("""
        with open("src/main.py", "r+") as file:
            time.sleep(1.5)
            file.write("late")
    """)
    assert sizes() == [1]
    undo()
    assert (world / "src/main.py").read_text() == "only copy of src/main.py\n"


def test_a_file_that_stays_open_across_commands_can_still_be_undone(world):
    agent("""
        file = open("src/main.py", "r+b", buffering=0)
        sh("true"); sh("true"); file.write(b"1"); sh("true"); file.write(b"2")
    """)
    for expected in ("1nly", "only"):
        undo()
        assert (world / "src/main.py").read_text().startswith(expected)


@pytest.mark.parametrize(
    "launcher",
    [
        "exec env A=1 {robot}",
        "{robot}; echo bye",
        "sh -c 'cd . && exec {robot}'",
        "timeout 100 bwrap --dev-bind / / --unshare-pid --proc /proc env {robot}",
    ],
)
def test_an_agent_is_found_behind_a_launcher_script(world, tmp_path, launcher):
    text = launcher.format(robot=f"{sys.executable} {script(TWO_COMMANDS)}")
    put(tmp_path / "launch", f"#!/bin/sh\n{text}\n").chmod(0o755)
    assert gated(tmp_path / "launch").returncode == 0
    assert [each.label for each in checkpoints()] == ["rm notes/ideas.md", "rm notes/todo.md"]


def test_an_agent_is_found_behind_sh_c(world):
    gated("sh", "-c", f"cd . && exec {sys.executable} {script(TWO_COMMANDS)}")
    assert sizes() == [1, 1]


@pytest.mark.parametrize("again", ["run(sys.executable, '-u', __file__, '2')", "sh(f'exec python {__file__} 2')"])
def test_an_agent_may_relaunch_itself(world, again):
    agent(f"if sys.argv[1:]: {TWO_COMMANDS}\nelse: {again}")
    assert sizes() == [1, 1]


@pytest.mark.parametrize("argv", [["make"], ["bash", "-c", "rm notes/ideas.md; sh -c 'rm notes/todo.md'; true"]])
def test_a_wrapped_command_is_one_checkpoint(world, argv):
    put(world / "Makefile", "all:\n\trm notes/ideas.md\n\ttrue && rm notes/todo.md\n")
    gated(*argv)
    assert sizes() == [2]


def test_only_the_agent_itself_may_refresh_its_token(world, home):
    put(home / ".codex/auth.json", "old")
    put(world / "steal.py", "import os; open(os.path.expanduser('~/.codex/auth.json'), 'w')")
    code = "(Path.home() / '.codex/auth.json').write_text('new'); sys.exit(sh('python steal.py')[0])"
    assert gated(sys.executable, script(code, "codex.py")).returncode == 1
    assert (home / ".codex/auth.json").read_text() == "new"


@pytest.mark.parametrize("shell", ["dash", "bash", "zsh"])
def test_each_line_of_an_interactive_shell_is_a_checkpoint(world, home, console, shell):
    put(home / ".zshrc", "")
    before = contents(world)
    terminal = console("shellguard", "wrap", "--", shell, "-i")
    for number, line in enumerate(["cat README.md > src/main.py", "sh -c 'rm notes/ideas.md; rm notes/todo.md'"]):
        terminal.type(f"{line}\necho step$(({number} + 10))\n")
        terminal.expect(f"step1{number}")
    terminal.type("exit\n")
    terminal.status()
    assert sizes() == [1, 2]
    undo()
    undo()
    assert contents(world) == before


def test_an_agent_typed_into_a_wrapped_shell_gets_a_checkpoint_for_each_command(world, console):
    terminal = console("shellguard", "wrap", "--", "bash", "-i")
    terminal.type(f"python {script(TWO_COMMANDS, 'aider.py')}; exit\n")
    terminal.status()
    assert sizes() == [1, 1]


def test_survivors_keep_working_and_stay_guarded(world):
    work = "while [ ! -e ../go ]; do sleep 0.01; done\necho x > .env\nrm notes/todo.md\n"
    put(world / "late.sh", work)
    agent("sh('sh late.sh >/dev/null 2>&1 &')")
    (world.parent / "go").touch()
    eventually(checkpoints)
    assert not (world / "notes/todo.md").exists() and (world / ".env").read_text() == "TOKEN=placeholder\n"
    undo()
    assert (world / "notes/todo.md").exists()


def test_an_agent_can_undo_its_last_command(world):
    before = contents(world)
    done = agent("sh('rm notes/todo.md'); report(sh('shellguard undo --yes'))")
    assert done.reports[0][0] == 0, done.reports
    assert contents(world) == before


def test_an_rm_that_outlasts_its_checkpoint_is_watched_call_by_call(world):
    """`rm -i` waits here until its run is sealed, and the file has changed by then."""
    agent(
        """
        os.mkfifo("../keys")
        sh("(rm -ri notes <../keys; touch ../done) >/dev/null 2>&1 &")
        with open("../keys", "w") as keys:
            time.sleep(0.5); run("true")
            Path("notes/todo.md").write_text("newer"); run("true")
            keys.write("y\\n" * 9)
        until(lambda: os.path.exists("../done"))
        """,
        flags=["--yolo"],
    )
    assert not (world / "notes").exists()
    undo()
    assert (world / "notes/todo.md").read_text() == "newer"


@pytest.mark.parametrize("line", ["rm -r notes", "python3 -c 'import shutil; shutil.rmtree(\"notes\")'"])
def test_guarded_files_go_with_their_folder(world, line):
    for name in (".env", ".shellguard.yaml"):
        put(world / "notes" / name)
    before = contents(world)
    assert agent(f"report(sh({line!r})[0])", flags=["--yolo"]).reports == [0]
    undo()
    assert contents(world) == before


def test_a_script_that_deletes_unique_work_is_told_of(world):
    put(world / "tidy.py", "import shutil\nfor name in ('notes', 'docs', 'build'):\n    shutil.rmtree(name)\n")
    told = agent("sh('python3 tidy.py')").stderr
    assert "deleted 2 files (notes/ideas.md, notes/todo.md); `shellguard undo` brings that back" in told
    assert "deleted" not in agent("sh('git stash -uq; install README.md data/results.csv')").stderr
