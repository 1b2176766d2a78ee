"""Signals, as both processes of `wrap` treat them."""

import os
import signal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP)
FORWARDED = (*FROM_KEYBOARD, signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM)
_GRACE_SECONDS = 2


def handle(numbers: Iterable[int], handler: Callable[[int, object], object] | signal.Handlers) -> None:
    """A signal that the caller ignores, as nohup does, stays ignored all the way down to the agent."""
    for number in numbers:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def put_down(group: int) -> None:
    """End a process group that has lost its terminal or its guard: a hang-up first, so that it can tidy up."""
    with suppress(OSError):
        os.killpg(group, signal.SIGHUP)
        os.killpg(group, signal.SIGCONT)
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.02)
            os.killpg(group, 0)
        os.killpg(group, signal.SIGKILL)
