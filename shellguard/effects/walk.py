"""Reading a line, or one program start, into commands and effects."""

import re
import shlex
from collections.abc import Callable, Sequence

from shellguard.effects import agents
from shellguard.effects.model import Reading, Shell, Unresolved
from shellguard.effects.walker import Walker
from shellguard.errors import Unreadable

# JSON can carry these, but no shell can be given them.
_NO_BYTES = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def read(line: str, shell: Shell) -> Reading:
    line = agents.without_gemini(line if line.isascii() else _NO_BYTES.sub("\ufffd", line))
    walk = Walker(line, shell)
    return _within_limits(walk, lambda: walk.whole(line, None, walk.state, walk.frame))


def read_argv(argv: Sequence[str], shell: Shell) -> Reading:
    """Its arguments are final: nothing in them is expanded."""
    line = shlex.join(argv)
    walk = Walker(line, shell)
    command = walk.notes["started"] = walk.command(tuple(argv), line, walk.state, walk.frame)
    return _within_limits(walk, lambda: walk.printed(command, walk.run(command)))


def _within_limits(walk: Walker, work: Callable[[], object]) -> Reading:
    whole = walk.command((), walk.reading.subject, walk.state, walk.frame)
    try:
        work()
    except Unreadable as error:
        walk.emit(Unresolved(whole, str(error)))
    except RecursionError:
        walk.emit(Unresolved(whole, "it is nested too deep"))
    else:
        agents.unwrap(walk.reading, walk.handed)
    return walk.reading
