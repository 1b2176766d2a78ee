"""Answers the hooks of connected agents. hooks/agent.bash is the other side."""

import json
import os
import re
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace

from shellguard import agents
from shellguard.agents.base import Adapter
from shellguard.agents.call import Call, Json, optional, table, text
from shellguard.approvals.queue import Ask
from shellguard.disk.paths import shorten
from shellguard.effects.model import UNKNOWN, Action, Shell, known, shown
from shellguard.errors import ShellguardError
from shellguard.guard import Caller, Guard, Request, Run
from shellguard.server import declared
from shellguard.server.conversation import LOST, Conversation, Open
from shellguard.server.mailbox import Slot
from shellguard.server.protocol import Message
from shellguard.session import Session

_MOST_CONVERSATIONS = 128
_REMEMBERED = 8 * 3600  # seconds for which a silent conversation keeps the resident process
_MOST_ANSWER = 2900  # bytes that a reply can hold
# An agent runs the tool if its hook times out. So an ask ends, and then the hook refuses, at these parts of that time.
_ASK_ENDS, _HOOK_ENDS = 0.7, 0.8


class AgentCaller(Caller):
    """The agent draws on the terminal, so only `wrap` can show an ask there."""

    def __init__(self, slot: Slot, wrapper: Caller | None, patience: float) -> None:
        self._slot, self._wrapper, self._until = slot, wrapper or Caller(), time.monotonic() + patience

    def show(self, ask: Ask) -> bool:
        return self._wrapper.show(ask)

    def wait(self, note: str) -> None:
        self._wrapper.wait(note)

    def gone(self) -> bool:
        return time.monotonic() > self._until or self._slot.is_deserted() or self._wrapper.gone()


class Native:
    """Under `wrap`, every conversation belongs to its guard, and asks go to `wrapper`."""

    def __init__(self, guard: Guard | None, wrapper: Caller | None) -> None:
        self._guard, self._wrapper = guard, wrapper
        self._known: dict[tuple[str, str], Conversation] = {}  # the most recently used comes last
        self._lock = threading.Lock()

    @property
    def is_used(self) -> bool:
        return any(time.monotonic() - one.last_heard < _REMEMBERED for one in list(self._known.values()))

    def handle(self, message: Message, slot: Slot) -> tuple[str, str]:
        """Whatever this raises, the hook turns into a refusal. A bare "allow" is the quick way to say nothing."""
        answer = self._answer(message, slot)
        return ("allow", "") if answer == "{}" else ("done", answer)

    def run_of(self, line: str) -> Run | None:
        """The open call that a shell's line carries, in whatever wrapping and quoting the agent gave it."""
        calls = [one for each in list(self._known.values()) for one in list(each.calls.values()) if not one.returned]
        letters = _letters(line) if calls else ""
        found = [one for one in calls if (own := _letters(one.mark)) and own in letters]
        return max(found, key=lambda one: len(one.mark)).run if found else None

    def seal_all(self) -> None:
        for conversation in list(self._known.values()):
            self._tell(conversation.seal())

    def _answer(self, message: Message, slot: Slot) -> str:
        adapter, event = agents.adapter(message["agent"]), _event(message["event"])
        # Cursor also runs the hooks in Claude Code's settings.
        if adapter.name == "claude" and "cursor_version" in event:
            return "{}"
        if message["phase"] != "before":
            return _fitted(adapter.passing, self._tell(self._after(adapter, event, message["phase"])))
        late = threading.Timer(adapter.timeout * _HOOK_ENDS, slot.say, ["fail", "that took too long"])
        late.daemon = True
        late.start()
        try:
            return self._before(adapter, event, message, slot)
        finally:
            late.cancel()

    def _before(self, adapter: Adapter, event: Json, message: Message, slot: Slot) -> str:
        tool = text(event, "tool_name")
        call = adapter.call(tool, table(event, "tool_input"), event) if tool in adapter.tools else None
        is_gated = bool(self._guard and self._guard.session.gated)
        # The gate judges every line as it starts, and knows its folder and variables.
        if call is None or (is_gated and not call.changes and adapter.conversation(event) != agents.PROBE):
            return "{}"
        environ = {name: value for name, value in declared.variables(message["declared"]).items() if type(value) is str}
        conversation, lane = self._conversation(adapter, event, environ), optional(event, "agent_id")
        notice = self._tell(conversation.rest(lane)) if adapter.serial else ""
        origin = os.path.join(message["cwd"], adapter.cwd(event))
        request = _request(adapter, tool, call, origin, conversation.folder, environ)
        caller = AgentCaller(slot, self._wrapper, adapter.timeout * _ASK_ENDS)
        caller.asks_itself = not self._wrapper and adapter.can_ask(event, environ)
        outcome = conversation.guard.admit(request, caller)
        if not outcome.allowed or not outcome.run:
            return _fitted(adapter.refusal, outcome.message)
        if is_gated:  # it saves the files as they are written
            conversation.guard.finish(outcome.run)
        else:
            conversation.begin(_call_id(adapter, event), Open(call, request, outcome.run, lane))
        if outcome.question:
            return _fitted(adapter.question, "\n".join(filter(None, (outcome.question, outcome.message))))
        return _fitted(adapter.passing, self._tell("\n".join(filter(None, (notice, outcome.message)))))

    def _after(self, adapter: Adapter, event: Json, phase: str) -> str:
        conversation = self._known.get((adapter.name, adapter.conversation(event)))
        if conversation is None:
            return ""
        if phase == "rest":
            return conversation.rest(optional(event, "agent_id"))
        id = _call_id(adapter, event)
        opened, notice = conversation.calls.get(id), conversation.end(id, adapter.goes_on(event))
        if folder := adapter.folder_after(event):
            conversation.folder = folder
        elif opened and (status := adapter.status(event)) is not None:
            conversation.follow(opened, status)
        return notice

    def _conversation(self, adapter: Adapter, event: Json, environ: Mapping[str, str]) -> Conversation:
        key = (adapter.name, adapter.conversation(event))
        with self._lock:
            conversation = self._known.pop(key, None) or Conversation(self._guard or Guard(_session(*key, environ)))
            conversation.last_heard = time.monotonic()
            self._known[key] = conversation
            oldest = self._known.pop(next(iter(self._known))) if len(self._known) > _MOST_CONVERSATIONS else None
        if oldest:
            oldest.seal()
        return conversation

    def _tell(self, note: str) -> str:
        """Gives what is left for the agent to show."""
        if self._wrapper and note:
            self._wrapper.notify(note)
        return "" if self._wrapper else note


