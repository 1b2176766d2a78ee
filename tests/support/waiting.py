"""Waiting for other processes."""

import os
import subprocess
import time

PATIENCE = float(os.environ.get("TEST_PATIENCE", 60))


def eventually(condition, seconds=PATIENCE):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def state(pid):
    return subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()[:1]


def is_running(pid):
    return state(pid) not in ("", "Z")
