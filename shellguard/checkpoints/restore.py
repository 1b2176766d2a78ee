"""Carrying out a plan."""

import errno
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress

from shellguard.checkpoints import entries, history
from shellguard.checkpoints.budget import SMALL_BYTES, Meter, Progress
from shellguard.checkpoints.draft import Draft
from shellguard.checkpoints.entries import Entry, Unsaved, is_dir, is_file, parent_of
from shellguard.checkpoints.folders import Folders
from shellguard.checkpoints.objects import Objects, write_all
from shellguard.checkpoints.plan import Plan, Step, content
from shellguard.checkpoints.store import Store
from shellguard.disk.paths import lineage
from shellguard.errors import ShellguardError


def restore(
    store: Store, plan: Plan, *, label: str, cwd: str, session: str, progress: Progress = None
) -> dict[str, str]:
    """Take a checkpoint, then carry out the plan. Gives the paths that failed, and why."""
    objects = store.objects
    head = {"label": label, "cwd": cwd, "project": plan.checkpoints[-1].project, "session": session, "restore": True}
    draft = Draft(objects, store.limits, head)
    with objects.locked():  # keeps a prune from deleting what the plan needs
        if not {checkpoint.id for checkpoint in plan.checkpoints} <= set(history.ids(objects)):
            raise ShellguardError("a checkpoint was pruned in the meantime; nothing was changed")
        marks = {}
        try:
            with Folders() as folders:
                failed = _Restore(objects, plan, draft, folders, progress).run()
            if not failed and not plan.only:  # otherwise the same undo can be tried again
                marks = _marks(objects, plan)
        finally:
            draft.seal(marks)
        history.mark(objects, marks.items())
    return failed


def _marks(objects: Objects, plan: Plan) -> dict[str, bool]:
    marks = {}
    for checkpoint in plan.checkpoints:
        marks[checkpoint.id] = True
        marks |= {id: not was_undone for id, was_undone in checkpoint.marks.items()}
    undone = history.undone(objects)
    return {id: is_undone for id, is_undone in marks.items() if is_undone != (id in undone)}


def _source(step: Step) -> str:
    """The other path that a file comes back from, if any."""
    return step.target.at if step.target and step.target.at != step.path else ""


def _keeps_content(step: Step) -> bool:
    path, now, target = step
    return bool(target and (target.at == path or (not is_file(target) and entries.same_content(now, target))))


