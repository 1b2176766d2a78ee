"""Decoding a word from its source. Neither parser gets every kind of quoting right, so neither is asked."""

import re
from abc import ABC, abstractmethod
from functools import cache

from shellguard.errors import Unreadable
from shellguard.syntax.escapes import unescape
from shellguard.syntax.tree import Arithmetic, Node, Parameter, Part, Substitution, Text, Word

MOST_NESTING = 48
MOST_PIECES = 300_000  # words, and the expansions and escapes in them

_BREAKS = " \t\n;&|<>()"
_PLAIN = re.compile(r"""(?!=)([^ \t\n;&|<>()\\'"$`*?\[{}~^]++)(?![^ \t\n;&|)])""")
_ACTIVE = re.compile(r"[*?\[{~(^]|^=.")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]")
_ZSH_NAME = re.compile(r"([=~^#+](?=[A-Za-z_]))?([A-Za-z_][A-Za-z0-9_]*|[0-9]+|[@*#?$!-])")
_ZSH_MODIFIERS = re.compile(r"(?::[aAehlrtuP])+")
_HEAD = re.compile(r"(?:\(([^)]*)\))?([#!=~^+](?=[\w@*$\"]))?([A-Za-z_][A-Za-z0-9_]*|[0-9]+|[@*#?!-]|\$(?![{(]))?")
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|[:@]")
_ANSI = re.compile(r"\$'((?:[^'\\]++|\\.)*+)'", re.S)
_BACKQUOTED = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.S)
_ZSH_RANGE = re.compile(r"<\d*-\d*>")


@cache
def _ordinary(special: str, quoted: bool) -> re.Pattern[str]:
    # Nothing is special in a heredoc, where quotes are text.
    quotes = "'" * (not quoted) + '"' * bool(special)
    return re.compile(f"[^{re.escape(special)}\\\\$`{quotes}]+")


def literal(text: str) -> Word:
    return Word(text, [Text(text, True)], text)


