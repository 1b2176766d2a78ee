"""A line with everything but its structure taken out: `cd a && ls "$b" | wc -l` is `c && c | c`.

This is what the parsers read. All that they misread lies inside words, heredocs and redirections.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from shellguard.syntax.tree import Block, Chain, Node, Not, Pipeline, Redirect, Redirected, Subshell


@dataclass(slots=True)
class Outline:
    tokens: list[str] = field(default_factory=list)
    size: int = 0
    nodes: dict[int, Node] = field(default_factory=dict)  # by offset: commands, and the heads of for, case, functions
    redirects: dict[int, tuple[list[Redirect], str]] = field(default_factory=dict)  # by a compound command's offset
    negated: set[int] = field(default_factory=set)  # where a `!` stood; tree-sitter misreads `! {`

    def add(self, token: str, node: Node | None = None) -> None:
        if node is not None:
            self.nodes[self.size] = node
        self.tokens.append(token)
        self.size += len(token) + 1

    @property
    def text(self) -> str:
        return " ".join(self.tokens)

    def placed(self, offset: int, node: Node) -> list[Node | str]:
        """The command that a parser found at this offset, with what the outline left out around it."""
        if offset in self.redirects:
            node = Redirected(node, *self.redirects[offset])
        return ["!", node] if offset in self.negated else [node]


def join(items: Iterable[Node | str]) -> Node:
    """One node from commands and the operators between them, which is how both parsers give a list."""
    block: list[Node] = []
    links: list[tuple[str, Node]] = []
    stages: list[Node] = []
    link, negated = "", False
    for item in (*items, ";"):
        if not isinstance(item, str):
            stages.append(item)
        elif item == "!":
            negated = not negated
        elif item != "|" and stages:
            node = Pipeline(stages) if len(stages) > 1 else stages[0]
            links.append((link, Not(node) if negated else node))
            stages, link, negated = [], item, False
            if item in (";", "&"):
                node = Chain(links[0][1], links[1:]) if len(links) > 1 else links[0][1]
                block.append(Subshell(node, background=True) if item == "&" else node)
                links = []
    return block[0] if len(block) == 1 else Block(block)
