"""What a shell session made itself, and so may remove without being asked."""

import os
import time
from array import array
from bisect import bisect_right

from shellguard.disk.paths import lineage

# Forgetting costs at most a prompt, and keeps a long session's memory flat.
_MOST_PATHS = 50_000
_MOST_SPANS = 4096
# File times come from a coarser clock than time.time().
_CLOCK_SLACK = 0.02


class Made:
    def __init__(self) -> None:
        self._own: dict[str, bool] = {}  # False: moved here, but made by someone else
        self._starts = array("d")  # the spans of time in which the session was running something
        self._ends = array("d")
        self._running = 0

    def add(self, path: str) -> None:
        """Note a new file or folder. One that takes the place of someone else's stays theirs."""
        if self._mark(path) is None:
            self._set(path, True)

    def disown(self, path: str) -> None:
        """Note that what is at this path, or comes back to it, is someone else's work."""
        self._set(path, False)

    def _set(self, path: str, own: bool) -> None:
        if len(self._own) >= _MOST_PATHS:
            # A foreign mark must last as long as that of the folder around it, so all go together.
            self._own = {}
        self._own[path] = own

    def _mark(self, path: str) -> bool | None:
        marks = self._own
        if path in marks:
            return marks[path]
        # A new file in someone else's folder can still be the session's own.
        return next((marks[place] for place in lineage(path) if place in marks), None) or None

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
        if not self._own or not self._mark(path):
            return False
        span = bisect_right(self._starts, info.st_ctime) - 1
        return span >= 0 and info.st_ctime <= self._ends[span]
