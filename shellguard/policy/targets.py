"""Narrowing a path that is only partly known."""

import glob
import os
from dataclasses import replace
from itertools import islice

from shellguard.disk.output import output_root
from shellguard.effects.model import UNKNOWN, Action, FileChange, known
from shellguard.policy.scene import Scene

_MOST_MATCHES = 1000


def narrowed(change: FileChange, scene: Scene) -> list[FileChange]:
    """The change itself, or one for each file that it could mean: `log-$(date).txt` can only be a `log-*.txt`."""
    if known(change.path) or change.command.remote:
        return [change]
    head = change.path.partition(UNKNOWN)[0]
    folder, _, start = head.rpartition("/")
    if not folder:
        return [change]
    if not start:
        is_spare = not os.path.isdir(folder) or scene.scratch.is_temporary(folder) or bool(output_root(folder, True))
        # `rm -r /tmp/$X` may take anything there, but one file written there costs nothing.
        is_spare = is_spare or (change.action is not Action.DELETE and scene.scratch.is_temporary(head + "_"))
        return [] if is_spare and not scene.protected.store_at(folder) and not scene.safe_roots else [change]
    pattern = "*".join(map(glob.escape, change.path.split(UNKNOWN)))
    matches = list(islice(glob.iglob(pattern, include_hidden=True), _MOST_MATCHES))
    if len(matches) == _MOST_MATCHES:
        return [change]
    # The stand-in lets the rules that go by folder or by name still see it.
    paths = [*matches, change.path.replace(UNKNOWN, "…")]
    return [replace(change, path=path, bulk=change.bulk or change.action is Action.DELETE) for path in paths]
