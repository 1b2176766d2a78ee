"""Running a stream as code."""

from shellguard.effects.bombs import IN_A_SCRIPT
from shellguard.effects.model import Command, Fetch, Risk, Stream, Walk


def code_in(source: Stream | None, command: Command, walk: Walk, *, shell: bool, saved: bool = False) -> str | None:
    """Report where the code that `command` runs comes from, and give its text if that is known.

    `saved`: it is run from a file, and so is not piped.
    """
    if source is None:
        return None
    for url in source.urls:
        walk.emit(Fetch(command, url, executed=True, piped_to_shell=shell and not saved))
    if source.decoded:
        walk.emit(Risk(command, "content.decode_execute"))
    if not shell and "fork" in (source.text or "") and IN_A_SCRIPT.search(source.text or ""):
        walk.emit(Risk(command, "shell.fork_bomb"))
    return source.text
