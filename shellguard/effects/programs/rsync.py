"""rsync."""

import os
import re
import stat
from fnmatch import fnmatchcase

from shellguard.disk.paths import lstat
from shellguard.effects.model import UNKNOWN, Action, Command, Fetch, FileChange, Risk, Stream, Walk, shown
from shellguard.effects.options import Options
from shellguard.effects.programs._files import (
    MOST_FILES,
    arguments,
    change,
    is_folder,
    make_folder,
    read_start,
    visible_here,
)
from shellguard.effects.programs._transfer import upload
from shellguard.effects.programs.copying import copy_file, differs
from shellguard.effects.programs.remote import is_remote
from shellguard.effects.registry import reads

_VALUED = (
    "-e -f -B -T -M --rsh --filter --exclude --include --exclude-from --include-from --files-from --backup-dir "
    "--suffix --link-dest --compare-dest --copy-dest --chmod --chown --port --bwlimit --timeout --rsync-path "
    "--log-file --password-file --max-size --min-size --max-delete --temp-dir --partial-dir --info --out-format"
)
_MOST_LOOKED_AT = 10 * MOST_FILES


@reads("rsync")
def rsync(command: Command, walk: Walk) -> None:
    options = arguments(command, _VALUED, dry="-n --dry-run --list-only")
    if len(options.operands) < 2 or not all(options.operands):
        return
    *sources, destination = options.operands
    deletes = any(name == "--del" or name.startswith("--delete") for name, _ in options.given)
    recursive = options.has("-r", "-a", "-d", "--recursive", "--archive", "--dirs")
    urls = {word: word if "://" in word else f"ssh://{word}" for word in options.operands if is_remote(word)}
    for url in urls.values():
        walk.emit(Fetch(command, url))
    if is_remote(destination):
        upload(command, walk, urls[destination], (walk.content(word, command) for word in sources))
        walk.emit(Risk(command, "remote.write"))
        if deletes:
            walk.emit(Risk(command, "sync.remote_delete", f"deletes files in {shown(destination)}"))
    else:
        sync = _Sync(command, walk, options, deletes and recursive)
        for word in sources:
            sync.transfer(word, destination, sources, recursive)
    if options.has("--remove-source-files"):
        for word in sources:
            if is_remote(word):
                walk.emit(Risk(command, "sync.remote_delete", f"deletes files in {shown(word)}"))
            else:
                change(command, walk, Action.DELETE, [word], recursive=is_folder(command, walk, command.path(word)))


