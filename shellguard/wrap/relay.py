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
        """Pass on what has arrived, in one write: a PTY gives at most 4 KB a read. False if that was all."""
        chunks, size = [], 0
        try:
            while size < _BATCH and self.open:
                chunks.append(os.read(self.source, _BATCH))
                size += len(chunks[-1])
                self.open = bool(chunks[-1])
        except BlockingIOError:
            pass
        except OSError:  # how Linux reports the end of a PTY
            self.open = False
        data = b"".join(chunks)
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
