"""The one queue of asks. It is a folder, so any terminal, page or bot of this user can answer; the first answer wins.

`ID.json` is the ask and `ID.answer` its answer. An ask that nobody answered stays for a day, so that it can
be approved later and the command tried again.
"""

import fcntl
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from shellguard import places
from shellguard.disk.paths import shorten
from shellguard.errors import ShellguardError
from shellguard.redact import redact
from shellguard.text import visible

Choice = Literal["once", "session", "always", "deny"]
FORMAT = 1
_KEPT_FOR = 24 * 3600
_MOST_KEPT = 200


@dataclass
class Concern:
    rule: str
    name: str
    reason: str
    safer: str
    undoable: bool


@dataclass
class Ask:
    """Its texts are redacted already, but may hold control characters."""

    command: str
    cwd: str
    concerns: list[Concern]
    choices: list[Choice]
    fingerprint: str  # the same for a retry of the same command
    agent: str = ""
    deadline: float = 0  # the command waits until then; 0 if it was refused and must be tried again
    created: float = field(default_factory=time.time)
    id: str = field(default_factory=lambda: os.urandom(3).hex())
    format: int = FORMAT

    @property
    def is_waiting(self) -> bool:
        return self.deadline > time.time()

    @property
    def undo_outlook(self) -> str:
        is_undoable = all(concern.undoable for concern in self.concerns)
        return "`shellguard undo` can revert it." if is_undoable else "Undo may not cover this."

    def as_json(self) -> dict[str, Any]:
        """For anywhere but the prompt: always redacted, with nothing hidden in it."""
        state = "The command is waiting." if self.is_waiting else "It was refused; approval lets one retry run."
        return {
            "id": self.id,
            "created": self.created,
            "waiting": self.is_waiting,
            "agent": visible(self.agent),
            "cwd": visible(shorten(self.cwd, "/")),
            "command": visible(redact(self.command)),
            "concerns": [asdict(concern) | {"reason": visible(concern.reason)} for concern in self.concerns],
            "outlook": f"{state} {self.undo_outlook}",
        }


@dataclass
class Answer:
    choice: Choice
    by: str  # "person", "page", "telegram", ...


def _folder() -> Path:
    return places.private_dir(places.state_dir() / "asks")


def _draft(content: Ask | Answer) -> Path:
    path = _folder() / f".{os.urandom(8).hex()}"
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        json.dump(asdict(content), file)
    return path


def post(ask: Ask) -> None:
    _draft(ask).replace(_folder() / f"{ask.id}.json")


def get(id: str) -> Ask | None:
    if not re.fullmatch(r"[0-9a-f]{6}", id):
        return None
    try:
        fields = json.loads((_folder() / f"{id}.json").read_bytes())
        return Ask(**fields | {"concerns": [Concern(**concern) for concern in fields["concerns"]]})
    except (FileNotFoundError, ValueError):  # withdrawn, or cut off by a power failure
        return None


def every() -> list[Ask]:
    """Oldest first. Stale ones are cleared away."""
    asks = sorted(filter(None, (get(path.stem) for path in _folder().glob("*.json"))), key=lambda ask: ask.created)
    kept = []
    for place, ask in enumerate(asks):
        if not ask.is_waiting and (ask.created < time.time() - _KEPT_FOR or place < len(asks) - _MOST_KEPT):
            withdraw(ask.id)
        else:
            kept.append(ask)
    return kept


def pending() -> list[Ask]:
    return [ask for ask in every() if answer_to(ask.id) is None]


def answer(id: str, choice: Choice, by: str) -> Ask:
    """Answer an ask, or raise ShellguardError if that is too late."""
    ask = get(id.lower())
    if ask is None:
        raise ShellguardError(f"no pending ask has the id {id!r}; `shellguard approvals pending` lists them")
    if choice not in ask.choices:
        raise ShellguardError(f"ask {ask.id} can only be answered with: {', '.join(ask.choices)}")
    draft = _draft(Answer(choice, by))
    try:
        os.link(draft, _folder() / f"{ask.id}.answer")
    except FileExistsError:
        raise ShellguardError(f"ask {ask.id} was answered already") from None
    finally:
        draft.unlink()
    return ask


def answer_to(id: str) -> Answer | None:
    try:
        return Answer(**json.loads((_folder() / f"{id}.answer").read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def is_open(id: str) -> bool:
    """Whether a command is still waiting for this answer."""
    ask = get(id)
    return ask is not None and ask.is_waiting and answer_to(id) is None


def withdraw(id: str) -> bool:
    """Take an ask away. Of several callers, one alone gets True, and may use its answer."""
    try:
        (_folder() / f"{id}.json").unlink()
    except FileNotFoundError:
        return False
    (_folder() / f"{id}.answer").unlink(missing_ok=True)
    return True


@contextmanager
def serving() -> Iterator[None]:
    """Say, for as long as this lasts, that someone can answer from another device."""
    with open(_folder() / "served", "w") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def is_served() -> bool:
    with open(_folder() / "served", "w") as file, suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return False
    return True
