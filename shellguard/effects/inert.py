"""The programs that are known to leave files alone."""

import os

from shellguard.effects.registry import READERS
from shellguard.effects.state import State

with open(os.path.join(os.path.dirname(__file__), "inert.txt"), encoding="utf-8") as _file:
    INERT = frozenset(name for line in _file for name in line.partition("#")[0].split())


def only_prints(name: str | None, state: State) -> bool:
    """Whether nothing depends on this program's arguments, as long as its output goes to the terminal."""
    plain = name in ("echo", "printf", "ls") or (name in INERT and name not in READERS)
    return plain and name not in state.functions and name not in state.shell.functions
