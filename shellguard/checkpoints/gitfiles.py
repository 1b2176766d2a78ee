"""The files in which git keeps many things at once. Putting one back whole would undo later work as well."""

import os
import re

from shellguard.checkpoints.objects import Objects

_GIT_DIR = r"(.*\.git(?:/modules/.+?)?)"
_MERGEABLE = re.compile(_GIT_DIR + r"(?:/worktrees/[^/]+)?/(index|packed-refs|logs/HEAD|logs/refs/.+)", re.S)
_REF = re.compile(_GIT_DIR + r"/(refs/.+)", re.S)
_OBJECT = re.compile(_GIT_DIR + r"/objects/(?:[0-9a-f]{2}|pack)(?:/[^/]+)?", re.S)


def is_mergeable(path: str) -> bool:
    """The store keeps the content of these after a command too, as the base of a merge."""
    return ".git/" in path and _MERGEABLE.fullmatch(path) is not None


def is_index(path: str) -> bool:
    return path.endswith("/index") and is_mergeable(path) and "/logs/" not in path.rpartition(".git/")[2]


def holds_objects_of(path: str) -> str | None:
    """The git folder, if this is one of its objects or packs."""
    found = _OBJECT.fullmatch(path) if ".git/" in path else None
    return found[1] if found else None


def packed_refs_of(path: str) -> str | None:
    """If this is the path of a loose ref: the file into which git packs it."""
    found = _REF.fullmatch(path) if ".git/" in path else None
    return found[1] + "/packed-refs" if found else None


def packed_value(path: str, packed_refs: bytes) -> bytes | None:
    """What that file says of the loose ref at `path`."""
    found = _REF.fullmatch(path)
    record = found and _packed(packed_refs).get(os.fsencode(found[2]))
    return record.split()[0] if record else None


def same_index(objects: Objects, one: bytes, other: bytes) -> bool:
    """Whether two indexes stage the same things. `git status` rewrites the file times in it."""
    import pygit2

    def staged(data: bytes) -> list[object]:
        with objects.scratch(data) as path:
            return [(entry.path, entry.id, entry.mode) for entry in pygit2.Index(path)]

    try:
        return one[8:12] == other[8:12] and staged(one) == staged(other)  # those bytes count the entries
    except (pygit2.GitError, OSError, ValueError):  # a kind of index that libgit2 does not read
        return False


def merge(path: str, before: bytes, after: bytes, now: bytes) -> tuple[bytes, list[str]]:
    """`now`, with what the command took away put back; and the refs that stay because they have moved on."""
    if path.endswith("/packed-refs"):
        return _merge_packed(_packed(before), _packed(after), _packed(now))
    return _merge_log(before, after, now), []


def _packed(data: bytes) -> dict[bytes, bytes]:
    return {found[1]: found[0] for found in re.finditer(rb"^[0-9a-f]+ (.+)\n(?:\^.+\n)?", data, re.M)}


def _merge_packed(
    before: dict[bytes, bytes], after: dict[bytes, bytes], now: dict[bytes, bytes]
) -> tuple[bytes, list[str]]:
    # A ref that the command packed stays: its loose file may be gone for good.
    kept = []
    for name, record in before.items():
        if record not in (after.get(name), now.get(name)):
            if now.get(name) == after.get(name):
                now[name] = record
            elif name != b"refs/stash":  # older stashes come back through its log
                kept.append(os.fsdecode(name))
    return b"# pack-refs with: sorted \n" + b"".join(now[name] for name in sorted(now)), kept


def _merge_log(before: bytes, after: bytes, now: bytes) -> bytes:
    # A line starts with the value of the line before it, which git rewrites when it drops one.
    old, left, current = ([line.partition(b" ")[2] for line in log.splitlines()] for log in (before, after, now))
    dropped_later = set(left) - set(current)
    earlier = dict.fromkeys(line for line in old if line not in dropped_later and line not in current[-1:])
    merged, previous = [], b""
    for line in [*earlier, *(line for line in current if line not in earlier)]:  # the ref's own value stays last
        value = line.partition(b" ")[0]
        merged.append(b"%s %s\n" % (previous or b"0" * len(value), line))
        previous = value
    return b"".join(merged)
