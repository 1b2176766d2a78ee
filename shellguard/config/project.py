"""A project's `.shellguard.yaml`. It arrives with a clone, so it can only tighten."""

from dataclasses import replace
from typing import Any

from shellguard.config import keys
from shellguard.config.schema import Config

_DOMAINS = "security.website_blocklist.domains"
_ADDED = ("approvals.deny", "approvals.rules", "tools.disabled", _DOMAINS)
_STRICTEST = {
    "approvals.mode": "manual",
    "security.allow_private_urls": False,
    "security.website_blocklist.enabled": True,
}


def may_set(key: str, value: Any) -> bool:
    return key in _ADDED or key in _STRICTEST and _STRICTEST[key] == value


def tighten(config: Config, project: Config) -> Config:
    blocklist = config.security.website_blocklist
    if keys.get(project, _DOMAINS) and not blocklist.enabled:
        # The project's domains hold, without waking the ones that the user switched off.
        woken = replace(blocklist, enabled=True, domains=(), shared_files=())
        config = keys.put(config, "security.website_blocklist", woken)
    for key in _ADDED:
        config = keys.put(config, key, keys.get(config, key) + keys.get(project, key))
    for key in ("approvals.mode", "security.allow_private_urls"):
        if keys.get(project, key) == _STRICTEST[key]:
            config = keys.put(config, key, _STRICTEST[key])
    return config
