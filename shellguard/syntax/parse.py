"""Text to tree."""

from functools import lru_cache

from shellguard.errors import Unreadable
from shellguard.syntax import with_bashlex
from shellguard.syntax.outline import Outline, join
from shellguard.syntax.scanner import Scanner
from shellguard.syntax.tree import Block, Node, Simple, Test

MOST_CHARACTERS = 16 * 1024 * 1024
# Past this, bashlex's time grows faster than the line.
_MOST_BASHLEX_TOKENS = 200
_LONGEST_REMEMBERED = 4096


class Malformed(Unreadable):
    """The text does not parse. A shell runs what comes before the fault, so that much is kept."""

    def __init__(self, why: str, before: Node) -> None:
        super().__init__(why)
        self.before = before


class _Parser(Scanner):
    spare: list[int]  # the characters that may yet be read again, shared with the parsers inside this one

    def commands(self, text: str | None = None) -> Node:
        inner = _Parser(self.text if text is None else text, self.zsh, self.at if text is None else 0, self.depth + 1)
        inner.in_parentheses, inner.spare, start = text is None, self.spare, inner.at
        inner.scan()
        self.spare[0] -= inner.at - start + 1
        if self.spare[0] < 0:
            raise Unreadable("it is nested too deep for its size")
        if text is None:
            self.at = inner.at
            self.expect(")")
        return structure(inner.outline)


def structure(outline: Outline) -> Node:
    if outline.tokens in ([], ["c", ";"]):  # there is none to read
        return join(outline.placed(0, outline.nodes.get(0, Block())))
    node = None
    if len(outline.tokens) <= _MOST_BASHLEX_TOKENS and "esac" not in outline.tokens:  # it refuses every `case`
        node = with_bashlex.read(outline)
    if node is None:
        from shellguard.syntax import with_tree_sitter  # late: few lines need it

        node = with_tree_sitter.read(outline)
    if node is None:
        raise Unreadable("a command is missing or out of place")
    return node


def _parser(text: str, zsh: bool) -> _Parser:
    parser = _Parser(text, zsh)
    parser.spare = [8 * len(text) + 50_000]
    return parser


def outline_of(text: str, zsh: bool = False) -> Outline:
    parser = _parser(text, zsh)
    parser.scan()
    return parser.outline


def parse(text: str, zsh: bool = False) -> Node:
    """Raises Malformed. A text that is only valid in the other dialect is read in that one."""
    if len(text) > MOST_CHARACTERS:
        raise Malformed(f"it is longer than {MOST_CHARACTERS:,} characters", Block())
    return (_remembered if len(text) <= _LONGEST_REMEMBERED else _parse)(text, zsh)


def _parse(text: str, zsh: bool) -> Node:
    faults = []
    for dialect in (zsh, not zsh):
        parser = _parser(text, dialect)
        try:
            parser.scan()
            return structure(parser.outline)
        except Unreadable as error:
            before = [node for node in parser.outline.nodes.values() if isinstance(node, Simple | Test)]
            faults.append(Malformed(str(error), Block([*before])))
    raise faults[0]


# A shell's functions and an agent's wrapping come with every line. Nothing changes a tree once it is made.
_remembered = lru_cache(maxsize=64)(_parse)
