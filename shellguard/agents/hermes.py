"""Hermes Agent. It ignores the exit status, and only the word `block` stops a call."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shellguard.agents.base import Adapter, Phase
from shellguard.agents.call import Call, Json, one_file, optional, patch, table, text
from shellguard.agents.settings import Entry, JsonHooks, Part, YamlHooks, read_text
from shellguard.effects.model import Action


class Consent(JsonHooks):
    missing = "Hermes has no consent to run the hook"


class Hermes(Adapter):
    name, title = "hermes", "Hermes Agent"
    home, home_variable, file = "~/.hermes", "HERMES_HOME", "config.yaml"
    events = {"pre_tool_call": "before", "post_tool_call": "after", "on_session_end": "rest"}
    tools = ("terminal", "write_file", "patch", "execute_code")
    timeout = 300  # the most that it accepts
    advice = "Consent to these hooks, and no others, was recorded; `hermes hooks list` shows them."

    def folder(self) -> Path:
        root = super().folder()
        profile = read_text(root / "active_profile").strip()
        return root / "profiles" / profile if profile not in ("", "default") else root

    def parts(self, folder: Path) -> list[Part]:
        consents: list[Entry] = [
            (("approvals",), {"event": event, "command": self.command(phase)}) for event, phase in self.events.items()
        ]
        return [YamlHooks(folder / self.file, self.entries()), Consent(folder / "shell-hooks-allowlist.json", consents)]

    def entry(self, phase: Phase) -> dict[str, Any]:
        return {"command": self.command(phase), "timeout": self.wait(phase)}

    def switched_off(self, folder: Path) -> Iterator[str]:
        if os.environ.get("HERMES_SAFE_MODE", "").lower() in ("1", "true", "yes", "on"):
            yield "HERMES_SAFE_MODE is set"

    def call(self, tool: str, fields: Json, event: Json) -> Call | None:
        if tool == "terminal":
            folder = optional(fields, "workdir")
            return Call(text(fields, "command"), folder=folder, background=bool(fields.get("background")))
        if tool == "execute_code":
            return Call(argv=("python3", "-c", text(fields, "code")))
        if tool == "patch" and fields.get("mode") == "patch":
            return patch(text(fields, "patch"))
        return one_file(Action.REPLACE if tool == "write_file" else Action.EDIT, fields, "path")

    def call_id(self, event: Json) -> str:
        return optional(table(event, "extra"), "tool_call_id")

    def status(self, event: Json) -> int | None:
        found = re.search(r'[{ ]"exit_code": (\d+)', str(table(event, "extra").get("result")))
        return int(found[1]) if found else None

    def passing(self, note: str) -> Json:
        return {}

    def refusal(self, reason: str) -> Json:
        return {"decision": "block", "reason": reason}


ADAPTER = Hermes()
