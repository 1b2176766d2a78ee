"""Working out what a restore would do, by reverting checkpoints, newest first, on a picture of the disk."""

import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shellguard.checkpoints import entries, gitfiles, history
from shellguard.checkpoints.compare import ANY_MODE
from shellguard.checkpoints.entries import MOVED, REGENERABLE, Change, Entry, is_dir, is_file, parent_of
from shellguard.checkpoints.folders import Folders
from shellguard.checkpoints.history import Checkpoint, Manifest
from shellguard.checkpoints.objects import Objects, object_id
from shellguard.checkpoints.picture import Picture
from shellguard.disk.paths import lineage, within

CHANGED = "changed since"


class Step(NamedTuple):
    path: str
    now: Entry | None
    target: Entry | None  # a file's content comes from `at` on disk, else from the store


@dataclass
class Plan:
    checkpoints: Sequence[Checkpoint]
    only: Sequence[str] = ()
    force: bool = False
    steps: list[Step] = field(default_factory=list)  # a folder comes before its content
    merged: dict[str, bytes] = field(default_factory=dict)  # content that is in no checkpoint as such
    kept: dict[str, str] = field(default_factory=dict)  # someone else's work is in the way
    missing: dict[str, str] = field(default_factory=dict)  # cannot be restored
    notes: dict[str, str] = field(default_factory=dict)  # not as before, but no work is missing
    matched: bool = False  # the checkpoints hold something of `only`


def make_plan(
    objects: Objects, checkpoints: Sequence[Checkpoint], only: Sequence[str] = (), force: bool = False
) -> Plan:
    """`checkpoints` come newest first. With `only`, those paths and what is below them. `force` keeps nothing."""
    plan = Plan(checkpoints, only, force)
    with objects.locked(), Folders() as folders:
        picture = Picture(folders)
        for checkpoint in checkpoints:
            _Revert(objects, plan, picture, history.read_manifest(objects, checkpoint)).run()
        leaving = {entry.at for path, entry in picture.wanted.items() if entry and entry.at != path}
        for path, target in sorted(picture.wanted.items()):
            now = picture.on_disk(path)
            if target and now and is_file(target) and is_file(now):
                is_stored = not target.at and path not in plan.merged
                if is_stored and path not in leaving and picture.has_content(now, target):
                    target = target._replace(at=path)
                if target.at == path and (target.access, target.mtime) == (now.access, now.mtime):
                    continue
            elif entries.same(now, target):
                continue
            plan.steps.append(Step(path, now, target))
    return plan


def content(objects: Objects, plan: Plan, path: str, entry: Entry) -> Iterable[bytes]:
    """The content of a file in a plan."""
    if entry.at:
        return entries.chunks(entry.at, entry.size)
    return [plan.merged[path]] if path in plan.merged else objects.content(entry.data or "")


