"""Private, rotated JSON lines."""

import fcntl
import json
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from shellguard import places
from shellguard.redact import redact

FORMAT = 1
LEVELS = ("debug", "info", "warning", "error")
MAX_BYTES = 5 << 20
OLD_FILES = 4
_LONGEST_TEXT = 8000
_LONGEST_LIST = 100

Entry = dict[str, Any]
_complained = False
_redact_short = lru_cache(128)(redact)  # most fields are the same from one entry to the next


def folder() -> Path:
    return places.state_dir() / "logs"


def record(name: str, level: str, *, redacted: bool = True, **fields: object) -> None:
    """Append one entry to the log `name` ("decisions", "errors", ...). Strings are redacted unless told not to.

    It never raises: a log that cannot be written must not stop a verdict.
    """
    global _complained
    try:
        entry = {"v": FORMAT, "time": round(time.time(), 3), "level": level}
        entry |= {key: _clean(value, redacted) for key, value in fields.items()}
        _append(f"{places.state_dir()}/logs/{name}.jsonl", (json.dumps(entry) + "\n").encode())
    except Exception as error:
        if not _complained:
            _complained = True
            with suppress(OSError, ValueError):
                print(f"shellguard: cannot write the {name} log: {error}", file=sys.stderr)


def _clean(value: object, redacted: bool) -> object:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple | set | frozenset):
        return [_clean(item, redacted) for item in list(value)[:_LONGEST_LIST]]
    if isinstance(value, Mapping):
        return {str(key): _clean(item, redacted) for key, item in value.items()}
    # Cutting first could leave half a secret that no pattern knows.
    text = str(value)
    if redacted:
        text = _redact_short(text) if len(text) < 100 else redact(text)
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}... [{len(text):,} characters]"


def _append(path: str, line: bytes) -> None:
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT
    try:
        fd = os.open(path, flags, 0o600)
    except FileNotFoundError:
        places.private_dir(folder())
        fd = os.open(path, flags, 0o600)
    try:
        # One write to a file opened for appending does not mix with another process's.
        if os.write(fd, line) < len(line):
            raise OSError("the disk is full")
        if os.lseek(fd, 0, os.SEEK_CUR) > MAX_BYTES:
            _rotate(fd, path)
    finally:
        os.close(fd)


def _rotate(fd: int, path: str) -> None:
    with suppress(BlockingIOError, FileNotFoundError):  # another process is doing it, or has
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(fd), os.stat(path)):
            for age in range(OLD_FILES - 1, 0, -1):
                with suppress(FileNotFoundError):
                    os.replace(f"{path}.{age}", f"{path}.{age + 1}")
            os.replace(path, f"{path}.1")


def names() -> list[str]:
    return sorted({path.name.partition(".jsonl")[0] for path in folder().glob("*.jsonl*")})


def files(name: str) -> list[Path]:
    """The files of one log, newest first."""
    paths = (folder() / f"{name}.jsonl{f'.{age}' if age else ''}" for age in range(OLD_FILES + 1))
    return [path for path in paths if path.exists()]


def parse(line: bytes) -> Entry | None:
    """None for a line that a crash or a full disk cut short. An entry appended to such a line is still found."""
    for start in (0, max(0, line.rfind(b'{"v": '))):
        with suppress(ValueError):
            entry = json.loads(line[start:])
            if isinstance(entry, dict) and isinstance(entry.get("time"), int | float):
                return entry
    return None


def matches(entry: Entry, since: float = 0, level: str = "debug") -> bool:
    return entry["time"] >= since and entry.get("level") not in LEVELS[: LEVELS.index(level)]


def _newest_first(name: str, since: float) -> Iterator[Entry]:
    for path in files(name):
        with suppress(FileNotFoundError):  # rotated away meanwhile
            if path.stat().st_mtime + 2 >= since:
                yield from filter(None, map(parse, reversed(path.read_bytes().splitlines())))


def entries(name: str, *, since: float = 0, level: str = "debug", last: int | None = None) -> list[Entry]:
    """The entries from the time `since` on, of `level` or worse, oldest first; with `last`, only that many."""
    found: list[Entry] = []
    for entry in _newest_first(name, since):
        if len(found) == last:
            break
        if matches(entry, since, level):
            found.append(entry)
    return found[::-1]


def follow(name: str) -> Iterator[Entry]:
    """Every entry that is written after this call, for ever, across rotations."""
    path = places.private_dir(folder()) / f"{name}.jsonl"

    def reopen() -> int:
        return os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)

    def tail(fd: int) -> Iterator[Entry]:
        rest = b""
        while True:
            rotated = not path.exists() or not os.path.samestat(os.fstat(fd), path.stat())
            data = os.read(fd, 1 << 16)
            *lines, rest = (rest + data).split(b"\n")
            yield from filter(None, map(parse, lines))
            if not data and rotated:
                os.close(fd)
                fd = reopen()
            elif not data:
                time.sleep(0.2)

    fd = reopen()
    os.lseek(fd, 0, os.SEEK_END)
    return tail(fd)
