"""Reading a project's own git repository. Nothing here writes to it."""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pygit2

_OPEN_AT_MOST = 4
_local = threading.local()  # libgit2 repositories are not shared between threads


def open_repo(tree: str) -> pygit2.Repository | None:
    """The repository of a work tree, or None if it is broken or gone."""
    # Imported late: most lines never need git, and the import takes longer than a cold verdict.
    import pygit2

    known = _local.__dict__.setdefault("repos", {})
    try:
        info = os.stat(tree + "/.git")
        key = (tree, info.st_ino, info.st_mtime_ns)
        if key not in known:
            if len(known) >= _OPEN_AT_MOST:
                del known[next(iter(known))]
            pygit2.option(pygit2.enums.Option.SET_OWNER_VALIDATION, 0)
            known[key] = pygit2.Repository(tree, pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
    except (OSError, pygit2.GitError):
        return None
    repo: pygit2.Repository = known[key]
    return repo


def is_ignored(tree: str, name: str) -> bool:
    """Whether git's ignore rules cover `name`, which is relative to `tree`; a folder's ends in a slash."""
    repo = open_repo(tree)
    return repo is not None and bool(repo.path_is_ignored(name.encode(errors="replace").decode()))
