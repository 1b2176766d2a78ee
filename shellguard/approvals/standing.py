"""What the config allows for good."""

from dataclasses import asdict, dataclass

from shellguard.config.schema import Config
from shellguard.disk.paths import shorten
from shellguard.redact import redact


@dataclass
class Standing:
    key: str  # the config's list that holds it
    item: str | dict[str, str]
    name: str  # the line, glob or rule
    text: str  # for people


def standing(config: Config) -> list[Standing]:
    entries = []
    for allowed in config.command_allowlist:
        name = allowed.line or allowed.command
        scope = f"  (in {shorten(allowed.project, '/')})" if allowed.project else ""
        scope += f"  (under {allowed.under})" if allowed.under else ""
        item = {key: value for key, value in asdict(allowed).items() if value}
        entries.append(Standing("command_allowlist", item, name, redact(name) + scope))
    rules = config.approvals.permanent_allowlist
    return entries + [Standing("approvals.permanent_allowlist", rule, rule, f"the rule {rule!r}") for rule in rules]