class Words(ABC):
    """A position in a text, from which words are read."""

    def __init__(self, text: str, zsh: bool, at: int = 0, depth: int = 0) -> None:
        self.text, self.zsh, self.at, self.depth = text, zsh, at, depth
        self._not_arithmetic: set[int] = set()
        self._pieces = 0

    @abstractmethod
    def commands(self, text: str | None = None) -> Node:
        """Parse `text`, or else the commands from here to the closing parenthesis, and step past it."""

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def skip(self, token: str) -> bool:
        if found := self.text.startswith(token, self.at):
            self.at += len(token)
        return found

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise Unreadable(f"a closing {token} is missing")

    def _count(self) -> None:
        self._pieces += 1
        if self._pieces > MOST_PIECES:
            raise Unreadable(f"it has more than {MOST_PIECES:,} words and expansions")

    def word(self, groups: bool = True) -> Word:
        """The word that starts here; its source is empty if none does. `groups`: it may hold a pattern's (a|b)."""
        self._count()
        if found := self.take(_PLAIN):
            return Word(found[0], [Text(found[0], False)], found[0])
        text, start = self.text, self.at
        parts: list[Part] = []
        while True:
            ahead = text[self.at : self.at + 2]
            if ahead in ("<(", ">(") or (ahead == "=(" and self.zsh and self.at == start):
                self.at += 2
                parts.append(Substitution(self.commands(), True, ahead[0]))
            elif ahead[:1] == "(" and groups and ahead != "()" and (self.zsh or self._after_extglob(start)):
                parts += self.group()
            elif self.zsh and (found := self.take(_ZSH_RANGE)):
                parts.append(Text("[0-9]*", False))
            elif not ahead or ahead[0] in _BREAKS:
                return self._finish(start, parts)
            else:
                parts += self.parts(_BREAKS, False)

    def group(self) -> list[Part]:
        self.at += 1
        inside = self.parts(")", False, "(")
        self.expect(")")
        return [Text("(", False), *inside, Text(")", False)]

    def _after_extglob(self, start: int) -> bool:
        return self.at > start and self.text[self.at - 1] in "?*+@!"

    def until(self, stops: str, quoted: bool, opener: str = "") -> Word:
        start = self.at
        return self._finish(start, self.parts(stops, quoted, opener))

    def _finish(self, start: int, parts: list[Part]) -> Word:
        texts = [part.text for part in parts if type(part) is Text and (part.quoted or not _ACTIVE.search(part.text))]
        return Word(self.text[start : self.at], parts, "".join(texts) if len(texts) == len(parts) else None)

    def parts(self, stops: str, quoted: bool, opener: str = "") -> list[Part]:
        """Read up to one of `stops`, or the end. Each `opener` on the way uses up one stop."""
        self.depth += 1
        if self.depth > MOST_NESTING:
            raise Unreadable(f"it is nested more than {MOST_NESTING} deep")
        text, ordinary, unclosed = self.text, _ordinary(stops + opener, quoted), 0
        parts: list[Part] = []
        while self.at < len(text):
            char = text[self.at]
            if found := self.take(ordinary):
                parts.append(Text(found[0], quoted))
                continue
            if char in stops and not unclosed:
                break
            self._count()
            if char == "\\":
                escaped = text[self.at + 1 : self.at + 2]
                self.at += 1 + len(escaped)
                if escaped != "\n":
                    gone = escaped and (not quoted or escaped in "$`\\" or (stops and escaped in stops + '"'))
                    parts.append(Text(escaped if gone else char + escaped, True))
            elif char == "$":
                parts += self._dollar(quoted)
            elif char == "`":
                parts.append(self._backquoted(quoted, stops == '"'))
            elif char == "'" and not quoted:
                end = text.find("'", self.at + 1)
                if end < 0:
                    raise Unreadable("a closing ' is missing")
                parts.append(Text(text[self.at + 1 : end], True))
                self.at = end + 1
            elif char == '"':
                self.at += 1
                parts += self.parts('"', True) or [Text("", True)]
                self.expect('"')
            else:
                unclosed += (char == opener) - (char in stops)
                parts.append(Text(char, quoted))
                self.at += 1
        self.depth -= 1
        return parts

    def _backquoted(self, quoted: bool, in_quotes: bool) -> Part:
        if not (found := self.take(_BACKQUOTED)):
            raise Unreadable("a closing ` is missing")
        inner = re.sub(r'\\([$`\\"])' if in_quotes else r"\\([$`\\])", r"\1", found[1])
        return Substitution(self.commands(inner), quoted)

    def arithmetic(self) -> Word | None:
        """The inside of the `(( ))` that starts here; None if these are two subshells."""
        start = self.at
        if start not in self._not_arithmetic and self.skip("(("):
            expression = self.until(")", True, "(")
            if self.skip("))"):
                return expression
            self._not_arithmetic.add(start)
        self.at = start
        return None

    def _dollar(self, quoted: bool) -> list[Part]:
        if not quoted and (found := self.take(_ANSI)):
            return [Text(unescape(found[1]).partition("\0")[0] if "\\" in found[1] else found[1], True)]
        self.at += 1
        if expression := self.arithmetic():
            return [Arithmetic(expression, quoted)]
        if self.skip("("):
            return [Substitution(self.commands(), quoted)]
        if self.skip("{"):
            return [self._braced(quoted)]
        if self.skip("["):
            return [Arithmetic(self._index(), quoted)]
        if self.zsh and (found := self.take(_ZSH_NAME)):
            parameter = Parameter(found[2], quoted, found[1] or "", self._index() if self.skip("[") else None)
            if found := self.take(_ZSH_MODIFIERS):
                parameter.operator, parameter.operands = ":", (literal(found[0][1:]),)
            return [parameter]
        if found := self.take(_NAME):
            return [Parameter(found[0], quoted, open_ended=not quoted and found[0].isidentifier())]
        return [] if not quoted and self.text.startswith('"', self.at) else [Text("$", True)]

    def _index(self) -> Word:
        index = self.until("]", True, "[")
        self.expect("]")
        return index

    def _braced(self, quoted: bool) -> Part:
        if self.text.startswith((" ", "\n", "| "), self.at):  # bash 5.3's ${ commands; }
            self.skip("|")
            inner = self.until("}", False, "{").source
            self.expect("}")
            return Substitution(self.commands(inner), quoted)
        head = self.take(_HEAD)
        assert head
        parameter = Parameter(head[3] or "", quoted, head[2] or "", flags=head[1] or "")
        if not parameter.name:
            parameter.inner = self.until("}[:#%/", False)
        if self.skip("["):
            parameter.index = self._index()
        if self.skip("}"):
            return parameter
        operator = parameter.operator = found[0] if (found := self.take(_OPERATOR)) else "?!"
        if operator[0] == "/":
            pattern = self.until("/}", False)
            self.skip("/")
            parameter.operands = (pattern, self.until("}", False))
        else:
            parameter.operands = (self.until("}", quoted and operator[-1] in "-=+?:", "{" if self.zsh else ""),)
        self.expect("}")
        return parameter
