"""Turning a draft into a checkpoint, which holds only what changed."""

import os
from dataclasses import dataclass
from typing import Any

from shellguard import places
from shellguard.checkpoints import entries, gitfiles, history
from shellguard.checkpoints.budget import Outputs
from shellguard.checkpoints.compare import Comparison, Pair
from shellguard.checkpoints.entries import UNKNOWN, Change, Entry, is_dir, is_file, parent_of
from shellguard.checkpoints.history import Checkpoint, Manifest
from shellguard.checkpoints.journal import Saved
from shellguard.checkpoints.moves import Moves
from shellguard.checkpoints.objects import Objects
from shellguard.disk.paths import lineage, within

FORGOTTEN = "removed by `shellguard forget`"


@dataclass(frozen=True)
class Sealed:
    created: tuple[str, ...]  # a new folder stands for its content
    changed: tuple[str, ...]
    deleted: tuple[str, ...]
    lost: tuple[str, ...] = ()  # the deleted files that are saved, and neither moved nor build output


def seal(
    objects: Objects,
    saved: Saved,
    outputs: Outputs,
    *,
    when: int | None = None,
    trusted_until: int | None = None,
    early: bool = False,
    marks: dict[str, bool] | None = None,
) -> Sealed | None:
    """`trusted_until`: a file that changed later may be someone else's work. `early`: the draft stays open."""
    comparison = Comparison(objects, saved)
    pairs = comparison.pairs()
    restore = bool(saved.head.get("restore"))
    if pairs and not restore:
        _leave_out_restores(objects, saved, pairs)
    _follow_moves(saved, pairs, comparison)
    cache = os.environ.get("XDG_CACHE_HOME") or places.home() + "/.cache"
    changes = []
    for path in sorted(pairs):
        old, new = pairs.pop(path)
        if trusted_until and new and not is_dir(new) and _changed_at(path) > trusted_until:
            if old is None:
                continue
            new = UNKNOWN
        if old and old.data and is_file(old):
            if not all(os.access(objects.path(oid), os.F_OK) for oid in old.data.split()):
                old = old._replace(data=None, why=FORGOTTEN)
            elif _is_refreshed_index(objects, path, old, new):
                continue
        minor = bool(outputs.root(path, is_dir(old or new)))
        minor = minor or (within(path, cache) and not within(saved.head["project"], cache))
        changes.append(Change(path, old, new, minor or (old is None and _is_temporary(saved, path))))
    real = [change for change in changes if not change.only_time or _was_replaced(change)]
    if not real:
        return None
    sealed = _summary(real)
    if saved.head.get("whole"):  # a program that ran for long is undone after the commands that ran meanwhile
        when = int(saved.head["draft"][:16], 16)
    checkpoint = Checkpoint(
        # Ending as the draft's name does shows that the draft is sealed, should its journal outlive this.
        id=history.new_id(when)[:16] + (history.new_id() if early else saved.head["draft"])[16:],
        **{key: saved.head[key] for key in ("label", "cwd", "project", "session")},
        restore=restore,
        marks=marks or {},
        top=os.path.commonpath([real[0].path, real[-1].path]),
        lost=len(sealed.lost),
        # Clearing build output away is something that a person may want to undo.
        minor=all(change.minor for change in real) and any(change.after for change in real),
        draft=saved.head["draft"],
        **_counts(real),
    )
    folders = {folder for above in {parent_of(change.path) for change in changes} for folder in lineage(above)}
    history.write(objects, checkpoint, Manifest(changes, _parents(saved, folders)))
    if early or checkpoint.restore:
        history.announce(objects, checkpoint.id)
    return sealed


def _changed_at(path: str) -> int:
    try:
        return os.lstat(path).st_ctime_ns
    except OSError:
        return 0


def _was_replaced(change: Change) -> bool:
    """Whether another file of the same size and time stands where one that was only followed stood."""
    return change.before is not None and change.before.at not in ("", change.path)


def _is_temporary(saved: Saved, path: str) -> bool:
    return next((saved.roots[place].minor for place in lineage(path) if place in saved.roots), False)


def _is_refreshed_index(objects: Objects, path: str, old: Entry, new: Entry | None) -> bool:
    if not (gitfiles.is_index(path) and old.data and new and new.data and old.mode == new.mode):
        return False
    return gitfiles.same_index(objects, b"".join(objects.content(old.data)), b"".join(objects.content(new.data)))


def _leave_out_restores(objects: Objects, saved: Saved, pairs: dict[str, Pair]) -> None:
    """A guarded `shellguard undo` must not look like a command, or the next undo would revert it."""
    for checkpoint in history.announced_since(objects, saved.head["restores"]):
        if not checkpoint.restore and checkpoint.draft != saved.head["draft"]:
            continue
        for path, before, after, _ in history.read_manifest(objects, checkpoint).changes:
            if path in pairs and entries.same(pairs[path][0], before) and entries.same(pairs[path][1], after):
                del pairs[path]


def _follow_moves(saved: Saved, pairs: dict[str, Pair], comparison: Comparison) -> None:
    """Note where each file went whose content is not in the store."""
    left = {path: old for path, (old, _) in pairs.items() if old and is_file(old) and old.data is None and not old.at}
    if not left:
        return
    arrivals: dict[str, list[str]] = {}
    for path, (_, new) in pairs.items():
        if new and is_file(new):
            arrivals.setdefault(new.identity, []).append(path)
    moves = Moves(saved.moves)
    for path, old in left.items():
        if arrivals.get(old.identity):
            at = arrivals[old.identity].pop()
        else:  # it went to another disk, or was written to where it went
            at = next((stop for stop in list(moves.stops(path))[::-1] if is_file(comparison.look(stop))), "")
            if at and not entries.same_content(old, comparison.look(at)) and (at not in pairs or pairs[at][0]):
                at = ""  # that is another file: the move failed
        if at and at != path:
            pairs[path] = (old._replace(at=at), pairs[path][1])


def _summary(changes: list[Change]) -> Sealed:
    created = {change.path for change in changes if change.before is None}
    arrived = [change.after for change in changes if change.after and is_file(change.after)]
    copies = {entry.data for entry in arrived} | {entry.identity for entry in arrived}
    return Sealed(
        tuple(sorted(path for path in created if parent_of(path) not in created)),
        tuple(change.path for change in changes if change.before and change.after),
        tuple(change.path for change in changes if change.after is None),
        tuple(
            path
            for path, old, new, minor in changes
            if old and is_file(old) and not is_file(new) and not minor
            if old.data is not None and not copies & {old.data, old.identity}
        ),
    )


def _counts(changes: list[Change]) -> dict[str, Any]:
    """A folder counts only if nothing in it does."""
    folders = {parent_of(change.path) for change in changes}
    counts = {"created": 0, "changed": 0, "deleted": 0}
    for path, old, new, _ in changes:
        if path not in folders or (old and new):
            counts["changed" if old and new else "deleted" if old else "created"] += 1
    return counts


def _parents(saved: Saved, folders: set[str]) -> dict[str, Entry]:
    """The folders that a restore must make again if they are gone by then."""
    found = {}
    for folder in folders:
        try:
            entry = saved.parents.get(folder) or entries.look(folder)
        except OSError:
            continue
        if entry and is_dir(entry):
            found[folder] = entry
    return found
