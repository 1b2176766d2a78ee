"""An outline's structure, as tree-sitter-bash reads it."""

from collections.abc import Iterator

import tree_sitter
import tree_sitter_bash

from shellguard.errors import Unreadable
from shellguard.syntax.outline import Outline, join
from shellguard.syntax.tree import Case, For, Function, If, Node, Subshell, While

_BASH = tree_sitter.Language(tree_sitter_bash.language())
_FLAT = frozenset(("list", "pipeline", "do_group", "elif_clause", "else_clause", "case_item"))
_OPERATORS = frozenset((";", "&", "&&", "||", "|"))
_DIVIDERS = frozenset(("then", "elif", "else", "do", ";;"))


def read(outline: Outline) -> Node | None:
    root = tree_sitter.Parser(_BASH).parse(outline.text.encode()).root_node
    return None if root.has_error else _bodies(root, outline)[0]


def _leaves(parent: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    # A long `&&` list is as deep as it is long, so this does not recurse.
    stack = parent.children[::-1]
    while stack:
        node = stack.pop()
        if node.type in _FLAT:
            stack += node.children[::-1]
        else:
            yield node


def _bodies(parent: tree_sitter.Node, outline: Outline) -> list[Node]:
    """The lists of commands between a compound command's keywords."""
    bodies: list[list[Node | str]] = [[]]
    for node in _leaves(parent):
        if node.type in _DIVIDERS:
            bodies.append([])
        elif node.type in _OPERATORS:
            bodies[-1].append(node.type)
        elif node.type == "command" or node.type.endswith(("_statement", "subshell", "_definition")):
            bodies[-1] += outline.placed(node.start_byte, _command(node, outline))
    return [join(items) for items in bodies]


def _command(node: tree_sitter.Node, outline: Outline) -> Node:
    if node.type == "command":
        if node.text != b"c":
            raise Unreadable("a keyword is out of place")
        return outline.nodes[node.start_byte]
    head, bodies = outline.nodes.get(node.start_byte), _bodies(node, outline)
    if isinstance(head, For | Function):
        head.body = bodies[-1]
        return head
    if isinstance(head, Case):
        head.arms = bodies[: len(head.patterns)]
        return head
    if node.type == "if_statement":
        return If(list(zip(bodies[::2], bodies[1::2], strict=False)), bodies[-1] if len(bodies) % 2 else None)
    if node.type == "while_statement":
        return While(bodies[0], bodies[1], until=node.children[0].type == "until")
    return Subshell(bodies[0]) if node.type == "subshell" else bodies[0]
