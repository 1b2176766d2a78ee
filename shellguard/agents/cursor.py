"""Cursor. Its `ask` is not enforced before a tool call, and it wants JSON even from a hook with no opinion."""

from pathlib import Path
from typing import Any

from shellguard.agents.base import Adapter, Phase
from shellguard.agents.call import Call, Json, one_file, optional, patch, text
from shellguard.agents.settings import JsonHooks, Part
from shellguard.effects.model import Action

_ACTIONS = {"Write": Action.REPLACE, "Delete": Action.DELETE}


class Cursor(Adapter):
    name, title = "cursor", "Cursor"
    home = "~/.cursor"
    events = {"preToolUse": "before", "postToolUse": "after", "postToolUseFailure": "after", "stop": "rest"}
    tools = ("Shell", "Write", "Delete", "Edit", "StrReplace", "EditNotebook", "ApplyPatch")
    user_shell = True

    def parts(self, folder: Path) -> list[Part]:
        return [JsonHooks(folder / self.file, self.entries(), comments=True, defaults={"version": 1})]

    def entry(self, phase: Phase) -> dict[str, Any]:
        closed = {"failClosed": True} if phase == "before" else {}
        return {"command": self.command(phase), "timeout": self.wait(phase), **closed}

    def call(self, tool: str, fields: Json, event: Json) -> Call | None:
        if tool == "Shell":
            folder = optional(fields, "working_directory") or optional(fields, "cwd")
            return Call(text(fields, "command"), folder=folder, background=bool(fields.get("is_background")))
        if tool == "ApplyPatch" and "file_path" not in fields and "path" not in fields:
            return patch(text(fields, "patch", "input", "command"))
        return one_file(_ACTIONS.get(tool, Action.EDIT), fields, "file_path", "path", "target_notebook")

    def conversation(self, event: Json) -> str:
        return optional(event, "conversation_id", "session_id")

    def cwd(self, event: Json) -> str:
        return optional(event, "cwd") or str(next(iter(event.get("workspace_roots") or ()), ""))

    def passing(self, note: str) -> Json:
        return {"user_message": note} if note else {}

    def refusal(self, reason: str) -> Json:
        return {"permission": "deny", "user_message": reason, "agent_message": reason}


ADAPTER = Cursor()
