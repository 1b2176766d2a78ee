"""The cost of a checkpoint, and how it grows with the project and with the store."""

import itertools
import os
import random
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, median_ms, scratch_home
from benchmarks.peers import hermes_checkpoints, hermes_python
from shellguard.checkpoints.store import Draft, open_store
from shellguard.config.schema import Checkpoints

_edits = itertools.count()


def make_tree(root: Path, files: int, size: int) -> Path:
    """Twelve files a folder, with sizes as skewed as a real project's. Gives a small file to change."""
    rng = random.Random(0)
    weights = [rng.lognormvariate(0, 1.5) for _ in range(files - 1)]
    scale = size / sum(weights)
    for number, weight in enumerate(weights):
        folder = root / f"part{number // 240}/folder{number // 12}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file{number}.py").write_text(rng.randbytes(int(weight * scale / 2)).hex())
    (root / "main.py").write_text("start\n")
    time.sleep(0.05)  # a file this new would be read again next time
    return root / "main.py"


def begin(root: Path) -> Draft:
    return open_store(Checkpoints()).begin(label="edit", cwd=str(root), project=str(root), session="bench")


def named(file: Path) -> None:
    draft = begin(file.parent)
    draft.save([str(file)])
    file.write_text(f"{next(_edits)}\n")
    draft.seal()


def whole(file: Path) -> tuple[float, float]:
    """Milliseconds to save the project before a command, and to seal after it."""
    draft = begin(file.parent)
    save = median_ms(lambda: draft.save_project(str(file.parent)), 1)
    file.write_text(f"{next(_edits)}\n")
    return save, median_ms(draft.seal, 1)


def rows() -> Iterator[Row]:
    hermes = hermes_python()
    with scratch_home() as home:
        file = make_tree(home / "app", 3408, 97 << 20)
        first = whole(file)[0]
        save, seal = (sorted(times)[4] for times in zip(*(whole(file) for _ in range(9)), strict=True))
        one = median_ms(lambda: named(file), 21)
        peer = hermes_checkpoints(hermes, file.parent, file) if hermes else {}
        beside = {key: f"Hermes: {value:.0f} ms" for key, value in peer.items()}
        yield Row("Checkpoint of a named file, saved and sealed", one, "ms", 10, baseline=beside.get("again", ""))
        yield Row("Project of 3,408 files, 97 MB: first save", first, "ms", 800, baseline=beside.get("first", ""))
        yield Row("The same with one file changed", save, "ms", 40, baseline=beside.get("again", ""))
        yield Row("Sealing it after the command", seal, "ms")
        median_ms(lambda: named(file), 1000)
        yield Row("A named file after 1,000 checkpoints", median_ms(lambda: named(file), 21), "ms", 10)
        yield Row("The project after 1,000 checkpoints", sorted(whole(file)[0] for _ in range(5))[2], "ms", 40)
    for files in (3000, 30_000, 100_000):
        with scratch_home() as home:
            file = make_tree(home / "app", files, files * 500)
            yield Row(f"{files:,} files: a named file", median_ms(lambda: named(file), 21), "ms", 10)  # noqa: B023
            yield Row(f"{files:,} files: first save", whole(file)[0], "ms")
            yield Row(f"{files:,} files: one changed", sorted(whole(file)[0] for _ in range(3))[1], "ms")
            paths = [f"{folder}/{name}" for folder, _, names in os.walk(file.parent) for name in names]
            draft, rest = begin(file.parent), iter(paths)
            each = median_ms(lambda: draft.save([next(rest)]), len(paths))  # noqa: B023
            draft.seal()
            yield Row(f"{files:,} files: each saved by itself, as under the gate", each, "ms")
