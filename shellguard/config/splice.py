"""Changing one value in YAML text. Every other character stays, which no load-and-dump can promise."""

import math
import re
from collections.abc import Sequence
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from shellguard.config.document import is_empty


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if not isinstance(value, str):
        return str(value).lower()
    if re.fullmatch(r"[A-Za-z_/][\w./-]*", value, re.ASCII) and yaml.safe_load(value) == value:
        return value
    return yaml.safe_dump(value, default_style='"', width=math.inf, allow_unicode=True).strip()


def block(value: Any) -> list[str]:
    """The lines of a dict or list."""
    lines = []
    if isinstance(value, list):
        for item in value:
            first, *rest = block(item) if isinstance(item, dict) else [_inline(item)]
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
        return lines
    for key, item in value.items():
        if item and isinstance(item, dict | list):
            lines += [f"{_inline(key)}:", *(f"  {line}" for line in block(item))]
        else:
            lines.append(f"{_inline(key)}: {_inline(item)}")
    return lines


def _is_block(node: Node) -> bool:
    return isinstance(node, MappingNode | SequenceNode) and not node.flow_style


def _end(text: str, node: Node) -> int:
    """Where the node's last character is. A block's own mark lies past the comments that follow it."""
    while _is_block(node):
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())


def _insert_below(text: str, at: int, column: int, lines: list[str]) -> str:
    at = text.index("\n", at) + 1
    return text[:at] + "".join(f"{' ' * column}{line}\n" for line in lines) + text[at:]


def _add(text: str, node: Node, value: Any) -> str:
    """Add the entries of a dict or list to a collection that already has some."""
    if _is_block(node):
        first = node.value[0][0] if isinstance(node, MappingNode) else node
        return _insert_below(text, _end(text, node), first.start_mark.column, block(value))
    at = _end(text, node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])
    return f"{text[:at]}, {_inline(value)[1:-1]}{text[at:]}"


def _find(root: Node | None, path: Sequence[str]) -> tuple[Node | None, Node | None, Node | None, Sequence[str]]:
    """The deepest key of the path that is there: its section, itself, its value, and the rest of the path."""
    section, key, node = None, None, root
    while path and isinstance(node, MappingNode):
        pair = next((pair for pair in node.value if pair[0].value == path[0]), None)
        if pair is None:
            break
        section, (key, node), path = node, pair, path[1:]
    return section, key, node, path


def put(text: str, root: Node | None, path: Sequence[str], value: Any) -> str:
    """`text` has plain line ends, and one at its end."""
    section, key, node, rest = _find(root, path)
    for name in reversed(rest):
        value = {name: value}
    if node is None:
        return text + "".join(f"{line}\n" for line in block(value))
    if rest and isinstance(node, MappingNode) and node.value:
        return _add(text, node, value)
    if section is None or key is None:
        return text[: node.start_mark.index] + text[_end(text, node) :].lstrip(" ") + put("", None, [], value)
    colon = text.index(":", key.end_mark.index) + 1
    if _is_block(node):
        text = text[: text.rindex("\n", 0, node.start_mark.index)] + text[text.index("\n", _end(text, node)) :]
    else:
        text = text[:colon] + text[max(colon, _end(text, node)) :]
    if value and isinstance(value, dict | list) and _is_block(section):
        return _insert_below(text, colon, key.start_mark.column + 2, block(value))
    return f"{text[:colon]} {_inline(value)}{text[colon:]}"


def append(text: str, root: Node | None, path: Sequence[str], items: list[Any]) -> str:
    """Add the last of `items`, which is the whole new list."""
    _, _, node, rest = _find(root, path)
    if not rest and isinstance(node, SequenceNode) and node.value:
        return _add(text, node, items[-1:])
    return put(text, root, path, items)


def remove(text: str, root: Node | None, path: Sequence[str], gone: list[bool], kept: list[Any]) -> str:
    """Drop the items that `gone` marks."""
    _, _, node, _ = _find(root, path)
    if not isinstance(node, SequenceNode):
        return put(text, root, path, kept)
    items = [
        item for item in node.value if not is_empty(item) and not (isinstance(item, ScalarNode) and not item.value)
    ]
    for item, drop in reversed(list(zip(items, gone, strict=True))):
        if drop and node.flow_style:
            before, after = text[: item.start_mark.index], text[item.end_mark.index :]
            comma = re.match(r"\s*, ?", after)
            text = before + after[comma.end() :] if comma else re.sub(r", *\Z", "", before) + after
        elif drop:
            start = text.rfind("\n", 0, text.rindex("-", 0, item.start_mark.index)) + 1
            text = text[:start] + text[text.index("\n", _end(text, item)) + 1 :]
    return text
