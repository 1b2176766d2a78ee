"""What the readers of file programs share."""

import os
from collections.abc import Iterable
from typing import cast

from shellguard.disk.paths import lineage, lstat
from shellguard.effects.model import Action, Command, FileChange, Stream, Walk, is_bulk, known, stream_of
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


def note_folder(command: Command, walk: Walk, path: str, present: bool = True) -> None:
    """Remember that the line makes or removes a folder: `mv a a.old && mv b a` does not put b inside a."""
    if not command.remote:
        cast(dict[str, bool], walk.notes.setdefault("folders", {}))[path] = present
        if present:
            walk.make_dir(path)


def _mark(walk: Walk, path: str) -> bool | None:
    marks = cast(dict[str, bool] | None, walk.notes.get("folders"))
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
    parts = []
    for word in filter(None, words):
        if word != "-":
            path = command.path(word)
            earlier = stream_of(word) if word.startswith("/dev/fd/") else walk.written(path)
            parts += [Stream(files=(path,)), earlier or Stream()]
    if not parts:
        return None
    files, urls = (file for part in parts for file in part.files), (url for part in parts for url in part.urls)
    return Stream(files=tuple(dict.fromkeys(files)), urls=tuple(urls), decoded=any(part.decoded for part in parts))
