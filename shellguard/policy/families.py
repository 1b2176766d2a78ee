"""Families of programs that the user has disabled."""

from collections.abc import Iterator

from shellguard import rules
from shellguard.config.schema import Config
from shellguard.effects.catalogue import tool
from shellguard.effects.model import Reading
from shellguard.policy.verdict import Finding
from shellguard.rules.tools import FAMILIES, FAMILY_OF, disabled_families
from shellguard.session import Session


def findings(line: str, reading: Reading, config: Config, session: Session) -> Iterator[Finding]:
    disabled = disabled_families(config.tools.disabled)
    for command in reading.commands if disabled else ():
        program, _ = tool(command)
        if (family := FAMILY_OF.get(program)) in disabled:
            detail = f"starts {program}, and the user has disabled the {family} tools"
            yield Finding(rules.get("tools.disabled"), command, detail)


def warnings(config: Config) -> list[str]:
    unknown = sorted(disabled_families(config.tools.disabled) - FAMILIES.keys())
    return [
        f"warning: tools.disabled names {name!r}, which is no family; see `shellguard tools list`" for name in unknown
    ]
