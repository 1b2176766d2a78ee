"""Seeing through the shell text that coding agents put around a command.

The wrapping is walked like any other text. It is set aside only if it turns out to do nothing but housekeeping,
so that no one can pass a command off as wrapping.
"""

import re
from typing import NamedTuple

from shellguard.effects.model import Command, Effect, FileChange, Opaque, Reading, Risk, Unresolved, known

_MARKS = re.compile(r"pwd -P >\||shell[-_]snapshots/|hermes[-_]|snap=\$\(command cat|exec \S{0,99}sh'? -l?c ")
_PROGRAMS = frozenset(
    ": . [ alias awk bash break builtin cat cd command declare dump_bash_state dump_zsh_state echo eval exec exit "
    "export grep mv printf pwd rm set setopt sh shopt source true umask unalias unset unsetopt zsh".split()
)
_OWN_FILE = re.compile(r"(?:[\w-]*-)?cwd(?:-[\w-]+)?|hermes-(?:snap|cwd)-[^/]*")
# Claude Code's holds functions, aliases and PATH, and so leaves other variables as they were.
SNAPSHOT_WITHOUT_VARIABLES = re.compile(r"/shell-snapshots/snapshot-[^/]*$")

_PATH = r"(?:[\w/.@%+=:,-]+|'[^']*')"
_GEMINI_OPTIONS = re.compile(r"shopt -u promptvars[a-z ]*[;\n]\s*")
_GEMINI_START = re.compile(
    rf"""(?:_bgpids_file={_PATH}[;\s]+)?[({{]\s+(?:trap 'jobs -p > ?"\$_bgpids_file"' EXIT[;\s]+)?"""
)
_GEMINI_END = re.compile(
    r"[;\s][)}][;\s]+__code=\$\?[;\s]+(?:pgrep -g 0 >'?[\w/.-]*pgrep[\w.]*'? 2>&1[;\s]+)?exit \$__code[;\s]*$"
)


class Handed(NamedTuple):
    """Text that the line itself gives to `eval` or to a shell, and the commands and effects that came of it."""

    text: str
    commands: range
    effects: range


def without_gemini(line: str) -> str:
    """Gemini CLI pastes the command into its wrapping, which is fixed text."""
    options = _GEMINI_OPTIONS.match(line)
    rest = line[options.end() :] if options else line
    start = _GEMINI_START.match(rest)
    end = start and _GEMINI_END.search(rest, max(start.end(), len(rest) - 500))
    if not start or not end or (start[0].startswith("_bgpids") and "bgpids" not in start[0].split()[0][13:]):
        return rest
    return rest[start.end() : end.start()].removesuffix(";")


def unwrap(reading: Reading, handed: list[Handed]) -> None:
    if not (handed or "hermes-snap-" in reading.subject) or not _MARKS.search(reading.subject):
        return
    subject = handed[-1].text if handed else reading.subject
    handed = [entry for entry in handed if entry.text == subject]  # any text before it is more wrapping
    commands = {index for entry in handed for index in entry.commands}
    effects = {index for entry in handed for index in entry.effects}
    around = [command for index, command in enumerate(reading.commands) if index not in commands]
    if any(command.argv and command.program not in _PROGRAMS for command in around):
        return
    if all(index in effects or _is_housekeeping(effect) for index, effect in enumerate(reading.effects)):
        reading.subject = subject
        reading.commands = [reading.commands[index] for index in sorted(commands)]
        reading.effects = [reading.effects[index] for index in sorted(effects)]


def _is_housekeeping(effect: Effect) -> bool:
    command = effect.command
    match effect:
        case FileChange():
            return not effect.recursive and bool(_OWN_FILE.fullmatch(effect.path.rpartition("/")[2]))
        case Risk():
            return effect.rule == "shell.inline"
        case Opaque() | Unresolved():
            return _restores_state(command)
    return False


def _restores_state(command: Command) -> bool:
    if command.program in ("source", "."):
        return "snap" in command.argv[-1] and known(command.argv[-1])
    return command.program.startswith("dump_") or bool(
        re.fullmatch(r'builtin eval (-- )?"\$(snap|\{__CURSOR_\w+:-\})"( 2>/dev/null)?', command.text)
    )
