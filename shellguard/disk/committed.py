"""What a repository could give back."""

from __future__ import annotations

import hashlib
import os
import stat
from typing import TYPE_CHECKING

from shellguard.disk.repos import open_repo
from shellguard.text import count

if TYPE_CHECKING:
    import pygit2

# Up to this size the content is compared, which also sees through `assume-unchanged`.
_COMPARE_AT_MOST = 1 << 20
_COUNT_AT_MOST = 1000


def is_committed(tree: str, path: str, info: os.stat_result) -> bool:
    """Whether HEAD holds this file just as it is."""
    import pygit2

    repo, name = open_repo(tree), path[len(tree) + 1 :]
    try:
        if repo is None or repo.head_is_unborn:
            return False
        saved = repo.head.peel(pygit2.Tree)[name]
        if stat.S_ISLNK(info.st_mode):
            return _blob_id(os.fsencode(os.readlink(path))) == str(saved.id)
        if info.st_size > _COMPARE_AT_MOST:
            return bool(repo.status_file(name) == pygit2.enums.FileStatus.CURRENT)
        with open(path, "rb") as file:
            content = file.read()
        # Git may have added the carriage returns on checkout.
        return str(saved.id) in (_blob_id(content), b"\r\n" in content and _blob_id(content.replace(b"\r\n", b"\n")))
    except (KeyError, ValueError, OSError, pygit2.GitError):
        return False


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def unpushed(tree: str) -> list[str]:
    """In words, the history that only this repository holds."""
    import pygit2

    repo = open_repo(tree)
    if repo is None:
        return ["a repository that cannot be read"]
    try:
        commits, stashes = _unpushed_commits(repo), len(repo.listall_stashes())
    except (KeyError, ValueError, pygit2.GitError):
        return ["a repository that cannot be read"]
    more = "+" if commits == _COUNT_AT_MOST else ""
    found = [count(commits, "unpushed commit").replace(" ", more + " ", 1)] if commits else []
    return found + ([f"{stashes} stash{'' if stashes == 1 else 'es'}"] if stashes else [])


def _unpushed_commits(repo: pygit2.Repository) -> int:
    import pygit2

    walker = repo.walk(None)
    if not repo.head_is_unborn:
        walker.push(repo.head.target)
    for reference in repo.references.iterator():
        if reference.name.startswith(("refs/heads/", "refs/remotes/")) and isinstance(reference.target, pygit2.Oid):
            (walker.push if reference.name.startswith("refs/heads/") else walker.hide)(reference.target)
    return sum(1 for _ in zip(range(_COUNT_AT_MOST), walker, strict=False))
