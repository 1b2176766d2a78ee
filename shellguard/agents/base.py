"""What differs between agents. The defaults are Claude Code's protocol, which most of them follow."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

from shellguard import installation, places
from shellguard.agents.call import Call, Json, optional
from shellguard.agents.settings import Entry, JsonHooks, Part

# Before a tool call, after it, and when the agent's turn is over.
Phase = Literal["before", "after", "rest"]
# An editor that is started from a desktop has none of the shell's variables, so these go into the command.
_PINNED = ("SHELLGUARD_HOME", "SHELLGUARD_PROFILE", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


class Adapter:
    name: str
    title: str
    home: str  # its settings' folder
    home_variable = ""
    file = "hooks.json"
    comments = False  # its JSON may have them
    events: ClassVar[dict[str, Phase]]
    tools: tuple[str, ...]  # the shell tool comes first
    timeout = 3600  # seconds that the agent waits for the hook, and then runs the tool all the same
    user_shell = False  # commands run in $SHELL, not always in bash
    serial = False  # a call is over by the time of the next
    advice = ""  # what the user must know after connecting

    def folder(self) -> Path:
        return Path(os.path.abspath(os.path.expanduser(os.environ.get(self.home_variable) or self.home)))

    def parts(self, folder: Path) -> list[Part]:
        """What to put into its files. The hooks come first."""
        return [JsonHooks(folder / self.file, self.entries(), self.comments)]

    def entries(self) -> list[Entry]:
        found: list[Entry] = []
        for event, phase in self.events.items():
            matcher = {} if phase == "rest" else {"matcher": f"^({'|'.join(self.tools)})$"}
            found.append((("hooks", event), matcher | self.entry(phase)))
        return found

    def entry(self, phase: Phase) -> dict[str, Any]:
        return {"hooks": [self.handler(phase)]}

    def handler(self, phase: Phase) -> dict[str, Any]:
        return {"type": "command", "command": self.command(phase), "timeout": self.wait(phase)}

    def wait(self, phase: Phase) -> int:
        return self.timeout if phase == "before" else 60

    def command(self, phase: Phase) -> str:
        lines = (places.hooks_dir() / "agent-command.template").read_text()
        script = dict(re.findall(r"^(\w+): (.*)", lines, re.M))["before" if phase == "before" else "other"]
        bash = "/bin/bash" if os.path.exists("/bin/bash") else shutil.which("bash") or "bash"
        pinned = {name: os.path.expanduser(os.environ[name]) for name in _PINNED if os.environ.get(name)}
        if "SHELLGUARD_HOME" in pinned:
            pinned["SHELLGUARD_HOME"] = str(places.state_dir())
        words = [installation.hook("agent.bash"), self.name, phase, installation.python(), installation.key()]
        return shlex.join([bash, "-pc", script, *map(str, words), *map("=".join, pinned.items())])

    def switched_off(self, folder: Path) -> Iterator[str]:
        """Reasons why the agent would not run a hook that is in its settings."""
        return iter(())

    def call(self, tool: str, fields: Json, event: Json) -> Call | None:
        """None for a call that changes nothing."""
        raise NotImplementedError

    def conversation(self, event: Json) -> str:
        return optional(event, "session_id")

    def call_id(self, event: Json) -> str:
        return optional(event, "tool_use_id")

    def cwd(self, event: Json) -> str:
        """Absolute, or from the folder in which the hook runs."""
        return optional(event, "cwd")

    def goes_on(self, event: Json) -> bool:
        """After a call: whether it was left running in the background."""
        return False

    def status(self, event: Json) -> int | None:
        """After a call: the exit status of its line, for an agent whose `cd` lasts and is not reported."""
        return None

    def folder_after(self, event: Json) -> str:
        """After a call: where its shell is now, if the agent says so."""
        return ""

    def can_ask(self, event: Json, environ: Mapping[str, object]) -> bool:
        """Whether a `question` is sure to be put to a person."""
        return False

    def passing(self, note: str) -> Json:
        """No opinion, so that the agent's own prompts still apply."""
        return {"systemMessage": note} if note else {}

    def refusal(self, reason: str) -> Json:
        return _permission("deny", reason)

    def question(self, text: str) -> Json:
        return _permission("ask", text)


def _permission(decision: str, reason: str) -> Json:
    answer = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": answer}
