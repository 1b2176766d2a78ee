"""Finding checkpoints, for the command line and the web page."""

from collections.abc import Iterator
from itertools import islice

from shellguard.checkpoints import history
from shellguard.checkpoints.history import Checkpoint
from shellguard.checkpoints.store import Store


def checkpoints(store: Store, project: str | None = None) -> Iterator[Checkpoint]:
    """Newest first, so the first is number 1. All of them, or those of one project."""
    store.recover()
    return (found for found in history.newest_first(store.objects) if project is None or found.belongs_to(project))


def last_command(store: Store, session: str, project: str) -> Checkpoint | None:
    """What `undo` reverts: the last command of this session, else of this project, else the newest."""
    found = _last_sealed(store, session, project)
    if session and store.catch_up(session, found.time if found and found.session == session else 0):
        return _last_sealed(store, session, project)
    return found


def _last_sealed(store: Store, session: str, project: str) -> Checkpoint | None:
    everything = checkpoints(store)
    undone = history.undone(store.objects)
    in_project = newest = None
    for found in everything:
        if found.restore or found.minor or found.id in undone:
            continue
        if session and found.session == session:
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
