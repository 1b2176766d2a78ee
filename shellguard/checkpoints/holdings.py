"""Which objects each checkpoint, folder cache and open draft needs, and deleting those that none does."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from shellguard.checkpoints import history
from shellguard.checkpoints.entries import scan
from shellguard.checkpoints.history import Checkpoint
from shellguard.checkpoints.journal import Saved
from shellguard.checkpoints.objects import Objects
from shellguard.checkpoints.snapshot import Snapshot

_BATCH = 200  # objects deleted under one hold of the lock, which commands wait for


def stored(objects: Objects) -> dict[str, int]:
    """Every object, with the disk space that it takes."""
    folders = [name for name in objects.names("objects") if len(name) == 2]
    return {
        folder + name: info.st_blocks * 512
        for folder in folders
        for name, info in scan(f"{objects.folder}/objects/{folder}").items()
    }


def of_checkpoint(objects: Objects, checkpoint: Checkpoint) -> set[str]:
    commit = history.commit_of(objects, checkpoint.id)
    tree = objects.get(commit)[5:45].decode()
    return history.read_manifest(objects, checkpoint).blobs() | {commit, tree, checkpoint.manifest}


def of_snapshot(objects: Objects, oid: str) -> set[str]:
    snapshot = Snapshot.read(objects, oid)
    blobs = {blob for _, entry in snapshot.files(objects) for blob in (entry.data or "").split()}
    return blobs | {listing for _, listing in snapshot.folders.values()} | {oid}


def of_draft(objects: Objects, saved: Saved) -> set[str]:
    found = {blob for _, entry in saved.files(objects) for blob in (entry.data or "").split()}
    for oid in filter(None, saved.snapshots):
        found |= {oid, *(listing for _, listing in saved.snapshots[oid].folders.values())}
    return found


def journals(objects: Objects) -> list[bytes]:
    found = []
    for name in objects.names("drafts"):
        with suppress(FileNotFoundError):
            found.append(Path(objects.folder, "drafts", name).read_bytes())
    return found


def sweep(objects: Objects, unwanted: Iterable[str], older_than: int) -> None:
    """Delete objects, except those that a save has stored again since that time."""
    waiting = list(unwanted)
    while waiting:
        with objects.locked(alone=True, patience=3600):
            for path in map(objects.path, waiting[-_BATCH:]):
                with suppress(FileNotFoundError):
                    if os.stat(path).st_mtime_ns < older_than:
                        os.unlink(path)
        del waiting[-_BATCH:]
        time.sleep(0.004)  # lets waiting saves in
