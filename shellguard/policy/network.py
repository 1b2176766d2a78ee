"""The addresses that a line would contact."""

from collections.abc import Iterator

from shellguard import rules
from shellguard.config.schema import Config
from shellguard.effects.model import Fetch, Reading
from shellguard.policy.verdict import Finding
from shellguard.session import Session


def findings(line: str, reading: Reading, config: Config, session: Session) -> Iterator[Finding]:
    for effect in reading.effects:
        if isinstance(effect, Fetch) and effect.executed:
            untrusted = effect.piped_to_shell and not effect.url.startswith("https://")
            rule = "content.untrusted_pipe" if untrusted else "content.download_execute"
            yield Finding(rules.get(rule), effect.command)


def warnings(config: Config) -> list[str]:
    return []
