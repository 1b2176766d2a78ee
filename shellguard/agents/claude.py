"""Claude Code."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from shellguard.agents.base import Adapter, Phase
from shellguard.agents.call import Call, Json, one_file, table, text
from shellguard.agents.settings import peek
from shellguard.effects.model import Action

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
# Other modes have approved a hook's `ask` unseen, and `claude -p` and the SDK may have nobody to show it to.
_PROMPTING_MODES = ("default", "acceptEdits", "plan")
_ATTENDED = ("cli", "claude-vscode")


class Claude(Adapter):
    name, title = "claude", "Claude Code"
    home, home_variable, file = "~/.claude", "CLAUDE_CONFIG_DIR", "settings.json"
    events = {
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PostToolUseFailure": "after",
        "Stop": "rest",
        "SubagentStop": "rest",
        "SessionEnd": "rest",
    }
    tools = ("Bash", "Monitor", "Write", "Edit", "MultiEdit", "NotebookEdit")
    user_shell = serial = True

    def handler(self, phase: Phase) -> dict[str, Any]:
        return super().handler(phase) | ({"onFailure": "block"} if phase == "before" else {})

    def switched_off(self, folder: Path) -> Iterator[str]:
        managed = [Path(place, "managed-settings.json") for place in _MANAGED]
        project = [Path(".claude", name).absolute() for name in ("settings.json", "settings.local.json")]
        for path in dict.fromkeys([folder / self.file, *project, *managed]):
            settings = peek(path)
            for key in ("disableAllHooks", "allowManagedHooksOnly") if path in managed else ("disableAllHooks",):
                if settings.get(key):
                    yield f"{key} is set in {path}"

    def call(self, tool: str, fields: Json, event: Json) -> Call | None:
        if tool == "Bash":
            return Call(text(fields, "command"), background=bool(fields.get("run_in_background")))
        if tool == "Monitor":  # it may watch a socket instead
            return Call(text(fields, "command"), background=True) if "command" in fields else None
        return one_file(Action.REPLACE if tool == "Write" else Action.EDIT, fields, "file_path", "notebook_path")

    def goes_on(self, event: Json) -> bool:
        return bool(table(event, "tool_response").get("backgroundTaskId"))

    def can_ask(self, event: Json, environ: Mapping[str, object]) -> bool:
        return event.get("permission_mode") in _PROMPTING_MODES and environ.get("CLAUDE_CODE_ENTRYPOINT") in _ATTENDED


ADAPTER = Claude()
