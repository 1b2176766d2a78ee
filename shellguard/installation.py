"""How other programs' settings name this installation, in a way that outlasts an update."""

import os
import sys
import zlib
from pathlib import Path

from shellguard import places


def python() -> Path:
    """By one name, whichever of an environment's names started this process."""
    plain = Path(sys.executable).with_name("python")
    return _lasting(plain if plain.exists() and plain.samefile(sys.executable) else Path(sys.executable))


def hook(name: str) -> Path:
    return _lasting(places.hooks_dir() / name)


def key() -> str:
    """Each installation has a resident process of its own."""
    return f"{zlib.crc32(os.fsencode(python().parent)):08x}"


def _lasting(path: Path) -> Path:
    """The path by way of the `current` link, which an update moves."""
    current, folder = places.install_dir() / "current", path.parent.resolve()
    if not folder.is_relative_to(current.resolve()):
        return path
    return current / folder.relative_to(current.resolve()) / path.name
