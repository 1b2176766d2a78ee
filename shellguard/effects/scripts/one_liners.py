"""JavaScript, Perl, Ruby and PHP, as far as one pass over their tokens goes.

Calls, strings, variables and loops over a list are followed. Conditions are not, so every call counts.
"""

import os
import re
from collections.abc import Sequence

from shellguard.effects.model import UNKNOWN, Unresolved, is_bulk
from shellguard.effects.scripts import tokens
from shellguard.effects.scripts.host import Host, derived, joined
from shellguard.effects.scripts.one_liner_calls import CALLS, Value, perform, text_of
from shellguard.effects.scripts.tokens import Token
from shellguard.effects.streams import records

_HOLES = {"javascript": r"\$\{([^{}]*)\}", "ruby": r"\#\{([^{}]*)\}", "perl": r"(\$\w+(?:\{\w+\})?)", "php": r"(\$\w+)"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ENDS = frozenset((*",;\n)]}", "or", "and", "if", "unless", "for", "foreach", "while", "do", "||", "&&", "=>"))
_LOOPS = frozenset(("forEach", "each", "map"))
_END = Token("mark", ";")
_MOST_STEPS = 300_000
_LONGEST = 1 << 16


class _TooLong(Exception):
    pass


def read(text: str, language: str, host: Host) -> None:
    try:
        _Script(language, host).read(tokens.split(text, language))
    except (_TooLong, RecursionError):
        host.walk.emit(Unresolved(host.command, "the script is too involved to follow"))


class _Script:
    def __init__(self, language: str, host: Host) -> None:
        self.language, self.host, self.calls = language, host, CALLS[language]
        self.tokens: Sequence[Token] = ()
        self.at = self.steps = 0
        arguments = host.argv[1:]
        self.names: dict[str, Value] = {"ARGV": arguments, "@ARGV": arguments, "process.argv": ["node", *arguments]}
        self.names["__dirname"] = os.path.dirname(host.argv[0]) or "."
        self.modules: dict[str, str] = {}

    def read(self, part: Sequence[Token]) -> Value:
        """Read statements, and give the value of the last."""
        outer, self.tokens, self.at = (self.tokens, self.at), part, 0
        result: Value = UNKNOWN
        while self.at < len(part):
            start = self.at
            if self.peek() not in _ENDS:
                result = self.statement()
            elif self.peek() in ("for", "foreach"):
                self.at += 1
                self.for_loop()
            self.at += self.at == start
        self.tokens, self.at = outer
        return result

    def token(self, ahead: int = 0) -> Token:
        return self.tokens[self.at + ahead] if self.at + ahead < len(self.tokens) else _END

    def peek(self, ahead: int = 0) -> str:
        """The next name or mark; "" for a string."""
        token = self.token(ahead)
        return token.text if token.kind in ("name", "mark") else ""

    def group(self) -> Sequence[Token]:
        """Take what stands in the brackets that open here."""
        start, depth = self.at + 1, 0
        while self.at < len(self.tokens):
            depth += (self.peek() in _CLOSERS) - (self.peek() in _CLOSERS.values())
            self.at += 1
            self.steps += 1
            if not depth:
                return self.tokens[start : self.at - 1]
        return self.tokens[start:]

    def statement(self) -> Value:
        start, ahead = self.at, 0
        while self.language == "perl" and self.peek(ahead) not in (";", "{", "for", "foreach"):
            ahead += 1
        if ahead and self.peek(ahead) in ("for", "foreach"):
            self.at += ahead + 1
            self.repeat("$_", self.flat(self.arguments()), self.tokens[start : start + ahead])
            return UNKNOWN
        return self.expression()

    def for_loop(self) -> None:
        """`for (const f of LIST) BODY`, `for my $f (LIST) BODY` and `foreach (LIST as $f) BODY`."""
        self.at += self.peek() == "my"
        name = self.peek() if self.peek().startswith("$") else "$_"
        self.at += name != "$_"
        if self.peek() != "(":
            return
        head = list(self.group())
        texts = [token.text for token in head]
        if "of" in texts[1:]:
            name, head = texts[texts.index("of") - 1], head[texts.index("of") + 1 :]
        elif "as" in texts:
            name, head = texts[-1], head[: texts.index("as")]
        items, start = self.flat(self.list_in(head)), self.at
        if self.peek() == "{":
            body = self.group()
        else:
            while self.peek() not in (";", "\n"):
                self.at += 1
            body = self.tokens[start : self.at]
        self.repeat(name, items, body)

    def repeat(self, name: str, items: list[str], body: Sequence[Token]) -> None:
        outer = self.host.in_bulk
        for item in items:
            self.names[name], self.host.in_bulk = item, outer or is_bulk(item)
            self.read(body)
        self.host.in_bulk = outer

    @staticmethod
    def flat(values: list[Value]) -> list[str]:
        return [item for value in values for item in ([value] if isinstance(value, str) else value)]

    def list_in(self, part: Sequence[Token]) -> list[Value]:
        outer, self.tokens, self.at = (self.tokens, self.at), part, 0
        values = []
        while self.at < len(part):
            start = self.at
            values += self.arguments()
            self.at += self.at == start
        self.tokens, self.at = outer
        return values

    def arguments(self) -> list[Value]:
        values = []
        while self.peek() not in _ENDS:
            values.append(self.expression())
            if self.peek() != ",":
                break
            self.at += 1
        return values

    def expression(self) -> Value:
        value = self.operand()
        while self.peek() not in _ENDS:
            joins = self.peek() == ("." if self.language in ("perl", "php") else "+")
            self.at += self.token().kind == "mark" and self.peek() not in _CLOSERS
            other = self.operand() if self.peek() not in _ENDS else UNKNOWN
            parts = [text_of(value), text_of(other)]
            value = joined(parts) if joins and sum(map(len, parts)) < _LONGEST else derived(parts)
        return value

    def operand(self) -> Value:
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise _TooLong
        while self.peek() in ("const", "let", "var", "my", "our", "await", "new", "return", "async"):
            self.at += 1
        kind, text = self.token()
        value: Value = UNKNOWN
        if kind == "mark" and text in _CLOSERS:
            inside = self.group()
            values = [self.read(inside)] if text == "{" else self.list_in(inside)
            value = UNKNOWN if text == "{" else values[0] if text == "(" and len(values) == 1 else self.flat(values)
            return self.chain("", value)
        self.at += 1
        if kind == "name":
            if self.peek() == "=":
                self.at += 1
                self.modules.pop("", None)
                self.names[text] = value = self.expression()
                if "" in self.modules:
                    self.modules[text] = self.modules.pop("")
                return value
            return self.chain(self.modules.get(text, text).replace("::", "."), self.names.get(text, UNKNOWN))
        if kind == "number":
            value = text.removeprefix("0o") if text.startswith("0") else UNKNOWN
        elif kind == "words":
            value = text.split()
        elif kind in ("plain", "interpolated", "shell"):
            value = self.string(text, kind != "plain")
            value = self.host.shell(value) if kind == "shell" else value
        return self.chain("?", value)

    def string(self, text: str, interpolated: bool) -> str:
        parts = re.split(_HOLES[self.language], text) if interpolated else [text]
        for at, part in enumerate(parts):
            if at % 2:
                parts[at] = text_of(self.read(tokens.split(part, self.language)))
            else:
                parts[at] = re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), part)
        return joined(parts) if sum(map(len, parts)) < _LONGEST else UNKNOWN

    def action(self, name: str) -> str | None:
        last = name.rpartition(".")[2]
        # `/x/.exec(text)` starts no program.
        return self.calls.get(name) or (
            self.calls.get(last) if self.language == "javascript" and last != "exec" else None
        )

    def chain(self, name: str, value: Value) -> Value:
        """Follow members, subscripts and calls. `name` is the dotted path so far."""
        dots = ("->",) if self.language in ("perl", "php") else (".", "?.")
        while True:
            if self.peek() in dots and self.token(1).kind == "name":
                member, name = self.peek(1), f"{name}.{self.peek(1)}"
                self.at += 2
                if member in _LOOPS and isinstance(value, list) and self.peek() in ("(", "{"):
                    body = self.group()
                    self.repeat(
                        next(
                            (
                                token.text
                                for token in body
                                if token.kind == "name" and token.text not in ("function", "async")
                            ),
                            "",
                        ),
                        value,
                        body,
                    )
                elif self.language == "ruby" and name == "?.rmtree":
                    self.host.remove_tree(text_of(value))
                value = self.names.get(name, derived([value]))
                if name == f"process.env.{member}":
                    value = self.host.variable(member) or UNKNOWN
            elif self.peek() == "(" or (name, self.peek()) == ("Dir", "["):
                inside, action = self.group(), self.action(name)
                values = self.list_in(inside)
                value = perform(
                    self.host, action or "", values if action else [value, *values], {token.text for token in inside}
                )
                name = "?"
                if action == "module" and values:
                    name = self.modules[""] = re.sub("^node:|/promises$", "", text_of(values[0]))
            elif self.peek() == "[" or (name, self.peek()) == ("$ENV", "{"):
                inside = self.group()
                self.read(inside)
                key = inside[0].text if len(inside) == 1 else UNKNOWN
                items = self.names["ARGV"] if name == "$ARGV" else value
                if name in ("ENV", "$ENV", "process.env"):
                    value = self.host.variable(key) or UNKNOWN
                else:
                    fits = isinstance(items, list) and key.isdecimal() and int(key) < len(items)
                    value = items[int(key)] if fits else UNKNOWN
                name = "?"
            elif self.language in ("perl", "ruby") and name in self.calls and self.peek() not in (*dots, "=>", ":"):
                # These languages need no brackets around arguments.
                values = self.arguments() if self.token().kind != "mark" or self.peek() == "[" else []
                if not values and name == "unlink":
                    values = [self.names.get("$_") or records(self.host.stdin) or UNKNOWN]
                return perform(self.host, self.calls[name], values, set())
            else:
                return value
