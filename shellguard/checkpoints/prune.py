"""Keeping the store within its limits. Runs as a process of its own, never on a command's path."""

import json
import os
import sys
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shellguard.checkpoints import history, holdings
from shellguard.checkpoints.budget import MB, Meter, Progress
from shellguard.checkpoints.entries import scan
from shellguard.checkpoints.history import Checkpoint
from shellguard.checkpoints.journal import Saved
from shellguard.checkpoints.objects import UNCOMPRESSED, Busy, Objects
from shellguard.checkpoints.snapshot import read_cache
from shellguard.checkpoints.store import Store
from shellguard.checkpoints.usage import usage
from shellguard.config.schema import Checkpoints
from shellguard.errors import ShellguardError

# The order of eviction. Within a rank, the oldest goes first.
_SPENT, _IDLE_CACHE, _EDIT, _BUSY_CACHE, _LAST_COPY = range(5)
_HOUR, _MONTH = 3600, 30 * 86400


@dataclass
class Pruned:
    evicted: int = 0
    damaged: int = 0
    freed: int = 0
    size: int = 0


@dataclass
class _Holder:
    rank: int
    time: float
    needs: tuple[str, ...]
    checkpoint: Checkpoint | None = None
    cache: str = ""


def prune(store: Store, progress: Progress = None, patience: float = 3600) -> Pruned:
    objects = store.objects
    if not objects.exists():
        return Pruned()
    with objects.locked(alone=True, name="prune.lock", patience=patience):
        store.recover()
        return _Prune(objects, store.limits).run(progress)


