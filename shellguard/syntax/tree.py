"""The small tree that both parsers' results become."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(slots=True)
class Text:
    text: str
    quoted: bool


@dataclass(slots=True)
class Parameter:
    name: str
    quoted: bool
    prefix: str = ""  # `#` or `!`; in zsh also `=`, `~`, `^` and `+`
    index: Word | None = None
    operator: str = ""  # `:-`, `%%`, `//`, `:`, ...; `?!` if it is none that we know
    operands: tuple[Word, ...] = ()
    flags: str = ""  # zsh's ${(flags)name}
    open_ended: bool = False  # written $name, so that the letters which braces put after it lengthen the name
    inner: Word | None = None  # zsh allows an expansion in place of the name


@dataclass(slots=True)
class Substitution:
    body: Node
    quoted: bool
    kind: str = "$"  # the character before the parenthesis: `$`, `<`, `>` or `=`


@dataclass(slots=True)
class Arithmetic:
    expression: Word
    quoted: bool


Part = Text | Parameter | Substitution | Arithmetic


@dataclass(slots=True)
class Word:
    source: str
    parts: list[Part]
    plain: str | None = None  # its value, if there is nothing to expand


@dataclass(slots=True)
class Assignment:
    source: str
    name: str
    value: Word | list[Word]
    append: bool = False
    index: str | None = None


@dataclass(slots=True)
class Redirect:
    descriptor: str  # as written, so often empty
    operator: str
    target: Word  # for a heredoc, its body


@dataclass(slots=True)
class Simple:
    text: str = ""
    assignments: list[Assignment] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)
    declared: list[Assignment] = field(default_factory=list)  # the arguments of `export` and its like that assign


@dataclass(slots=True)
class Test:
    """`[[ ]]` or `(( ))`."""

    words: list[Word]


@dataclass(slots=True)
class Block:
    items: list[Node] = field(default_factory=list)


@dataclass(slots=True)
class Chain:
    first: Node
    rest: list[tuple[str, Node]]  # after `&&` or `||`


@dataclass(slots=True)
class Pipeline:
    stages: list[Node]


@dataclass(slots=True)
class Not:
    body: Node


@dataclass(slots=True)
class Subshell:
    body: Node
    background: bool = False


@dataclass(slots=True)
class Redirected:
    body: Node
    redirects: list[Redirect]
    text: str


@dataclass(slots=True)
class If:
    branches: list[tuple[Node, Node]]
    otherwise: Node | None


@dataclass(slots=True)
class While:
    condition: Node
    body: Node
    until: bool = False


@dataclass(slots=True)
class For:
    names: list[str]  # zsh takes several
    words: list[Word] | None  # None: the positional arguments
    body: Node = field(default_factory=Block)


@dataclass(slots=True)
class Case:
    subject: Word
    patterns: list[list[Word]] = field(default_factory=list)  # of each arm
    arms: list[Node] = field(default_factory=list)
    falls_through: bool = False


@dataclass(slots=True)
class Function:
    name: str  # empty for zsh's anonymous function, which runs at once with `arguments`
    body: Node = field(default_factory=Block)
    arguments: list[Word] = field(default_factory=list)


Node = Simple | Test | Block | Chain | Pipeline | Not | Subshell | Redirected | If | While | For | Case | Function
