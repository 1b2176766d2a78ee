"""What to say about a key that the schema does not have."""

import difflib
from collections.abc import Collection

# Hermes Agent's config has the same shape, and people paste it whole.
_HERMES = frozenset(
    """approvals.mcp_reload_confirm approvals.destructive_slash_confirm approvals.smart_policy
    checkpoints.auto_prune checkpoints.retention_days checkpoints.delete_orphans checkpoints.min_interval_hours
    terminal.cwd terminal.timeout terminal.lifetime_seconds terminal.persistent_shell terminal.modal_image
    terminal.daytona_image terminal.container_disk terminal.container_persistent terminal.env_passthrough
    agent auxiliary browser compression cron dashboard delegation discord display gateway logging mcp_servers memory
    model platform_toolsets privacy providers skills stt telegram toolsets tts updates web _config_version""".split()
)


def is_hermes(key: str) -> bool:
    return key in _HERMES


def suggestion(key: str, known: Collection[str]) -> str | None:
    """The real key that this one was probably meant to be: misspelt, or at the wrong depth."""
    section, _, name = key.lower().replace("-", "_").rpartition(".")
    name = name.strip()
    leaves = {real: real.rpartition(".")[2] for real in known}
    siblings = {leaf: real for real, leaf in leaves.items() if real.rpartition(".")[0] == section}
    for close in difflib.get_close_matches(name, siblings, 1, 0.75):
        return siblings[close]
    for leaf, real in siblings.items():  # `deny_list`, `denied`, `blocklist`
        if len(name) > 3 and (leaf in name.split("_") or name in leaf.split("_") or name[:3] == leaf[:3] == "den"):
            return real
    elsewhere = {leaf: real for real, leaf in reversed(leaves.items())}
    return next((elsewhere[close] for close in difflib.get_close_matches(name, elsewhere, 1, 0.85)), None)
