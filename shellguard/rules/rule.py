"""A rule: why a command is stopped, and what to do instead."""

from dataclasses import dataclass
from enum import Enum


class Level(Enum):
    HARDLINE = "hardline"
    BLOCK = "block"
    CONFIRM = "confirm"
    CONTENT = "content"
    ASK = "ask"
    MANUAL = "manual"


MEANING = {
    Level.HARDLINE: "blocked, whatever the settings",
    Level.BLOCK: "blocked in every mode",
    Level.CONFIRM: "asks in every mode, and the answer is never remembered",
    Level.CONTENT: "asks, and `always` is not offered",
    Level.ASK: "asks",
    Level.MANUAL: "asks in manual mode only",
}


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
    destructive: bool = True  # false where it interrupts work but destroys nothing
    when: tuple[str, ...] = ()  # as pattern.py reads them; none if code decides
    unless: tuple[str, ...] = ()  # patterns that are exceptions to those
    config: str = ""  # the user's settings under which the examples hold, as YAML

    @property
    def family(self) -> str:
        return self.id.partition(".")[0]
