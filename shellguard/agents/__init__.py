"""Agents' own hooks: one adapter for each, in a module of its name."""

import importlib
from typing import TYPE_CHECKING

from shellguard.errors import ShellguardError

if TYPE_CHECKING:
    from shellguard.agents.base import Adapter

NAMES = ("claude", "codex", "gemini", "cursor", "hermes", "openhands", "opencode")
PROBE = "probe"  # the conversation of a check that the hook works


def adapter(name: str) -> "Adapter":
    if name not in NAMES:
        raise ShellguardError(
            f"there is no hook for {name!r}; choose from {', '.join(NAMES)}, or use `shellguard wrap`"
        )
    found: Adapter = importlib.import_module(f"{__name__}.{name}").ADAPTER
    return found
