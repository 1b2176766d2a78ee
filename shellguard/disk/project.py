"""Which project a folder belongs to."""

import os

from shellguard import places
from shellguard.disk.paths import lineage, within

_MARKERS = (".shellguard.yaml", "pyproject.toml", "package.json", "Cargo.toml", "go.mod", ".hg")
_TEMP = ("/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp", "/private/var/folders")


def temp_roots() -> tuple[str, ...]:
    chosen = os.environ.get("TMPDIR", "").rstrip("/")
    return (*_TEMP, chosen) if chosen.startswith("/") else _TEMP


def work_tree(path: str) -> str | None:
    """The nearest folder at or above `path` that holds a `.git`."""
    return next((folder for folder in lineage(path) if os.access(folder + "/.git", os.F_OK)), None)


def is_too_broad(folder: str) -> bool:
    """Whether this is the root, a home, a folder above one, or a shared temporary folder: never one project."""
    return within(os.path.realpath(places.home()), folder) or folder in temp_roots()


def project_root(cwd: str) -> str:
    """The git work tree around `cwd`, else the nearest folder with a project file, else `cwd` itself."""
    tree = work_tree(cwd)
    # A home that is kept in git does not make everything in it one project.
    if tree and tree != places.home():
        return tree
    for folder in lineage(cwd):
        if folder == places.home():
            break
        if any(os.access(f"{folder}/{marker}", os.F_OK) for marker in _MARKERS):
            return folder
    return cwd
