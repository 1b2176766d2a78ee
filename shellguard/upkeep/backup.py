"""Backups: a private .tar.gz of the config and the state."""

import io
import json
import os
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shellguard import __version__, log, places
from shellguard.checkpoints import history
from shellguard.checkpoints.store import open_store
from shellguard.config import files
from shellguard.config.schema import Checkpoints
from shellguard.errors import ShellguardError

FORMAT = 1
INDEX = "backup.json"
_CONFIG = ("*.yaml", "*.env", "*.txt", "profiles/*.yaml")
_SNAPSHOTS_KEPT = 10


def folder() -> Path:
    """Where the backups go that shellguard takes by itself."""
    return places.state_dir() / "backups"


def new_path(parent: Path, kind: str) -> Path:
    stem = places.private_dir(parent) / f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}"
    names = (Path(f"{stem}{f'_{number}' if number else ''}.tar.gz") for number in range(1000))
    return next(name for name in names if not name.exists())


def snapshot() -> Path:
    """A quick backup of the config alone, taken before it might change."""
    path = create(new_path(folder(), "config"), state=False)
    for old in sorted(folder().glob("config-*.tar.gz"))[:-_SNAPSHOTS_KEPT]:
        old.unlink()
    return path


def create(path: Path, *, state: bool = True) -> Path:
    if os.path.lexists(path):
        raise ShellguardError(f"{path} exists already")
    if not path.parent.is_dir():
        raise ShellguardError(f"there is no folder {path.parent}")
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".shellguard-", delete=False) as file:
        try:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as archive:
                for name, data in _members(state):
                    member = tarfile.TarInfo(name)
                    member.size, member.mode, member.mtime = len(data), 0o600, int(time.time())
                    archive.addfile(member, io.BytesIO(data))
            file.flush()
            os.fsync(file.fileno())
            os.replace(file.name, path)
        except BaseException:
            os.unlink(file.name)
            raise
    return path


def _members(state: bool) -> Iterator[tuple[str, bytes]]:
    yield INDEX, json.dumps({"format": FORMAT, "version": __version__}).encode()
    with files.locked():
        settings = list(_read("config", places.config_dir(), *_CONFIG))
    yield from settings
    if state:
        yield from _read("state", places.state_dir(), "*.json")
        yield from _read("logs", log.folder(), "*.jsonl*")
        yield from _checkpoints()


def _checkpoints() -> Iterator[tuple[str, bytes]]:
    store = open_store(Checkpoints())
    if store.objects.exists():
        store.recover()
        # The lock keeps pruning out. A ref is written after its objects, so read refs first and none lacks any.
        with store.objects.locked():
            patterns = ("format", f"{history.REFS}/*", "undone/*", "objects/??/*")
            yield from _read("checkpoints", Path(store.objects.folder), *patterns)


def _read(prefix: str, root: Path, *patterns: str) -> Iterator[tuple[str, bytes]]:
    for pattern in patterns:
        for path in sorted(root.glob(pattern)):
            with suppress(FileNotFoundError):  # rotated or dropped just now
                yield f"{prefix}/{path.relative_to(root)}", path.read_bytes()
