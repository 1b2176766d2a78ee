"""Sealed checkpoints. Each is a commit of its own, named by a ref that sorts by time."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from shellguard.checkpoints import entries, gitfiles
from shellguard.checkpoints.entries import Change, Entry
from shellguard.checkpoints.objects import Objects, to_json
from shellguard.disk.paths import within
from shellguard.disk.project import is_too_broad
from shellguard.errors import ShellguardError

REFS = "refs/checkpoints"


@dataclass
class Checkpoint:
    id: str
    label: str
    cwd: str
    project: str
    session: str
    top: str = ""  # the deepest path at or above every change
    created: int = 0
    changed: int = 0
    deleted: int = 0
    lost: int = 0  # deleted files, other than build output, that the command left no copy of
    minor: bool = False  # it only made or changed build output and caches
    restore: bool = False
    draft: str = ""
    marks: dict[str, bool] = field(default_factory=dict)  # a restore: the checkpoints that it made undone, or not
    manifest: str = ""

    @property
    def time(self) -> float:
        return int(self.id[:16], 16) / 1e9

    def belongs_to(self, project: str) -> bool:
        """Whether it was taken in this project, or changed only this project from outside."""
        if project == self.project:
            return True
        # With its `.git` deleted, a project falls apart into its folders.
        if within(project, self.project) and not is_too_broad(self.project):
            return not os.access(project + "/.git", os.F_OK)
        return within(self.top, project) and not is_too_broad(project)


@dataclass
class Manifest:
    changes: list[Change]  # sorted by path
    parents: dict[str, Entry]

    def blobs(self) -> set[str]:
        found: set[str] = set()
        for path, before, after, _ in self.changes:
            for entry in (before, after if gitfiles.is_mergeable(path) else None):
                if entry and entry.data and entries.is_file(entry):
                    found.update(entry.data.split())
        return found


def is_part_of(session: str, whole: str) -> bool:
    """A `wrap` is the session `SHELL/wrap-ID`, so that `undo` in the shell that started it finds its work."""
    return bool(whole) and f"{session}/".startswith(f"{whole}/")


def new_id(when_ns: int | None = None) -> str:
    return f"{when_ns or time.time_ns():016x}-{os.urandom(4).hex()}"


def write(objects: Objects, checkpoint: Checkpoint, manifest: Manifest) -> None:
    # Paths live in the manifest, because a git tree cannot hold `.git`, an empty folder, a time or most modes.
    checkpoint.manifest = objects.put(to_json({"changes": manifest.changes, "parents": manifest.parents}))
    names = {oid: oid for oid in sorted(manifest.blobs())} | {"manifest": checkpoint.manifest}
    tree = b"".join(b"100644 %s\0%s" % (name.encode(), bytes.fromhex(oid)) for name, oid in names.items())
    who = f"shellguard <> {int(checkpoint.time)} +0000"
    header = f"tree {objects.put(tree, b'tree')}\nauthor {who}\ncommitter {who}\n\n"
    commit = objects.put(header.encode() + to_json(asdict(checkpoint)) + b"\n", b"commit")
    objects.replace(f"{REFS}/{checkpoint.id}", f"{commit}\n".encode())


def ids(objects: Objects) -> list[str]:
    """Newest first."""
    return sorted(objects.names(REFS), reverse=True) if objects.exists() else []


def commit_of(objects: Objects, id: str) -> str:
    return Path(objects.folder, REFS, id).read_text().strip()


def read(objects: Objects, id: str) -> Checkpoint:
    return Checkpoint(**json.loads(objects.get(commit_of(objects, id)).partition(b"\n\n")[2]))


def newest_first(objects: Objects, damaged: list[str] | None = None) -> Iterator[Checkpoint]:
    """Those that cannot be read are added to `damaged`; without that list they raise."""
    for id in ids(objects):
        try:
            yield read(objects, id)
        except (FileNotFoundError, ShellguardError) as error:
            if not os.path.exists(f"{objects.folder}/{REFS}/{id}"):  # pruned just now
                continue
            if damaged is None:
                raise ShellguardError(f"checkpoint {id} is damaged; `shellguard checkpoints prune` drops it") from error
            damaged.append(id)


def read_manifest(objects: Objects, checkpoint: Checkpoint) -> Manifest:
    raw = objects.get_json(checkpoint.manifest)
    changes = [Change(path, entries.load(old), entries.load(new), minor) for path, old, new, minor in raw["changes"]]
    return Manifest(changes, {path: Entry(*row) for path, row in raw["parents"].items()})


def remove(objects: Objects, id: str) -> None:
    objects.remove(f"{REFS}/{id}")
    objects.remove(f"undone/{id}")


def undone(objects: Objects) -> set[str]:
    return set(objects.names("undone"))


def mark(objects: Objects, marks: Iterable[tuple[str, bool]]) -> None:
    for id, is_undone in marks:
        if is_undone:
            objects.replace(f"undone/{id}", b"")
        else:
            objects.remove(f"undone/{id}")


def restores_so_far(objects: Objects) -> int:
    """A position in the list of checkpoints that drafts which are open meanwhile must not record a second time."""
    try:
        return os.stat(f"{objects.folder}/restores").st_size
    except FileNotFoundError:
        return 0


def announce(objects: Objects, id: str) -> None:
    with open(f"{objects.folder}/restores", "a") as file:
        file.write(id + "\n")


def announced_since(objects: Objects, position: int) -> Iterator[Checkpoint]:
    if restores_so_far(objects) > position:
        for id in Path(objects.folder, "restores").read_text()[position:].split():
            with suppress(FileNotFoundError):
                yield read(objects, id)
