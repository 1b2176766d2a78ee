"""The `terminal` settings: where a wrapped command runs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Terminal:
    backend: str = "local"
