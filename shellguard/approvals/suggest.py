"""Proposing allowlist entries from what the person has approved."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from shellguard import rules
from shellguard.config.schema import Config
from shellguard.rules.rule import Level

_PEOPLE = ("person", "page", "telegram")


def suggestions(entries: Iterable[Mapping[str, Any]], config: Config, at_least: int) -> list[dict[str, Any]]:
    """Exact lines, each for its project, that were approved often, never denied, and destroy nothing."""
    approved: Counter[tuple[str, str]] = Counter()
    ruled_out = {(entry.line, entry.project) for entry in config.command_allowlist}
    for entry in entries:
        if entry.get("by") in _PEOPLE:
            key = (entry["command"].strip(), entry["project"])
            if entry["outcome"] == "ran" and _is_whole(key[0]) and all(map(_destroys_nothing, entry["rules"])):
                approved[key] += 1
            else:
                ruled_out.add(key)
    return [
        {"line": line, "project": project, "approved": times}
        for (line, project), times in approved.most_common()
        if times >= at_least and (line, project) not in ruled_out
    ]


def _is_whole(logged: str) -> bool:
    """A masked or shortened line is not the one that ran."""
    return logged != "(private)" and not any(mark in logged for mark in ("***", "...", "…"))


def _destroys_nothing(id: str) -> bool:
    rule = next((rule for rule in rules.every() if rule.id == id), None)
    return rule is not None and rule.level in (Level.ASK, Level.MANUAL) and not rule.destructive
