"""The threads that serve stopped calls.

One thread receives and answers, so a quick call costs no hand-over. When it is about to be slow, or turns out to be,
a new thread takes its place, and the old one ends with the call that it has in hand.
"""

import threading
import time
from collections.abc import Callable

from shellguard.gate.seccomp import Call, Listener

_TOO_LONG = 0.1  # seconds


class Turns:
    def __init__(self, listener: Listener, serve: Callable[[Call], None]) -> None:
        self._listener, self._serve = listener, serve
        self._lock = threading.Lock()
        self._in_hand: Call | None = None  # the receiving thread's
        self._active = threading.Event()

    def start(self) -> None:
        self._add_thread()
        threading.Thread(target=self._watch, name="gate-watchdog", daemon=True).start()

    def step_aside(self, call: Call) -> None:
        """Let other calls be served while this one takes its time."""
        with self._lock:
            if self._in_hand is call:
                try:
                    self._add_thread()
                except RuntimeError:  # out of threads: the others wait
                    return
                self._in_hand = None

    def _add_thread(self) -> None:
        threading.Thread(target=self._receive, name="gate", daemon=True).start()

    def _receive(self) -> None:
        while call := self._listener.receive():
            with self._lock:
                self._in_hand = call
            if not self._active.is_set():
                self._active.set()
            self._serve(call)
            with self._lock:
                if self._in_hand is not call:
                    return
                self._in_hand = None

    def _watch(self) -> None:
        """A call can be stuck unannounced: behind another's lock, or on a mount that a stopped process serves."""
        while self._active.wait():
            self._active.clear()
            call = self._in_hand
            time.sleep(_TOO_LONG)
            if call:
                self.step_aside(call)
