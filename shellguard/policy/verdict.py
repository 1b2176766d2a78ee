"""The outcome of judging a line."""

from dataclasses import dataclass, field
from typing import Literal

from shellguard.effects.model import Command, FileChange, Reading
from shellguard.rules.rule import Level, Rule

Decision = Literal["allow", "ask", "block"]


@dataclass(slots=True)
class Finding:
    rule: Rule
    command: Command
    detail: str = ""  # what this very command would do, where that says more than the rule's reason
    paths: tuple[str, ...] = ()  # the files that it is about
    level: Level | None = None  # where it differs from the rule's
    advice: str = ""  # where there is a better one than the rule's
    waived: str = ""  # why it does not count: "yolo", "allowlist", ...

    @property
    def severity(self) -> Level:
        return self.level or self.rule.level

    @property
    def reason(self) -> str:
        return self.detail or self.rule.reason

    @property
    def safer(self) -> str:
        return self.advice or self.rule.safer

    @property
    def decision(self) -> Decision:
        if self.waived:
            return "allow"
        return "block" if self.severity in (Level.HARDLINE, Level.BLOCK) else "ask"

    def as_json(self) -> dict[str, object]:
        return {
            "rule": self.rule.id,
            "name": self.rule.name,
            "level": self.severity.value,
            "decision": self.decision,
            "reason": self.reason,
            "safer": self.safer,
            "undoable": self.rule.undoable,
            "command": self.command.text,
            "waived": self.waived or None,
        }


@dataclass(slots=True)
class Verdict:
    reading: Reading
    project: str
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # for the user, whatever the decision
    changes: list[FileChange] = field(default_factory=list)  # with partly known paths narrowed
    unique: list[str] = field(default_factory=list)  # files that it destroys and that exist nowhere else
    uncounted: bool = False  # there are more of those than could be looked at
    records: list[str] = field(default_factory=list)  # and such commits and stashes, in words

    @property
    def parsed(self) -> bool:
        return self.reading.parsed

    @property
    def decision(self) -> Decision:
        decisions = {finding.decision for finding in self.findings}
        return "block" if "block" in decisions else "ask" if "ask" in decisions else "allow"

    @property
    def decisive(self) -> list[Finding]:
        """The findings that gave the decision."""
        decision = self.decision
        return [finding for finding in self.findings if finding.decision == decision and not finding.waived]

    def as_json(self) -> dict[str, object]:
        return {
            "decision": self.decision,
            "parsed": self.parsed,
            "findings": [finding.as_json() for finding in self.findings],
            "warnings": self.warnings,
        }
