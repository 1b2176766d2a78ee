import random
import re
import shlex
import subprocess
import sys

import pytest

from shellguard import rules
from shellguard.rules.pattern import Arguments, Pattern
from shellguard.rules.tools import FAMILIES, FAMILY_OF, SAME_AS
from tests.support.verdicts import rules_of

WHEN = [(rule, text) for rule in rules.every() for text in rule.when]


@pytest.mark.parametrize(
    ("pattern", "arguments", "expected"),
    [
        ("x volume rm", "volume rm a", True),
        ("x volume rm", "--context prod volume rm a", True),
        ("x volume rm", "--debug volume -f RM", True),
        ("x volume rm", "run volume rm", False),
        ("x volume rm", "--context=prod other volume rm", False),
        ("x down -v", "down -tv", True),
        ("x down -v", "down -- -v", False),
        ("x down --volumes", "down --volumes=false", False),
        ("x down !-n", "-n down", False),
        ("x -X=delete", "-XDELETE", True),
        ("x -X=delete", "-sX DELETE", True),
        ("x -X=delete", "-X GET delete", False),
        ("x ... delete", "a b c delete d", True),
        ("x * delete", "delete", False),
        ("x rm a* $", "rm ab --grace 0", True),
        ("x rm a* $", "rm ab c", False),
    ],
)
def test_patterns(pattern, arguments, expected):
    assert Pattern(pattern).matches(Arguments(arguments.split())) is expected


def test_the_index_leads_to_every_pattern():
    for rule, text in WHEN:
        for program in Pattern(text).programs:
            assert FAMILY_OF.get(program) == rule.family and program not in SAME_AS, text


def test_a_program_is_in_one_family_and_each_family_has_rules():
    assert len(FAMILY_OF) == sum(len(tools.programs.split()) for tools in FAMILIES.values())
    assert all(rules.family(name) for name in FAMILIES)


def spell(text, chance):
    """A command that the pattern describes, with its options anywhere."""
    tokens = [
        chance.choice(token.split("|")) for token in text.split() if token[0] != "!" and token not in ("...", "$")
    ]
    program, *words = (re.sub(r"\[(.).*?\]", r"\1", token).replace("*", "q").replace("?", " ") for token in tokens)
    operands = [[word] for word in words if word[0] != "-"]
    for option in [[word] for word in words if word[0] == "-"] + [["--some-setting", "value"], ["--some-switch=1"]]:
        operands.insert(chance.randint(0, len(operands)), option)
    return [program, *(word for group in operands for word in group)]


def test_every_pattern_matches_in_any_order_and_help_passes(project):
    chance = random.Random(4)
    for rule, text in WHEN:
        for _ in range(2):
            line = shlex.join(spell(text, chance))
            assert rule.id in rules_of(line, "manual"), line
        assert rule.id not in rules_of(f"{line} --help", "manual"), line


def test_an_ordinary_command_loads_no_rules_and_no_heavy_library(project):
    code = (
        "import sys, shellguard; from shellguard import rules; shellguard.check('ls -l | wc; curl https://example.com');"
        "print(rules.family.cache_info().currsize <= 1, {'sqlparse', 'confusable_homoglyphs'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "True set()\n"
