"""Whatever the form of a line and the settings of the shell, a refused line runs in no part."""

import pytest

from tests.support.shells import PROGRAMS, Terminal, write_rc

# Each would make `early` or `refused`, or empty `kept`.
LINES = [
    "touch refused",
    "touch early; touch refused",
    "touch early | touch refused",
    "touch early && touch refused",
    "touch refused &",
    "(touch refused) >kept",
    "{ touch refused; } >kept",
    "for n in 1 2; do touch refused; done >kept",
    "if true; then\rtouch early # a comment\rtouch refused\rfi",
    "case a in\ra) touch early;;\rb) touch refused;;\resac",
    "touch early \\\rrefused",
    "cat <<END >refused\rtouch early\rEND",
    "sh <<'END'\rtouch early\rtouch refused\rEND",
    "echo $(touch refused)",
    "by_alias",
    "by_function",
    "outer",
    "touch $target",
    'touch "${targets[@]}"',
    "$program ${target}",
    " touch refused",
    "touch refused",
    "touch refused",
]
DEFINITIONS = """
alias by_alias='touch refused'
by_function() { touch "$target"; }
outer() { touch early; by_function; }
target=refused program=touch targets=(early refused)
"""
SETTINGS = {
    "bash": [
        "",
        "set -o vi",
        "set -eu",
        "set -a; set -C",
        "HISTCONTROL=ignoreboth:erasedups HISTIGNORE='touch*:by_*:&' HISTTIMEFORMAT='%F '",
        "set +o history",
        "HISTSIZE=0",
        "shopt -u cmdhist promptvars",
        "shopt -s lithist extdebug nocasematch; trap 'printf \"\\e[0m\"' DEBUG",
        "trap : INT; set -E; trap 'echo failed' ERR",
        "IFS=1; alias printf=false read=false local=false kill=false; echo() { :; }",
    ],
    "zsh": [
        "",
        "bindkey -v",
        "set -eu",
        "setopt hist_ignore_space hist_ignore_all_dups all_export no_clobber",
        "HISTSIZE=0; unsetopt zle",
        "setopt ksh_arrays sh_word_split rc_quotes extended_glob no_debug_before_cmd warn_create_global",
        "TRAPDEBUG() { : }; TRAPINT() { return 0 }",
        "trap : DEBUG INT",
        "IFS=1; alias print=false read=false local=false; alias -g end=oops",
    ],
}


def assert_nothing_ran(home, line):
    assert not (home / "refused").exists(), line
    assert not (home / "early").exists(), line
    assert (home / "kept").read_text() == "kept", line


@pytest.fixture(autouse=True)
def kept(home):
    (home / "kept").write_text("kept")


@pytest.mark.parametrize(("name", "setting"), [(name, one) for name, all in SETTINGS.items() for one in all])
def test_a_refused_line_runs_in_no_part(home, name, setting):
    write_rc(name, before=DEFINITIONS + setting)
    with Terminal(name) as shell:
        for line in LINES:
            assert "shellguard: blocked" in shell.run(line), line
            assert shell.status == (126 if name == "zsh" else 1), line
            assert_nothing_ran(home, line)
            assert "shellguard" not in shell.run("true"), line
            assert shell.status == 0


@pytest.mark.parametrize(
    ("name", "arguments", "env"),
    [("bash", ["--noediting"], {}), ("bash", [], {"TERM": "dumb"}), ("zsh", [], {"TERM": "dumb"})],
)
def test_without_a_line_editor(home, name, arguments, env):
    write_rc(name)
    with Terminal(name, arguments, env) as shell:
        assert "blocked" in shell.run("touch early; touch refused")
    assert_nothing_ran(home, name)


@pytest.mark.parametrize("name", ["bash", "zsh"])
@pytest.mark.parametrize("keys", ["!!", "^refused^refused", "\x10\x0f"])
def test_a_line_from_history(home, name, keys):
    write_rc(name, before="bindkey -e" if name == "zsh" else "")
    with Terminal(name) as shell:
        shell.run("touch refused")
        shell.send(keys if "\x0f" in keys else keys + "\r")
        shell.expect("shellguard: blocked")
        shell.finish()
    assert_nothing_ran(home, keys)


