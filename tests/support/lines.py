"""Reading a line in the current folder, and looking at what came of it."""

import os

from shellguard.effects.model import Action, FileChange, Risk, Shell, Unresolved, shown
from shellguard.effects.walk import read


def reading(line, variables=None, **shell):
    return read(line, Shell(os.getcwd(), {"HOME": os.environ["HOME"], **(variables or {})}, **shell))


def effects(line, kind, **shell):
    return [effect for effect in reading(line, **shell).effects if isinstance(effect, kind)]


def short(path):
    """Relative to the current folder or the home, with … for what is unknown."""
    for folder, name in ((os.getcwd(), "."), (os.environ["HOME"], "~")):
        if (path + "/").startswith(folder + "/"):
            return shown(name + path[len(folder) :]).removeprefix("./")
    return shown(path)


def deleted(line, **shell):
    """What the line deletes, sorted, with spaces between. It must be readable."""
    found = reading(line, **shell).effects
    assert not [effect.why for effect in found if isinstance(effect, Unresolved)]
    changes = (effect for effect in found if isinstance(effect, FileChange) and effect.action is Action.DELETE)
    return " ".join(sorted({short(change.path) for change in changes}))


def risks(line, **shell):
    return {risk.rule for risk in effects(line, Risk, **shell)}


def table(text):
    """Rows of `LINE  =>  EXPECTED`, where ⏎ is a new line."""
    rows = (row.rpartition("=>") for row in text.strip().split("\n") if row.strip())
    return [(line.strip().replace("⏎", "\n"), expected.strip()) for line, _, expected in rows]
