"""What to make of code and programs whose text the line does not give."""

import re

from shellguard.effects.code import code_in
from shellguard.effects.model import Command, Opaque, Stream, Unresolved, Walk, stream_of

# These make commands out of the line's own text, so what they print is as dangerous as the line could be.
_REWRITERS = frozenset("echo printf print sed awk gawk perl tr rev cut xargs find ls grep paste jq base64 xxd".split())
_FORCEFUL = re.compile(
    r"-(?:[rR]f|f[rR])\w?|--(?:no-preserve-root|delete|hard)|-delete|of=.*|[/~]\*?|/dev/[sn].*", re.S
)


def code(source: Stream | None, command: Command, walk: Walk) -> None:
    """Shell text that is wholly unknown. A tool's own set-up code, or a file's, is like any other program."""
    code_in(source, command, walk, shell=True)
    if source is not None and (source.urls or source.decoded):
        walk.emit(Opaque(command))
    elif source is None or not _REWRITERS.isdisjoint(producer.program for producer in source.producers):
        walk.emit(Unresolved(command, "the commands that it runs are only known when it runs"))
    else:
        walk.emit(Opaque(command))


def program(command: Command, walk: Walk) -> None:
    """A program whose name is unknown."""
    source, home = stream_of(command.argv[0]), walk.variable("HOME")
    code_in(source, command, walk, shell=True)
    if any(_FORCEFUL.fullmatch(word) or word.rstrip("/") == home for word in command.argv[1:]):
        walk.emit(Unresolved(command, "the name of the program is only known when it runs"))
    elif source is not None and len(command.argv) == 1 and not source.urls and not source.decoded:
        code(source, command, walk)
    else:
        walk.emit(Opaque(command))
