"""What to make of the gaps in a checkpoint."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shellguard import rules
from shellguard.disk.paths import shorten
from shellguard.effects.model import Command
from shellguard.policy.scene import Scene
from shellguard.policy.verdict import Finding
from shellguard.text import listing

if TYPE_CHECKING:
    from shellguard.checkpoints.store import Gap


def unsaved(targets: list[Gap], on_spec: list[Gap], command: Command, scene: Scene) -> tuple[Finding | None, list[str]]:
    """A finding if unique work that the command changes was not saved, and notes on the other gaps."""
    if not targets and not on_spec:
        return None, []
    survey = scene.survey()
    serious = [gap for gap in targets if not gap.regenerable and survey.loss([gap.path])]
    others = [gap for gap in targets if gap not in serious] + [gap for gap in on_spec if not gap.regenerable]
    notes = [f"not saved, so undo will not cover it: {_names(others, scene)}"] if others else []
    if not serious:
        return None, notes
    detail = f"changes what no checkpoint could save: {_names(serious, scene)}"
    return Finding(rules.get("files.unsaved"), command, detail, tuple(gap.path for gap in serious)), notes


def _names(gaps: list[Gap], scene: Scene) -> str:
    return listing([f"{shorten(gap.path, scene.cwd)} ({gap.reason})" for gap in gaps[:3]], 3, len(gaps))
