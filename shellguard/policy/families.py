"""Families of programs that the user has disabled."""

from collections.abc import Iterator

from shellguard import rules
from shellguard.config.schema import Config
from shellguard.effects.catalogue import tool
from shellguard.effects.model import Reading
from shellguard.policy.verdict import Finding
from shellguard.rules.tools import FAMILY_OF
from shellguard.session import Session


def findings(line: str, reading: Reading, config: Config, session: Session) -> Iterator[Finding]:
    if not config.tools.disabled:
        return
    for command in reading.commands:
        program, _ = tool(command)
        if (family := FAMILY_OF.get(program)) in config.tools.disabled:
            detail = f"starts {program}, and the user has disabled the {family} tools"
            yield Finding(rules.get("tools.disabled"), command, detail)