class _Sync:
    def __init__(self, command: Command, walk: Walk, options: Options, deletes: bool) -> None:
        self.command, self.walk, self.options, self.deletes = command, walk, options, deletes
        self.keeps = options.has("--ignore-existing")
        self.budget = _MOST_LOOKED_AT
        self.rules: list[tuple[bool, str]] = []  # whether to exclude, and what; the first that matches decides
        for name, value in options.given:
            if value and name in ("--exclude", "--include"):
                self.rules.append((name == "--exclude", value))
            elif value and name in ("-f", "--filter") and value[:2] in ("- ", "+ "):
                self.rules.append((value[0] == "-", value[2:]))
            elif value and name in ("--exclude-from", "--include-from"):
                lines = (read_start(command, walk, command.path(value)) or "").splitlines()
                self.rules += [(name == "--exclude-from", line) for line in lines if line[:1] not in "#;"]

    def transfer(self, word: str, destination: str, sources: list[str], recursive: bool) -> None:
        command, walk = self.command, self.walk
        remote, folder = is_remote(word), command.path(destination, follow=True)
        source, name = UNKNOWN if remote else command.path(word), re.split("[/:]", word)[-1]
        if self.options.has("-R", "--relative"):
            name = os.path.normpath(word.rpartition("/./")[2].rpartition(":")[2]).lstrip("/")
        name = "" if name in (".", "..") else name
        into = len(sources) > 1 or destination.endswith("/") or is_folder(command, walk, folder)
        target = f"{folder.rstrip('/')}/{name}".rstrip("/") or "/"
        if self.options.has("--files-from"):
            walk.emit(FileChange(command, Action.SCATTER, folder))
        elif not name or is_folder(command, walk, source) or (remote and is_folder(command, walk, target)):
            if recursive:
                self._tree(source, target, name, [command.path(other) for other in sources if other.endswith("/")])
        else:
            if into:
                make_folder(command, walk, target.rpartition("/")[0] or "/")
            target = target if into else command.path(destination)
            if remote:
                walk.emit(FileChange(command, Action.REPLACE, target))
                walk.write(target, Stream())
            elif not self._excludes(name, False):
                copy_file(command, walk, word, target, self.keeps)

    def _tree(self, source: str, target: str, name: str, merged: list[str]) -> None:
        command, walk = self.command, self.walk
        if visible_here(command, target) and not is_folder(command, walk, target):
            make_folder(command, walk, target)
            return
        changes: list[FileChange] = []
        sources = [source] if name else list(dict.fromkeys([source, *merged]))
        if visible_here(command, source + target) and os.path.isdir(source) and os.path.isdir(target):
            self._compare(sources, target, name, changes)
            if self.budget >= 0 and len(changes) <= MOST_FILES:
                for effect in changes:
                    walk.emit(effect)
                return
        # With no list of what arrives, anything there may be deleted.
        if self.deletes and (visible_here(command, target) and os.path.isdir(target)):
            for entry in sorted(os.listdir(target)):
                path = f"{target.rstrip('/')}/{entry}"
                if not self._is_protected(f"{name}/{entry}", os.path.isdir(path)):
                    walk.emit(FileChange(command, Action.DELETE, path, recursive=True, bulk=True))
        elif self.deletes and not visible_here(command, target):
            walk.emit(FileChange(command, Action.DELETE, target, recursive=True, bulk=True))
        walk.emit(FileChange(command, Action.SCATTER, target))

    def _excludes(self, name: str, folder: bool) -> bool:
        for excludes, pattern in self.rules:
            if folder or not pattern.endswith("/"):
                whole = pattern.removesuffix("/***").rstrip("/")
                subject = "/" + (name.lstrip("/") if "/" in whole or "**" in whole else name.rpartition("/")[2])
                if fnmatchcase(subject, whole if whole.startswith("/") else f"*/{whole}"):
                    return excludes
        return False

    def _is_protected(self, name: str, folder: bool) -> bool:
        return self._excludes(name, folder) and not self.options.has("--delete-excluded")

    def _compare(self, sources: list[str], target: str, above: str, changes: list[FileChange]) -> None:
        try:
            arriving = {entry.name: entry for folder in reversed(sources) for entry in os.scandir(folder)}
            present = os.listdir(target) if self.deletes else []
        except OSError:
            return
        self.budget -= len(arriving) + len(present)
        for name in sorted({*arriving, *present}) if self.budget >= 0 else ():
            path, entry, relative = f"{target.rstrip('/')}/{name}", arriving.get(name), f"{above}/{name}"
            info = lstat(path)
            is_dir = info is not None and stat.S_ISDIR(info.st_mode)
            arrives_dir = entry is not None and entry.is_dir(follow_symlinks=False)
            if entry is None or self._excludes(relative, arrives_dir):
                if self.deletes and info and not self._is_protected(relative, is_dir):
                    changes.append(FileChange(self.command, Action.DELETE, path, is_dir, bulk=True))
            elif info is None:
                changes.append(FileChange(self.command, Action.CREATE, path))
            elif is_dir and arrives_dir:
                below = [f"{folder}/{name}" for folder in sources if os.path.isdir(f"{folder}/{name}")]
                self._compare(below, path, relative, changes)
            elif is_dir:
                changes += [FileChange(self.command, Action.DELETE, path, True, bulk=True)] * self.deletes
            elif not self.keeps and (other := lstat(entry.path)):
                # rsync itself skips a file whose size and time agree.
                same = (other.st_size, other.st_mtime_ns) == (info.st_size, info.st_mtime_ns)
                newer = self.options.has("-u", "--update") and info.st_mtime > other.st_mtime
                if not newer and (not same or self.options.has("-c", "--checksum", "-I", "--ignore-times")):
                    changes.append(FileChange(self.command, Action.REPLACE, path, bulk=differs(entry.path, path)))
