"""How much one line may cost. These are counts, never times, so that load cannot change a verdict."""

from dataclasses import dataclass

from shellguard.effects.model import Walk
from shellguard.errors import Unreadable

MOST_STEPS = 50_000  # commands walked, counting every turn of a loop
MOST_WORDS = 100_000  # from one word
MOST_ENTRIES = 200_000  # folder entries listed for globs and `find`
MOST_MATCHES = 20_000  # of one `find`
MOST_SEARCHED = 32 * 1024 * 1024  # bytes read for `grep -l`; the files past that all count as matches
MOST_CHARACTERS = 64 * 1024 * 1024  # of expanded text
MOST_TURNS = 2_000  # of one loop; a longer one is walked once, for an unknown item
MOST_DEPTH = 24  # of functions, `eval`, shells and wrappers within each other
MOST_STATES = 8  # ways that the line may have gone so far, kept apart
GLANCE = 256  # words or entries, for a program that only prints them


class TooMany(Exception):
    """An expansion is past its limit, so its result is unknown."""


@dataclass(slots=True)
class Budget:
    steps: int = MOST_STEPS
    entries: int = MOST_ENTRIES
    characters: int = MOST_CHARACTERS
    searched: int = 0
    _renewed: bool = False

    def renew(self) -> bool:
        """Grant a little more, once."""
        if self._renewed:
            return False
        self.steps, self.characters, self._renewed = MOST_STEPS // 50, MOST_CHARACTERS // 50, True
        return True

    def step(self, count: int = 1) -> None:
        self.steps -= count
        if self.steps < 0:
            raise Unreadable(f"it runs more than {MOST_STEPS:,} commands")

    def text(self, size: int) -> None:
        self.characters -= size
        if self.characters < 0:
            raise Unreadable(f"it expands to more than {MOST_CHARACTERS:,} characters")


def budget(walk: Walk) -> Budget:
    found = walk.notes["budget"]
    assert isinstance(found, Budget)
    return found
