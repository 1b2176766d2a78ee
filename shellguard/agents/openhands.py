"""OpenHands."""

from collections.abc import Iterator
from pathlib import Path

from shellguard.agents.base import Adapter
from shellguard.agents.call import Call, Json, one_file, optional, patch, table, text
from shellguard.agents.settings import Entry, JsonHooks, Part, peek
from shellguard.effects.model import Action


class OpenHands(Adapter):
    name, title = "openhands", "OpenHands"
    home, home_variable = "~/.openhands", "OH_PERSISTENCE_DIR"
    events = {"pre_tool_use": "before", "post_tool_use": "after", "stop": "rest"}
    tools = ("terminal", "file_editor", "planning_file_editor", "apply_patch", "write_file", "edit")
    advice = "A project's own .openhands/hooks.json takes the place of this file."

    def parts(self, folder: Path) -> list[Part]:
        """The events may be below "hooks" or not, and in two spellings. A file that mixes them is rejected."""
        settings = peek(folder / self.file)
        above = ("hooks",) if "hooks" in settings else ()
        present = table(settings, "hooks") if above else settings
        entries: list[Entry] = []
        for (_, event), entry in self.entries():
            other = event.title().replace("_", "")
            entries.append(((*above, other if other in present else event), entry))
        return [JsonHooks(folder / self.file, entries)]

    def switched_off(self, folder: Path) -> Iterator[str]:
        own = Path(".openhands", self.file).absolute()
        if own.exists() and own.resolve() != (folder / self.file).resolve():
            yield f"in this folder, {own} is read instead"

    def call(self, tool: str, fields: Json, event: Json) -> Call | None:
        if tool == "terminal":  # input is keys for a program that is running
            return None if fields.get("is_input") else Call(text(fields, "command"))
        if fields.get("command") == "view":
            return None
        is_whole = tool == "write_file" or fields.get("command") == "create"
        action = Action.REPLACE if is_whole else Action.EDIT
        call = patch(text(fields, "patch")) if tool == "apply_patch" else one_file(action, fields, "path", "file_path")
        call.folder = self.cwd(event)  # wherever its shell has gone
        return call

    def cwd(self, event: Json) -> str:
        return optional(event, "working_dir")

    def goes_on(self, event: Json) -> bool:
        return table(event, "tool_response").get("exit_code") == -1

    def folder_after(self, event: Json) -> str:
        return optional(table(table(event, "tool_response"), "metadata"), "working_dir")

    def passing(self, note: str) -> Json:
        return {"reason": note} if note else {}

    def refusal(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}


ADAPTER = OpenHands()
