"""Reading and replacing the small files that the user owns."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shellguard import places
from shellguard.errors import ConfigError

LARGEST = 1 << 20


def read(path: str | Path) -> bytes:
    """The content, or nothing if there is no such file. A broken link is an error: it stood for some settings."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise ConfigError(f"{path} is not a regular file")
        with open(path, "rb") as file:
            data = file.read(LARGEST + 1)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not os.path.islink(path):
            return b""
        raise ConfigError(f"{path} cannot be read: {error.strerror}") from None
    if len(data) > LARGEST:
        raise ConfigError(f"{path} is larger than 1 MB")
    return data


@contextmanager
def locked() -> Iterator[None]:
    """Keep other writers out. The lock is on the folder, since each write replaces the file."""
    fd = os.open(places.private_dir(places.config_dir()), os.O_RDONLY)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX)
        yield
    finally:
        os.close(fd)


def write(path: Path, data: bytes, mode: int | None = None) -> None:
    """Replace a file in one step. A symlink stays one, and the mode stays unless one is given."""
    import tempfile

    places.private_dir(path.parent)
    target = path.resolve()
    if mode is None:
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
    fd, temporary = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
    try:
        with open(fd, "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(fd, mode)
            os.fsync(fd)
        os.replace(temporary, target)
    except BaseException:
        os.unlink(temporary)
        raise
