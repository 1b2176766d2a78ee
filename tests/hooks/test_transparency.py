"""A hooked shell does and shows exactly what the same shell does without the hook."""

import json
import re

import pytest

from shellguard import places
from tests.support.shells import Terminal, write_rc

EVERYDAY = [
    "echo one two",
    'echo "$_"',
    "(exit 3)",
    "echo $?",
    "false | true",
    'echo "${PIPESTATUS[@]-}${pipestatus[@]-}"',
    "mkdir -p sub && cd sub",
    "pwd; cd ..",
    "x=1 n=2 line=3 reply=4",
    "echo $x $n $line $reply",
    "RANDOM=7",
    "echo $RANDOM",
    "jobs; wait; echo $-",
    "read word <<END\rhello\rEND",
    "echo $word; ls /dev/fd/ | wc -l",
    "exec 7>|seven 8>|eight 9>|nine",
    "echo 7 >&7; echo 8 >&8; echo 9 >&9; cat seven eight nine",
    "env | grep -c __sg_ || :",
    "",
    "# a comment",
    "echo 'caf\u00e9 \\n %s'",
]
HISTORY = [
    "echo one",
    "echo one",
    " echo hidden",
    " # a hidden comment",
    " echo hidden )",
    "",
    "ls -d .",
    "echo 1 >/dev/null",
    "for n in 1\rdo echo $n\rdone",
    " for hidden in 1\rdo :\rdone",
    "echo one",
    'echo "$HISTCONTROL ${HISTIGNORE-} $HISTSIZE"',
    " history",
    "echo !!",
    " echo hidden; history -a; cat $HISTFILE",
]
# The mechanism of bash-preexec and of starship: a DEBUG trap that fires once after the prompt's last command.
PREEXEC = """
after() { echo "after $? ${PIPESTATUS[*]} $_"; }
ready() { ready=1; }
before() {
  [[ $BASH_COMMAND == after || $BASH_COMMAND == ready ]] && ready=
  [[ $ready ]] && ready= && echo "before $BASH_COMMAND"
  :
}
"""
STARSHIP = """
star() { local status=$?; (exit $status); eval "${kept-}"; PS1="star $status <\\$?>ready% "; }
kept=${PROMPT_COMMAND-} PROMPT_COMMAND=star PS0=${PS0-}'$(echo starting)\\n'
"""


def transcript(home, name, lines, last="exit", **rc):
    (home / "history").unlink(missing_ok=True)
    write_rc(name, **rc)
    with Terminal(name, env={"HISTFILE": str(home / "history")}) as shell:
        shown = [shell.greeting, *((line, shell.run(line), shell.status) for line in lines)]
        shell.send(last + "\r")
        shell.child.read()
    return shown, (home / "history").read_text() if (home / "history").exists() else None


def assert_same(home, name, lines, **options):
    (shown, saved), (expected, kept) = (transcript(home, name, lines, hooked=one, **options) for one in (True, False))
    for one, other in zip(shown, expected, strict=True):
        assert one == other
    assert saved == kept


@pytest.mark.parametrize("name", ["bash", "zsh"])
@pytest.mark.parametrize("before", ["", "set -a -C", "set -u; IFS=$' \\n'"])
def test_everyday_lines(home, name, before):
    assert_same(home, name, EVERYDAY, before=before)


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_errexit_and_xtrace(home, name):
    lines = ["echo $-", "false && :", " echo $?", "! true", "set -x", "echo traced", " echo $_", "set +x"]
    assert_same(home, name, lines, before="set -eu; HISTCONTROL=ignorespace; trap 'echo trapped' ERR")


