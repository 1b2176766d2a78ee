"""One stream of the agent's output on its way through the front."""

import os
from collections.abc import Callable

_BATCH = 1 << 16
_LAST_BATCHES = 32  # more than any pipe or PTY holds; a background child may go on writing for ever


class Relay:
    def __init__(self, source: int, write: Callable[[bytes], None], redacted: bool) -> None:
        self.source, self.write, self.open = source, write, True
        os.set_blocking(source, False)
        self.filter = None
        if redacted:
            from shellguard.redact import Filter

            self.filter = Filter()

    def pump(self) -> bool:
        """Pass on what has arrived. False if that was all.

        Each read is written at once. A PTY holds little, so the agent would stand still during one large write.
        """
        size = 0
        while size < _BATCH and self.open:
            try:
                data = os.read(self.source, _BATCH)
            except BlockingIOError:
                break
            except OSError:  # how Linux reports the end of a PTY
                data = b""
            size, self.open = size + len(data), bool(data)
            self._write(self.filter.feed(data) if self.filter else data)
        if not self.open:
            self.flush()
        return self.open and size >= _BATCH

    def flush(self) -> None:
        if self.filter:
            self._write(self.filter.flush())

    def drain(self) -> None:
        for _ in range(_LAST_BATCHES):
            if not self.pump():
                break
        self.flush()

    def _write(self, data: bytes) -> None:
        try:
            self.write(data)
        except BrokenPipeError:  # hand the broken pipe on to the agent
            if self.open:
                os.close(self.source)
            self.open = False
