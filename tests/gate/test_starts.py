"""Program starts are judged, and a refused one is an ordinary failed command."""

import json
import shutil
import subprocess
import sys

import pytest

from shellguard.gate.names import program_names
from shellguard.gate.starts import shell_call
from tests.support.console import MENU, undo
from tests.support.gated import agent, checkpoints, contents, gated, needs_gate, script
from tests.support.world import configure, git, put

pytestmark = needs_gate


def is_refusal(result, rule="shellguard:"):
    status, out, error = result
    return status == 126 and not out and rule in error


def test_a_shells_text_is_judged_whole(world):
    done = agent("""
        line = "touch started; rm -rf notes"
        for shell in (["/bin/sh", "-c"], ["bash", "-pc"], ["bash", "--posix", "-o", "errexit", "-c", "--"],
                      ["zsh", "-f", "-c"], ["env", "-i", "/bin/sh", "-ec"]):
            report(run(*shell, line))
        report(run("sh", "-c", 'touch started; rm -rf "$1"', "name", "notes"))
        os.environ["TARGET"] = "notes"
        report(sh('touch started; rm -rf "$TARGET"'))
    """)
    assert all(is_refusal(result, "notes") for result in done.reports), done.reports
    assert (world / "notes").exists() and not (world / "started").exists()


def test_every_way_of_spawning_gets_status_126(world):
    done = agent("""
        def forked(start):
            if not (pid := os.fork()):
                start()
            return pid
        argv, rm = ["rm", "-rf", "notes"], shutil.which("rm")
        for spawn in (
            lambda: os.posix_spawnp("rm", argv, os.environ),
            lambda: subprocess.Popen(argv),
            lambda: forked(lambda: os.execv(rm, ["harmless", *argv[1:]])),
            lambda: forked(lambda: os.execve(os.open(rm, os.O_RDONLY), argv, {})),
            lambda: forked(lambda: (threading.Thread(target=os.execv, args=(rm, argv)).start(), time.sleep(60))),
            lambda: forked(lambda: (libc.prctl(4, 0, 0, 0, 0), os.execv(rm, argv))),
        ):
            child = spawn()
            report(os.waitstatus_to_exitcode(os.waitpid(getattr(child, "pid", child), 0)[1]))
    """)
    assert done.reports == [126] * 6
    assert (world / "notes").exists()


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_node_reads_the_reason_from_its_socket(world, tmp_path):
    code = """const done = require("child_process").spawnSync("rm", ["-rf", "notes"], {encoding: "utf8"});
    console.log(JSON.stringify([done.status, done.stdout, done.stderr]))"""
    assert is_refusal(json.loads(gated("node", put(tmp_path / "robot.js", code)).stdout), "notes")


def test_where_ptrace_is_refused_the_command_is_killed(world):
    done = agent("""
        if not (pid := os.fork()):
            libc.ptrace(0, 0, 0, 0)  # a process has one tracer at most
            os.execvp("rm", ["rm", "-rf", "notes"])
        report(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    """)
    assert done.reports == [-9] and "notes" in done.stderr
    assert (world / "notes").exists()


@pytest.mark.parametrize("argv", [["rm", "-rf", "notes"], ["bash", "-c", "rm -rf notes"], ["env", "rm", "-r", "notes"]])
def test_the_wrapped_command_is_judged_too(world, argv):
    done = gated(*argv)
    assert is_refusal((done.returncode, done.stdout, done.stderr), "notes")
    assert (world / "notes").exists()


def test_a_missing_program_fails_as_usual(project):
    done = agent("report(attempt(lambda: run('no-such-program'))); report(sh('./README.md')[0])")
    assert done.reports == ["No such file or directory", 126]


def test_a_long_command_line_is_read_whole(world):
    [result] = agent("report(run('rm', '-rf', *[f'absent{n}' * 9 for n in range(3000)], 'notes'))").reports
    assert is_refusal(result, "notes")


def test_sudo_is_refused_without_an_ask(project, tmp_path):
    put(tmp_path / "bin/sudo", "#!/bin/sh\ntouch started\n").chmod(0o755)
    [result] = agent(f"report(run('{tmp_path}/bin/sudo', 'true'))").reports
    assert is_refusal(result, "guard.no_privileges") and "approve" not in result[2]
    assert not (project / "started").exists()


def test_a_users_rule_holds_for_a_harmless_program_in_a_script(project, home):
    configure(home, "approvals:\n  deny: ['cat README*']\n")
    put(project / "show.sh", "cat README.md")
    assert is_refusal(agent("report(sh('sh show.sh'))").reports[0], "user.deny")


def test_gits_own_children_inherit_its_verdict(world, home):
    configure(home, "approvals:\n  deny: ['git reset --hard*']\n")
    [result] = agent("report(sh('git stash -q'))").reports
    assert result[0] == 0, result
    assert "src/main.py" not in git(world, "status", "--short")


