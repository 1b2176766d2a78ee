"""What differs between what a draft saved and what is on disk now."""

import os
import stat
from collections.abc import Iterator

from shellguard.checkpoints import entries, gitfiles
from shellguard.checkpoints.budget import MB, Allowance
from shellguard.checkpoints.entries import UNKNOWN, Entry, is_dir, is_file, parent_of
from shellguard.checkpoints.journal import Root, Saved
from shellguard.checkpoints.objects import Objects
from shellguard.checkpoints.snapshot import signature
from shellguard.disk.paths import lineage

Pair = tuple[Entry | None, Entry | None]
ANY_MODE = -1  # as an owner: the entry was out of reach, so its mode and owner are not known


class Comparison:
    def __init__(self, objects: Objects, saved: Saved) -> None:
        self._objects, self._saved = objects, saved
        self._hashing = Allowance(2000, 32 * MB)  # beyond this, size and time stand for the content
        self._folders = {"": True}

    def pairs(self) -> dict[str, Pair]:
        saved = self._saved
        found: dict[str, Pair] = {}
        for path, root in saved.roots.items():
            # Half a node_modules is worse than none.
            if not (root.minor and saved.dropped and any(place in saved.dropped for place in lineage(path))):
                found.update(self._compare(path, root))
        for path, entry in saved.dropped.items():
            if not entries.same_content(entry, now := self.look(path)):
                found[path] = (entry, now)
        for path, first in saved.modes.items():
            if path in found:
                old, new = found[path]
            elif (new := self.look(path)) is UNKNOWN:
                old, new = first, first._replace(uid=ANY_MODE)
            else:
                old = new
            if old and old.kind == first.kind and (path in found or new and new.access != first.access):
                at = path if is_file(old) and path not in found else ""
                found[path] = (old._replace(mode=first.mode, uid=first.uid, gid=first.gid, at=at), new)
        return found

    def look(self, path: str) -> Entry | None:
        """What is at this very path: nothing, if a link has replaced a folder above it."""
        folder = parent_of(path)
        if folder not in self._folders:
            self._folders[folder] = os.path.realpath(folder) == folder
        try:
            return entries.look(path) if self._folders[folder] else None
        except OSError:
            return UNKNOWN

    def _compare(self, top: str, root: Root) -> Iterator[tuple[str, Pair]]:
        snapshot = self._saved.snapshot(self._objects, root)
        own = parent_of(self._objects.folder)
        stack = [(top, root.entry, self.look(top))]
        while stack:
            path, old, new = stack.pop()
            if path != top and (path in self._saved.roots or path == own):
                continue
            if old and path in snapshot.holes:
                old = old._replace(data=None, why=snapshot.holes[path])
                if not entries.same(old, new):
                    yield path, (old, new)
                continue
            if pair := self._differing(path, old and self._saved.complete(old), new):
                yield path, pair
            if not is_dir(old) and not is_dir(new):
                continue
            try:
                found = entries.scan(path) if is_dir(new) else {}
                missing = UNKNOWN if new is UNKNOWN else None
            except OSError:
                found, missing = {}, UNKNOWN
            if found and snapshot.folders.get(path, ("",))[0] == signature(found):
                for name, info in found.items():
                    if stat.S_ISDIR(info.st_mode):
                        entry = entries.describe(f"{path}/{name}", info)
                        stack.append((f"{path}/{name}", entry, entry))
                continue
            listing = snapshot.listing(self._objects, path)
            for name in listing.keys() | found.keys():
                inner = f"{path}/{name}"
                now = entries.describe(inner, found[name]) if name in found else missing
                stack.append((inner, listing.get(name), now))

    def _differing(self, path: str, old: Entry | None, new: Entry | None) -> Pair | None:
        if new is None or not is_file(new):
            return None if entries.same(old, new) else (old, new)
        if old and is_file(old):
            if entries.untouched(old, new):
                return None
            if old.data is None and old.identity == new.identity:
                return None if old.access == new.access else (old._replace(at=path), new)
        if gitfiles.is_mergeable(path):
            new = entries.with_content(path, new, self._objects.put)
        elif (old and old.data is not None and old.size == new.size) or self._hashing.take(new.size):
            new = entries.with_content(path, new)
        # An equal file that was moved here is a change still: it may have to go back.
        if old and old.data is not None and entries.same(old, new) and old.identity == new.identity:
            return None
        return old, new
