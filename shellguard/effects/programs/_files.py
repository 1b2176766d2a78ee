"""What the readers of file programs share."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import cast

from shellguard.disk.paths import lineage, lstat
from shellguard.effects import streams
from shellguard.effects.globs import Glob
from shellguard.effects.limits import TooMany
from shellguard.effects.listing import lister
from shellguard.effects.model import Action, Command, FileChange, Stream, Walk, is_bulk, known
from shellguard.effects.options import Options, parse

# Past this many files, a reader names their folder instead.
MOST_FILES = 5000
_THROUGH_LINKS = (Action.REPLACE, Action.EDIT, Action.MODE, Action.SCATTER)


def arguments(command: Command, valued: str = "", *, attached: str = "", long: str = "", dry: str = "") -> Options:
    """The parsed arguments; none at all if the program only prints help, or is given one of the `dry` options."""
    options = parse(command.argv[1:], valued, attached=attached, long=long)
    return Options() if options.has("--help", "--version", *dry.split()) else options


def change(
    command: Command,
    walk: Walk,
    action: Action,
    words: Iterable[str],
    *,
    recursive: bool = False,
    follow: bool | None = None,
    rule: str | None = None,
) -> None:
    """Emit one change for each file that an argument names. Writes go through a symlink, and removals do not."""
    for word in words:
        if word:
            path = command.path(word, action in _THROUGH_LINKS if follow is None else follow)
            walk.emit(FileChange(command, action, path, recursive, is_bulk(word), rule=rule))


def visible_here(command: Command, path: str) -> bool:
    """Whether this machine's disk can say anything about the path."""
    return not command.remote and known(path)


def exists(command: Command, walk: Walk, path: str) -> bool:
    if walk.written(path) is not None or is_folder(command, walk, path):
        return True
    return visible_here(command, path) and _mark(walk, path) is not False and lstat(path) is not None


def is_folder(command: Command, walk: Walk, path: str) -> bool:
    """Whether the path leads to a folder at this point of the line."""
    return not command.remote and _mark(walk, path) is not False and walk.is_dir(path)


def is_real_folder(command: Command, walk: Walk, path: str) -> bool:
    return is_folder(command, walk, path) and not os.path.islink(path)


def _marks(walk: Walk) -> dict[str, bool]:
    return cast(dict[str, bool], walk.notes.setdefault("files.present", {}))


def note_folder(command: Command, walk: Walk, path: str) -> None:
    if not command.remote:
        _marks(walk)[path] = True
        walk.make_dir(path)


def note_gone(command: Command, walk: Walk, path: str) -> None:
    """Remember that the line takes this away: `mv a a.old && mv b a` does not put b inside a."""
    if not command.remote:
        _marks(walk)[path] = False


def _mark(walk: Walk, path: str) -> bool | None:
    marks = _marks(walk)
    return next((marks[place] for place in lineage(path) if place in marks), None) if marks else None


def make_folder(command: Command, walk: Walk, path: str) -> None:
    """As `mkdir -p` does. Only the top-most new folder is a change."""
    if not visible_here(command, path):
        new = [path]
    else:
        new = []
        for place in lineage(path):
            if exists(command, walk, place):
                break
            new.append(place)
    for place in new:
        note_folder(command, walk, place)
    if new:
        walk.emit(FileChange(command, Action.CREATE, new[-1]))


def matches(command: Command, walk: Walk, pattern: str, *options: str) -> list[str]:
    """Expand a pattern for a program, with these options of bash. Too many names are one unknown name."""
    if visible_here(command, command.path(pattern)):
        with suppress(TooMany):
            found = Glob(command.cwd, frozenset(options), lister(walk), 10 * MOST_FILES).matches(pattern)
            if len(found) <= MOST_FILES:
                return [streams.word(name, bulk=True) for name in found]
    return [streams.any_of([re.split(r"[*?[]", pattern)[0]])]


def safe_regex(pattern: str, flags: int = 0) -> re.Pattern[str] | None:
    """A regular expression from the line, unless it is bad, or could take long to match a file's name."""
    if re.search(r"\)[*+{]|\[\[", pattern) or len(re.findall(r"[*+{]|(?<!\()\?", pattern)) > 3:
        return None
    try:
        return re.compile(pattern, flags)
    except (re.error, OverflowError):
        return None


def read_start(command: Command, walk: Walk, path: str, most: int = 1 << 20) -> str | None:
    """The text of a file at this point of the line, if it can be told and is no longer than `most`."""
    written = walk.written(path)
    if written is not None:
        return written.text
    if not visible_here(command, path) or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            data = file.read(most + 1)
    except OSError:
        return None
    return os.fsdecode(data) if len(data) <= most else None


def content_of(command: Command, walk: Walk, words: Iterable[str]) -> Stream | None:
    """Where the output of a filter that reads these files comes from. None if it reads only its input."""
    parts = [walk.content(word, command) for word in words if word]
    return streams.traced(None, parts) if parts else None
