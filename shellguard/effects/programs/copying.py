"""Programs that move, copy and link files."""

import filecmp
import os
import stat
import sys
from collections.abc import Iterator

from shellguard.disk.paths import lstat
from shellguard.effects.model import Action, Command, FileChange, Walk, is_bulk, known
from shellguard.effects.options import Options
from shellguard.effects.programs._files import (
    MOST_FILES,
    arguments,
    exists,
    is_folder,
    is_real_folder,
    make_folder,
    note_folder,
    note_gone,
    visible_here,
)
from shellguard.effects.registry import reads

_VALUED = "-t -S --target-directory --suffix"
_LONG = (
    "--target-directory --no-target-directory --no-clobber --suffix --backup --recursive --archive --parents "
    "--force --directory --no-dereference --symbolic --remove-destination --update --help --version"
)
_MOST_COMPARED = 1 << 20


def _pairs(command: Command, walk: Walk, options: Options, *, into_links: bool = True) -> Iterator[tuple[str, str]]:
    """Each source as it was given, with the name that it will have."""
    sources, folder = options.operands, options.value("-t", "--target-directory")
    if folder is None:
        if len(sources) < 2 or not sources[-1]:
            return
        *sources, folder = sources
        test = is_folder if into_links else is_real_folder
        into = len(sources) > 1 or test(command, walk, command.path(folder))
        # `mv old new/` renames a folder if there is no `new`.
        into = into or (folder.endswith("/") and not is_folder(command, walk, command.path(sources[0])))
        if not into or options.has("-T", "--no-target-directory"):
            if sources[0]:
                yield sources[0], folder.rstrip("/") or "/"
            return
    for source in filter(None, sources):
        name = source.lstrip("/") if options.has("--parents") else source.rstrip("/").rpartition("/")[2]
        yield source, f"{folder}/{'.' if name == '..' else name}"


def _keeps_existing(options: Options) -> bool:
    return options.has("-n", "--no-clobber") or options.value("--update") in ("none", "none-fail")


def _back_up(command: Command, walk: Walk, options: Options, target: str) -> None:
    if options.has("-b", "--backup") and exists(command, walk, target):
        numbered = options.value("--backup") in ("numbered", "t")
        suffix = ".~1~" if numbered else options.value("-S", "--suffix") or "~"
        walk.emit(FileChange(command, Action.CREATE if numbered else Action.REPLACE, target + suffix))


def differs(source: str, target: str) -> bool:
    try:
        return os.stat(source).st_size > _MOST_COMPARED or not filecmp.cmp(source, target, shallow=False)
    except (OSError, ValueError):
        return True


def move(command: Command, walk: Walk, word: str, target: str) -> None:
    """A rename of the file that `word` names to the path `target`."""
    source = command.path(word.rstrip("/") or word)
    if source == target:
        return
    folder, bulk = is_real_folder(command, walk, source), is_bulk(word)
    # A rename never replaces a folder that holds anything.
    if not is_real_folder(command, walk, target):
        walk.emit(FileChange(command, Action.REPLACE, target, bulk=bulk and differs(source, target)))
    walk.emit(FileChange(command, Action.MOVE, source, folder, bulk, destination=target))
    note_gone(command, walk, source)
    if folder:
        note_folder(command, walk, target)
    else:
        walk.write(target, walk.content(word, command))


@reads("mv", "gmv")
def mv(command: Command, walk: Walk) -> None:
    options = arguments(command, _VALUED, long=_LONG)
    for word, name in _pairs(command, walk, options):
        target = command.path(name)
        if not (_keeps_existing(options) and exists(command, walk, target)):
            _back_up(command, walk, options, target)
            move(command, walk, word, target)


def copy_file(command: Command, walk: Walk, word: str, target: str, keep: bool = False) -> None:
    source = command.path(word, follow=True)
    if source == target or (keep and exists(command, walk, target)):
        return
    walk.emit(FileChange(command, Action.REPLACE, target, bulk=is_bulk(word) and differs(source, target)))
    walk.write(target, walk.content(word, command))


