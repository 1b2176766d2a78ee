"""A checkpoint and restore in a scratch store, and the health of the real one."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from shellguard import places
from shellguard.checkpoints import history
from shellguard.checkpoints.objects import Objects
from shellguard.checkpoints.plan import make_plan
from shellguard.checkpoints.restore import restore
from shellguard.checkpoints.store import Store, open_store
from shellguard.config.schema import Checkpoints
from shellguard.disk.paths import shorten
from shellguard.errors import ShellguardError
from shellguard.server.overview import require_usable_store
from shellguard.text import count, size
from shellguard.upkeep.doctor import probe
from shellguard.upkeep.doctor.result import Result

_NEWEST = 20  # checkpoints that are read
_OBJECTS_READ = 10  # of each; the rest need only be there
_LITTLE_ROOM = 200 << 20


def check_restore(scratch: Path) -> Iterator[Result]:
    project, content = probe.new_project(scratch), os.urandom(64)
    file, folder = project / "notes", str(project)
    file.write_bytes(content)
    store = Store(f"{project.parent}/store", Checkpoints())
    draft = store.begin(label="doctor", cwd=folder, project=folder, session="doctor")
    gaps = draft.save([str(file)])
    file.unlink()
    draft.seal()
    if gaps:
        raise ShellguardError(f"a small file could not be saved: {gaps[0].reason}")
    plan = make_plan(store.objects, list(history.newest_first(store.objects)))
    restore(store, plan, label="doctor", cwd=folder, session="doctor")
    if not file.exists() or file.read_bytes() != content:
        raise ShellguardError("a deleted file did not come back as it was")
    yield Result("checkpoints", "ok", "a deleted file came back as it was")


def check_store() -> Iterator[Result]:
    where = shorten(f"{places.state_dir()}/checkpoints", "/")
    try:
        require_usable_store()
        objects = open_store(Checkpoints()).objects
        objects.create()
        with objects.locked(patience=5):
            _write_and_read(objects)
            damaged = _damaged(objects)
    except (ShellguardError, OSError) as error:
        yield Result(
            "store", "failure", f"nothing can be saved: {error}", f"Make {where} writable, with room to spare."
        )
        return
    if damaged:
        detail = f"{count(damaged, 'checkpoint')} of the newest {_NEWEST} cannot be restored in full"
        remedy = "Check the disk, and restore what you still need. `shellguard checkpoints clear` then starts afresh."
        yield Result("store", "failure", detail, remedy)
    elif (free := objects.free_space()) < _LITTLE_ROOM:
        yield Result("store", "warning", f"only {size(free)} is free for {where}", "Free some space on that disk.")
    else:
        total = count(len(history.ids(objects)), "checkpoint")
        yield Result("store", "ok", f"{where} is writable and sound: {total}, {size(free)} free")


def _write_and_read(objects: Objects) -> None:
    oid = objects.put(os.urandom(32))
    try:
        objects.get(oid)
    finally:
        os.unlink(objects.path(oid))


def _damaged(objects: Objects) -> int:
    unreadable: list[str] = []
    for checkpoint in islice(history.newest_first(objects, unreadable), _NEWEST):
        try:
            for number, oid in enumerate(history.read_manifest(objects, checkpoint).blobs()):
                if number < _OBJECTS_READ or not os.path.exists(objects.path(oid)):
                    objects.get(oid)
        except ShellguardError:
            unreadable.append(checkpoint.id)
    return len(unreadable)
