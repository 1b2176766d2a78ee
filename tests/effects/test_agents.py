"""The text that agents put around a command is not the command."""

import shlex

import pytest

from shellguard.effects.model import FileChange
from tests.support.lines import deleted, effects, reading

CLAUDE = (
    "source ~/.claude/shell-snapshots/snapshot-bash-1-a.sh 2>/dev/null || true && shopt -u extglob 2>/dev/null || true"
    " && { \\builtin unalias -- 'x'; \\builtin unset -f -- 'x'; } >/dev/null 2>&1 || true"
    " && { 'eval' 'case \":${LIBS:-/}:\" in *:[!/]*) LIBS=; unset -v rest;; esac' 2>/dev/null || :; }"
    " && eval QUOTED < /dev/null && pwd -P >| /tmp/claude-1a2b-cwd"
)
WRAPPINGS = {
    "claude": CLAUDE,
    "codex": '__CODEX_SET="${A+x}"\nif . ~/.codex/shell_snapshots/1.sh >/dev/null 2>&1; then :; fi\n'
    'if [ -n "${__CODEX_SET}" ]; then export A="$B"; else unset A; fi\nexec \'/bin/bash\' -c QUOTED',
    "gemini": "shopt -u promptvars nullglob extglob; _bgpids_file=/tmp/gemini-shell-a/bgpids.tmp\n(\n"
    "  trap 'jobs -p > \"$_bgpids_file\"' EXIT\nBARE\n)\n__code=$?\nexit $__code",
    "older gemini": "shopt -u promptvars nullglob; { BARE; }; __code=$?; pgrep -g 0 >/tmp/shell_pgrep_1.tmp 2>&1;"
    " exit $__code;",
    "hermes": "source /tmp/hermes-snap-1.sh >/dev/null 2>&1 || true\nbuiltin cd -- . || exit 126\neval QUOTED\n"
    "__hermes_ec=$?\numask 077\n{ export -p > /tmp/hermes-snap-1.sh.tmp.$BASHPID && mv -f"
    " /tmp/hermes-snap-1.sh.tmp.$BASHPID /tmp/hermes-snap-1.sh; } 2>/dev/null || rm -f"
    " /tmp/hermes-snap-1.sh.tmp.$BASHPID || true\nprintf '\\n%s\\n' \"$(pwd -P)\"\nexit $__hermes_ec",
    "cursor": 'snap=$(command cat <&3) && builtin shopt -s extglob && builtin eval -- "$snap" && { builtin set +u'
    ' 2>/dev/null || true; builtin eval "${__CURSOR_SANDBOX_ENV_RESTORE:-}" 2>/dev/null; builtin export'
    ' PWD="$(builtin pwd)"; builtin eval "$1" < /dev/null; }; CODE=$?; dump_bash_state >&4; builtin exit $CODE',
}


def wrapped(wrapping, command):
    return wrapping.replace("QUOTED", shlex.quote(command)).replace("BARE", command)


@pytest.mark.parametrize("agent", WRAPPINGS)
@pytest.mark.parametrize("command", ["ls", "rm -r 'my notes' && eval make", "bash -c 'rm a'"])
def test_a_wrapped_command_reads_as_the_bare_one(agent, command):
    result, bare = reading(wrapped(WRAPPINGS[agent], command), arguments=["--", command]), reading(command)
    assert result.subject == command
    assert [each.argv for each in result.commands] == [each.argv for each in bare.commands]
    assert [(type(e), e.command.argv) for e in result.effects] == [(type(e), e.command.argv) for e in bare.effects]


@pytest.mark.parametrize("agent", WRAPPINGS)
@pytest.mark.parametrize("extra", ["rm a", "echo > a", "pwd -P >| ~/.bashrc", "eval 'rm a'"])
def test_nothing_hides_in_the_wrapping(agent, extra):
    line = f"{extra}; " + wrapped(WRAPPINGS[agent], "ls")
    assert reading(line, arguments=["--", "ls"]).subject == line
    assert any(change.command.text in extra for change in effects(line, FileChange))


def test_claude_codes_snapshot_sets_no_variables():
    assert deleted(wrapped(CLAUDE, 'rm -r "$UNSET"/x')) == "/x"
