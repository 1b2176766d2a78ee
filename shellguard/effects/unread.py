"""What to make of code and programs whose text the line does not give. It is unreadable, but for everyday idioms."""

import re

from shellguard.effects.code import code_in
from shellguard.effects.model import Command, Opaque, Stream, Unresolved, Walk

# `eval "$(pyenv init -)"`: a tool prints its own set-up, which is no more of a risk than the tool.
_SET_UP_PROGRAMS = frozenset("ssh-agent gpg-agent keychain dircolors lesspipe lesspipe.sh dbus-launch resize".split())
_SET_UP_WORD = re.compile(
    r"-{0,2}(?:[\w.]+-)?(?:init|env|hook|shellenv|activate|completions?|export|alias|signin|login|bash|zsh|sh|shell)(?:[-=.].*)?"
)
_TEXT_TOOLS = frozenset(
    "cat echo printf print sed awk gawk perl tr rev cut xargs find ls grep paste jq head tail".split()
)
_ENV_FILE = re.compile(r"(?:^|[/.])env(?:rc|ironment|\.[^/]*)?$")
_TOOL_VARIABLE = re.compile(r'"?\$\{?\w*(?:EDITOR|VISUAL|PAGER|BROWSER|SHELL|PYTHON|PIP|NODE|MAKE|CC|CXX|JAVA|GO)\b')
_FORCEFUL = re.compile(r"-(?:[rR]f|f[rR])\w?|--no-preserve-root|-delete|of=.*|[/~]\*?", re.S)


def _sets_up(source: Stream) -> bool:
    if not source.producers:  # `sh < file` is `sh file`
        return bool(source.files)
    first = source.producers[0]
    if first.program in _TEXT_TOOLS:
        return bool(source.files) and all(map(_ENV_FILE.search, source.files))
    words = (word for producer in source.producers if producer.program not in _TEXT_TOOLS for word in producer.argv[1:])
    generates = first.program.startswith("register-") or any(name.endswith("_COMPLETE") for name in first.env)
    return first.program in _SET_UP_PROGRAMS or generates or any(map(_SET_UP_WORD.fullmatch, words))


def code(source: Stream | None, command: Command, walk: Walk) -> None:
    """Shell text that is wholly unknown."""
    code_in(source, command, walk, shell=True)
    if source is not None and (source.urls or source.decoded or _sets_up(source)):  # the first two are reported
        walk.emit(Opaque(command))
    else:
        walk.emit(Unresolved(command, "the commands that it runs are only known when it runs"))


def program(source: Stream | None, command: Command, walk: Walk) -> None:
    """A program whose name is unknown."""
    if source is not None and (source.urls or source.decoded or (len(command.argv) == 1 and _sets_up(source))):
        code(source, command, walk)
        return
    if source is None:
        is_tool = bool(_TOOL_VARIABLE.search(command.text))
    else:
        is_tool = any("which" in producer.argv for producer in source.producers)  # `pyenv which python`
    if is_tool and not any(map(_FORCEFUL.fullmatch, command.argv[1:])):
        walk.emit(Opaque(command))
    else:
        walk.emit(Unresolved(command, "the name of the program is only known when it runs"))
