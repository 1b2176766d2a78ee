"""Running `approvals.notify` for a new ask."""

import json
import os
import subprocess
import tempfile
import threading

from shellguard import log
from shellguard.approvals.queue import Ask
from shellguard.text import one_line

_TIMEOUT = 30


def notify(argv: tuple[str, ...], ask: Ask) -> None:
    """Start the user's program, with the ask as JSON on its input and in variables: as data, never as code."""
    details = ask.as_json()
    variables = {
        "SHELLGUARD_ASK_ID": ask.id,
        "SHELLGUARD_ASK_COMMAND": one_line(details["command"], 1000),
        "SHELLGUARD_ASK_REASON": one_line("; ".join(concern.reason for concern in ask.concerns), 1000),
        "SHELLGUARD_ASK_CWD": ask.cwd,
    }
    # From a file, and started at once, so that it gets its message even if this process ends first.
    try:
        with tempfile.TemporaryFile() as message:
            message.write(json.dumps(details).encode() + b"\n")
            message.seek(0)
            process = subprocess.Popen(
                [os.path.expanduser(argv[0]), *argv[1:]],
                stdin=message,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | variables,
                cwd="/",
                start_new_session=True,
            )
    except OSError as error:
        log.record("errors", "error", message=f"approvals.notify could not start: {error}")
        return
    threading.Thread(target=_watch, args=(process,), daemon=True).start()


def _watch(process: subprocess.Popen[bytes]) -> None:
    try:
        if status := process.wait(_TIMEOUT):
            log.record("errors", "error", message=f"approvals.notify exited with {status}")
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        log.record("errors", "error", message=f"approvals.notify was stopped after {_TIMEOUT} s")
