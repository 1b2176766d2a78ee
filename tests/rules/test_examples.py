"""Every rule's own examples, through the whole guard. No line is run."""

import pytest

from shellguard import rules
from shellguard.rules.rule import Level
from tests.support.verdicts import rules_of
from tests.support.world import configure

# Some of their rules need the gate or a fault, and are tested with the policy.
MAY_LACK_EXAMPLES = ("files", "guard", "user")


@pytest.mark.parametrize("family", sorted({rule.family for rule in rules.every()}))
def test_examples(family, home, world):
    faults = []
    for rule in rules.family(family).values():
        configure(home, rule.config)
        mode = "manual" if rule.level is Level.MANUAL else "smart"
        for line in (*rule.matches, *rule.passes):
            found = rules_of(line, mode)
            if (rule.id in found) != (line in rule.matches):
                faults.append(f"{rule.id} {'matches' if rule.id in found else 'misses'} {line!r}: {sorted(found)}")
    assert not faults, "\n".join(faults)


def test_every_rule_has_examples_of_both_kinds():
    expected = [rule for rule in rules.every() if rule.matches or rule.passes or rule.family not in MAY_LACK_EXAMPLES]
    assert [rule.id for rule in expected if not (rule.matches and rule.passes)] == []


def test_every_rule_says_why_and_what_to_do_instead():
    assert [rule.id for rule in rules.every() if not (rule.name and rule.reason and rule.safer)] == []
