"""The bare git repository, as a place for content.

Objects are written here as loose and uncompressed, which is several times faster than libgit2 writes them and lets
one object be deleted without repacking others. libgit2 reads and verifies them. Only its object database is opened,
never a repository, so no git config, filter or attribute has a say.
"""

import fcntl
import hashlib
import itertools
import json
import os
import shutil
import struct
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from shellguard import places
from shellguard.errors import ShellguardError

FORMAT = 1
# A file is a list of blobs of at most this size, so memory stays flat and a file that grew shares its start.
CHUNK = 1 << 20
UNCOMPRESSED = b"\x78\x01"  # how a zlib stream starts at level 0
_COMPRESSED = b"\x78\x5e"  # at the level that a prune uses
_FOLDERS = ("objects", "refs/checkpoints", "drafts", "folders", "undone", "tmp")
_FILES = {
    "HEAD": "ref: refs/heads/main\n",
    # Open drafts and folder caches hold objects that no ref reaches, so git must not collect any.
    "config": "[core]\nrepositoryformatversion = 0\nbare = true\n[extensions]\npreciousObjects = true\n",
    "format": f"{FORMAT}\n",
}
_LOCK_PATIENCE = 60
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_serial = itertools.count()


def object_id(body: bytes, kind: bytes = b"blob") -> str:
    digest = hashlib.sha1(b"%s %d\0" % (kind, len(body)), usedforsecurity=False)
    digest.update(body)
    return digest.hexdigest()


def _stored(header: bytes, body: bytes) -> bytes:
    """What `zlib.compress(header + body, 0)` means, without its 256 KB of set-up and its copies."""
    view = memoryview(body)
    blocks = [memoryview(header), *(view[start : start + 0xFFFF] for start in range(0, len(body), 0xFFFF))]
    parts: list[bytes | memoryview] = [UNCOMPRESSED]
    for block in blocks:
        parts += (struct.pack("<?HH", block is blocks[-1], len(block), len(block) ^ 0xFFFF), block)
    return b"".join([*parts, zlib.adler32(body, zlib.adler32(header)).to_bytes(4)])


def _is_whole(path: str, stored_size: int) -> bool:
    """A power cut can leave an object short, unless a prune compressed it, which syncs."""
    if os.stat(path).st_size == stored_size:
        return True
    with open(path, "rb") as file:
        return file.read(2) == _COMPRESSED


def write_all(fd: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(fd, view) :]


def to_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


class Objects:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._added = 0
        self._counting = threading.Lock()
        self._token = os.urandom(6).hex()  # pids repeat between containers
        self._readers = threading.local()

    def exists(self) -> bool:
        """Whether there is a store. Raises if it is one that this release cannot use."""
        try:
            version = Path(self.folder, "format").read_text().strip()
        except FileNotFoundError:
            return False
        if version != str(FORMAT):
            raise ShellguardError(f"{self.folder} has format {version!r}, and this release reads {FORMAT}; update it")
        return True

    def create(self) -> None:
        if self.exists():
            return
        places.private_dir(Path(self.folder))
        for name in _FOLDERS:
            os.makedirs(f"{self.folder}/{name}", 0o700, exist_ok=True)
        for name, text in _FILES.items():  # `format` comes last, so a start that was cut short is made again
            self.replace(name, text.encode())

    def path(self, oid: str) -> str:
        return f"{self.folder}/objects/{oid[:2]}/{oid[2:]}"

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(f"{self.folder}/{folder}")
        except FileNotFoundError:
            return []

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(f"{self.folder}/{name}")

    def replace(self, name: str, data: bytes, *, sync: bool = False) -> None:
        """Write a file of the store, whole or not at all."""
        draft = f"{self.folder}/tmp/{self._token}-{next(_serial)}"
        fd = os.open(draft, _NEW_FILE, 0o600)
        try:
            write_all(fd, data)
            if sync:
                os.fsync(fd)
            try:
                os.rename(draft, f"{self.folder}/{name}")
            except FileNotFoundError:
                os.makedirs(os.path.dirname(f"{self.folder}/{name}"), 0o700, exist_ok=True)
                os.rename(draft, f"{self.folder}/{name}")
        except BaseException:
            with suppress(OSError):
                os.unlink(draft)
            raise
        finally:
            os.close(fd)

    def put(self, body: bytes, kind: bytes = b"blob") -> str:
        """Store an object. The caller holds the shared lock until a journal, cache or ref names it."""
        oid = object_id(body, kind)
        path = self.path(oid)
        data = _stored(b"%s %d\0" % (kind, len(body)), body)
        if os.access(path, os.F_OK) and _is_whole(path, len(data)):
            os.utime(path)  # tells a prune that is under way that the object is wanted again
            return oid
        self.replace(f"objects/{oid[:2]}/{oid[2:]}", data)
        with self._counting:
            self._added += -len(data) // 4096 * -4096
        return oid

    def take_added(self) -> int:
        """The disk space taken since the last call."""
        with self._counting:
            added, self._added = self._added, 0
        return added

    def get(self, oid: str) -> bytes:
        import pygit2

        if not hasattr(self._readers, "odb"):
            self._readers.odb = pygit2.Odb(f"{self.folder}/objects")
        try:
            body: bytes = self._readers.odb.read(oid)[1]
        except (KeyError, OSError, ValueError, pygit2.GitError) as error:
            raise ShellguardError(f"the store's object {oid} is missing or damaged") from error
        return body

    def get_json(self, oid: str) -> Any:
        return json.loads(self.get(oid))

    def content(self, data: str) -> Iterator[bytes]:
        return map(self.get, data.split())

    def free_space(self) -> int:
        return shutil.disk_usage(self.folder).free

    @contextmanager
    def scratch(self, data: bytes) -> Iterator[str]:
        """A private file that holds `data`, for a reader that wants a path."""
        with tempfile.NamedTemporaryFile(dir=f"{self.folder}/tmp") as file:
            write_all(file.fileno(), data)
            yield file.name

    @contextmanager
    def locked(self, *, alone: bool = False, name: str = "lock", patience: float = _LOCK_PATIENCE) -> Iterator[None]:
        """Saves and restores share the lock; deleting objects takes it alone. The kernel frees a dead holder's."""
        fd = os.open(f"{self.folder}/{name}", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            deadline = time.monotonic() + patience
            while not try_lock(fd, alone):
                if time.monotonic() >= deadline:
                    raise Busy(f"another process holds {self.folder}/{name}")
                time.sleep(0.002)
            yield
        finally:
            fcntl.flock(fd, fcntl.LOCK_UN)  # closing is not enough if a fork has copied the descriptor
            os.close(fd)


class Busy(ShellguardError):
    """A lock of the store stayed taken."""


def try_lock(fd: int, alone: bool = True) -> bool:
    try:
        fcntl.flock(fd, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
