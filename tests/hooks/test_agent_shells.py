"""The shells that an agent starts below a server such as that of `wrap`, with no rc file of ours and no gate."""

import os
import socket
import subprocess
import sys
import threading

import pytest

from shellguard.approvals import queue
from shellguard.guard import Caller
from shellguard.server import wrapped as launching
from shellguard.session import Session
from tests.support.shells import PROGRAMS, Terminal, wrapped, write_rc
from tests.support.waiting import eventually

SHAPES = [
    "bash -c",
    "bash -lc",
    "bash -ic",
    "bash -l -i -c",
    "bash --norc -O extglob -ic",
    "bash -euo pipefail -c",
    "bash -p -c",
    "bash --posix -c",
    "zsh -c",
    "zsh -lc",
    "zsh -ic",
    "zsh -lic",
]


class Person(Caller):
    def __init__(self):
        self.asks, self.notices = [], []

    def show(self, ask):
        self.asks.append(ask)
        return True

    def notify(self, line):
        self.notices.append(line)


class Agreeable(Person):
    def show(self, ask):
        queue.answer(ask.id, "once", "test")
        return super().show(ask)


def start(env, *argv, **options):
    options = {"stdin": subprocess.DEVNULL} | options if "input" not in options else options
    return subprocess.run(argv, env=env, capture_output=True, text=True, start_new_session=True, **options)


@pytest.fixture
def env():
    with wrapped(withheld=["PROVIDER_KEY"], base={"PROVIDER_KEY": "secret"}) as (_, _, environ):
        yield environ


@pytest.mark.parametrize("shape", SHAPES)
def test_a_command_is_judged_whole(home, env, shape):
    refused = start(env, *shape.split(), "touch early; touch refused")
    assert (refused.returncode, refused.stdout) == (126, "")
    assert refused.stderr.count("shellguard: blocked") == 1
    assert not (home / "early").exists()
    allowed = start(env, *shape.split(), 'echo "$0 $1 $# ${PROVIDER_KEY-}"; exit 3', "zero", "one")
    assert (allowed.returncode, allowed.stdout) == (3, "zero one 1 \n")
    assert "shellguard" not in allowed.stderr


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_arguments_and_variables_are_resolved(home, env, name):
    assert start(env, name, "-c", 'eval "$1"', "--", "touch refused").returncode == 126
    for value in ("refused", 'a "b\\ $c\n\x1b\u00e9\udcff refused'):
        assert start(env | {"TARGET": value}, name, "-c", 'touch "$TARGET"', errors="replace").returncode == 126
    assert start(env | {"TARGET": "fine"}, name, "-c", 'touch "$TARGET"').returncode == 0


def test_the_users_own_bash_env_loads_first(home):
    (home / "mine.bash").write_text('target=refused; make() { touch "$target"; }; echo loaded')
    with wrapped(base={"BASH_ENV": "$HOME/mine.bash"}) as (_, _, env):
        assert start(env, "bash", "-c", "bash -c true").stdout == "loaded\nloaded\n"
        assert start(env, "bash", "-c", "make").returncode == 126


def test_the_users_own_zsh_files_load_first(home, env):
    (home / "zsh").mkdir()
    (home / ".zshenv").write_text("ZDOTDIR=~/zsh; echo env")
    (home / "zsh/.zshenv").write_text("echo inner env")
    for name in ("profile", "shrc", "login"):
        (home / f"zsh/.z{name}").write_text(
            f"echo {name} ${{ZDOTDIR:t}}; typeset target=refused; make() {{ touch $target }}"
        )
    assert start(env, "zsh", "-lic", "zsh -c true").stdout == "env\nprofile zsh\nshrc zsh\nlogin zsh\ninner env\n"
    assert start(env, "zsh", "-ic", "make").returncode == 126


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_an_installed_hook_is_no_second_check(home, name):
    write_rc(name, after="make() { touch refused; }")
    with wrapped() as (_, guard, env):
        assert start(env, name, "-ic", "echo fine").stdout == "fine\n"
        assert start(env, name, "-ic", "make").returncode == 126
        assert guard.tally.commands == 2


@pytest.mark.parametrize("flags", ["-c", "-euxc", "-aCc"])
def test_nothing_of_the_hook_is_left_in_the_shell(env, flags):
    line = 'echo "$? $-"; declare -F; set | grep -c ^__sg_; ls /dev/fd/; trap'
    hooked, bare = (start(one, PROGRAMS["bash"], flags, line) for one in (env, dict(os.environ)))
    assert (hooked.stdout, hooked.stderr.count("\n")) == (bare.stdout, bare.stderr.count("\n"))


def test_exported_options_and_functions_pass_the_shim(env):
    more = {"SHELLOPTS": "pipefail", "BASH_FUNC_make%%": "() { touch refused; }"}
    assert start(env | more, "bash", "-c", "false | true").returncode == 1
    assert start(env | more, "bash", "-c", "make").returncode == 126


def test_a_socket_on_stdin(env):
    one, other = socket.socketpair()
    with one, other:
        assert start(env, PROGRAMS["bash"], "-c", "touch refused", stdin=one).returncode == 126


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_a_script_is_not_judged_and_keeps_its_keys(home, env, name):
    (home / "script").write_text("touch refused; echo $PROVIDER_KEY")
    assert start(env, name, "script").stdout == "secret\n"


@pytest.mark.parametrize("name", ["bash", "zsh"])
@pytest.mark.parametrize(
    "line",
    ["touch early | touch refused", "{ touch refused; } >early", "x=refused\ntouch $x", "sh <<E\ntouch refused\nE"],
)
def test_commands_on_stdin(home, env, name, line):
    done = start(env, name, input=f"echo first\n{line}\necho last\n")
    assert (done.returncode, done.stdout) == (126, "first\n")
    assert "blocked" in done.stderr
    assert not (home / "early").exists()


