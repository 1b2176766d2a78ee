"""Programs that delete files."""

import os

from shellguard.disk.paths import lineage
from shellguard.effects.globs import is_pattern
from shellguard.effects.model import Action, Command, FileChange, Walk, is_bulk
from shellguard.effects.programs._files import arguments, change, is_real_folder, matches, note_gone, visible_here
from shellguard.effects.registry import reads

_MOST_BRACES = 4


def remove(command: Command, walk: Walk, word: str, recursive: bool, empty_folders: bool = False) -> None:
    if not word:
        return
    path = command.path(word)
    stays = not recursive and is_real_folder(command, walk, path)
    if stays and not (empty_folders and _may_be_empty(command, walk, path)):
        return
    note_gone(command, walk, path)
    walk.emit(FileChange(command, Action.DELETE, path, recursive, is_bulk(word)))


def _may_be_empty(command: Command, walk: Walk, path: str) -> bool:
    """Whether the folder is empty, or the line has already taken something out of it."""
    try:
        with os.scandir(path) as entries:
            first = next(entries, None)
    except OSError:
        return True
    return first is None or any(
        isinstance(effect, FileChange) and effect.action in (Action.DELETE, Action.MOVE) and effect.path == first.path
        for effect in reversed(walk.reading.effects)
    )


@reads("rm", "grm", "srm", "safe-rm")
def rm(command: Command, walk: Walk) -> None:
    options = arguments(command, long="--recursive --dir --force --help --version --verbose")
    recursive, folders = options.has("-r", "-R", "--recursive"), options.has("-d", "--dir")
    for word in options.operands:
        remove(command, walk, word, recursive, folders)


@reads("unlink", "gunlink")
def unlink(command: Command, walk: Walk) -> None:
    for word in arguments(command).operands:
        remove(command, walk, word, recursive=False)


@reads("rmdir", "grmdir")
def rmdir(command: Command, walk: Walk) -> None:
    options = arguments(command, long="--parents")
    for word in options.operands:
        for folder in (lineage(word.rstrip("/")) if options.has("-p", "--parents") else ()) or (word,):
            path = command.path(folder)
            if not visible_here(command, path) or is_real_folder(command, walk, path):
                remove(command, walk, folder, recursive=False, empty_folders=True)


@reads("rimraf", "del-cli", "premove")
def rimraf(command: Command, walk: Walk) -> None:
    """These expand a quoted pattern themselves."""
    import bracex

    options = arguments(command, "--cwd --tmp --impl --max-retries --retry-delay --backoff", dry="-h -d --dry-run")
    for word in options.operands:
        if word.startswith("!"):
            continue
        word = os.path.join(options.value("--cwd") or "", word) if options.has("--cwd") else word
        for pattern in bracex.expand(word, limit=0) if word.count("{") <= _MOST_BRACES and ".." not in word else [word]:
            for name in matches(command, walk, pattern, "globstar") if is_pattern(pattern) else [pattern]:
                remove(command, walk, name, recursive=True)


@reads("trash", "trash-put", "rmtrash", "gvfs-trash", "gio")
def trash(command: Command, walk: Walk) -> None:
    """The desktop's trash keeps a copy, but may be emptied at any time, so this counts as a deletion."""
    words = arguments(command, "--trash-dir", dry="-h").operands
    if command.program == "gio":
        if words[:1] not in (["trash"], ["remove"], ["rm"]):
            return
        words = words[1:]
    for word in words:
        remove(command, walk, word, recursive=True)


@reads("shred", "gshred", "wipe")
def shred(command: Command, walk: Walk) -> None:
    options = arguments(command, "-n -s --iterations --size --random-source", long="--remove")
    words = [word for word in options.operands if word != "-"]
    if command.program == "wipe":
        change(command, walk, Action.DELETE, words, recursive=options.has("-r", "-R"), rule="files.shred")
        return
    removes = options.has("-u", "--remove")
    for word in words:
        # What a link or a device name leads to is overwritten, even when the name is removed afterwards.
        path = command.path(word, follow=True)
        if not removes or path != command.path(word) or path.startswith("/dev/"):
            change(command, walk, Action.REPLACE, [word], rule="files.shred")
        if removes:
            change(command, walk, Action.DELETE, [word], rule="files.shred")
