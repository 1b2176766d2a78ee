"""What the readers of programs that reach other machines share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from shellguard.effects.model import UNKNOWN, Command, Effect, Stream, Walk
from shellguard.effects.network import Upload


def upload(command: Command, walk: Walk, url: str, contents: Iterable[Stream | None]) -> None:
    for content in contents:
        if content:
            walk.emit(Upload(command, url, content))


def elsewhere(command: Command, place: str, argv: Iterable[str] = (), cwd: str | None = None) -> Command:
    """A command that this one starts on another machine or in a container."""
    folder = cwd if cwd and cwd.startswith("/") else UNKNOWN
    return replace(command, argv=tuple(argv), remote=place or UNKNOWN, cwd=folder, env={}, sudo=False)


@contextmanager
def withheld(walk: Walk) -> Iterator[list[Effect]]:
    """Take back what is emitted inside the block. The list holds it afterwards, for the caller to choose from."""
    start, effects = len(walk.reading.effects), list[Effect]()
    yield effects
    effects.extend(walk.reading.effects[start:])
    del walk.reading.effects[start:]
