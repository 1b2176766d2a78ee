"""What a shell session made itself, and so may remove without being asked."""

import os
import time
from bisect import bisect_right
from collections.abc import Iterable

from shellguard.disk.paths import lineage

# Forgetting costs at most a prompt, and keeps a long session's memory flat.
_MOST_PATHS = 50_000
_MOST_SPANS = 4096
# File times come from a coarser clock than time.time().
_CLOCK_SLACK = 0.02


class Made:
    def __init__(self) -> None:
        self._own: dict[str, bool] = {}  # False: moved here, but made by someone else
        self._starts: list[float] = []  # the spans of time in which the session was running something
        self._ends: list[float] = []
        self._running = 0

    def add(self, paths: Iterable[str], own: bool = True) -> None:
        for path in paths:
            self._own[path] = own
        if len(self._own) > _MOST_PATHS:
            # A foreign mark must outlive the folder's own, so both go together.
            self._own.clear()

    def forget(self, path: str) -> None:
        self._own.pop(path, None)

    def work_starts(self) -> None:
        self._running += 1
        if self._running == 1:
            self._starts.append(time.time() - _CLOCK_SLACK)
            self._ends.append(float("inf"))
            if len(self._starts) > _MOST_SPANS:
                del self._starts[: _MOST_SPANS // 2], self._ends[: _MOST_SPANS // 2]

    def work_ends(self) -> None:
        self._running -= 1
        if not self._running:
            self._ends[-1] = time.time()

    def covers(self, path: str, info: os.stat_result) -> bool:
        """Whether the session made this path or a folder above it, and nobody changed it while the session was idle."""
        if not self._own or not next((self._own[place] for place in lineage(path) if place in self._own), False):
            return False
        span = bisect_right(self._starts, info.st_ctime) - 1
        return span >= 0 and info.st_ctime <= self._ends[span]
