"""shellguard logs"""

import json
import re
import time
from contextlib import suppress
from datetime import datetime

import click

from shellguard import log
from shellguard.errors import ShellguardError
from shellguard.text import one_line, size

_STANDARD = ("decisions", "errors")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_COLOURS = {"allow": "green", "ask": "yellow", "block": "red", "warning": "yellow", "error": "red"}


def _names() -> list[str]:
    return sorted({*_STANDARD, *log.names()})


def _moment(text: str) -> float:
    part = r"(\d+(?:\.\d+)?) ?([smhdw]) ?"
    if re.fullmatch(f"(?:{part})+", text.lower()):
        return time.time() - sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, text.lower()))
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise click.BadParameter("use an age such as 30m, 1h or 2d, or a date such as 2026-05-31") from None


def _line(entry: log.Entry) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry["time"]))
    if "decision" in entry:
        word, rules = entry["decision"], ", ".join(entry.get("rules") or ())
        rest = f"{entry.get('outcome', ''):7} by {entry.get('by', ''):10} {entry.get('command', '')}"
        rest = one_line(rest, 300) + (f"  [{one_line(rules)}]" if rules else "")
    else:
        word = entry.get("level", "")
        fields = (f"{key}={value}" for key, value in entry.items() if key not in ("v", "time", "level"))
        rest = one_line(" ".join(fields), 2000)
    return f"{when} {click.style(f'{one_line(word):5}', fg=_COLOURS.get(word))} {rest}"


def _list(as_json: bool) -> None:
    sizes = {name: sum(path.stat().st_size for path in log.files(name)) for name in _names()}
    rows = [{"name": name, "bytes": total, "path": f"{log.folder()}/{name}.jsonl"} for name, total in sizes.items()]
    if as_json:
        click.echo(json.dumps(rows))
        return
    for row, total in zip(rows, sizes.values(), strict=True):
        click.echo(f"{row['name']:12} {size(total):>8}  {row['path']}")


@click.command()
@click.argument(
    "name",
    default="decisions",
    shell_complete=lambda _, __, typed: [name for name in (*_names(), "list") if name.startswith(typed)],
)
@click.option("-f", "--follow", is_flag=True, help="Keep printing new entries.")
@click.option("-n", "--lines", type=click.IntRange(0), metavar="N", help="The last N entries (50, or all --since).")
@click.option("--since", type=_moment, metavar="WHEN", help="An age (30m, 1h, 2d) or a date.")
@click.option("--level", type=click.Choice(log.LEVELS, case_sensitive=False), default="debug", help="This or worse.")
@click.option("--json", "as_json", is_flag=True, help="Print whole entries, as JSON lines.")
def command(name: str, follow: bool, lines: int | None, since: float | None, level: str, as_json: bool) -> None:
    """Show what was decided, and by whom.

    NAME is `decisions` (the default) or `errors`. `logs list` names every log, with its size.
    """
    if name == "list":
        _list(as_json)
        return
    if name not in _names():
        raise ShellguardError(f"there is no log {name}; there are: {', '.join(_names())}")
    show = json.dumps if as_json else _line
    later = log.follow(name) if follow else ()
    past = log.entries(name, since=since or 0, level=level, last=50 if lines is None and since is None else lines)
    for entry in past:
        click.echo(show(entry))
    if not (past or follow or as_json):
        click.echo("No entries.", err=True)
    with suppress(KeyboardInterrupt):
        for entry in later:
            if log.matches(entry, level=level) and entry not in past[-20:]:
                click.echo(show(entry))
