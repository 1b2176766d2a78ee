"""One command line, from its verdict to its end: what was approved for it, and its checkpoint."""

from __future__ import annotations

import os
import stat
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from shellguard.approvals.coverage import Coverage
from shellguard.disk.output import is_tool_output
from shellguard.disk.paths import lineage, lstat, shorten, within
from shellguard.effects.model import UNKNOWN, Action, FileChange, GitLoss, Opaque, Unresolved, known
from shellguard.policy.loss import Survey
from shellguard.policy.protected import OWN
from shellguard.policy.scene import Scene
from shellguard.policy.verdict import Verdict
from shellguard.redact import redact
from shellguard.text import count, listing, visible

if TYPE_CHECKING:
    from shellguard.checkpoints.store import Draft, Gap

Progress = Callable[[str], None]
_MOST_WEIGHED = 1000


class Run:
    def __init__(self, label: str, scene: Scene) -> None:
        self.id = os.urandom(6).hex()
        self.label, self.scene = label, scene
        self.approved = Coverage()
        self.folders: set[str] = set()  # those that it may delete, move or chmod whole
        self.ended = False
        self._draft: Draft | None = None
        self._lock = threading.Lock()
        self._unique: set[str] = set()
        self._unlinked: set[str] = set()  # unique files that its programs removed, perhaps to write them anew
        self._survey: Survey | None = None
        self._uncounted = False
        self._records: list[str] = []
        self._shreds = False

    @property
    def saving(self) -> bool:
        return self._draft is not None

    def draft(self) -> Draft:
        with self._lock:
            if self._draft is None:
                from shellguard.checkpoints.store import open_store

                scene = self.scene
                self._draft = open_store(scene.config.checkpoints).begin(
                    label=redact(self.label) if scene.session.redact else self.label,
                    cwd=scene.cwd,
                    project=scene.project,
                    session=scene.session.id,
                )
            return self._draft

    def save(self, verdict: Verdict, scene: Scene, progress: Progress) -> tuple[list[Gap], list[Gap]]:
        """Save what the line will change. Gives the gaps among its targets, and those in saving a project on spec."""
        gaps: list[Gap] = []
        blind = []  # folders in which it changes files that cannot be named
        for change in verdict.changes:
            if change.command.remote:
                continue
            if known(change.path) and change.action is not Action.SCATTER:
                gaps += self.save_change(change, scene, progress)
            elif change.action is not Action.CREATE and not scene.session.gated:
                folder = change.path if known(change.path) else change.path.partition(UNKNOWN)[0].rpartition("/")[0]
                folder = folder or ("/" if change.path.startswith("/") else scene.project)
                blind.append(scene.project if within(folder, scene.project) else folder)
        is_opaque = False
        for effect in verdict.reading.effects:
            if isinstance(effect, GitLoss) and effect.save and scene.config.checkpoints.enabled:
                gaps += self.draft().save(effect.save, progress=progress)
            elif not effect.command.remote and not scene.session.gated:
                is_opaque |= isinstance(effect, Unresolved) or (scene.session.watch_project and type(effect) is Opaque)
        if not scene.config.checkpoints.enabled:
            return [], []
        self._unique.update(verdict.unique)
        self._uncounted |= verdict.uncounted
        self._records += verdict.records
        for folder in dict.fromkeys(blind):
            if not scene.scratch.is_temporary(folder + "/_"):
                gaps += self.draft().save_project(folder, progress) if lstat(folder) else self.draft().save([folder])
        if is_opaque and scene.project not in blind:
            return gaps, self.draft().save_project(scene.project, progress)
        return gaps, []

    def save_change(self, change: FileChange, scene: Scene, progress: Progress) -> list[Gap]:
        path, action, info = change.path, change.action, lstat(change.path)
        if info and (action is Action.CREATE or stat.S_IFMT(info.st_mode) in (stat.S_IFCHR, stat.S_IFBLK)):
            return []
        is_own = info is not None and scene.session.made.covers(path, info)
        self._note(change, info, is_own, scene)
        if not scene.config.checkpoints.enabled or (scene.session.gated and scene.protected.store_at(path) is OWN):
            return []
        # An agent's wrapping keeps notes in the agent's own folder.
        is_writing = action in (Action.CREATE, Action.EDIT, Action.REPLACE)
        if is_writing and (info is None or is_own) and scene.scratch.is_bookkeeping(path):
            return []
        destination = change.destination if change.destination and known(change.destination) else None
        is_spare = scene.scratch.is_temporary(path) or scene.scratch.is_cache(path)
        if destination and not (is_spare and scene.scratch.is_temporary(destination)):
            return self.draft().save_move(path, destination, progress)
        # Programs make and rewrite temporary files all the time, and `undo` must not stop at each.
        if is_spare and (info is None or (is_own and (action is not Action.DELETE or scene.session.gated))):
            return []
        if action is Action.MODE:
            return self.draft().save_modes([path], change.recursive)
        if info and stat.S_ISDIR(info.st_mode) and not change.recursive and action is not Action.MOVE:
            # Only an empty folder can go, and it is empty by then because its files went first.
            return self.draft().save([path], optional=is_spare) if action is Action.DELETE else []
        return self.draft().save([path], optional=is_spare, progress=progress)

    def weigh(self, path: str) -> None:
        """Note whether a file that a program is about to delete exists nowhere else."""
        if len(self._unlinked) >= _MOST_WEIGHED:
            self._uncounted = True
            return
        self._survey = self._survey or self.scene.survey()
        loss = self._survey.loss([path])
        self._unlinked.update(loss.unique)
        self._uncounted |= loss.cut_short

    def _note(self, change: FileChange, info: os.stat_result | None, is_own: bool, scene: Scene) -> None:
        """Keep track of what the session makes, and of what may go with its folder."""
        made, path, action = scene.session.made, change.path, change.action
        self._shreds |= change.rule == "files.shred"
        if info is None:
            if action in (Action.CREATE, Action.REPLACE, Action.EDIT):
                made.add(path)
            return
        is_dir = stat.S_ISDIR(info.st_mode)
        if is_dir and (change.recursive or action is Action.MOVE) and change.command.argv:
            self.folders.add(path)
        if change.destination and not is_own:
            made.disown(change.destination)
        elif change.destination and not lstat(change.destination):
            made.add(change.destination)
        # Git and editors rewrite a file by removing it and making a new one, which is still not the session's.
        is_work = not (is_own or is_dir or is_tool_output(path))
        if action in (Action.DELETE, Action.MOVE) and is_work and not scene.scratch.is_temporary(path):
            made.disown(path)

    def seal(self) -> tuple[list[str], str]:
        """Close the checkpoint. Gives the paths that changed, and what to tell the person."""
        sealed = self._draft.seal() if self._draft else None
        if sealed is None:
            return [], ""
        touched = [path for path in (*sealed.created, *sealed.changed, *sealed.deleted) if not is_tool_output(path)]
        if self._shreds:
            return touched, "shellguard: a copy of what was shredded is kept; `shellguard forget PATH` removes it"
        self._unique |= self._unlinked.intersection(sealed.lost)
        return touched, self._notice([*sealed.deleted, *sealed.changed], bool(sealed.deleted))

    def _notice(self, damaged: list[str], deleted: bool) -> str:
        hit = set(damaged)
        lost = sorted(path for path in self._unique if any(place in hit for place in lineage(path)))
        if not lost and not (self._records and damaged):
            return ""
        what = self._records[:2]
        if lost:
            names = listing([shorten(path, self.scene.cwd) for path in lost[:3]], 3, len(lost))
            amount = "over " * self._uncounted + count(len(lost), "file")
            what.insert(0, f"{amount} ({names})" if len(lost) > 1 else names)
        verb = "deleted" if deleted and not self._records else "discarded"
        return f"shellguard: {verb} {visible(', '.join(what))}; `shellguard undo` brings that back"
