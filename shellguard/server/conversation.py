"""One conversation of a connected agent: its guard, its folder, and the calls whose checkpoints are open."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from shellguard.agents.call import Call
from shellguard.effects.model import UNKNOWN, known
from shellguard.effects.walk import read
from shellguard.guard import Guard, Request, Run

# Stands before a line whose shell went to a folder that cannot be told.
LOST = 'cd "$folder_of_an_earlier_cd"'

_MOST_OPEN = 64
_LONGEST = 3600  # seconds after which a call that was never reported as over is sealed
_BACKGROUND = 60  # and a call that went on in the background


@dataclass
class Open:
    call: Call
    request: Request
    run: Run
    lane: str  # the subagent that made it
    timer: threading.Timer | None = None
    returned: bool = False

    @property
    def mark(self) -> str:
        """What a shell's line holds if it carries this call out. Hermes writes files through a shell."""
        return self.request.changes[0][1] if self.request.changes else self.call.line


class Conversation:
    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.folder = ""  # where an earlier `cd` left its shell; may be UNKNOWN
        self.last_heard = time.monotonic()
        self.calls: dict[str, Open] = {}
        self._lock = threading.RLock()

    def begin(self, id: str, opened: Open) -> None:
        with self._lock:
            self.seal(lambda key, _: key == id or (len(self.calls) >= _MOST_OPEN and key == next(iter(self.calls))))
            self.calls[id] = opened
            self._expire(opened, _LONGEST)

    def end(self, id: str, goes_on: bool) -> str:
        with self._lock:
            opened = self.calls.get(id)
            if opened and opened.run.saving and (goes_on or opened.call.background):
                opened.returned = True
                self._expire(opened, _BACKGROUND)
                return ""
            return self.seal(lambda key, _: key == id)

    def rest(self, lane: str) -> str:
        return self.seal(lambda _, opened: opened.lane == lane and not opened.returned)

    def seal(self, is_over: Callable[[str, Open], bool] = lambda *_: True) -> str:
        """Gives what to tell the person."""
        with self._lock:
            notices = []
            for id in [id for id, opened in self.calls.items() if is_over(id, opened)]:
                opened = self.calls.pop(id)
                if opened.timer:
                    opened.timer.cancel()
                notices.append(self.guard.finish(opened.run))
            return "\n".join(filter(None, notices))

    def follow(self, opened: Open, status: int) -> None:
        """Work out where a line that has run left its shell."""
        line, shell = opened.call.line, opened.request.shell
        if not line or opened.call.background:
            return
        if self.folder != UNKNOWN or opened.call.folder:
            self.folder = shell.cwd
        if "cd" in line or "pushd" in line or "popd" in line:
            start = line if known(self.folder) else f"{LOST}\n{line}"
            reading = read(f"{{ {start}\n}} {';' if status else '&&'} pwd where", shell)
            folders = {command.cwd for command in reading.commands if command.argv == ("pwd", "where")}
            if len(folders) > 1 or not all(map(known, folders)):
                self.folder = UNKNOWN
            elif folders and os.path.isdir(folder := folders.pop()):
                self.folder = folder

    def _expire(self, opened: Open, seconds: float) -> None:
        if opened.timer:
            opened.timer.cancel()
        opened.timer = threading.Timer(seconds, self.seal, [lambda _, other: other is opened])
        opened.timer.daemon = True
        opened.timer.start()