@pytest.mark.parametrize(
    "settings",
    [
        "",
        "HISTCONTROL=ignoreboth",
        "HISTCONTROL=ignorespace:erasedups; shopt -s histappend; PROMPT_COMMAND='history -a'",
        "HISTIGNORE='ls *:&:[ ]*:echo [[:digit:]]*'; shopt -s lithist",
        "HISTCONTROL=ignorespace HISTSIZE=100; export HISTCONTROL; trap : DEBUG",
        "HISTSIZE=0",
    ],
)
@pytest.mark.parametrize("last", [" echo hidden; exit", " exec true hidden"])
def test_bash_history_and_its_privacy(home, settings, last):
    if settings == "HISTSIZE=0":  # the line is drawn twice, so only the file can be compared
        assert not transcript(home, "bash", HISTORY[:4], last, before=settings)[1]
    else:
        assert_same(home, "bash", HISTORY, last=last, before=settings)


def test_zsh_history_and_its_privacy(home):
    lines = ["echo one", " echo hidden", "echo two", "fc -l"]
    assert_same(home, "zsh", lines, before="setopt hist_ignore_space; HISTFILE=~/history SAVEHIST=100 HISTSIZE=100")


@pytest.mark.parametrize(
    ("name", "setting"),
    [("bash", "HISTCONTROL=ignorespace"), ("bash", "HISTIGNORE='*hidden*'"), ("zsh", "setopt hist_ignore_space")],
)
def test_a_line_kept_out_of_history_is_kept_out_of_the_log(home, name, setting):
    transcript(home, name, [" touch hidden", "touch shown"], before=setting)
    entries = [json.loads(line) for file in places.state_dir().rglob("decisions*") for line in file.open()]
    assert [entry["command"] for entry in entries][:2] == ["(private)", "touch shown"]


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(
    "hooks",
    [
        PREEXEC + "PROMPT_COMMAND=$'after\\n'${PROMPT_COMMAND:-:}$'\\nready'; trap 'before \"$_\"' DEBUG",
        PREEXEC + "PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND;}after",
        STARSHIP,
    ],
    ids=["preexec", "appended", "starship"],
)
def test_other_bash_hooks(home, hooks, place):
    lines = ["true", "echo one two", "sh -c 'exit 3'", "false | true", "echo $_"]
    hooked = transcript(home, "bash", lines, **{place: hooks})[0]
    assert hooked[1:] == transcript(home, "bash", lines, hooked=False, **{place: hooks})[0][1:]
    write_rc("bash", **{place: hooks + "\nHISTCONTROL=ignorespace"})
    with Terminal("bash") as shell:
        assert "blocked" in shell.run(" touch refused")
        assert "hidden" not in shell.run(" history; : hidden word")
        assert "bash:" not in shell.run(" true")


def test_other_zsh_hooks(home):
    hooks = 'precmd() { echo "after $?" }; one() { echo "before $1" }; preexec_functions+=(one)'
    hooks += '; two() { echo "also $? $pipestatus" }; precmd_functions+=(two)'
    assert_same(home, "zsh", ["true", "(exit 3)", "false | true", "echo $_"], before=hooks)


def test_zsh_gets_its_traps_and_options_back_after_a_refusal(home):
    write_rc("zsh", before="set -e; trap 'seen=1' DEBUG")
    with Terminal("zsh") as shell:
        before = shell.run("trap; setopt")
        shell.run("touch refused")
        assert shell.run("trap; setopt") == before


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_job_control(name):
    write_rc(name)
    with Terminal(name) as shell:
        shell.send("sh -c 'echo go$1; exec sleep 100' sh ne\r")
        shell.expect("gone")
        shell.send("\x1a")
        assert re.search("Stopped|suspended", shell.finish())
        assert shell.run("jobs").count("sleep") == 1
        shell.run("kill -9 %1")


def test_a_child_shell_that_inherits_the_prompt_variables_is_not_disturbed():
    write_rc("bash", after="export PS0 PS1 PROMPT_COMMAND")
    with Terminal("bash") as shell:
        assert shell.run("$BASH --norc") == ""
        assert shell.run("echo fine") == "fine\n"
