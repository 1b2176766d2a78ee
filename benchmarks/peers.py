"""Other guards, where they are installed: `cc-safety-net` and `tirith` on PATH, Hermes in BENCH_HERMES_PYTHON."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import lines
from benchmarks.harness import Row, median_ms, run, scratch_home
from tests.support.world import make_project

_HERMES_SIDE = Path(__file__).with_name("hermes_side.py")


def hermes_python() -> str | None:
    """Read before a scratch home replaces the environment."""
    return os.environ.get("BENCH_HERMES_PYTHON")


def hermes_verdicts(python: str, commands: list[str]) -> dict[str, float]:
    return json.loads(run(python, _HERMES_SIDE, "verdicts", input=json.dumps(commands).encode(), stdin=None).stdout)


def hermes_checkpoints(python: str, project: Path, changed: Path) -> dict[str, float]:
    return json.loads(run(python, _HERMES_SIDE, "checkpoints", project, changed).stdout)


def rows() -> Iterator[Row]:
    """What each peer's own process adds to a command. Set these beside the rows of `hooks` and `native`."""
    safety_net, tirith = shutil.which("cc-safety-net"), shutil.which("tirith")
    with scratch_home() as home:
        project, waiting = make_project(home), iter(lines.made_up(100))

        def ask_safety_net() -> None:
            call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": next(waiting)}}
            run(safety_net, "hook", "-cc", input=json.dumps(call | {"cwd": str(project)}).encode(), stdin=None)

        def ask_tirith() -> None:
            run(tirith, "check", "--offline", "--non-interactive", "--", next(waiting), cwd=project, check=False)

        yield Row("A bare `bash -c true`", median_ms(lambda: run("bash", "-c", "true"), 100), "ms")
        for name, program, ask in (("cc-safety-net", safety_net, ask_safety_net), ("tirith", tirith, ask_tirith)):
            if program:
                yield Row(f"{name}, one line, whole process", median_ms(ask, 30), "ms")
