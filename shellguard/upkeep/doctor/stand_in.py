"""Stands in for an agent below `wrap`. It reads its steps from stdin, and prints what came of each."""

import json
import subprocess
import sys
from pathlib import Path


def take(step: list[str]) -> str:
    try:
        if step[0] == "write":
            Path(step[1]).write_text(step[2])
            return ""
        done = subprocess.run(step, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    except OSError as error:
        return str(error)
    return done.stdout + done.stderr


if __name__ == "__main__":
    print(json.dumps([take(step) for step in json.load(sys.stdin)]))
