"""Python's operators, on values that may be unknown."""

import ast
import re

from shellguard.effects.model import UNKNOWN, known
from shellguard.effects.scripts.host import derived, joined
from shellguard.effects.scripts.python_values import Listing, Path, Temporary, join, text_of

_LONGEST = 1 << 16


def is_plain(value: object) -> bool:
    """Whether the value is known in full."""
    if isinstance(value, list):
        return not isinstance(value, Listing) and all(not isinstance(item, list) and is_plain(item) for item in value)
    return known(value) if isinstance(value, str) else value is None or isinstance(value, int)


def truth(value: object) -> bool | None:
    """None if there is no telling. A list may be filled in ways that are not followed."""
    return bool(value) if is_plain(value) and value != [] else None


def binary(operator: ast.operator, left: object, right: object) -> object:
    if isinstance(operator, ast.Div) and (isinstance(left, Path) or isinstance(right, Path | str)):
        return Path(join([text_of(left), text_of(right)]))
    if isinstance(left, int) and isinstance(right, int):
        return left | right if isinstance(operator, ast.BitOr) else UNKNOWN
    if isinstance(operator, ast.Add) and isinstance(left, list):
        kind = Listing if isinstance(left, Listing) or isinstance(right, Listing) else list
        items = kind(left + (right if isinstance(right, list) else [UNKNOWN]))
        return items if len(items) < _LONGEST else UNKNOWN
    if isinstance(operator, ast.Add) and isinstance(left, str | Temporary):
        return concatenated([text_of(left), text_of(right)])
    if isinstance(operator, ast.Mod) and isinstance(left, str):
        queue = iter(right if isinstance(right, list) else [right])
        return concatenated([re.sub(r"%[^a-z%]*[a-z]", lambda _: text_of(next(queue, None)), left)])
    return derived([left, right])


def concatenated(parts: list[str]) -> str:
    return joined(parts) if sum(map(len, parts)) < _LONGEST else UNKNOWN


def compare(operator: ast.cmpop, left: object, right: object) -> object:
    if not is_plain(left) or not is_plain(right) or right == []:
        return UNKNOWN
    if isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        return (left == right) == isinstance(operator, ast.Eq | ast.Is)
    if isinstance(operator, ast.In | ast.NotIn):
        if isinstance(right, list):
            return (left in right) == isinstance(operator, ast.In)
        if isinstance(right, str) and isinstance(left, str):
            return (left in right) == isinstance(operator, ast.In)
    return UNKNOWN


def item(owner: object, index: object) -> object:
    """`owner[index]`, where the index may be a slice."""
    if isinstance(owner, dict) and known(key := text_of(index)):
        return owner.get(key, UNKNOWN)
    if isinstance(index, int | slice) and (isinstance(owner, list) or (isinstance(owner, str) and known(owner))):
        try:
            found = owner[index]
        except (IndexError, TypeError, ValueError):
            return UNKNOWN
        return (
            Listing(found)
            if isinstance(owner, Listing) and isinstance(index, slice) and isinstance(found, list)
            else found
        )
    return derived([owner])
