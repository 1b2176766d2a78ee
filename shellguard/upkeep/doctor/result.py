"""What one check found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from shellguard.redact import redact

Level = Literal["ok", "note", "warning", "failure"]


@dataclass
class Result:
    name: str
    level: Level
    detail: str
    remedy: str = ""
    fix: Callable[[], str] | None = None  # safe to do unasked; it says what it did

    def __post_init__(self) -> None:
        self.detail = redact(self.detail)  # it may quote a config's error, or what a shell printed

    def as_json(self) -> dict[str, object]:
        texts = {"name": self.name, "level": self.level, "detail": self.detail, "remedy": self.remedy}
        return {**texts, "fixable": self.fix is not None}
