"""Reading the output of bash's `declare -p`."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache

from shellguard.effects.model import UNKNOWN

_VALUE = r""""[^"\\]*(?:\\.[^"\\]*)*"|\$'[^'\\]*(?:\\.[^'\\]*)*'"""
_VARIABLE = re.compile(rf"""^declare -(\S+) (\w+)=({_VALUE}|\((?:{_VALUE}|[^"$)])*+\)|'[^']*')$""", re.M | re.S)
_ITEM = re.compile(rf"\[(\d+)\]=({_VALUE})", re.S)
_ESCAPED = re.compile(r'\\([$`"\\])')


def variables(text: str) -> dict[str, str | Sequence[str]]:
    """What cannot be held as a string or a dense list is unknown. Do not change the result: it may be shared."""
    return _remembered(text) if len(text) < 100_000 else _variables(text)


def _variables(text: str) -> dict[str, str | Sequence[str]]:
    found: dict[str, str | Sequence[str]] = {}
    for flags, name, value in _VARIABLE.findall(text):
        if "A" in flags or "n" in flags or value[0] == "'":
            found[name] = UNKNOWN
        elif "a" in flags:
            items = _ITEM.findall(value)
            is_dense = all(int(index) == place for place, (index, _) in enumerate(items))
            found[name] = [_unquote(item) for _, item in items] if is_dense else UNKNOWN
        else:
            found[name] = _unquote(value)
    return found


# An agent's shells all start with the same environment.
_remembered = lru_cache(8)(_variables)


def _unquote(value: str) -> str:
    if value[0] == '"':
        return _ESCAPED.sub(r"\1", value[1:-1])
    # Bash writes only escapes that Python also has, and \E.
    escaped = re.sub(rb"\\.", lambda found: b"\x1b" if found[0] == rb"\E" else found[0], os.fsencode(value[2:-1]))
    return os.fsdecode(escaped.decode("unicode_escape").encode("latin-1"))
