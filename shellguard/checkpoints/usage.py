"""A running total of the store's size, which says when a prune is due without looking at the store."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from shellguard.checkpoints.budget import MB
from shellguard.checkpoints.objects import Busy, Objects, to_json
from shellguard.config.schema import Checkpoints

_WORTH_COMPRESSING = 512 * MB


@dataclass
class Usage:
    size: int = 0  # at the last prune
    added: int = 0  # since
    counts: dict[str, int] = field(default_factory=dict)  # checkpoints, by project


@contextmanager
def usage(objects: Objects) -> Iterator[Usage]:
    with objects.locked(alone=True, name="usage.lock"):
        path = Path(objects.folder, "usage")
        try:
            totals = Usage(**json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError):  # the next prune counts again
            totals = Usage()
        yield totals
        # In place, because ext4 answers a rename over a file by writing it out. JSON allows the padding.
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(to_json(asdict(totals)).ljust(os.fstat(file.fileno()).st_size))


def record_growth(objects: Objects, limits: Checkpoints, project: str | None) -> None:
    """Count what was just stored, and a new checkpoint of `project`. Starts a prune if one is due."""
    added = objects.take_added()
    if not added and project is None:
        return
    with usage(objects) as totals:
        totals.added += added
        if project is not None:
            totals.counts[project] = totals.counts.get(project, 0) + 1
    most = limits.max_total_size_mb * MB
    if (
        (totals.size + totals.added > most and totals.added > most / 50)
        or totals.added > _WORTH_COMPRESSING
        or totals.counts.get(project or "", 0) > limits.max_snapshots * 1.1
    ):
        with suppress(Busy):
            with objects.locked(alone=True, name="prune.lock", patience=0):
                pass
            start_prune(objects, limits)


def start_prune(objects: Objects, limits: Checkpoints) -> None:
    import subprocess

    argv = [sys.executable, "-P", "-m", "shellguard.checkpoints.prune", objects.folder, json.dumps(asdict(limits))]
    with open(f"{objects.folder}/prune.log", "wb") as log:  # `shellguard checkpoints` shows what lands here
        child = subprocess.Popen(
            argv, cwd="/", stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    threading.Thread(target=child.wait, daemon=True).start()
