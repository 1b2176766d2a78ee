"""Bringing a backup back. Checkpoints and logs are added to what is there, and replaced config is saved first."""

import gzip
import json
import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from shellguard import log, places
from shellguard.checkpoints import history, objects
from shellguard.checkpoints.store import open_store
from shellguard.checkpoints.usage import usage
from shellguard.config import files
from shellguard.config.schema import Checkpoints
from shellguard.errors import ShellguardError
from shellguard.upkeep import backup

# Nothing is extracted. A member is read only if it is a plain file with one of these names.
_NAMES = re.compile(
    r"backup\.json|config/(?:profiles/)?[^/]+\.(?:yaml|env|txt)|state/[^/]+\.json|logs/[^/]+\.jsonl[^/]*"
    r"|checkpoints/(?:format|(?:refs/checkpoints|undone)/[\w-]+|objects/[0-9a-f]{2}/[0-9a-f]{38})"
)
_LARGEST_MEMBER = 512 << 20
_OBJECTS = "checkpoints/objects/"
_REFS = f"checkpoints/{history.REFS}/"


@dataclass
class Restored:
    config: list[Path] = field(default_factory=list)  # files that differ from the backup's
    checkpoints: int = 0
    entries: int = 0
    damaged: int = 0  # objects that were already unreadable when the backup was taken
    previous: Path | None = None  # a backup of the config as it was


def restore(path: Path, *, dry_run: bool = False) -> Restored:
    # The whole archive is checked before anything changes.
    small = {name: data for name, data in _members(path) if not name.startswith(_OBJECTS)}
    _check_format(path, small)
    store = open_store(Checkpoints()).objects
    refs = _below(small, _REFS)
    new = refs.keys() - history.ids(store)
    settings = {places.config_dir() / name: data for name, data in _below(small, "config/").items()}
    changed = [file for file, data in settings.items() if not file.exists() or file.read_bytes() != data]
    logs = _missing_entries(_below(small, "logs/"))
    result = Restored(changed, len(new), sum(map(len, logs.values())))
    if dry_run:
        return result
    if refs:
        store.create()
        with store.locked():
            result.damaged = _add_objects(path, store)
            history.mark(store, ((id, True) for id in new & _below(small, "checkpoints/undone/").keys()))
            for id in new:
                store.replace(f"{history.REFS}/{id}", refs[id])
        with usage(store) as totals:  # counted, but pruned only later, under the limits that are restored below
            totals.added += store.take_added()
    for name, lines in logs.items():
        _add_entries(name, lines)
    for name, data in _below(small, "state/").items():
        if not (places.state_dir() / name).exists():  # the present one knows what was revoked since
            files.write(places.state_dir() / name, data)
    if any(file.exists() for file in changed):
        result.previous = backup.create(backup.new_path(backup.folder(), "before-restore"), state=False)
    with files.locked():
        for file in changed:
            files.write(file, settings[file], 0o600 if file == places.secrets_file() else None)
    return result


def _members(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                known = member.isreg() and _NAMES.fullmatch(member.name) and member.size <= _LARGEST_MEMBER
                content = archive.extractfile(member) if known else None
                if content is None:
                    raise ShellguardError(f"{path} is not a shellguard backup: it holds {member.name}")
                yield member.name, content.read()
            while stream.read(1 << 16):  # the checksum is at the very end
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ShellguardError(f"{path} is damaged, or is not a shellguard backup: {error}") from None


def _check_format(path: Path, small: dict[str, bytes]) -> None:
    try:
        formats = int(json.loads(small[backup.INDEX])["format"]), int(small.get("checkpoints/format", objects.FORMAT))
    except (KeyError, ValueError, TypeError):
        raise ShellguardError(f"{path} is not a shellguard backup") from None
    if formats[0] > backup.FORMAT or formats[1] > objects.FORMAT:
        raise ShellguardError(f"{path} was made by a newer shellguard; update first")


def _below(members: dict[str, bytes], prefix: str) -> dict[str, bytes]:
    return {name.removeprefix(prefix): data for name, data in members.items() if name.startswith(prefix)}


def _add_objects(path: Path, store: objects.Objects) -> int:
    """Each is stored under the hash of its content, so none can replace another. Returns how many were damaged."""
    damaged = 0
    for name, data in _members(path):
        if name.startswith(_OBJECTS):
            stored = ""
            with suppress(zlib.error):
                header, _, body = zlib.decompressobj().decompress(data, _LARGEST_MEMBER).partition(b"\0")
                stored = store.put(body, header.partition(b" ")[0]) if header else ""
            damaged += stored != name.removeprefix(_OBJECTS).replace("/", "")
    return damaged


def _missing_entries(saved: dict[str, bytes]) -> dict[str, list[bytes]]:
    lines: dict[str, list[bytes]] = {}
    for file, data in saved.items():
        lines.setdefault(file.partition(".jsonl")[0], []).extend(filter(log.parse, data.splitlines()))
    present = {line for name in lines for file in log.files(name) for line in file.read_bytes().splitlines()}
    return {name: missing for name in lines if (missing := [line for line in lines[name] if line not in present])}


def _add_entries(name: str, lines: list[bytes]) -> None:
    """Into the log's oldest file, which no running shell is appending to."""
    oldest = max([log.folder() / f"{name}.jsonl.1", *log.files(name)])
    lines = lines + (oldest.read_bytes().splitlines() if oldest.exists() else [])
    lines.sort(key=lambda line: (log.parse(line) or {}).get("time", 0))
    files.write(oldest, b"\n".join(lines) + b"\n", 0o600)
