"""Whether a connected agent is really guarded, for `doctor`."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from shellguard import agents
from shellguard.agents import connect
from shellguard.agents.base import Adapter
from shellguard.agents.settings import ours, read_text
from shellguard.errors import ShellguardError
from shellguard.text import one_line

# No agent may run this, in any mode. If one did, it would be told that there is no such ask.
_REFUSED, _RULE = "shellguard approve probe", "[guard.self_approval]"
_PATIENCE = 60


def probe(name: str) -> str | None:
    """None if the command in the agent's settings refuses one line and passes another, and the agent would run it."""
    return "; ".join(problems(name)) or None


def faults(name: str) -> list[str]:
    """What the settings show, without starting anything."""
    return problems(name, tries=False)


def problems(name: str, tries: bool = True) -> list[str]:
    adapter = agents.adapter(name)
    found: list[str] = []
    places = [folder for folder in connect.folders(name) if connect.has_hook(name, folder)]
    for folder in places:
        try:
            found += _faults(adapter, folder)
            found += _try(adapter, folder) if tries else ()
        except subprocess.TimeoutExpired:
            found.append(f"the hook gave no answer in {_PATIENCE} seconds")
        except (ShellguardError, OSError) as error:
            found.append(str(error))
    return found if places else [f"it is not connected; run `shellguard connect {name}`"]


def _faults(adapter: Adapter, folder: Path) -> Iterator[str]:
    for part in adapter.parts(folder):
        if not part.holds(part.checked(read_text(part.path))):
            yield f"{part.missing} ({part.path}); run `shellguard connect {adapter.name}`"
    yield from (f"the hook is switched off: {why}" for why in adapter.switched_off(folder))


def _try(adapter: Adapter, folder: Path) -> Iterator[str]:
    part = adapter.parts(folder)[0]
    for _, command in ours(part.load(read_text(part.path))):
        if f" {adapter.name} before " not in command:
            continue
        if _RULE not in (said := _answer(adapter, command, _REFUSED)):
            yield f"the hook does not refuse a line that it must: {one_line(said, 200)}"
        elif "Why:" in (said := _answer(adapter, command, ":")):
            yield f"the hook refuses a harmless line: {one_line(said, 400)}"


def _answer(adapter: Adapter, command: str, line: str) -> str:
    event = {"session_id": agents.PROBE, "tool_name": adapter.tools[0], "tool_input": {"command": line}}
    done = subprocess.run(command, shell=True, input=json.dumps(event).encode(), capture_output=True, timeout=_PATIENCE)
    if done.returncode:
        raise ShellguardError(f"the hook fails, so every command is refused: {one_line(os.fsdecode(done.stderr), 300)}")
    return os.fsdecode(done.stdout)
