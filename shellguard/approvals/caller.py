"""Whoever hands a command to the guard."""

from shellguard.approvals.queue import Ask


class Caller:
    """The defaults suit a caller with no terminal."""

    # The agent puts an ask to its user itself, so the guard only takes the checkpoint and says "ask".
    asks_itself = False

    def show(self, ask: Ask) -> bool:
        """Start showing the ask on a terminal, and return at once. False if there is none."""
        return False

    def wait(self, note: str) -> None:
        """The guard is about to be slow. Called again as work goes on, with a note to show if it is not empty."""

    def notify(self, line: str) -> None:
        """Tell the person something about a command that has ended."""

    def gone(self) -> bool:
        """Whether the command that is waiting has died or given up."""
        return False
