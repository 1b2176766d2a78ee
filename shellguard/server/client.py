"""Asking the server of this shell or `wrap`, from a command that it started."""

import os
import select
import time
from contextlib import ExitStack, suppress
from typing import Any

from shellguard.server import protocol

_PATIENCE = 10  # seconds of silence


def folder() -> str | None:
    return os.environ.get("SHELLGUARD_WRAP") or os.environ.get("SHELLGUARD_SERVER") or None


def settle() -> None:
    """Have the server, if there is one, seal the checkpoints of the commands that have ended."""
    call("settle")


def state() -> dict[str, Any] | None:
    """What the server knows of this shell, or None if no server answers.

    `pid`: the server's. `wrapped`. `live`: a hook sent the line that started this process; under the gate, only an
    interactive shell does. `session`: None before the shell's first line, else its id, person, attendance, mode, yolo,
    safe_roots, profile, gated and agent. Whether a shell is switched off is in its SHELLGUARD_STATUS.
    """
    import json

    reply = call("state", session=os.environ.get("SHELLGUARD_SESSION", ""), run=os.environ.get("SHELLGUARD_RUN", ""))
    return dict(json.loads(reply[1])) if reply and reply[0] == "done" else None


def call(kind: str, place: str | None = None, /, **fields: str) -> tuple[str, str] | None:
    """The verb and text of the reply, or None if no server answers."""
    if not (place := place or folder()):
        return None
    nonce = os.urandom(4).hex()
    with suppress(OSError), ExitStack() as stack:

        def opened(name: str, flags: int) -> int:
            fd = os.open(os.path.join(place, name), flags | os.O_NONBLOCK, 0o600)
            stack.callback(os.close, fd)
            return fd

        bell = opened("bell", os.O_WRONLY)  # fails if nobody listens
        for _ in range(_PATIENCE * 20):
            for slot in protocol.SLOTS:
                with suppress(FileExistsError):
                    file = opened(f"q{slot}", os.O_WRONLY | os.O_CREAT | os.O_EXCL)
                    replies = opened(f"r{slot}", os.O_RDONLY)
                    os.write(file, protocol.request(nonce, kind, **fields))
                    return _await(bell, bytes.fromhex(slot), replies, nonce)
            os.write(bell, b"\1")
            time.sleep(0.05)
    return None


def _await(bell: int, ring: bytes, replies: int, nonce: str) -> tuple[str, str] | None:
    os.write(bell, ring)
    silence, data = 0, b""
    while silence < _PATIENCE:
        if not select.select([replies], [], [], 1)[0]:
            silence += 1
            os.write(bell, ring)
            continue
        if not (more := os.read(replies, 65536)):
            break
        *lines, data = (data + more).split(b"\n")
        silence = 0
        for answered, verb, text in map(protocol.read_reply, lines):
            if answered == nonce and verb not in ("wait", "note", "ask"):
                return verb, text
    return None
