"""An outline's structure, as bashlex reads it."""

import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from shellguard.syntax.outline import Outline, join
from shellguard.syntax.tree import For, Function, If, Node, Subshell, While

_lock = threading.Lock()  # bashlex's parsers share their tables' state


@lru_cache(maxsize=1024)
def _parse(text: str) -> list[Any] | None:
    with _lock:
        import bashlex  # late: it builds its tables on import

        try:
            nodes: list[Any] = bashlex.parse(text)
        except Exception:  # it refuses with assertions and type errors too
            return None
    return nodes


def read(outline: Outline) -> Node | None:
    nodes = _parse(outline.text)
    return None if nodes is None else join(_items(nodes, outline))


def _items(nodes: list[Any], outline: Outline) -> Iterator[Node | str]:
    for node in nodes:
        if node.kind in ("list", "pipeline"):
            yield from _items(node.parts, outline)
        elif node.kind == "operator":
            yield node.op
        elif node.kind == "pipe":
            yield "|"
        else:
            yield from outline.placed(node.pos[0], _command(node, outline))


def _bodies(nodes: list[Any], outline: Outline) -> list[Node]:
    """The lists of commands between a compound command's keywords."""
    bodies = []
    for node in nodes:
        rest = node if isinstance(node, list) else getattr(node, "word", None)
        if isinstance(rest, list):  # from the second `elif` on, it nests them inside a keyword
            bodies += _bodies(rest, outline)
        elif node.kind not in ("reservedword", "word", "operator"):
            bodies.append(join(_items([node], outline)))
    return bodies


def _command(node: Any, outline: Outline) -> Node:
    head = outline.nodes.get(node.pos[0])
    if node.kind == "command":
        return outline.nodes[node.pos[0]]
    if isinstance(head, Function):
        head.body = _bodies([node.body], outline)[0]
        return head
    first = node.list[0]
    if first.kind == "reservedword":
        body = _bodies(node.list, outline)[0]
        return Subshell(body) if first.word == "(" else body
    bodies = _bodies(first.parts, outline)
    if isinstance(head, For):
        head.body = bodies[0]
        return head
    if first.kind == "if":
        return If(list(zip(bodies[::2], bodies[1::2], strict=False)), bodies[-1] if len(bodies) % 2 else None)
    return While(bodies[0], bodies[1], until=first.kind == "until")
