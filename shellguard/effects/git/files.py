"""The work tree and the index: which files a checkout overwrites, and which of them hold uncommitted work."""

import os
import stat
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

import pygit2
from pygit2.enums import FileStatus

from shellguard.disk.paths import lstat
from shellguard.effects.git import history
from shellguard.effects.git.call import Call, CannotTell
from shellguard.effects.git.pathspec import Pathspec
from shellguard.effects.model import Action
from shellguard.effects.programs._files import MOST_FILES
from shellguard.text import listing

STAGED = FileStatus.INDEX_NEW | FileStatus.INDEX_MODIFIED | FileStatus.INDEX_DELETED | FileStatus.INDEX_TYPECHANGE
UNSTAGED = FileStatus.WT_MODIFIED | FileStatus.WT_DELETED | FileStatus.WT_TYPECHANGE | FileStatus.CONFLICTED
# Up to this many files, asking about each is quicker than the status of the whole tree.
_ASKED_SINGLY = 64
_STOPPED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")


def _files_in(entry: pygit2.Object, name: str) -> Iterator[str]:
    if isinstance(entry, pygit2.Tree):
        for inner in entry:
            yield from _files_in(inner, f"{name}/{os.fsdecode(inner.raw_name or b'')}")
    else:
        yield name


class Files:
    def __init__(self, call: Call) -> None:
        if call.tree is None:
            raise CannotTell("its repository has no work tree")
        self.call, self.tree, self.index = call, call.tree, call.repo.index
        self.index.read(False)

    def path(self, name: str) -> str:
        return f"{self.tree.rstrip('/')}/{name}"

    def spec(self, words: list[str], cwd: str | None = None) -> Pathspec:
        return Pathspec(words, cwd or self.call.cwd, self.tree)

    def everything(self) -> Pathspec:
        return self.spec([":/"])

    def _rows(self, root: str) -> Iterator[range]:
        """Where the sorted index lists a file, or all that is below a folder."""
        rows = range(len(self.index))
        if not root:
            yield rows
            return
        for bounds in ((root, root + "\1"), (root + "/", root + "0")):
            yield range(*(bisect_left(rows, os.fsencode(end), key=self._key) for end in bounds))

    def _key(self, row: int) -> bytes:
        return os.fsencode(self.index[row].path)

    def below(self, root: str) -> set[str]:
        return {self.index[row].path for rows in self._rows(root) for row in rows}

    def tracked(self, spec: Pathspec) -> list[str]:
        return sorted({name for root in set(spec.roots) for name in self.below(root) if name in spec})

    def status(self, spec: Pathspec) -> dict[str, int]:
        """The tracked files that differ between HEAD, the index and the disk."""
        size = sum(len(rows) for root in set(spec.roots) for rows in self._rows(root))
        if "" not in spec.roots and size <= _ASKED_SINGLY:
            # A file that was taken out of the index is still in HEAD.
            head = None if self.call.repo.head_is_unborn else self.call.repo.head.peel(pygit2.Commit)
            present = [root for root in spec.roots if head and root in head.tree]
            committed = (name for root in present if head for name in _files_in(head.tree[root], root) if name in spec)
            found = {name: self.call.repo.status_file(name) for name in {*self.tracked(spec), *committed}}
        else:
            found = dict(self.call.repo.status(untracked_files="no"))
        return {name: flags for name, flags in found.items() if flags and name in spec}

    def _differences(self, source: pygit2.Tree, spec: Pathspec) -> set[str]:
        head = history.commit(self.call, "HEAD")
        diff = source.diff_to_tree(head.tree) if head else source.diff_to_tree()
        return {name for delta in diff.deltas if (name := delta.old_file.path) in spec}

    def overwrite(
        self, rule: str, spec: Pathspec, source: pygit2.Tree | None, *, overlay: bool = False, index: bool = True
    ) -> list[str]:
        """Emit what a checkout from a tree, or else from the index, does to the disk. Gives the staged work lost.

        With `overlay`, files that the source lacks stay. Without `index`, staged content stays.
        """
        status = self.status(spec)
        if source is None:
            self.discard(rule, {name: True for name, flags in status.items() if flags & UNSTAGED}, status)
            return []
        names = {name: name in source for name in status.keys() | self._differences(source, spec)}
        names = {name: kept for name, kept in names.items() if kept or (not overlay and name in self.index)}
        if not overlay:
            names |= {name: name in source for name in self.added_earlier if name in spec}
        changing = {name: kept for name, kept in names.items() if not (kept and self.holds(name, source[name].id))}
        self.discard(rule, changing, status)
        return self.staged_only(status, names, source) if index else []

    @cached_property
    def added_earlier(self) -> set[str]:
        """The untracked files that an earlier `git add` of the line makes tracked, so that a reset deletes them."""
        earlier = self.call.earlier
        specs = [self.spec(words, cwd) for words, cwd, untracked in earlier.added + earlier.intended if untracked]
        new = (name for name, flags in self.call.repo.status().items() if flags & FileStatus.WT_NEW) if specs else ()
        return {name for name in new if any(name in spec for spec in specs)}

    def holds(self, name: str, blob: pygit2.Oid) -> bool:
        info = lstat(self.path(name))
        if info is None or not stat.S_ISREG(info.st_mode) or info.st_size > 1 << 20:
            return False
        return bool(pygit2.hashfile(self.path(name)) == blob) and not info.st_mode & stat.S_IXUSR

    def discard(self, rule: str, names: dict[str, bool], status: dict[str, int]) -> None:
        """Each file is replaced (True) or deleted (False)."""
        saved, many = self.saved_earlier(), len(names) > MOST_FILES
        stopped = max((info.st_mtime_ns for path in self.call.own(*_STOPPED) if (info := lstat(path))), default=0)
        for name, stays in sorted(names.items()):
            path, flags = self.path(name), status.get(name, 0)
            info = lstat(path)
            folder = info is not None and stat.S_ISDIR(info.st_mode)
            if folder and (os.access(path + "/.git", os.F_OK) or not stays):
                continue
            dirty = info is not None and (bool(flags) or name not in self.index) and not saved(name, flags)
            # What a stopped merge wrote itself, the same merge would write again.
            if dirty and info and info.st_mtime_ns <= stopped and flags and not flags & FileStatus.WT_MODIFIED:
                dirty = False
            if dirty or not many:
                action = Action.REPLACE if stays and not folder else Action.DELETE
                self.call.changes(action, path, recursive=folder, rule=rule if dirty else None)
        if many:
            self.call.changes(Action.SCATTER, self.tree)

    def staged_only(self, status: dict[str, int], names: Iterable[str], source: pygit2.Tree | None = None) -> list[str]:
        """Staged content that is neither committed nor on the disk."""
        saved, lost = self.saved_earlier(), []
        for name in sorted(names):
            flags = status.get(name, 0)
            if flags & STAGED and flags & UNSTAGED and name in self.index and not saved(name, flags):
                with suppress(KeyError):
                    if not (source and name in source and source[name].id == self.index[name].id):
                        lost.append(name)
        return [f"staged changes to {listing(lost)}"] if lost else []

    def saved_earlier(self) -> "_Saved":
        return _Saved(self)


class _Saved:
    """Whether an earlier command of the line has committed or stashed a file's changes."""

    def __init__(self, files: Files) -> None:
        earlier, self._index = files.call.earlier, files.index
        self._specs = [(files.spec(words, cwd), new) for words, cwd, new in earlier.stashed + earlier.committed]
        self._staged, self._repo = bool(earlier.committed), files.call.repo
        self._added = files.added_earlier if self._specs else set()

    def __call__(self, name: str, flags: int = 0) -> bool:
        if self._staged and flags & STAGED and not flags & UNSTAGED:
            return True
        return any(
            name in spec
            and (name in self._index or name in self._added or (untracked and not self._repo.path_is_ignored(name)))
            for spec, untracked in self._specs
        )
