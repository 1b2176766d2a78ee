"""What the page shows of the log and the store: redacted, whatever the session that wrote it chose."""

from itertools import islice
from typing import Any

from shellguard import config, log, places
from shellguard.checkpoints import listing
from shellguard.checkpoints.diff import checkpoint_diff
from shellguard.checkpoints.store import Store, open_store
from shellguard.disk.paths import shorten
from shellguard.redact import redact
from shellguard.text import visible

_MOST_ROWS = 50
_MOST_DIFF_LINES = 2000


def _store() -> Store:
    return open_store(config.load(places.profile()).checkpoints)


def decisions() -> list[dict[str, Any]]:
    return [
        {key: entry[key] for key in ("time", "outcome", "by", "rules")}
        | {"command": visible(redact(entry["command"])), "cwd": visible(shorten(entry["cwd"], "/"))}
        for entry in reversed(log.entries("decisions", last=_MOST_ROWS))
    ]


def checkpoints() -> list[dict[str, Any]]:
    return [
        {
            "id": found.id,
            "time": found.time,
            "command": visible(redact(found.label)),
            "project": visible(shorten(found.project, "/")),
            "changes": ", ".join(
                f"{number:,} {word}"
                for number, word in ((found.deleted, "deleted"), (found.changed, "changed"), (found.created, "new"))
                if number
            ),
        }
        for found in islice(listing.checkpoints(_store()), _MOST_ROWS)
    ]


def diff(id: str) -> list[str]:
    lines = checkpoint_diff(_store(), id)
    shown = list(islice(lines, _MOST_DIFF_LINES))
    more = ["There is more: see `shellguard rollback diff`."] if next(lines, None) is not None else []
    return ["Undoing it would change:", *shown, *more] if shown else ["Undoing it would change nothing."]