class _Revert:
    """Reverts one checkpoint in the picture."""

    def __init__(self, objects: Objects, plan: Plan, picture: Picture, manifest: Manifest) -> None:
        self._objects, self._plan, self._picture, self._parents = objects, plan, picture, manifest.parents
        self._all = {change.path: change for change in manifest.changes}
        chosen = {path for path in self._all if not plan.only or any(within(path, place) for place in plan.only)}
        # Asking for a file by name must not take another's only copy away.
        self._holders = {old.at: path for path, old, _, _ in manifest.changes if old and old.at not in ("", path)}
        self._changes = [change for change in manifest.changes if change.path in chosen]
        plan.matched = plan.matched or bool(chosen)

    def run(self) -> None:
        picture = self._picture
        targets: dict[str, Entry | None] = {}
        for change in self._changes:
            self._decide(change, targets)
        self._spare_repositories(targets)
        self._spare_holders(targets)
        for path, target in targets.items():  # a moved file leaves the place that it went to
            if target and (old := self._all[path].before) and old.at not in ("", path) and old.at not in targets:
                picture.set(old.at, None)
        for path in sorted(targets, reverse=True):
            if is_dir(picture.get(path)) and not is_dir(targets[path]) and not self._can_empty(path):
                del targets[path]
            elif targets[path] is None:
                picture.set(path, None)
        for path, target in sorted(targets.items()):
            if target and self._make_parents(path):
                picture.set(path, target)

    def _keep(self, change: Change, why: str = CHANGED) -> None:
        if not change.minor:
            self._plan.kept[change.path] = why

    def _decide(self, change: Change, targets: dict[str, Entry | None]) -> None:
        path, old, new, _ = change
        picture, force = self._picture, self._plan.force
        now = picture.get(path)
        stayed = old is not None and old.at in ("", path) and path not in self._holders
        if old and new and now and stayed and entries.same_content(old, new) and now.kind == old.kind:
            # Only the mode or time changed, and those can go back even if the content has changed since.
            if not force or old.data is None or is_dir(old):
                if force or new.uid == ANY_MODE or now.access in (new.access, old.access):
                    mtime = old.mtime if now.mtime == new.mtime else now.mtime
                    targets[path] = now._replace(mode=old.mode, uid=old.uid, gid=old.gid, mtime=mtime)
                elif not change.only_time:
                    self._keep(change)
                return
        elif stayed and change.only_time and not force:
            return
        if old is None and self._is_shared_object(path):
            return
        # The stashes are the lines of a log, and the newest stays on top.
        if path.endswith("/refs/stash") and path.removesuffix("refs/stash") + "logs/refs/stash" in self._plan.merged:
            return
        if now is None and old and not force and self._was_packed_since(change):
            self._keep(change)
        elif now is None or force or self._is(path, now, new) or (is_dir(now) and is_dir(old or new)):
            self._aim(change, now, targets)
        elif not self._is(path, now, old) and not self._merge(change, now, targets):
            self._keep(change, CHANGED if new is None or new.kind else "changed when nothing was watching")

    def _aim(self, change: Change, now: Entry | None, targets: dict[str, Entry | None]) -> None:
        path, old, _, minor = change
        if old and old.at not in ("", path):
            source = self._picture.get(old.at)
            left = self._all[old.at].after if old.at in self._all else old
            if not source or not is_file(source):
                if not entries.same_content(now, old):
                    self._plan.missing[path] = f"it was moved to {old.at}, and is gone from there"
            elif self._plan.force or self._picture.has_content(source, left) or entries.same_content(source, old):
                targets[path] = source._replace(mode=old.mode, uid=old.uid, gid=old.gid)
                if (
                    source.size != old.size
                    or abs(source.mtime - old.mtime) > 2e9
                    or (source.inode == old.inode and source.mtime != old.mtime)
                ):
                    self._plan.missing[path] = "it goes back, but was written to after the move"
            elif not entries.same_content(now, old):
                self._keep(change, f"it was moved to {old.at}, and has changed there")
        elif old and old.data is None:
            why = "it was moved out of sight" if old.why == MOVED else f"not saved: {old.why or 'only its mode was'}"
            if not entries.same_content(now, old):
                (self._plan.notes if minor or old.why in REGENERABLE else self._plan.missing)[path] = why
        else:
            targets[path] = old
            self._plan.merged.pop(path, None)
            if self._plan.force and is_dir(old) and is_dir(now) and change.after is None:
                for extra in self._picture.children(path):
                    if extra not in self._all:
                        self._remove_all(extra)

    def _is(self, path: str, now: Entry, other: Entry | None) -> bool:
        if other is None or now.mode != other.mode or path in self._plan.merged:
            return False
        if self._picture.has_content(now, other):
            return True
        if gitfiles.is_index(path) and is_file(now) and other.data is not None:
            return gitfiles.same_index(self._objects, self._read(path, now), self._read("", other))
        return False

    def _read(self, path: str, entry: Entry | None) -> bytes:
        return b"".join(content(self._objects, self._plan, path, entry)) if entry else b""

    def _merge(self, change: Change, now: Entry, targets: dict[str, Entry | None]) -> bool:
        path, old, new, _ = change
        if not gitfiles.is_mergeable(path) or gitfiles.is_index(path):
            return False
        if not all(is_file(entry) for entry in (old or now, new or now, now)):
            return False
        if any(entry and entry.data is None for entry in (old, new)):
            return False
        merged, kept = gitfiles.merge(path, self._read("", old), self._read("", new), self._read(path, now))
        self._plan.kept |= {f"{parent_of(path)}/{ref}": CHANGED for ref in kept}
        if merged != self._read(path, now):
            self._plan.merged[path] = merged
            targets[path] = now._replace(at="", data="", size=len(merged), links=1)
        return True

    def _was_packed_since(self, change: Change) -> bool:
        """Whether this is a ref that has moved on and been packed. A loose file would hide those commits."""
        file = gitfiles.packed_refs_of(change.path)
        if file is None or file in self._picture.wanted or not os.path.isfile(file):
            return False
        value = gitfiles.packed_value(change.path, Path(file).read_bytes())
        # The command may have moved the ref and packed it itself.
        left = self._all[file].after if file in self._all else None
        if value is None or value == gitfiles.packed_value(change.path, self._read("", left)):
            return False
        known = [entry.data for entry in (change.before, change.after) if entry]
        return object_id(value + b"\n") not in known

    def _is_shared_object(self, path: str) -> bool:
        """Later commits may need the objects that a command added to a repository, and they harm nothing."""
        repository = gitfiles.holds_objects_of(path)
        return repository is not None and (repository not in self._all or is_dir(self._all[repository].before))

    def _spare_repositories(self, targets: dict[str, Entry | None]) -> None:
        """A repository that the command made goes whole or not at all."""
        for folder in [path for path, target in targets.items() if target is None and path.endswith(".git")]:
            inside = self._picture.below(folder) if is_dir(self._picture.get(folder)) else []
            if not self._plan.force and any(path not in targets for path in inside):
                for path in (folder, *inside):
                    targets.pop(path, None)
                    self._plan.kept.pop(path, None)
                self._plan.kept[folder] = "the repository has been used since"

    def _spare_holders(self, targets: dict[str, Entry | None]) -> None:
        """A moved file that cannot go back stays where it is."""
        waiting = list(self._holders.values())
        while waiting:
            path = waiting.pop()
            old = self._all[path].before
            assert old
            if path in targets and not self._is_free(path, targets):
                self._keep(self._all[path], "something else is in its place")
                del targets[path]
            if path not in targets and old.at in targets and is_file(self._picture.get(old.at)):
                self._keep(self._all[old.at], f"it is the only copy of {path}")
                del targets[old.at]
                waiting += [old.at] if old.at in self._holders.values() else []

    def _is_free(self, path: str, targets: dict[str, Entry | None]) -> bool:
        get = self._picture.get
        if is_dir(get(path)) and not self._plan.force:
            return all(inner in targets for inner in self._picture.below(path))
        return all(is_dir(targets.get(up)) or is_dir(get(up)) or not get(up) for up in lineage(parent_of(path)))

    def _can_empty(self, folder: str) -> bool:
        children = self._picture.children(folder)
        if children and self._plan.force and not any(within(holder, folder) for holder in self._holders):
            self._remove_all(folder)
        elif children:
            change = self._all[folder]
            if change.before:
                self._keep(change, "a folder with other files is in its place")
            elif not change.minor and any(path not in self._all for path in children):
                self._plan.notes[folder] = "it holds files that the command did not make"
            return False
        return True

    def _remove_all(self, top: str) -> None:
        for path in [*(self._picture.below(top) if is_dir(self._picture.get(top)) else ()), top]:
            self._picture.set(path, None)

    def _make_parents(self, path: str) -> bool:
        gone = []
        for folder in lineage(parent_of(path)):
            now = self._picture.get(folder)
            if is_dir(now):
                break
            if now:
                what = "a link" if stat.S_ISLNK(now.mode) else "a file"
                self._plan.missing[path] = f"{folder} is {what} now"
                return False
            gone.append(folder)
        for folder in gone:
            old = self._all[folder].before if folder in self._all else self._parents.get(folder)
            self._picture.set(folder, old if is_dir(old) else Entry(stat.S_IFDIR | 0o700, os.getuid(), os.getgid()))
        return True
