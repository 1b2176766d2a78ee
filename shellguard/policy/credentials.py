"""Credential files that a line would print or send away."""

from collections.abc import Iterable

from shellguard.config.schema import Config
from shellguard.effects.model import Reading
from shellguard.policy.verdict import Finding
from shellguard.session import Session


def findings(line: str, reading: Reading, config: Config, session: Session) -> Iterable[Finding]:
    return []