def _event(source: str) -> Json:
    try:
        event = json.loads(source.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise ShellguardError(f"the agent sent no valid JSON: {error}") from None
    if not isinstance(event, dict):
        raise ShellguardError("the agent sent no JSON object")
    return event


def _session(agent: str, conversation: str, environ: Mapping[str, str]) -> Session:
    """It shares the id of the hooked shell that started the agent, so that `undo` there finds the agent's work."""
    session = Session.start(environ.get("SHELLGUARD_SESSION") or f"{agent}.{conversation[-12:]}", environ)
    session.attendance, session.watch_project, session.agent = "unattended", True, agent
    return session


def _call_id(adapter: Adapter, event: Json) -> str:
    """Where calls have no id, the same tool with the same input is the same call."""
    if id := adapter.call_id(event):
        return id
    return str(zlib.crc32(json.dumps([event.get("tool_name"), event.get("tool_input")], sort_keys=True).encode()))


def _request(adapter: Adapter, tool: str, call: Call, origin: str, kept: str, environ: dict[str, str]) -> Request:
    """`kept` is the folder that the agent's shell was left in."""
    folder = os.path.expanduser(call.folder)
    is_lost = kept == UNKNOWN and not os.path.isabs(folder)
    cwd = os.path.realpath(os.path.join(origin, kept if known(kept) else "", folder))
    is_zsh = adapter.user_shell and (environ.get("CLAUDE_CODE_SHELL") or environ.get("SHELL", "")).endswith("zsh")
    # Rc files and earlier commands set more variables than the hook inherits.
    variables = {name: value for name, value in environ.items() if name != "OLDPWD"} | {"PWD": cwd}
    request = Request(Shell(cwd, variables, dialect="zsh" if is_zsh else "bash", complete=False), source=adapter.name)
    if not call.changes:
        return replace(request, line=f"{LOST}; {call.line}" if is_lost and call.line else call.line, argv=call.argv)
    if not all(path and known(path) for _, path in call.changes):
        raise ShellguardError("the agent sent a file name that is empty or holds a NUL")
    base = UNKNOWN if is_lost else cwd
    changes = [(action, os.path.join(base, os.path.expanduser(path))) for action, path in call.changes]
    if len(changes) == 1 and changes[0][0] is Action.DELETE and os.path.isdir(changes[0][1]):
        return replace(request, argv=("rm", "-r", changes[0][1]))
    return replace(request, line=" ".join([tool, *(shown(shorten(path, cwd)) for _, path in changes)]), changes=changes)


def _letters(line: str) -> str:
    return re.sub(r"""[\s'"\\]""", "", line)


def _fitted(shape: Callable[[str], Json], message: str) -> str:
    """Lines are cut until it fits, so the last one, which has the id of an ask, stays."""
    lines, width = message.split("\n"), 1000
    lines[8:-1] = []
    while len(answer := json.dumps(shape("\n".join(line[:width] for line in lines)))) > _MOST_ANSWER:
        width = width * 3 // 4
    return answer
