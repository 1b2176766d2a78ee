"""Gemini CLI. Its `ask` is not used: it overrides the user's deny rules, and a hook cannot tell if anyone is there."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shellguard.agents.base import Adapter, Phase
from shellguard.agents.call import Call, Json, one_file, optional, table, text
from shellguard.agents.settings import peek
from shellguard.effects.model import Action


class Gemini(Adapter):
    name, title = "gemini", "Gemini CLI"
    home, home_variable, file, comments = "~", "GEMINI_CLI_HOME", "settings.json", True
    events = {"BeforeTool": "before", "AfterTool": "after", "AfterAgent": "rest", "SessionEnd": "rest"}
    tools = ("run_shell_command", "write_file", "replace")
    advice = "Gemini CLI runs no hooks in a folder that you have not trusted."

    def folder(self) -> Path:
        return super().folder() / ".gemini"

    def handler(self, phase: Phase) -> dict[str, Any]:
        return {"name": "shellguard", **super().handler(phase), "timeout": self.wait(phase) * 1000}

    def switched_off(self, folder: Path) -> Iterator[str]:
        for path in dict.fromkeys([folder / self.file, Path(".gemini", self.file).absolute()]):
            switches = table(peek(path), "hooksConfig")
            if switches.get("enabled") is False:
                yield f"hooksConfig.enabled is false in {path}"
            if "shellguard" in (switches.get("disabled") or ()):
                yield f"hooksConfig.disabled names it in {path}"
        trust, here = peek(folder / "trustedFolders.json"), Path.cwd()
        if next((trust[str(place)] for place in (here, *here.parents) if str(place) in trust), "") == "DO_NOT_TRUST":
            yield f"{here} is not a trusted folder"

    def call(self, tool: str, fields: Json, event: Json) -> Call | None:
        if tool == "run_shell_command":
            folder = optional(fields, "dir_path", "directory")
            return Call(text(fields, "command"), folder=folder, background=bool(fields.get("is_background")))
        return one_file(Action.REPLACE if tool == "write_file" else Action.EDIT, fields, "file_path")

    def refusal(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}


ADAPTER = Gemini()
