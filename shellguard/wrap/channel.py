"""The socket between the front and the supervisor.

A message is a tuple that starts with its kind.
To the front: notice(line), progress(line), started(pid, folder), ask(id), stopped(), exit(status, lines).
To the supervisor: plan(fields), signal(number), rescue(modes, raw modes, escapes), noted(), hung up(),
and bye() with descriptors.
"""

import contextlib
import marshal
import socket
import threading
from collections.abc import Sequence
from typing import Any

Message = tuple[Any, ...]


class Channel:
    def __init__(self, end: socket.socket) -> None:
        self.socket = end
        self.fds: list[int] = []  # received so far
        self._sending = threading.RLock()  # signal handlers send too

    def send(self, *message: Any, fds: Sequence[int] = ()) -> None:
        """A dead peer is no error here: `receive` reports it."""
        body = marshal.dumps(message)
        frame = len(body).to_bytes(4) + body
        with self._sending, contextlib.suppress(ConnectionError):
            sent = socket.send_fds(self.socket, [frame], fds) if fds else 0
            if sent < len(frame):
                self.socket.sendall(frame[sent:])

    def receive(self) -> Message | None:
        """The next message, or None once the peer is gone."""
        try:
            message: Message = marshal.loads(self._read(int.from_bytes(self._read(4))))
        except (EOFError, ConnectionError):
            return None
        return message

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            more, fds, _, _ = socket.recv_fds(self.socket, size - len(data), 3)
            if not more:
                raise EOFError
            data += more
            self.fds += fds
        return data
