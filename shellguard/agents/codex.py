"""Codex. A hook that answers `ask` counts as failed, and the command runs."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shellguard.agents.base import Adapter
from shellguard.agents.call import Call, Json, optional, patch, table, text
from shellguard.agents.codex_trust import Trust
from shellguard.agents.settings import JsonHooks, Part, read_text

_TAIL = 1 << 18


class Codex(Adapter):
    name, title = "codex", "Codex"
    home, home_variable = "~/.codex", "CODEX_HOME"
    events = {"PreToolUse": "before", "PostToolUse": "after", "Stop": "rest"}
    tools = ("Bash", "apply_patch")
    user_shell = True
    advice = "These hooks, and no others, were marked as trusted; `/hooks` in Codex shows them."

    def parts(self, folder: Path) -> list[Part]:
        return [JsonHooks(folder / self.file, self.entries()), self._trust(folder)]

    def _trust(self, folder: Path) -> Trust:
        return Trust(folder / "config.toml", JsonHooks(folder / self.file, self.entries()))

    def switched_off(self, folder: Path) -> Iterator[str]:
        trust = self._trust(folder)
        settings = trust.load(read_text(trust.path))
        if any(table(settings, "features").get(name) is False for name in ("hooks", "codex_hooks")):
            yield f"the feature `hooks` is off in {trust.path}"
        states = table(table(settings, "hooks"), "state")
        if any(table(states, key).get("enabled") is False for key in trust.hashes):
            yield "the hook is disabled; enable it with `/hooks` in Codex"

    def call(self, tool: str, fields: Json, event: Json) -> Call | None:
        return patch(text(fields, "command")) if tool == "apply_patch" else Call(text(fields, "command"))

    def cwd(self, event: Json) -> str:
        return _workdir(event) or super().cwd(event)


def _workdir(event: Json) -> str:
    """The folder that the model chose, from that of the hook. Many releases report it only in the transcript."""
    id = optional(event, "tool_use_id")
    with suppress(OSError, ValueError), open(optional(event, "transcript_path"), "rb") as file:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
        for line in reversed(file.read().split(b"\n")[bool(start) :]):
            if id and id.encode() in line and (item := table(json.loads(line), "payload")).get("call_id") == id:
                return optional(json.loads(item.get("arguments", "{}")), "workdir")
    return ""


ADAPTER = Codex()
