"""Finding checkpoints, for the command line and the web page."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from shellguard.checkpoints import history, holdings
from shellguard.checkpoints.history import Checkpoint
from shellguard.checkpoints.snapshot import read_cache
from shellguard.checkpoints.store import Store


def checkpoints(store: Store, project: str | None = None) -> Iterator[Checkpoint]:
    """Newest first, so the first is number 1. All of them, or those of one project."""
    store.recover()
    return (found for found in history.newest_first(store.objects) if project is None or found.belongs_to(project))


def last_command(store: Store, session: str, project: str) -> Checkpoint | None:
    """What `undo` reverts: the last command of this session, else of this project, else the newest."""
    found = _last_sealed(store, session, project)
    is_own = found is not None and history.is_part_of(found.session, session)
    # An interrupted agent leaves its draft open, under a session that the person's terminal does not have.
    if (not is_own and store.catch_up(session, None, 0)) or store.catch_up(
        session, None if is_own else project, found.time if found and (is_own or found.belongs_to(project)) else 0
    ):
        return _last_sealed(store, session, project)
    return found


def _last_sealed(store: Store, session: str, project: str) -> Checkpoint | None:
    everything = checkpoints(store)
    undone = history.undone(store.objects)
    in_project = newest = None
    for found in everything:
        if found.restore or found.minor or found.id in undone:
            continue
        if history.is_part_of(found.session, session):
            return found
        newest = newest or found
        if in_project is None and found.belongs_to(project):
            in_project = found
            if not session:
                break
    if newest:
        return in_project or newest
    # Build output is reverted only if it is all that there is.
    return next(
        (found for found in islice(checkpoints(store), 1) if not found.restore and found.id not in undone), None
    )


@dataclass
class ProjectSize:
    project: str
    checkpoints: int
    size: int


@dataclass
class Status:
    folder: str
    size: int
    projects: list[ProjectSize]  # the largest first
    problem: str = ""


def status(store: Store) -> Status:
    objects = store.objects
    if not objects.exists():
        return Status(objects.folder, 0, [])
    needs: dict[str, set[str]] = defaultdict(set)
    counts: Counter[str] = Counter()
    damaged: list[str] = []
    with objects.locked():
        for found in history.newest_first(objects, damaged):
            counts[found.project] += 1
            needs[found.project] |= holdings.of_checkpoint(objects, found)
        for name in objects.names("folders"):
            if (cache := read_cache(objects, f"folders/{name}")) and cache[0] in needs:
                needs[cache[0]] |= holdings.of_snapshot(objects, cache[1])
        sizes = holdings.stored(objects)
    rows = [ProjectSize(name, counts[name], sum(sizes.get(oid, 0) for oid in needs[name])) for name in counts]
    log = Path(objects.folder, "prune.log")
    failure = log.read_text(errors="replace").strip().rpartition("\n")[2] if log.exists() else ""
    problem = f"The last prune failed: {failure}" if failure else ""
    if damaged:
        problem = f"{len(damaged)} damaged; `shellguard checkpoints prune` drops them"
    return Status(objects.folder, sum(sizes.values()), sorted(rows, key=lambda row: -row.size), problem)
