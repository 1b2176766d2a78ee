"""Verdicts in a few words. Nothing here runs a line."""

import shellguard


def rules_of(line, mode=None):
    return {finding.rule.id for finding in shellguard.check(line, mode=mode).findings}


def decision(line, mode=None, **options):
    return shellguard.check(line, mode=mode, **options).decision


def rule_ids(line, **options):
    """Of the findings that decide."""
    return [finding.rule.id for finding in shellguard.check(line, **options).decisive]


def effects_of(line, kind):
    return [effect for effect in shellguard.check(line).reading.effects if isinstance(effect, kind)]


def wrong(table):
    """The lines of a table of `EXPECTED LINE` rows that are judged otherwise. EXPECTED is a rule or `allow`."""
    faults = []
    for row in table.strip().splitlines():
        expected, line = row.replace("⏎", "\n").split(None, 1)
        found = rules_of(line)
        if found if expected == "allow" else expected not in found:
            faults.append(f"{line!r}: expected {expected}, found {sorted(found)}")
    return "\n".join(faults)
