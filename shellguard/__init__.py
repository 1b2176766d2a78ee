"""A guard for shells that AI agents and people use."""

from __future__ import annotations

import os

# Importing `typing` would cost every cold start several milliseconds.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from shellguard.policy.verdict import Verdict

__version__ = "0.1.0"


def check(line: str, cwd: str | os.PathLike[str] | None = None, mode: str | None = None) -> Verdict:
    """Judge a command line as an agent's, and run nothing."""
    from shellguard import guard

    return guard.check(line, cwd, mode)
