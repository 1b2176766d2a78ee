"""Which function reads which program."""

from collections.abc import Callable

from shellguard.effects.model import Command, Stream, Walk

# A reader emits the command's effects and returns what it can tell of its output.
Reader = Callable[[Command, Walk], Stream | None]
READERS: dict[str, Reader] = {}


def reads(*programs: str) -> Callable[[Reader], Reader]:
    def register(reader: Reader) -> Reader:
        for program in programs:
            if READERS.setdefault(program, reader) is not reader:
                raise ValueError(f"two readers for {program}")
        return reader

    return register