class _Prune:
    def __init__(self, objects: Objects, limits: Checkpoints) -> None:
        self._objects, self._limits, self._result = objects, limits, Pruned()
        self._holders: list[_Holder] = []
        self._uses: Counter[str] = Counter()

    def run(self, progress: Progress) -> Pruned:
        objects, result = self._objects, self._result
        self._sizes = holdings.stored(objects)
        before = sum(self._sizes.values())
        time.sleep(0.02)  # so that what was stored just now is older than the stamp, by the file system's clock
        # With no save under way, whatever is needed later is either named here or stored again after the stamp.
        with objects.locked(alone=True, patience=3600), usage(objects) as totals:
            for name, info in scan(f"{objects.folder}/tmp").items():
                if info.st_size:  # left by a kill; an empty one may be a mark that is being written
                    objects.remove(f"tmp/{name}")
            objects.replace("pruned", b"")
            stamp = os.stat(f"{objects.folder}/pruned").st_mtime_ns
            journals, ids = holdings.journals(objects), history.ids(objects)
            caches = {name: read_cache(objects, f"folders/{name}") for name in objects.names("folders")}
            totals.size, totals.added = totals.size + totals.added, 0
        for journal in journals:
            self._uses.update(holdings.of_draft(objects, Saved.replay(journal)))
        self._read_checkpoints(ids)
        self._read_caches(caches)
        self._limit_counts()
        self._compress(progress)
        self._limit_size()
        holdings.sweep(objects, (oid for oid in self._sizes if not self._uses[oid]), stamp)
        result.size = sum(size for oid, size in self._sizes.items() if self._uses[oid])
        result.freed = max(0, before - result.size)
        with usage(objects) as totals:
            totals.size = result.size
            totals.counts = dict(Counter(each.checkpoint.project for each in self._holders if each.checkpoint))
        return result

    def _hold(self, holder: _Holder) -> None:
        self._holders.append(holder)
        self._uses.update(holder.needs)

    def _read_checkpoints(self, ids: list[str]) -> None:
        undone = history.undone(self._objects)
        for id in ids:
            try:
                checkpoint = history.read(self._objects, id)
                needs = tuple(holdings.of_checkpoint(self._objects, checkpoint))
            except ShellguardError:
                # Dropping is for what is really lost, not for a read that failed for want of memory or descriptors.
                if self._is_intact(id):
                    raise
                history.remove(self._objects, id)
                self._result.damaged += 1
                continue
            rank = _SPENT if checkpoint.minor or id in undone else _LAST_COPY if checkpoint.lost else _EDIT
            self._hold(_Holder(rank, checkpoint.time, needs, checkpoint))

    def _is_intact(self, id: str) -> bool:
        def raw(oid: str) -> bytes:
            return zlib.decompress(Path(self._objects.path(oid)).read_bytes())

        try:
            raw(json.loads(raw(history.commit_of(self._objects, id)).partition(b"\n\n")[2])["manifest"])
        except (FileNotFoundError, IsADirectoryError, ValueError, zlib.error):
            return False
        return True

    def _read_caches(self, caches: dict[str, tuple[str, str] | None]) -> None:
        for name, cache in caches.items():
            used = os.stat(f"{self._objects.folder}/folders/{name}").st_mtime
            if cache:
                with suppress(ShellguardError):  # a damaged cache is made again
                    rank = _BUSY_CACHE if time.time() - used < _HOUR else _IDLE_CACHE
                    self._hold(holder := _Holder(rank, used, tuple(holdings.of_snapshot(self._objects, cache[1]))))
                    holder.cache = f"folders/{name}"
                    if time.time() - used > _MONTH or not os.path.isdir(cache[0]):
                        self._evict([holder])
                    continue
            self._objects.remove(f"folders/{name}")

    def _evict(self, holders: Iterable[_Holder]) -> None:
        gone = set()
        for holder in holders:
            if holder.checkpoint:
                history.remove(self._objects, holder.checkpoint.id)
                self._result.evicted += 1
            elif not self._drop_cache(holder):
                continue
            gone.add(id(holder))
            self._uses.subtract(holder.needs)
        self._holders = [holder for holder in self._holders if id(holder) not in gone]

    def _drop_cache(self, holder: _Holder) -> bool:
        """A save that has used the cache since it was read relies on its objects without storing them again."""
        with self._objects.locked(alone=True, patience=3600):
            path = f"{self._objects.folder}/{holder.cache}"
            if os.stat(path).st_mtime >= os.stat(f"{self._objects.folder}/pruned").st_mtime:
                return False
            os.unlink(path)
        return True

    def _limit_counts(self) -> None:
        most = self._limits.max_snapshots
        projects = defaultdict(list)
        for holder in self._holders:  # newest first
            if holder.checkpoint:
                projects[holder.checkpoint.project].append(holder)
        for holders in projects.values():
            # The latest few stay whatever they hold, or old deletions would leave no room for undoing an edit.
            older = sorted(holders[max(1, most // 4) :], key=lambda holder: (holder.rank, holder.time))
            self._evict(older[: max(0, len(holders) - most)])

    def _limit_size(self) -> None:
        most = self._limits.max_total_size_mb * MB
        size = sum(size for oid, size in self._sizes.items() if self._uses[oid])
        if size <= most:
            return
        newest = next((holder for holder in self._holders if holder.checkpoint), None)
        uses, doomed = self._uses.copy(), []
        for holder in sorted(self._holders, key=lambda holder: (holder.rank, holder.time)):
            # Leaving some room saves a prune after every command, but is not worth a last copy.
            if size <= (most if holder.rank == _LAST_COPY else most * 0.9):
                break
            if holder is not newest:
                doomed.append(holder)
                uses.subtract(holder.needs)
                size -= sum(self._sizes.get(oid, 0) for oid in holder.needs if not uses[oid])
        self._evict(doomed)

    def _compress(self, progress: Progress) -> None:
        meter = Meter(progress, "compressing")
        for oid, size in self._sizes.items():
            if size > 4096 and self._uses[oid]:
                with open(self._objects.path(oid), "rb") as file:
                    if file.read(2) != UNCOMPRESSED:
                        continue
                    data = UNCOMPRESSED + file.read()
                with suppress(zlib.error, OSError):  # damaged, or the disk is full and evicting must go on
                    data = zlib.compress(zlib.decompress(data), 3)
                    self._objects.replace("tmp/compressed", data, sync=True)
                    self._swap_in(self._objects.path(oid))
                    self._sizes[oid] = os.stat(self._objects.path(oid)).st_blocks * 512
                meter.add(size)

    def _swap_in(self, path: str) -> None:
        """Keep the object's time, which tells the sweep whether a save wants it."""
        with self._objects.locked(alone=True, patience=3600):
            info = os.stat(path)
            os.utime(f"{self._objects.folder}/tmp/compressed", ns=(info.st_atime_ns, info.st_mtime_ns))
            os.rename(f"{self._objects.folder}/tmp/compressed", path)


if __name__ == "__main__":
    os.nice(10)
    with suppress(Busy):
        prune(Store(sys.argv[1], Checkpoints(**json.loads(sys.argv[2]))), patience=1)