class _Restore:
    def __init__(self, objects: Objects, plan: Plan, draft: Draft, folders: Folders, progress: Progress) -> None:
        self._objects, self._plan, self._draft, self._folders, self._progress = objects, plan, draft, folders, progress
        self._steps = {step.path: step for step in plan.steps}
        self._sources = {_source(step): step.path for step in plan.steps if _source(step)}
        self._aside: dict[str, str] = {}
        self._failed: dict[str, str] = {}
        size = sum(target.size for _, _, target in plan.steps if target and is_file(target) and not target.at)
        self._meter = Meter(progress, "restoring", size)
        self._linked = {target.identity for _, _, target in plan.steps if target and target.links > 1}
        self._written: dict[tuple[str, str | None], str] = {}

    def run(self) -> dict[str, str]:
        steps = self._plan.steps
        self._each(self._check, steps)
        for step in steps:  # a failure of the store ends the restore here, before anything has changed
            if step.path not in self._failed:
                self._save(step)
        self._each(self._set_aside, [step for step in steps if step.path in self._sources])
        self._each(self._clear, [step for step in reversed(steps) if self._is_in_the_way(step)])
        self._each(self._place, [step for step in steps if step.target])
        self._each(self._clear, [step for step in reversed(steps) if step.now and not step.target])
        self._each(self._finish_folder, [step for step in reversed(steps) if is_dir(step.target)])
        for source, aside in self._aside.items():
            self._failed[source] = f"it is now at {aside}"
        return self._failed

    def _each(self, action: Callable[[Step], None], steps: Iterable[Step]) -> None:
        for step in steps:
            if step.path not in self._failed:
                try:
                    action(step)
                except OSError as error:
                    self._failed[step.path] = error.strerror or str(error)
                except (ShellguardError, Unsaved) as error:
                    self._failed[step.path] = str(error)

    def _is_in_new_folder(self, step: Step) -> bool:
        folder = self._steps.get(parent_of(step.path))
        return folder is not None and not is_dir(folder.now)

    def _check(self, step: Step) -> None:
        """The person may have taken a while to confirm."""
        if self._is_in_new_folder(step):
            return
        for folder in list(lineage(parent_of(step.path)))[::-1] if not os.access(step.path, os.F_OK) else ():
            self._folders.open_up(folder, os.X_OK)
        now, planned = self._folders.look(step.path), step.now
        if is_dir(now) and is_dir(planned):
            return
        if (now and now[:6]) != (planned and planned[:6]):
            raise ShellguardError("it changed while the restore was waiting")

    def _save(self, step: Step) -> None:
        path, now, target = step
        if source := _source(step):
            gaps = self._draft.save_move(source, path, self._progress)
        elif is_dir(now) or _keeps_content(step):
            self._draft.save_modes([path], False)  # a folder that goes is saved once it is empty
            if now and target and is_file(now) and now.mtime != target.mtime and now.size <= SMALL_BYTES:
                self._draft.save([path])  # for its time
            return
        elif path in self._sources or self._is_in_new_folder(step):
            return
        else:
            gaps = self._draft.save([path], progress=self._progress)
        for gap in gaps:
            if not gap.regenerable and not self._plan.force and path not in self._sources:
                self._failed[path] = f"what is there now cannot be saved first: {gap.reason}"

    def _is_in_the_way(self, step: Step) -> bool:
        """Whether it must go before a folder can become a file, or a file a folder."""
        if step.now and step.target:
            return is_dir(step.now) != is_dir(step.target)
        return step.now is not None and self._replaced_folder(step.path) is not None

    def _replaced_folder(self, path: str) -> str | None:
        above = (self._steps.get(folder) for folder in lineage(parent_of(path)))
        return next((step.path for step in above if step and step.target and not is_dir(step.target)), None)

    def _set_aside(self, step: Step) -> None:
        """Move a file that has yet to go back out of a place that is needed first."""
        folder = self._replaced_folder(step.path)
        if self._sources[step.path] in self._failed:
            raise ShellguardError(f"it could not go back to {self._sources[step.path]}")
        if step.target or folder:
            aside = f"{parent_of(folder or step.path)}/{_spare_name()}"
            self._rename(step.path, aside)
            self._aside[step.path] = aside

    def _clear(self, step: Step) -> None:
        if step.path in self._sources:  # never deleted: it has gone back, or is the only copy
            return
        with suppress(FileNotFoundError, NotADirectoryError):
            fd, name = self._folders.locate(step.path, write=True)
            if not is_dir(step.now):
                os.unlink(name, dir_fd=fd)
            elif self._folders.names(step.path):
                raise ShellguardError("the folder is not empty")
            else:
                self._draft.save([step.path])
                os.rmdir(name, dir_fd=fd)
                self._folders.opened_up.pop(step.path, None)

    def _place(self, step: Step) -> None:
        path, now, target = step
        assert target
        if source := _source(step):
            if source in self._failed and source not in self._aside:
                raise ShellguardError(f"{source}: {self._failed[source]}")
            self._rename(self._aside.get(source, source), path)
            self._aside.pop(source, None)
        fd, name = self._folders.locate(path, write=not _keeps_content(step))
        if is_dir(target):
            if not is_dir(now):
                os.mkdir(name, 0o700, dir_fd=fd)
        elif source or _keeps_content(step):
            _set_attributes(fd, name, target)
        elif now and is_file(now) and now.inode == target.inode and min(now.links, target.links) > 1:
            # The command wrote through to the file's other names, and so does this.
            for oid in (target.data or "").split():
                self._objects.get(oid)
            os.chmod(name, 0o600, dir_fd=fd)
            self._write(os.open(name, os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW, dir_fd=fd), path, target)
            _set_attributes(fd, name, target)
        else:
            self._replace(fd, name, path, target)

    def _replace(self, fd: int, name: str, path: str, target: Entry) -> None:
        spare = _spare_name()
        try:
            if twin := self._written.get((target.identity, target.data)):
                os.link(twin, spare, dst_dir_fd=fd, follow_symlinks=False)
            elif is_file(target):
                self._write(os.open(spare, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=fd), path, target)
            elif stat.S_ISLNK(target.mode):
                os.symlink(target.data or "", spare, dir_fd=fd)
            elif stat.S_ISFIFO(target.mode):
                os.mkfifo(spare, 0o600, dir_fd=fd)
            else:
                os.mknod(spare, target.kind | 0o600, int(target.data or 0), dir_fd=fd)
            _set_attributes(fd, spare, target)
            os.rename(spare, name, src_dir_fd=fd, dst_dir_fd=fd)
        except BaseException:
            with suppress(OSError):
                os.unlink(spare, dir_fd=fd)
            raise
        if is_file(target) and target.identity in self._linked:
            self._written[target.identity, target.data] = path

    def _write(self, fd: int, path: str, target: Entry) -> None:
        try:
            for chunk in content(self._objects, self._plan, path, target):
                write_all(fd, chunk)
                self._meter.add(len(chunk))
        finally:
            os.close(fd)

    def _rename(self, source: str, destination: str) -> None:
        from_fd, from_name = self._folders.locate(source, write=True)
        from_fd = os.dup(from_fd)
        try:
            fd, name = self._folders.locate(destination, write=True)
            try:
                os.rename(from_name, name, src_dir_fd=from_fd, dst_dir_fd=fd)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                entry = entries.describe(source, os.lstat(from_name, dir_fd=from_fd))
                self._replace(fd, name, destination, entry._replace(at=source))
                os.unlink(from_name, dir_fd=from_fd)
        finally:
            os.close(from_fd)

    def _finish_folder(self, step: Step) -> None:
        assert step.target
        _set_attributes(*self._folders.locate(step.path), step.target, times=not is_dir(step.now))
        self._folders.opened_up.pop(step.path, None)


def _spare_name() -> str:
    return f".shellguard-{os.urandom(6).hex()}"


def _set_attributes(fd: int, name: str, target: Entry, times: bool = True) -> None:
    info = os.lstat(name, dir_fd=fd)
    if stat.S_IFMT(info.st_mode) != target.kind:
        raise ShellguardError("it was replaced during the restore")
    mode = stat.S_IMODE(target.mode)
    if (info.st_uid, info.st_gid) != (target.uid, target.gid):
        try:
            os.chown(name, target.uid, target.gid, dir_fd=fd, follow_symlinks=False)
        except OSError:  # only root gives files away; the copy must not run with the wrong owner's rights
            mode &= ~(stat.S_ISUID | stat.S_ISGID)
    if not stat.S_ISLNK(target.mode):
        os.chmod(name, mode, dir_fd=fd)
    if times and target.mtime != info.st_mtime_ns:
        os.utime(name, ns=(info.st_atime_ns, target.mtime), dir_fd=fd, follow_symlinks=False)
