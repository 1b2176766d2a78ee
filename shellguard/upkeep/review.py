"""What is wrong or stale in the config, beyond what stops it from loading."""

import os
from fnmatch import fnmatchcase

from shellguard import config, places, rules
from shellguard.errors import ConfigError
from shellguard.policy import families, network
from shellguard.redact import redact


def review(profile: str | None, project: str) -> list[tuple[str, str]]:
    """Remarks, each with its level: error, warning or note."""
    try:
        settings, notes = config.load(profile, project), config.notes(profile, project)
    except ConfigError as error:
        return [("error", str(error))]
    warnings = [text.removeprefix("warning: ") for text in (*network.warnings(settings), *families.warnings(settings))]
    for entry in settings.approvals.permanent_allowlist:
        if not any(
            entry.lower() in (rule.name.lower(), rule.family) or fnmatchcase(rule.id, entry) for rule in rules.every()
        ):
            warnings.append(f"approvals.permanent_allowlist: {entry!r} names no rule; see `shellguard rules`")
    for real in (str(places.config_file(profile)), f"{project}/{config.PROJECT_FILE}"):
        if os.path.exists(misnamed := real.removesuffix(".yaml") + ".yml"):
            warnings.append(f"{misnamed} is not read; its name must end in .yaml")
    remarks = [("note" if note.harmless else "warning", str(note)) for note in notes]
    return remarks + [("warning", redact(text)) for text in warnings]
