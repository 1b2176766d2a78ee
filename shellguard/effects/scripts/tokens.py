"""Splitting JavaScript, Perl, Ruby and PHP into tokens, so that strings and comments are not taken for calls."""

import re
from typing import Literal, NamedTuple

Kind = Literal["name", "number", "plain", "interpolated", "shell", "words", "pattern", "mark"]


class Token(NamedTuple):
    kind: Kind
    text: str


_COMMENTS = {"javascript": r"//.*|/\*(?s:.*?)(?:\*/|$)", "php": r"(?://|\#).*|/\*(?s:.*?)(?:\*/|$)"}
_PERL_QUOTES: dict[str, Kind] = {"q": "plain", "qq": "interpolated", "qx": "shell", "qw": "words"}
_RUBY_QUOTES: dict[str, Kind] = {"%q": "plain", "%Q": "interpolated", "%x": "shell", "%w": "words", "%r": "pattern"}
_PAIRS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_BEFORE_PATTERN = frozenset("if unless and or not while until return split grep when".split())


def _delimited(text: str, start: int) -> tuple[str, int]:
    """What stands between the delimiter at `start` and its partner, and where that ends."""
    opener, depth = text[start], 1
    closer = _PAIRS.get(opener, opener)
    for found in re.compile(rf"\\.|[{re.escape(opener + closer)}]", re.S).finditer(text, start + 1):
        depth += -1 if found[0] == closer else found[0] == opener
        if not depth:
            return text[start + 1 : found.start()], found.end()
    return text[start + 1 :], len(text)


def split(text: str, language: str) -> list[Token]:
    comment = _COMMENTS.get(language, r"\#.*")
    scanner = re.compile(
        rf"(?P<gap>[^\S\n]+|{comment})|(?P<name>%[qQxwr](?=[^\w\s])|(?:\$\#?|@)?[A-Za-z_$][\w$]*(?:::\w+)*)"
        r"|(?P<number>\d\w*)|(?P<mark>->|=>|==+|[!=]~|&&|\|\||\?\.|(?s:.))"
    )
    tokens, at = [Token("mark", ";")], 0
    while found := scanner.match(text, at):
        word, at, last = found[0], found.end(), tokens[-1]
        quotes = _PERL_QUOTES if language == "perl" else _RUBY_QUOTES if language == "ruby" else {}
        follows = re.match(r"[^\w\s=,;)]", text[at : at + 1]) and last.text != "->"
        opens_operand = (last.kind == "mark" and last.text not in ")]}") or last.text in _BEFORE_PATTERN
        kind: Kind
        if found.lastgroup == "gap":
            continue
        if word in ("'", '"', "`"):
            plain = word == "'" or (word == '"' and language == "javascript")
            kind = "plain" if plain else "shell" if word == "`" and language != "javascript" else "interpolated"
            word, at = _delimited(text, at - 1)
        elif word in quotes and follows:
            kind = quotes[word]
            word, at = _delimited(text, at)
        elif language == "perl" and word in ("m", "qr", "s", "y", "tr") and follows and last.text not in ("-", "{"):
            kind, paired, twice = "pattern", text[at] in _PAIRS, word in ("s", "y", "tr")
            word, at = _delimited(text, at)
            if twice and at < len(text):
                at = _delimited(text, at if paired else at - 1)[1]
        elif word == "/" and opens_operand:
            kind = "pattern"
            word, at = _delimited(text, at - 1)
        elif word == "<" and language == "perl" and opens_operand | (last.kind == "name" and last.text[0] not in "$@"):
            # <*.txt> is a glob.
            if pattern := re.compile(r"([^<>\s]*\*[^<>\s]*)>").match(text, at):
                tokens.append(Token("name", "glob"))
                kind, word, at = "interpolated", pattern[1], pattern.end()
            else:
                kind = "mark"
        else:
            kind = "name" if found.lastgroup == "name" else "number" if found.lastgroup == "number" else "mark"
        tokens.append(Token(kind, word))
    return tokens[1:]
