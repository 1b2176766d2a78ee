"""Loading, while nobody waits, what the first commands would otherwise wait for."""

import gc
import importlib
from contextlib import suppress

from shellguard.effects.model import Shell
from shellguard.guard import Guard, Request
from shellguard.session import Session

# Only judged. One for each parser, and the commonest programs.
_LINES = (
    "cd /nonexistent && ls *.a | grep b > c; git status; git checkout -- a",
    "case a in a) rm -r /nonexistent/{a,b}[[:alpha:]];; esac",
)


def warm_up() -> None:
    # What fails here fails again for a real line, and is reported then.
    with suppress(Exception):
        guard = Guard(Session("warm-up"))
        for line in _LINES:
            guard.judge(Request(Shell("/"), line))
        for module in ("shellguard.checkpoints.store", "pygit2"):
            importlib.import_module(module)
    gc.freeze()