def copy_tree(command: Command, walk: Walk, source: str, target: str, keep: bool = False) -> None:
    """A recursive copy, in which `target` is the folder that will hold what `source` holds."""
    if visible_here(command, target) and not is_folder(command, walk, target):
        make_folder(command, walk, target)
        return
    changes = _merge(command, source, target, keep) if visible_here(command, source + target) else None
    for effect in [FileChange(command, Action.SCATTER, target)] if changes is None else changes:
        walk.emit(effect)


def _merge(command: Command, source: str, target: str, keep: bool) -> list[FileChange] | None:
    """What copying one tree over another does, or None if that cannot be listed."""
    changes, pending, seen = [], [(source, target)], 0
    while pending:
        folder, place = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            return None
        if (seen := seen + len(entries)) > MOST_FILES:
            return None
        for entry in entries:
            path = f"{place.rstrip('/')}/{entry.name}"
            info = lstat(path)
            if info is None:
                changes.append(FileChange(command, Action.CREATE, path))
            elif entry.is_dir(follow_symlinks=False):
                pending.append((entry.path, os.path.realpath(path)))
            elif not keep and not stat.S_ISDIR(info.st_mode):
                path = path if entry.is_symlink() or not stat.S_ISLNK(info.st_mode) else os.path.realpath(path)
                changes.append(FileChange(command, Action.REPLACE, path, bulk=differs(entry.path, path)))
    return changes


@reads("cp", "gcp")
def cp(command: Command, walk: Walk) -> None:
    options = arguments(command, _VALUED, long=_LONG)
    recursive, keep = options.has("-r", "-R", "-a", "--recursive", "--archive"), _keeps_existing(options)
    follow = not options.has("--remove-destination", "-b", "--backup", "-s", "-l", "--symbolic-link", "--link")
    for word, name in _pairs(command, walk, options):
        source = command.path(word, follow=not recursive or options.has("-L", "-H", "--dereference"))
        if options.has("--parents"):
            make_folder(command, walk, command.path(name).rpartition("/")[0])
        if is_real_folder(command, walk, source) or (recursive and _may_be_tree(command, walk, word, source)):
            if command.program == "cp" and sys.platform == "darwin" and word.endswith("/"):
                name = options.operands[-1]  # BSD copies what is inside `source/`
            if recursive:
                copy_tree(command, walk, source, command.path(name, follow=True), keep)
            continue
        _back_up(command, walk, options, command.path(name))
        is_link = visible_here(command, source) and os.path.islink(source)
        copy_file(command, walk, word, command.path(name, follow and not is_link), keep)


def _may_be_tree(command: Command, walk: Walk, word: str, source: str) -> bool:
    """For a source that is not there to look at: an earlier command may make it."""
    return word.endswith(("/", "/.")) or (not known(source) and not exists(command, walk, source))


@reads("install", "ginstall")
def install(command: Command, walk: Walk) -> None:
    from shellguard.effects.programs.permissions import judge_mode

    options = arguments(command, f"{_VALUED} -m -o -g --mode --owner --group --strip-program", long=_LONG)
    if options.has("-d", "--directory"):
        for word in filter(None, options.operands):
            make_folder(command, walk, command.path(word))
    else:
        for word, name in _pairs(command, walk, options):
            target = command.path(name)
            if options.has("-D"):
                make_folder(command, walk, target.rpartition("/")[0])
            _back_up(command, walk, options, target)
            copy_file(command, walk, word, target)
    if options.operands:
        judge_mode(command, walk, options.value("-m", "--mode") or "755")


@reads("ln", "gln", "link")
def ln(command: Command, walk: Walk) -> None:
    options = arguments(command, _VALUED, long=_LONG)
    if len(options.operands) == 1 and not options.has("-t", "--target-directory"):
        options.operands.append(".")
    replaces = options.has("-f", "--force", "-b", "--backup", "-i")
    for word, name in _pairs(command, walk, options, into_links=not options.has("-n", "-h", "--no-dereference")):
        target = command.path(name)
        if not is_real_folder(command, walk, target) and (replaces or not exists(command, walk, target)):
            _back_up(command, walk, options, target)
            walk.emit(FileChange(command, Action.REPLACE if replaces else Action.CREATE, target, bulk=is_bulk(word)))
            if options.has("-s", "--symbolic"):
                walk.make_link(target, command.path(word) if options.has("-r", "--relative") else word)
            else:  # a write through a hard link reaches the file just as one through a symbolic link does
                walk.make_link(target, command.path(word))
