"""Reading one simple command: assignments, words, redirections and heredocs."""

import re
from abc import ABC

from shellguard.errors import Unreadable
from shellguard.syntax.tree import Assignment, Redirect, Simple, Text, Word
from shellguard.syntax.words import Words, literal

BLANKS = re.compile(r"(?:[ \t]+|\\\n)*+(?:#[^\n]*)?")
_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*+)(?:\[((?:[^\[\]\n]|\[[^\]\n]{0,99}\]){0,200})\])?(\+?)=")
_REDIRECT = re.compile(r"(\d*+|\{\w+\})(<<<|<<-?|<[>&]|<(?!\()|&>>?\|?|>>?[&|]|>>|>(?!\())")
_ZSH_REDIRECT = re.compile(r"(\d?|\{\w+\})(<<<|<<-?|<[>&]|<(?!\(|\d*-\d*>)|(?:&>>?|>>?&|>>|>(?!\())[|!]?)")
_ZSH_CLOSE = re.compile(r"\}(?![^ \t\n;&|<>)])")
_DECLARES = frozenset(("export", "local", "declare", "typeset", "readonly"))


class Commands(Words, ABC):
    def __init__(self, text: str, zsh: bool, at: int = 0, depth: int = 0) -> None:
        super().__init__(text, zsh, at, depth)
        self.in_parentheses = False
        self._heredocs: list[Redirect] = []

    def blanks(self) -> str:
        """Step over blanks and a comment, and give the next character."""
        self.take(BLANKS)
        return self.text[self.at : self.at + 1]

    def blank_lines(self) -> str:
        while (char := self.blanks()) == "\n":
            self.newline()
        return char

    def newline(self) -> None:
        self.at += 1
        for redirect in self._heredocs:
            redirect.target = self._heredoc(redirect.target, "\t*" if redirect.operator == "<<-" else "")
        self._heredocs.clear()

    def _heredoc(self, delimiter: Word, indent: str) -> Word:
        name = delimiter.plain if delimiter.plain is not None else re.sub(r"""["'\\]""", "", delimiter.source)
        quoted = name != delimiter.source
        text, start, end = self.text, self.at, len(self.text)
        while self.at < len(text):
            line_start, line = self.at, self._line(joined=not quoted)
            bare = line.lstrip("\t") if indent else line
            if bare == name or (self.in_parentheses and bare.startswith(name + ")")):
                end = line_start
                if bare != name:
                    self.at = text.index(")", line_start + len(name))
                break
        body = re.sub(r"(?m)^\t+", "", text[start:end]) if indent else text[start:end]
        if quoted:
            return literal(body)
        place = self.at
        self.text, self.at = body, 0
        try:
            return self.until("", True)
        finally:
            self.text, self.at = text, place

    def _line(self, joined: bool) -> str:
        pieces: list[str] = []
        while True:
            end = self.text.find("\n", self.at)
            piece = self.text[self.at : end if end >= 0 else None]
            self.at = end + 1 if end >= 0 else len(self.text)
            if not (joined and end >= 0 and (len(piece) - len(piece.rstrip("\\"))) % 2):
                return "".join((*pieces, piece))
            pieces.append(piece[:-1])

    def redirect(self) -> Redirect | None:
        if not (found := self.take(_ZSH_REDIRECT if self.zsh else _REDIRECT)):
            return None
        self.blanks()
        redirect = Redirect(found[1], found[2].rstrip("|!"), self.word())
        if not redirect.target.source:
            raise Unreadable(f"{found[2]} has nothing after it")
        if redirect.operator in ("<<", "<<-"):
            self._heredocs.append(redirect)
        return redirect

    def word_list(self) -> list[Word]:
        """The words up to a closing parenthesis."""
        words = []
        while self.blank_lines() and (word := self.word()).source:
            words.append(word)
        self.expect(")")
        return words

    def _assignment(self) -> Assignment | None:
        start = self.at
        if not (found := self.take(_ASSIGNMENT)):
            return None
        value = self.word_list() if self.skip("(") else self.word()
        return Assignment(self.text[start : self.at], found[1], value, bool(found[3]), found[2])

    def simple(self, in_braces: bool = False) -> Simple:
        command, start, end, declares = Simple(), self.at, self.at, False
        while (char := self.blanks()) and char not in "\n;|)":
            if char in "<>&{0123456789" and (redirect := self.redirect()):
                command.redirects.append(redirect)
            elif (declares or not command.words) and (assignment := self._assignment()):
                (command.declared if declares else command.assignments).append(assignment)
            elif self.zsh and _ZSH_CLOSE.match(self.text, self.at):
                break
            elif (word := self.word()).source:
                command.words.append(word)
                declares = declares or (word.plain in _DECLARES and command.words[0].plain in (word.plain, "builtin"))
                if self.zsh and in_braces:
                    self._give_back_brace(word)
            else:
                break
            end = self.at
        command.text = self.text[start:end]
        return command

    def _give_back_brace(self, word: Word) -> None:
        """In zsh, `{ls}` is a group."""
        last = word.parts[-1] if word.parts else None
        if type(last) is Text and not last.quoted and last.text.endswith("}") and "{" not in word.source:
            last.text, word.source, word.plain = last.text[:-1], word.source[:-1], word.plain and word.plain[:-1]
            self.at -= 1
