"""What every benchmark shares: a row of results, a scratch home, and a way to time things."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock


@dataclass
class Row:
    measure: str
    value: float
    unit: str  # "ms", "MB", "x", "%"
    at_most: float | None = None  # the design's target, if there is one
    at_least: float | None = None
    baseline: str = ""  # what it stands beside in the same run: "bare bash -c: 0.9 ms"

    @property
    def met(self) -> bool | None:
        if self.at_most is None and self.at_least is None:
            return None
        return self.value <= self.at_most if self.at_most is not None else self.value >= self.at_least


@contextmanager
def scratch_home() -> Iterator[Path]:
    """A throwaway home, as this process's environment, with the `shellguard` command on PATH."""
    with tempfile.TemporaryDirectory(prefix="bench-", ignore_cleanup_errors=True) as folder:
        home = Path(folder).resolve() / "home"
        home.mkdir()
        (home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        with mock.patch.dict(os.environ, {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8"}, clear=True):
            yield home


def timings(action: Callable[[], object], repeats: int) -> list[float]:
    """Milliseconds for each call."""
    found = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        found.append((time.perf_counter() - start) * 1000)
    return found


def median_ms(action: Callable[[], object], repeats: int) -> float:
    return statistics.median(timings(action, repeats))


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def run(*argv: str | Path, **options: object) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(argv, **{"check": True, "capture_output": True, "stdin": subprocess.DEVNULL} | options)
