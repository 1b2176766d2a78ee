"""What to make of code and programs whose text the line does not give."""

import re

from shellguard.effects.code import code_in
from shellguard.effects.model import Command, Opaque, Stream, Unresolved, Walk, known

# These make commands out of the line's own text, so what they print is as dangerous as the line could be.
_REWRITERS = frozenset("echo printf print sed awk gawk perl tr rev cut xargs find ls paste jq base64 xxd".split())
_FORCEFUL = re.compile(
    r"-(?:[rR]f|f[rR])\w?|--(?:no-preserve-root|delete|hard)|-delete|of=.*|[/~]\*?|/dev/[sn].*", re.S
)


def _writes_commands(command: Command) -> bool:
    """Not so `xargs` with no command, or the `sed` that puts `export` before each line of a .env file."""
    has_own_text = any(known(word) for word in command.argv[1:])
    return command.program in _REWRITERS and has_own_text and not any("export" in word for word in command.argv)


def code(source: Stream | None, command: Command, walk: Walk) -> None:
    """Shell text that is wholly unknown. A tool's own set-up code, or a file's, is like any other program."""
    code_in(source, command, walk, shell=True)
    if source is not None and (source.urls or source.decoded):
        walk.emit(Opaque(command))
    elif source is None or any(map(_writes_commands, source.producers)):
        walk.emit(Unresolved(command, "the commands that it runs are only known when it runs"))
    else:
        walk.emit(Opaque(command))


def program(source: Stream | None, command: Command, walk: Walk) -> None:
    """A program whose name is unknown."""
    home = walk.variable("HOME")
    code_in(source, command, walk, shell=True)
    disguised = source is not None and any(producer.program in ("echo", "printf") for producer in source.producers[:1])
    forceful = any(_FORCEFUL.fullmatch(word) or word.rstrip("/") == home for word in command.argv[1:])
    if disguised or forceful or command.argv[1:2] in (("-r",), ("-R",), ("--recursive",)):
        walk.emit(Unresolved(command, "the name of the program is only known when it runs"))
    elif source is not None and len(command.argv) == 1 and not source.urls and not source.decoded:
        code(source, command, walk)
    else:
        walk.emit(Opaque(command))
