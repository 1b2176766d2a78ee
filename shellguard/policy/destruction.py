"""Deleting, overwriting and discarding: the verdict depends on what would be lost."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field

from shellguard import rules
from shellguard.disk.output import is_tool_output
from shellguard.disk.paths import lineage, lstat, shorten
from shellguard.effects.model import Action, Command, FileChange, GitLoss, known, shown
from shellguard.policy.loss import Loss, Survey
from shellguard.policy.scene import Scene
from shellguard.policy.verdict import Finding, Verdict
from shellguard.policy.writes import VERBS
from shellguard.rules.rule import Level
from shellguard.text import count, listing, size

_MB = 1 << 20
_DESTROYING = (Action.DELETE, Action.REPLACE, Action.MOVE)
# Manual mode asks for these even when they take nothing.
_CLASSES = ("files.recursive_delete", "files.find_delete", "files.xargs_delete")


@dataclass(slots=True)
class _Group:
    """What one command destroys under one rule. The rounds of a loop are one command."""

    command: Command
    verb: str
    paths: list[str] = field(default_factory=list)
    in_bulk: bool = False
    named: set[str] = field(default_factory=set)  # single files among the paths, which are no reason to ask
    records: list[str] = field(default_factory=list)  # commits and stashes, in words
    is_class: bool = False


def findings(changes: list[FileChange], discards: list[GitLoss], scene: Scene, verdict: Verdict) -> Iterator[Finding]:
    groups: dict[tuple[str, str], _Group] = {}

    def group(command: Command, rule: str, verb: str) -> _Group:
        return groups.setdefault((command.text, rule), _Group(command, verb, is_class=rule in _CLASSES))

    for discard in discards:
        found = group(discard.command, discard.rule, "discards changes to")
        found.records += discard.lost
        found.is_class = True
    arrived: dict[str, list[FileChange]] = {}  # a folder or file -> the moves, earlier in the line, that end in it
    rewritten = _rewritten(changes)
    for change in changes:
        if change.command.remote or not known(change.path):
            yield from _out_of_sight(change, scene)
        elif change.action is Action.MOVE:
            for place in lineage(change.destination or ""):
                arrived.setdefault(place, []).append(change)
        elif change.action in (Action.DELETE, Action.REPLACE, Action.EDIT):
            found = group(change.command, _rule(change), VERBS[change.action])
            moved = [move for move in arrived.get(change.path, ()) if move.command is not change.command]
            moved = moved if change.action is not Action.EDIT else []
            info = lstat(change.path)
            is_dir = info is not None and stat.S_ISDIR(info.st_mode)
            if change.recursive or not is_dir:
                found.paths += [change.path, *(move.path for move in moved)]
            is_tree = change.recursive and (is_dir or (info is None and bool(moved)))
            is_many = change.bulk or any(move.bulk for move in moved)
            is_edit = change.action is Action.EDIT or (id(change.command), change.path) in rewritten
            if is_edit or not (is_tree or is_many):
                found.named.add(change.path)
            else:
                found.in_bulk = True
                found.named.discard(change.path)
    survey = scene.survey()
    for (_, rule), found in groups.items():
        yield from _judge(rule, found, survey, scene, verdict)


def _rewritten(changes: list[FileChange]) -> set[tuple[int, str]]:
    """The moves that only finish an edit, as in `sed ... $f > $f.new && mv $f.new $f`, with their destinations."""
    writers, found = {}, set()
    for change in changes:
        if change.action is Action.REPLACE:
            writers[change.path] = change.command
        elif change.destination and (writer := writers.get(change.path)):
            read = {*map(writer.path, writer.argv[1:]), *(writer.stdin.files if writer.stdin else ())}
            if change.destination in read:
                found.add((id(change.command), change.destination))
    return found


def _rule(change: FileChange) -> str:
    if change.rule or change.action is not Action.DELETE:
        return change.rule or "files.bulk_overwrite"
    return "files.recursive_delete" if change.recursive else "files.bulk_delete"


def _judge(rule: str, group: _Group, survey: Survey, scene: Scene, verdict: Verdict) -> Iterator[Finding]:
    limits, paths = scene.config.checkpoints, tuple(dict.fromkeys(group.paths))
    most = min(limits.max_file_size_mb, limits.max_total_size_mb) * _MB
    is_large = limits.enabled and any((info := lstat(path)) and info.st_size > most for path in paths)
    # Overwriting a named file is the commonest change by far, and its verdict needs no look at git.
    loss = survey.loss(paths) if group.in_bulk or is_large or group.verb == "deletes" else Loss()
    if group.in_bulk or group.verb == "deletes":
        verdict.unique += loss.unique + [folder for folder, _ in loss.history]
        verdict.uncounted |= loss.cut_short
    verdict.records += group.records
    loses_in_bulk = group.in_bulk and (loss.history or loss.cut_short or not group.named.issuperset(loss.unique))
    if group.records or loses_in_bulk:
        yield Finding(rules.get(rule), group.command, _describe(group, loss, scene.cwd), paths, Level.ASK)
    elif group.is_class:
        yield Finding(rules.get(rule), group.command, "", paths, Level.MANUAL)
    if limits.enabled and (loss.largest[0] > most or loss.size > limits.max_total_size_mb * _MB):
        amount, what = (loss.largest[0], shorten(loss.largest[1], scene.cwd))
        if amount <= most:
            amount, what = loss.size, count(len(loss.unique), "file")
        detail = f"{group.verb} {what} ({size(amount)}), too large for a checkpoint"
        yield Finding(rules.get("files.too_large"), group.command, detail, paths)


def _describe(group: _Group, loss: Loss, cwd: str) -> str:
    parts = []
    if loss.unique or loss.cut_short:
        part = f"{group.verb} {'more than ' if loss.cut_short else ''}{count(loss.files, 'file')}"
        if loss.unique:
            exist = "exists" if len(loss.unique) == 1 else "exist"
            names = listing([shorten(path, cwd) for path in loss.unique[:5]], 5, len(loss.unique))
            part += f"; {len(loss.unique):,} {exist} nowhere else: {names}"
        parts.append(part if loss.unique else part + ", too many to check")
    records = group.records + [f"{what} in {shorten(folder, cwd)}" for folder, what in loss.history]
    if records:
        parts.append(f"discards what exists nowhere else: {listing(records, 5)}")
    return "; ".join(parts)


def _out_of_sight(change: FileChange, scene: Scene) -> Iterator[Finding]:
    command, path = change.command, change.path
    if command.remote:
        is_spare = path.startswith(("/tmp/", "/var/tmp/")) or is_tool_output(path)
        if change.action is Action.DELETE and not is_spare:
            detail = f"deletes {shown(path).removeprefix('…/')} on {shown(command.remote)}, out of undo's reach"
            yield Finding(rules.get("files.remote_delete"), command, detail)
    # Under the gate, each file is saved when its name is known.
    elif change.action is Action.DELETE or (change.action in _DESTROYING and not scene.session.gated):
        folder = os.path.dirname(path.partition("\0")[0])
        place = f" below {shorten(folder, scene.cwd)}" if folder else ""
        detail = f"{VERBS[change.action]} files{place} whose names cannot be known before it runs"
        yield Finding(rules.get("files.unresolved"), command, detail)
