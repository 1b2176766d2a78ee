"""Stand-ins for connected agents. Each reads its settings, sends its payloads, and takes the answer as it would."""

import itertools
import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

from shellguard.agents import connect

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "hermes": ".hermes/config.yaml",
    "openhands": ".openhands/hooks.json",
    "opencode": ".config/opencode/plugins/shellguard.js",
}
VARIABLES = "CLAUDE_CONFIG_DIR CLAUDE_CODE_ENTRYPOINT CODEX_HOME GEMINI_CLI_HOME HERMES_HOME OH_PERSISTENCE_DIR".split()
# Before a call, after it, and at the end of a turn.
EVENTS = {
    "claude": ("PreToolUse", "PostToolUse", "Stop"),
    "codex": ("PreToolUse", "PostToolUse", "Stop"),
    "gemini": ("BeforeTool", "AfterTool", "AfterAgent"),
    "cursor": ("preToolUse", "postToolUse", "stop"),
    "hermes": ("pre_tool_call", "post_tool_call", "on_session_end"),
    "openhands": ("pre_tool_use", "post_tool_use", "stop"),
    "opencode": ("before", "after", "rest"),
}
_SHELL_TOOLS = dict(zip(FILES, "Bash Bash run_shell_command Shell terminal terminal bash".split(), strict=True))
_ids = itertools.count()


def patch(*lines):
    return "\n".join(("*** Begin Patch", *lines, "*** End Patch\n"))


@dataclass
class Answer:
    decision: str  # pass, refuse or ask
    text: str
    done: subprocess.CompletedProcess


class StandIn:
    def __init__(self, name, environ=None, conversation="4f1c"):
        connect.connect(name)
        self.name, self.environ, self.conversation = name, environ or os.environ, conversation
        self.settings = (Path.home() / FILES[name]).read_text()

    def shell(self, line, **more):
        return self.call(_SHELL_TOOLS[self.name], {"command": line, **more})

    def write(self, path):
        tool, fields = {
            "claude": ("Write", {"file_path": str(path), "content": "new"}),
            "codex": ("apply_patch", {"command": patch(f"*** Add File: {path}", "+new")}),
            "gemini": ("write_file", {"file_path": str(path), "content": "new"}),
            "cursor": ("Write", {"file_path": str(path), "content": "new"}),
            "hermes": ("write_file", {"path": str(path), "content": "new"}),
            "openhands": ("file_editor", {"command": "create", "path": str(path), "file_text": "new"}),
            "opencode": ("write", {"filePath": str(path), "content": "new"}),
        }[self.name]
        return self.call(tool, fields)

    def call(self, tool, fields):
        id, cwd = f"call_{next(_ids)}", os.getcwd()
        event = {"session_id": self.conversation, "tool_name": tool, "tool_input": fields}
        return (
            event
            | {
                "claude": {"cwd": cwd, "tool_use_id": id, "permission_mode": "default", "transcript_path": "/absent"},
                "codex": {"cwd": cwd, "tool_use_id": id, "permission_mode": "default", "transcript_path": None},
                "gemini": {"cwd": cwd, "timestamp": "2027-01-01T00:00:00.000Z"},
                "cursor": {
                    "conversation_id": self.conversation,
                    "tool_use_id": id,
                    "workspace_roots": [cwd],
                    "cursor_version": "3.15.6",
                },
                "hermes": {"cwd": cwd, "extra": {"tool_call_id": id, "task_id": "default"}},
                "openhands": {"working_dir": cwd, "tool_response": None, "message": None, "metadata": {}},
                "opencode": {"cwd": cwd, "tool_use_id": id},
            }[self.name]
        )

    def command(self, phase=0, tool=None):
        event = EVENTS[self.name][phase]
        if self.name == "opencode":
            return json.loads(re.search(r"const commands = (.*);", self.settings)[1])[event]
        settings = yaml.safe_load(self.settings)
        (entry,) = settings.get("hooks", settings)[event]
        assert tool is None or re.fullmatch(entry["matcher"], tool)
        return entry.get("hooks", [entry])[0]["command"]

    def send(self, phase, event, command=None):
        command = command or self.command(phase, event.get("tool_name") if isinstance(event, dict) else None)
        data = json.dumps(event, ensure_ascii=False).encode() if isinstance(event, dict) else event
        argv = {"hermes": shlex.split(command), "gemini": ["bash", "-c", command]}.get(self.name, ["sh", "-c", command])
        # Cursor runs a user's hooks in its own folder.
        cwd = Path.home() / ".cursor" if self.name == "cursor" else None
        return subprocess.run(argv, input=data, capture_output=True, env=self.environ, cwd=cwd)

    def before(self, event, command=None):
        done = self.send(0, event, command)
        said = json.loads(done.stdout)
        assert "allow" not in re.findall(r': "(\w+)"', done.stdout.decode()) and "approve" not in said.values()
        if done.returncode == 2 and self.name not in ("hermes", "opencode", "gemini"):
            return Answer("refuse" if done.stderr else "pass", done.stderr.decode(), done)
        if self.name in ("claude", "codex"):
            said = said.get("hookSpecificOutput", said)
            words, fields = {"deny": "refuse", "ask": "ask"}, ("permissionDecision", "permissionDecisionReason")
            words = words if self.name == "claude" else {"deny": "refuse"}
        elif self.name == "cursor":
            words, fields = {"deny": "refuse"}, ("permission", "agent_message")
        else:
            spellings = {"hermes": ["block"], "openhands": ["deny"]}.get(self.name, ["block", "deny"])
            words, fields = dict.fromkeys(spellings, "refuse"), ("decision", "reason")
        return Answer(words.get(said.get(fields[0]), "pass"), said.get(fields[1], ""), done)

    def after(self, event, **more):
        done = self.send(1, event | more)
        assert done.returncode == 0
        return json.loads(done.stdout)

    def rest(self, **more):
        assert self.send(2, {"session_id": self.conversation, **more}).returncode == 0

    def run(self, line):
        """A whole call of the shell tool. The line really runs if it is let through."""
        event = self.shell(line)
        answer = self.before(event)
        if answer.decision == "pass":
            subprocess.run(["bash", "-c", line], check=True, env=self.environ, start_new_session=True)
            result = {"result": '{"output": "", "exit_code": 0, "error": null}'}
            self.after(event, **({"extra": event["extra"] | result} if self.name == "hermes" else {}))
        return answer
