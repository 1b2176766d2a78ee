"""A rule: why a command is stopped, and what to do instead."""

from dataclasses import dataclass
from enum import Enum


class Level(Enum):
    HARDLINE = "hardline"  # blocked, whatever the settings
    BLOCK = "block"  # blocked in every mode: the write guard, the safe root, the user's own denials
    CONFIRM = "confirm"  # asks in every mode, and the answer is never remembered
    CONTENT = "content"  # asks, and `always` is not offered
    ASK = "ask"
    MANUAL = "manual"  # asks in manual mode only


@dataclass(frozen=True, slots=True)
class Rule:
    id: str  # "family.name"; users' configs refer to it, so it never changes
    name: str  # a few words: "recursive delete"
    level: Level
    reason: str  # completes "This command ...": "deletes a remote branch"
    safer: str  # a sentence that names a way that works, and never a way round the guard
    matches: tuple[str, ...] = ()  # lines for which the tests expect this rule
    passes: tuple[str, ...] = ()  # and lines for which they expect it not to appear
    undoable: bool = False  # whether a checkpoint reverts what it is about
    when: tuple[str, ...] = ()  # as pattern.py reads them; none if code decides

    @property
    def family(self) -> str:
        return self.id.partition(".")[0]