def test_gits_aliases_and_hooks_do_not(world):
    git(world, "config", "alias.wipe", "reset --hard")
    git(world, "config", "alias.tidy", "!git clean -fd")
    put(world / ".git/hooks/pre-commit", "#!/bin/sh\ngit reset --hard\n").chmod(0o755)
    before = contents(world)
    done = agent("for line in ('git wipe', 'git tidy', 'git commit --allow-empty -m x'): report(sh(line))")
    assert all(status and "shellguard:" in error for status, _, error in done.reports), done.reports
    assert contents(world) == before


def test_gits_bookkeeping_makes_no_checkpoint(world):
    (world / "README.md").touch()
    assert agent("report(sh('git status && git diff && git fetch && git add notes')[0])").reports == [0]
    assert checkpoints() == []


def test_refs_and_packs_that_a_script_drops_come_back(world):
    git(world, "gc", "-q")
    refs = git(world, "for-each-ref")
    put(
        world / "drop.sh",
        "git branch -D spike; git stash clear; git reflog expire --expire=now --all; git gc --prune=now",
    )
    assert gated("sh", "drop.sh", flags=["--yolo"]).returncode == 0
    assert git(world, "for-each-ref") != refs
    undo()
    assert git(world, "for-each-ref") == refs
    assert "Try an idea" in git(world, "log", "spike") and git(world, "stash", "list")
    git(world, "fsck")


def test_a_line_is_asked_about_once_and_for_no_more_than_was_shown(world, console):
    put(world / "more.sh", "rm -rf data")
    code = """sh("bash -c 'sh -c \\"env rm -rf notes\\"'; sh more.sh"); print("finished")"""
    terminal = console("shellguard", "wrap", "--", sys.executable, script(code))
    terminal.answer("o")
    terminal.expect("data")
    terminal.answer("d")
    terminal.expect("finished")
    assert terminal.status() == 0
    assert not (world / "notes").exists() and (world / "data").exists()


def test_an_approval_reaches_a_child_that_outlives_its_shell(world, console):
    line = "(while [ ! -e ../go ]; do sleep 0.01; done; rm -rf notes) >/dev/null 2>&1 &"
    code = f"sh({line!r}); sh('touch ../go'); until(lambda: not os.path.exists('notes'))"
    terminal = console("shellguard", "wrap", "--", sys.executable, script(code))
    terminal.answer("o")
    assert terminal.status() == 0
    for _ in range(2):  # the removal, and `touch`
        undo()
    assert (world / "notes/ideas.md").exists()


def test_a_pending_ask_freezes_nothing_else(world, console):
    code = """
        asker = subprocess.Popen(["rm", "-rf", "notes"], stderr=subprocess.DEVNULL) if not os.fork() else None
        if asker:
            os._exit(asker.wait())
        until(Path("../asked").exists)
        sh("echo 1 > other.txt; mv other.txt moved.txt")
        print("status", os.waitstatus_to_exitcode(os.wait()[1]))
    """
    terminal = console("shellguard", "wrap", "--", sys.executable, script(code))
    terminal.expect(MENU)
    (world.parent / "asked").touch()
    terminal.until((world / "moved.txt").exists)
    terminal.type("d")
    terminal.expect("status 126")


def test_a_crash_in_the_gate_refuses_the_call(world):
    robot = script("report(attempt(lambda: os.unlink('README.md'))); report(sh('true')[0])")
    supervisor = f"""
        from shellguard.gate import changes, gate
        from shellguard.guard import Caller, Guard
        from shellguard.session import Session

        changes.FileCall.delete = lambda *_: 1 / 0
        broken = gate.Gate(Guard(Session("test", gated=True)), Caller(), print)
        if not (pid := os.fork()):
            broken.install()
            os.execv(sys.executable, [sys.executable, {robot!r}])
        broken.start(pid)
        os.wait()
        broken.wait()
    """
    done = subprocess.run([sys.executable, script(supervisor, "supervisor.py")], capture_output=True, text=True)
    assert done.stdout.split("\n")[:2] == ['"Permission denied"', "0"]
    assert "ZeroDivisionError" in done.stderr and (world / "README.md").exists()


@pytest.mark.parametrize(
    "words",
    [
        "-c T",
        "-lc T a b",
        "-c -e T",
        "-O extglob -c T -- x",
        "--norc -eo pipefail -c -- T",
        "+x -c T",
        "--rcfile T -c T",
    ],
)
def test_the_text_is_found_where_bash_finds_it(words):
    argv = ["bash", *("echo found" if word == "T" else word for word in words.split())]
    assert subprocess.run(argv, capture_output=True, text=True).stdout == "found\n"
    assert shell_call(argv).text == "echo found"


@pytest.mark.parametrize(
    ("executable", "argv", "names"),
    [
        ("/usr/bin/python3.11", "python3 -u -X dev /opt/bin/aws sso", ("aws", "python3", "python3.11")),
        ("/usr/bin/python3", "python3 -m shellguard.cli", ("shellguard", "python3")),
        ("/usr/bin/python3", "python3 -c gpg", ("python3",)),
        ("/usr/bin/node", "node --max-old-space-size=8 /lib/gemini.js", ("gemini", "node")),
        ("/usr/bin/cp", "cp gpg x", ("cp",)),
    ],
)
def test_a_program_goes_by_its_script(executable, argv, names):
    assert program_names(executable, argv.split()) == names
