"""The resident process's sessions. The shell holds what matters, so one that is forgotten only loses its grants."""

import os
import threading

from shellguard.guard import Guard
from shellguard.server.protocol import Message
from shellguard.server.runs import is_alive
from shellguard.session import Session

_MOST = 256


class Sessions:
    def __init__(self) -> None:
        self._known: dict[str, tuple[Guard, int]] = {}  # the most recently used comes last
        self._lock = threading.Lock()

    def guard_for(self, message: Message, pid: int) -> Guard:
        id = message["session"]
        with self._lock:
            entry = self._known.pop(id, None)
            if entry is None:
                self._prune()
                entry = Guard(_start(message)), pid
            self._known[id] = entry
        entry[0].session.yolo = message["state"] == "yolo"
        return entry[0]

    def get(self, id: str) -> Guard | None:
        entry = self._known.get(id)
        return entry[0] if entry else None

    def any_alive(self) -> bool:
        with self._lock:
            self._prune()
            return bool(self._known)

    def _prune(self) -> None:
        alive = [(id, entry) for id, entry in self._known.items() if is_alive(entry[1])]
        self._known = dict(alive[1 - _MOST :])


def _start(message: Message) -> Session:
    roots = (os.path.expanduser(root) for root in message["roots"].split(os.pathsep) if root)
    environ = {
        "SHELLGUARD_WRITE_SAFE_ROOT": os.pathsep.join(os.path.join(message["origin"], root) for root in roots),
        "SHELLGUARD_PROFILE": message["profile"],
    }
    session = Session.start(message["session"], environ)
    session.person = message["caller"] == "person"
    session.attendance = "attended" if message["caller"] in ("person", "attended") else "unattended"
    return session