@pytest.mark.parametrize(
    ("name", "line"), [("bash", "fc -e -"), ("bash", "fc -s"), ("bash", "again"), ("zsh", "fc -e -"), ("zsh", "r")]
)
def test_a_line_that_reruns_history_is_asked_about(home, name, line):
    write_rc(name, before="alias again='fc -s'")
    with Terminal(name) as shell:
        shell.run("touch refused")
        shell.send(line + "\r")
        assert "cannot see" in shell.answer("d")
        shell.finish()
        assert "shellguard" not in shell.run("fc -l >/dev/null; r=1")
    assert_nothing_ran(home, line)


@pytest.mark.parametrize(("setting", "keys"), [("", "\x18\x05"), ("set -o vi", "\x1bv")])
def test_a_line_from_the_editor(home, setting, keys):
    editor = 'edit() { read -r text <"$1"; echo "$text $word" >"$1"; }; VISUAL=edit word=refused'
    write_rc("bash", before=f"{setting}\n{editor}")
    with Terminal("bash") as shell:
        shell.send("touch" + keys)
        shell.expect("shellguard: blocked")
        shell.finish()
        shell.run("word=allowed")
        shell.send("touch" + keys)
        shell.finish()
    assert_nothing_ran(home, keys)
    assert (home / "allowed").exists()


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_pasted_lines(home, name):
    write_rc(name, before="HISTCONTROL=ignoreboth")
    with Terminal(name) as shell:
        shell.run("true")
        shell.send("\x1b[200~true\n touch refused\ntrue\n touch refused\x1b[201~\recho do''ne\r")
        assert "blocked" in shell.expect("done")
    assert_nothing_ran(home, name)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("bash", "PROMPT_COMMAND='history -a'"),
        ("bash", "export PROMPT_COMMAND='export PS2=\"\"'; set +H"),
        ("bash", "PS0=''"),
        ("bash", "PS0='' PROMPT_COMMAND=''"),
        ("bash", "HISTCONTROL=ignorespace HISTIGNORE='*'"),
        ("bash", "set +o history"),
        ("bash", "HISTSIZE=0"),
        ("bash", "history -c"),
        ("bash", "readonly HISTIGNORE=' *' HISTTIMEFORMAT='%T '"),
        ("bash", "readonly HISTTIMEFORMAT='%T '"),
        ("bash", "trap - URG; source ~/.bashrc"),
        ("zsh", "precmd_functions=()"),
        ("zsh", "preexec_functions=() precmd_functions=()"),
        ("zsh", "source ~/.zshrc"),
    ],
)
def test_the_hook_outlives_a_change_of_settings(home, name, line):
    write_rc(name, before="HISTCONTROL=ignoreboth")
    with Terminal(name) as shell:
        assert shell.run(line) == ""
        for _ in range(2):
            assert shell.run(" touch refused").count("shellguard: blocked") == 1
            assert shell.status
            assert shell.run("echo fine") == "fine\n"
    assert_nothing_ran(home, line)


@pytest.mark.parametrize(
    "line", ["PROMPT_COMMAND= HISTCONTROL=ignorespace", "PROMPT_COMMAND=; set +o history", "set +o history +o emacs"]
)
def test_a_line_that_cannot_be_seen_is_asked_about(home, line):
    write_rc("bash")
    with Terminal("bash") as shell:
        shell.run(line)
        shell.send(" touch refused\r")
        assert "cannot see this line" in shell.answer("d")
        shell.finish()
        assert shell.status
    assert_nothing_ran(home, line)


def test_bash_s_own_error_does_not_stay_on_the_screen(console):
    write_rc("bash")
    term = console(PROGRAMS["bash"])
    term.expect("<0>ready")
    term.type("touch refused\r")
    term.expect("<1>ready")
    assert "readonly" not in term.text and term.text.splitlines()[-2].startswith("  Instead:")
    term.type("\recho kept\r")
    term.expect("<0>ready")
    assert "  Instead:" in term.text and term.text.splitlines()[-2] == "kept"
