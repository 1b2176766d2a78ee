"""OpenCode, whose hooks are plugins. Ours, hooks/opencode.js, runs the same commands as the other agents do."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shellguard import places
from shellguard.agents.base import Adapter
from shellguard.agents.call import Call, Json, one_file, optional, patch, text
from shellguard.agents.settings import Part
from shellguard.effects.model import Action

_COMMANDS = re.compile(r"^const commands = (.*);$", re.M)


class Plugin(Part):
    is_all_ours = True

    def __init__(self, path: Path, commands: dict[str, str]) -> None:
        super().__init__(path)
        source = (places.hooks_dir() / "opencode.js").read_text()
        self._source = _COMMANDS.sub(lambda found: found[0].replace(found[1], json.dumps(commands)), source)

    def load(self, text: str) -> Any:
        if not (found := _COMMANDS.search(text)) and text:
            raise ValueError("it is not the plugin that shellguard writes")
        return [{"command": command} for command in json.loads(found[1]).values()] if found else []

    def holds(self, text: str) -> bool:
        return text == self._source

    def add(self, text: str) -> str:
        return self._source

    def remove(self, text: str) -> str:
        return ""


class OpenCode(Adapter):
    name, title = "opencode", "OpenCode"
    home, home_variable, file = "~/.config", "XDG_CONFIG_HOME", "plugins/shellguard.js"
    events = {"tool.execute.before": "before", "tool.execute.after": "after", "session.idle": "rest"}
    tools = ("bash", "write", "edit", "multiedit", "apply_patch", "patch")
    user_shell = True

    def folder(self) -> Path:
        """It reads this one whatever OPENCODE_CONFIG_DIR adds."""
        return super().folder() / "opencode"

    def parts(self, folder: Path) -> list[Part]:
        return [Plugin(folder / self.file, {phase: self.command(phase) for phase in self.events.values()})]

    def switched_off(self, folder: Path) -> Iterator[str]:
        if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
            yield "OPENCODE_PURE is set"

    def call(self, tool: str, fields: Json, event: Json) -> Call | None:
        if tool == "bash":
            return Call(text(fields, "command"), folder=optional(fields, "workdir"))
        if tool.endswith("patch"):
            return patch(text(fields, "patchText"))
        return one_file(Action.REPLACE if tool == "write" else Action.EDIT, fields, "filePath")

    def refusal(self, reason: str) -> Json:
        return {"decision": "block", "reason": reason}


ADAPTER = OpenCode()
