"""The lines that `wrap` prints of its own, at the start and at the end."""

import os
from collections.abc import Iterator, Sequence

from shellguard.disk.paths import shorten
from shellguard.errors import ShellguardError
from shellguard.guard import Tally
from shellguard.scan import scan
from shellguard.text import count, listing, one_line
from shellguard.wrap.plan import Plan

YOLO = "YOLO mode: nothing is asked. Hardline rules, the write guard and checkpoints stay on."
_HITS_SHOWN = 3


def no_gate(reason: str) -> str:
    return (
        f"no kernel gate ({reason}). Not covered: `sh -c`, the inside of scripts, and the agent's own edits;"
        " the project is saved before them."
    )


def nested(plan: Plan) -> str:
    flags = ["--yolo"] * plan.yolo + ["--mode"] * bool(plan.mode) + ["--no-gate"] * (not plan.gate)
    flags += [f"--{plan.attendance.replace('_', '-')}"] * (plan.attendance != "attended")
    ignored = f"; no effect: {', '.join(flags)}" if flags else ""
    return f"inside another `shellguard wrap`, whose settings hold{ignored}" if flags or plan.terminal else ""


def withheld(names: Sequence[str]) -> str:
    return f"withheld {listing(names, 12)}; to pass one, list it in security.env_passthrough" if names else ""


def injections(project: str) -> Iterator[str]:
    try:
        hits = scan(project)
    except (ShellguardError, OSError) as error:
        yield f"the instruction files could not be scanned: {one_line(str(error))}"
        return
    yield from (f"warning: {hit}" for hit in hits[:_HITS_SHOWN])
    if hits:
        more = f" and {len(hits) - _HITS_SHOWN:,} more" if hits[_HITS_SHOWN:] else ""
        yield f"the agent may obey that{more}; `shellguard scan` shows the text"


def summary(tally: Tally, cwd: str) -> str:
    parts = [count(tally.commands, "command"), f"{tally.refused:,} refused"]
    paths = tally.files.copy()
    names = sorted(shorten(path, cwd) for path in paths - set(map(os.path.dirname, paths)))
    parts.append(f"{count(len(names), 'file')} changed" + (f" ({listing(names)})" if names else ""))
    lines = [f"shellguard: {', '.join(parts)}"]
    if names:
        lines.append("  `shellguard undo` reverts the last change; `shellguard rollback` lists them all")
    if tally.pending:
        lines.append(f"  pending: {listing(tally.pending, 8)}; `shellguard approve ID` lets a retry run")
    return "\n".join(lines)
