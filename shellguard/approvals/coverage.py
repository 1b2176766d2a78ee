"""What was approved for a line, so that its processes are not asked about again, and get no more than was shown."""

import re

from shellguard.disk.paths import lineage
from shellguard.effects.model import UNKNOWN
from shellguard.policy.verdict import Finding
from shellguard.rules.rule import Level

# Whoever approves one of these knows that undo may not cover it.
_BEYOND_SAVING = ("files.too_large", "files.unsaved", "files.unresolved", "guard.unreadable")
_MOST_UNKNOWN_PARTS = 4


class Coverage:
    def __init__(self) -> None:
        self._shown: list[tuple[Finding, frozenset[str]]] = []

    def add(self, findings: list[Finding]) -> None:
        self._shown += [(finding, frozenset(finding.paths)) for finding in findings if not self.covers(finding)]

    def covers(self, finding: Finding) -> bool:
        """Whether this is only what was shown, met again."""
        if finding.decision == "block":
            return False
        is_loss = finding.severity in (Level.ASK, Level.MANUAL) and finding.rule.undoable
        for shown, paths in self._shown:
            is_same = shown.rule is finding.rule
            if paths and finding.paths:
                if (is_same or (is_loss and shown.rule.undoable)) and _are_below(finding.paths, paths):
                    return True
            elif (is_same or (is_loss and shown.rule.id == "files.unresolved")) and _is_same_command(shown, finding):
                return True
        return False

    def accepts_gaps(self, finding: Finding) -> bool:
        """Whether the person already agreed to lose these files, or to run this line with no checkpoint."""
        return any(
            not paths or (finding.paths and _are_below(finding.paths, paths))
            for shown, paths in self._shown
            if shown.rule.id in _BEYOND_SAVING
        )


def _are_below(paths: tuple[str, ...], roots: frozenset[str]) -> bool:
    return all(not roots.isdisjoint(lineage(path)) for path in paths)


def _is_same_command(shown: Finding, met: Finding) -> bool:
    """Whether the words are the same, where an unknown part may have become anything."""
    if not shown.command.argv or not met.command.argv:
        return met.command.text in shown.command.text
    shown_text, met_text = ("\x1f".join((f.command.program, *f.command.argv[1:])) for f in (shown, met))
    pattern = ".*".join(map(re.escape, shown_text.split(UNKNOWN, _MOST_UNKNOWN_PARTS)))
    return re.fullmatch(pattern, met_text, re.DOTALL) is not None