@pytest.mark.parametrize("name", ["bash", "zsh"])
@pytest.mark.parametrize(
    "text",
    [
        'echo "$1" $#\nshift\nfalse\n\n# note \\\necho $? $#\nf() {\n  echo "a\nb" \\\n c\n}\nf |\n cat\nexit 4',
        "cat <<E\n'\nfi\nE\ncat <<-'E' | cat\n\t$(\n\tE\nx=(1\n2)\n[[ a &&\n b ]] && echo $(echo a\n)\n(exit 5)",
        "set -e\nfalse && true\necho on\ntrap 'echo out' EXIT\nfalse\necho never",
        "read -r word\ndata\necho $word\ncat\nrest",
        "echo one\nfi\necho two",
    ],
)
def test_commands_on_stdin_run_as_without_the_hook(env, name, text):
    hooked, bare = (start(one, PROGRAMS[name], "-s", "a", "b", input=text) for one in (env, dict(os.environ)))
    assert (hooked.returncode, hooked.stdout, bool(hooked.stderr)) == (bare.returncode, bare.stdout, bool(bare.stderr))


@pytest.mark.parametrize(
    ("argv", "rc"),
    [
        (["bash"], "PROMPT_COMMAND=true HISTCONTROL=ignoreboth"),
        (["bash", "--norc"], ""),
        ([PROGRAMS["bash"]], ""),
        ([PROGRAMS["bash"], "--norc", "--noprofile"], ""),
        (["zsh"], ""),
    ],
)
def test_a_long_lived_interactive_shell(home, env, argv, rc):
    write_rc(os.path.basename(argv[0]), before=rc, hooked=False)
    with Terminal("", argv=["env", "PS1=<$?>ready% ", *argv], env=env) as shell:
        assert "blocked" in shell.run("touch refused")
        assert shell.run("echo ${PROVIDER_KEY-gone}") == "gone\n"
        assert "shellguard" in shell.run("touch asked")
        shell.run("PROMPT_COMMAND=true")
        assert "blocked" in shell.run(" touch refused")
    assert not (home / "refused").exists()
    assert not (home / "asked").exists()


def test_the_wrapped_command_is_hooked_by_its_path_too(env):
    argv = launching.command([PROGRAMS["bash"], "-ic", "touch refused"], env["SHELLGUARD_WRAP"])
    assert start(env, *argv).returncode == 126


@pytest.mark.parametrize(
    "line", ["bash -c 'rm -r drafts'; :", "exec zsh -c 'rm -r drafts'", "echo 'rm -r drafts' | bash"]
)
def test_nested_shells_are_one_ask_and_one_checkpoint(project, line):
    (project / "drafts").mkdir()
    (project / "drafts/plan").write_text("only here")
    with wrapped(caller=(person := Agreeable())) as (_, guard, env):
        assert start(env, "bash", "-c", line).returncode == 0
        eventually(lambda: person.notices and not guard.running)
        assert (len(person.asks), len(person.notices), guard.tally.commands) == (1, 1, 1)


def test_the_commands_of_an_agent_that_a_shell_started_are_lines_of_their_own(home):
    (home / "agent.py").write_text(
        "import subprocess\nfor _ in 'ab': subprocess.run(['bash', '-c', 'true'], start_new_session=True)"
    )
    with wrapped() as (_, guard, env):
        start(env, "bash", "-c", f"{sys.executable} agent.py")
        assert guard.tally.commands == 3


def test_a_pending_ask_holds_up_no_other_shell_and_ends_with_its_own(home):
    with wrapped(caller=(person := Person())) as (server, _, env):
        waiting = [subprocess.Popen(["bash", "-c", f"touch asked{n}"], env=env) for n in range(4)]
        eventually(lambda: len(person.asks) == 4)
        assert start(env, "bash", "-c", "echo fine").stdout == "fine\n"
        queue.answer(next(ask.id for ask in person.asks if "asked0" in ask.command), "once", "test")
        assert waiting[0].wait() == 0
        for process in waiting[1:]:
            process.kill()
            process.wait()
        eventually(lambda: not server.mailbox.busy)
        eventually(lambda: sum(thread.name == "shellguard-hooks" for thread in threading.enumerate()) <= 3)


@pytest.mark.parametrize("argv", [["bash", "-c", "touch early"], ["zsh", "-c", "touch early"], ["bash"], ["zsh"]])
def test_nothing_runs_once_the_server_is_gone(home, argv):
    with wrapped() as (server, _, env):
        server.close()
        done = start(env, *argv, input="touch early\n")
    assert done.returncode == 126
    assert "could not be checked" in done.stderr
    assert not (home / "early").exists()


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_under_the_gate_a_command_only_loses_the_keys(name):
    session = Session("test", gated=True)
    with wrapped(session, withheld=["PROVIDER_KEY"], base={"PROVIDER_KEY": "secret"}) as (_, guard, env):
        assert start(env, name, "-c", "echo ${PROVIDER_KEY-gone}").stdout == "gone\n"
        assert guard.tally.commands == 0


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_a_typed_line_joins_the_call_that_the_agents_own_hook_admitted(home, name, monkeypatch):
    write_rc(name, hooked=False)
    with wrapped() as (server, guard, environ), Terminal(name, env=environ) as shell:
        run = guard.open_run("echo fine", str(home))
        monkeypatch.setattr(server.native, "run_of", lambda line: run)
        assert shell.run("echo fine") == "fine\n"
        assert "blocked" in shell.run("touch refused")
