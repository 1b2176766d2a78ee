"""Times Hermes Agent's guard. It runs in the Python that has `hermes-agent` installed, and prints JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable

# Modules beside this script would hide the standard library's of the same name.
del sys.path[0]


def timed(action: Callable[..., object], *arguments: object) -> tuple[float, object]:
    start = time.perf_counter()
    result = action(*arguments)
    return (time.perf_counter() - start) * 1000, result


def verdicts() -> dict[str, float]:
    from tools.approval import detect_dangerous_command, detect_hardline_command

    def is_stopped(line: str) -> bool:
        return detect_hardline_command(line)[0] or detect_dangerous_command(line)[0]

    times, stopped = zip(*(timed(is_stopped, line) for line in json.load(sys.stdin)), strict=True)
    p99 = sorted(times)[int(len(times) * 0.99)]
    return {"median": statistics.median(times), "p99": p99, "share": 100 * sum(stopped) / len(stopped)}


def checkpoints(project: str, changed: str) -> dict[str, float]:
    from tools.checkpoint_manager import CheckpointManager

    manager, times = CheckpointManager(enabled=True), []
    for round in range(6):
        with open(changed, "a") as file:
            file.write(f"{round}\n")
        manager.new_turn()
        times.append(timed(manager.ensure_checkpoint, project)[0])
    return {"first": times[0], "again": statistics.median(times[1:])}


print(json.dumps({"verdicts": verdicts, "checkpoints": checkpoints}[sys.argv[1]](*sys.argv[2:])))
