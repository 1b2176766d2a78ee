"""Adding to and removing from JSON text. Every other character stays, comments included."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Path = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(//.*|/\*[\s\S]*?\*/)')
_BETWEEN = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int  # of its key, if it has one
    value: int
    end: int


def bare(text: str) -> str:
    """With spaces in place of comments, so that every position is the same."""
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)


def insert(text: str, path: Path, addition: dict[str, Any] | list[Any]) -> str:
    """Add members at the end of the object or array at `path`, laid out like those that are there."""
    plain = bare(text)
    start, members, close = _container(plain, path)
    margin = _margin(plain, start)
    step = found[1] if (found := re.search(r'^([ \t]+)"', plain, re.M)) else "  "
    is_inline = "\n" not in plain[start:close] if members else "\n" not in plain.strip() and bool(path)
    if is_inline:
        at = members[-1].end if members else close
        return text[:at] + (", " if members else "") + json.dumps(addition, ensure_ascii=False)[1:-1] + text[at:]
    inner = _margin(plain, members[-1].start) if members else margin + step
    lines = json.dumps(addition, indent=step, ensure_ascii=False).split("\n")[1:-1]
    block = "".join(f"\n{inner}{line.removeprefix(step)}" for line in lines)
    at = len(text[:close].rstrip())  # past any comment
    tail = "" if members or "\n" in text[at:close] else f"\n{margin}"
    comma = members[-1].end if members else at
    return text[:comma] + ("," if members else "") + text[comma:at] + block + tail + text[at:]


def delete(text: str, path: Path) -> str:
    plain = bare(text)
    _, members, _ = _container(plain, path[:-1])
    place = max(place for place, member in enumerate(members) if member.key == path[-1])
    start, end = members[place].start, members[place].end
    lead = len(text[:start].rstrip())
    # The line end after a comment must stay, unless another follows.
    if plain[lead - 1] != " " or text[end:].lstrip(" ,").startswith("\n"):
        start = lead
    if place + 1 < len(members):
        comma = plain.index(",", end)
        return text[:start] + text[end:comma] + text[comma + 1 :]
    comma = plain.index(",", members[place - 1].end) if place else start
    return text[:comma] + text[comma + 1 : start] + text[end:]


def _container(plain: str, path: Path) -> tuple[int, list[_Member], int]:
    start = _skip(plain, 0)
    members, close = _members(plain, start)
    for key in path:
        start = {member.key: member.value for member in members}[key]
        members, close = _members(plain, start)
    return start, members, close


def _members(plain: str, start: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    at = _skip(plain, start + 1)
    while plain[at] not in "]}":
        key, value = _decode(plain, at) if plain[start] == "{" else (len(members), at)
        value = _skip(plain, value)
        members.append(_Member(key, at, value, _decode(plain, value)[1]))
        at = _skip(plain, members[-1].end)
    return members, at


def _skip(plain: str, at: int) -> int:
    found = _BETWEEN.match(plain, at)
    return found.end() if found else at


def _margin(plain: str, at: int) -> str:
    line = plain[plain.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]
