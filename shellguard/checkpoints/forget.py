"""Removing saved content on request."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from shellguard.checkpoints import history, holdings
from shellguard.checkpoints.entries import Entry, is_file
from shellguard.checkpoints.journal import Saved
from shellguard.checkpoints.objects import Objects
from shellguard.checkpoints.prune import prune
from shellguard.checkpoints.seal import FORGOTTEN
from shellguard.checkpoints.snapshot import Snapshot, read_cache
from shellguard.checkpoints.store import Store
from shellguard.disk.paths import within


@dataclass
class Forgotten:
    versions: int = 0
    twins: set[str] = field(default_factory=set)  # other paths that had the very same content


@contextmanager
def _alone(store: Store) -> Iterator[None]:
    objects = store.objects
    with objects.locked(alone=True, name="prune.lock", patience=3600):
        store.recover()
        with objects.locked(alone=True):
            yield
    prune(store)


def _files(objects: Objects) -> Iterator[tuple[str, Entry]]:
    """Every file that the store knows of."""
    for checkpoint in history.newest_first(objects, []):
        for path, before, after, _ in history.read_manifest(objects, checkpoint).changes:
            yield from ((path, entry) for entry in (before, after) if entry and is_file(entry))
    for journal in holdings.journals(objects):
        yield from Saved.replay(journal).files(objects)
    for name in objects.names("folders"):
        if cache := read_cache(objects, f"folders/{name}"):
            yield from Snapshot.read(objects, cache[1]).files(objects)


def forget(store: Store, path: str) -> Forgotten:
    """Delete every saved version of a file, or of all in a folder, under whatever name it was saved."""
    objects, result = store.objects, Forgotten()
    if not objects.exists():
        return result
    with _alone(store):
        contents = {entry.data for inner, entry in _files(objects) if entry.data and within(inner, path)}
        blobs = {oid for data in contents for oid in data.split()}
        present = holdings.stored(objects).keys()
        result.versions = sum(data.split()[0] in present for data in contents)
        for inner, entry in _files(objects):
            if entry.data not in contents:
                blobs.difference_update((entry.data or "").split())  # a piece that another file has too
            elif not within(inner, path) and entry.data.split()[0] in present:
                result.twins.add(inner)

        def strip(entry: Entry | None) -> Entry | None:
            wanted = entry and is_file(entry) and entry.data in contents
            return entry._replace(data=None, why=FORGOTTEN) if entry and wanted else entry

        for name in objects.names("folders"):
            cache = read_cache(objects, f"folders/{name}")
            if cache and blobs & holdings.of_snapshot(objects, cache[1]):
                objects.remove(f"folders/{name}")
        for checkpoint in history.newest_first(objects, []):
            manifest = history.read_manifest(objects, checkpoint)
            changes = [each._replace(before=strip(each.before), after=strip(each.after)) for each in manifest.changes]
            if changes != manifest.changes:
                manifest.changes = changes
                history.write(objects, checkpoint, manifest)
        for oid in blobs:  # an open draft notices when it is sealed
            objects.remove(f"objects/{oid[:2]}/{oid[2:]}")
    return result


def clear(store: Store, project: str | None = None) -> int:
    """Delete all checkpoints, or one project's. Commands that are still running keep theirs. Gives the number."""
    objects = store.objects
    if not objects.exists():
        return 0
    with _alone(store):
        ids = history.ids(objects)
        if project:
            ids = [found.id for found in history.newest_first(objects, []) if found.belongs_to(project)]
        for id in ids:
            history.remove(objects, id)
        for name in objects.names("folders"):
            cache = read_cache(objects, f"folders/{name}")
            if not project or not cache or within(cache[0], project):
                objects.remove(f"folders/{name}")
    return len(ids)
