"""Turning text into an outline. zsh's short forms are spelled out on the way, as bash would have them."""

import re
from abc import ABC
from dataclasses import dataclass

from shellguard.errors import Unreadable
from shellguard.syntax.commands import Commands
from shellguard.syntax.outline import Outline
from shellguard.syntax.tree import Arithmetic, Case, For, Function, Node, Test, Word
from shellguard.syntax.words import MOST_NESTING

MOST_COMMANDS = 20_000

_END = r"(?![^ \t\n;&|<>()])"
_WORDS = "if|then|elif|else|fi|while|until|do|done|for|select|case|esac|function|coproc"
_KEYWORD = re.compile(rf"(?:{_WORDS}|\[\[|[{{}}!]|time(?:[ \t]+-p)?(?![ \t]+-)){_END}")
_ZSH_KEYWORD = re.compile(rf"{_KEYWORD.pattern}|(?:foreach|end|repeat|nocorrect){_END}|\{{(?![^ \t\n;]*,)")
_OPERATOR = re.compile(r";;&?|;[&|]?|&&|\|[|&]?|&(?!>)")
_FUNCTION = re.compile(r"""([^ \t\n;&|<>()'"$`=]*+)[ \t]*+\([ \t]*\)""")
_FUNCTION_NAME = re.compile(r"[ \t]*([^ \t\n;&|<>(){]*)(?:[ \t]*\([ \t]*\))?")
_COPROC_NAME = re.compile(r"[ \t]+\w+(?=[ \t]+[{(])")
_VARIABLE = re.compile(r"\w+")
_TEST_OPERATOR = re.compile(r"&&|\|\||[<>](?!\()|[()|;&]")
_IN, _DO, _ESAC, _TEST_END, _ALWAYS, _ELSE = (
    re.compile(word + _END) for word in ("in", "do", "esac", r"\]\]", "always", "el(?:se|if)")
)
_OPENERS = {"fi": ("if",), "done": ("do",), "esac": ("case",), "}": ("{",), ")": ("(",), "end": ("foreach",)}


@dataclass(slots=True)
class _Open:
    kind: str
    offset: int  # in the outline
    start: int  # in the text
    node: Node | None = None
    closer: str = ""  # of a short form, which ends with the command in it


class Scanner(Commands, ABC):
    def __init__(self, text: str, zsh: bool, at: int = 0, depth: int = 0) -> None:
        super().__init__(text, zsh, at, depth)
        self.outline = Outline()
        self._open: list[_Open] = []
        self._ended = False  # a command has just ended
        self._start = at

    def scan(self) -> None:
        while char := self.blanks():
            self._start = self.at
            if char == "\n":
                self.newline()
                self._separate()
            elif char == ")" and self.in_parentheses and all(entry.closer for entry in self._open):
                break
            elif char in ";&|" and (found := self.take(_OPERATOR)):
                self._operator(found[0])
            elif self.skip(")"):
                self._close(")")
            elif found := self.take(_ZSH_KEYWORD if self.zsh else _KEYWORD):
                self._keyword(found[0])
            else:
                self._command(char)
        self._separate()
        if self._open:
            raise Unreadable(f"`{self._open[-1].kind}` is never closed")

    def _add(self, token: str, node: Node | None = None, ends: bool = False) -> None:
        self.outline.add(token, node)
        self._ended = ends
        if len(self.outline.nodes) > MOST_COMMANDS:
            raise Unreadable(f"it has more than {MOST_COMMANDS:,} commands")

    def _begin(self, kind: str, token: str, node: Node | None = None, closer: str = "") -> None:
        if self._ended:
            raise Unreadable(f"`{kind}` is out of place")
        if len(self._open) + self.depth > MOST_NESTING:
            raise Unreadable(f"it is nested more than {MOST_NESTING} deep")
        self._open.append(_Open(kind, self.outline.size, self._start, node, closer))
        self._add(token, node)

    def _end_short_forms(self) -> None:
        while self._ended and self._open and self._open[-1].closer:
            self._add(";")
            self._add(self._open.pop().closer, ends=True)

    def _separate(self) -> None:
        self._end_short_forms()
        if self._ended:
            self._add(";")

    def _inside(self, *kinds: str) -> bool:
        return bool(self._open) and self._open[-1].kind in kinds

    def _operator(self, operator: str) -> None:
        if operator[0] == ";" and len(operator) > 1:
            self._separate()
            if not self._open or not isinstance(case := self._open[-1].node, Case):
                raise Unreadable(f"`{operator}` is out of place")
            case.falls_through |= operator != ";;"
            self._add(";;")
            self._patterns(case)
        elif operator == ";" and (self._ended or self.zsh):
            self._separate()
        elif not self._ended:
            raise Unreadable(f"`{operator}` has no command before it")
        else:
            if operator == "&":
                self._end_short_forms()
                _ = self.zsh and (self.skip("!") or self.skip("|"))
            self._add("|" if operator == "|&" else operator)

    def _command(self, char: str) -> None:
        if self._ended:
            if not (self.zsh and self._inside("if", "while")):
                raise Unreadable("a `;` is missing")
            self._short_body()
        if found := self.take(_FUNCTION):
            self._function(found[1])
        elif char != "(":
            command = self.simple(self._inside("{"))
            if self.at == self._start:
                raise Unreadable(f"`{char}` is out of place")
            self._add("c", command, ends=True)
        elif expression := self.arithmetic():
            self._test([Word(expression.source, [Arithmetic(expression, True)])])
        else:
            self.at += 1
            self._begin("(", "(")

    def _short_body(self) -> None:
        """zsh: `if [[ a ]] b`, `while (( a )) { b }`."""
        entry = self._open[-1]
        self._add(";")
        self._add("then" if entry.kind == "if" else "do")
        entry.closer = "fi" if entry.kind == "if" else "done"

    def _keyword(self, word: str) -> None:
        if word in _OPENERS:
            self._close(word)
        elif word in ("if", "while", "until", "{"):
            if word == "{" and self._ended and self.zsh and self._inside("if", "while"):
                self._short_body()
            self._begin("while" if word == "until" else word, word)
        elif word in ("then", "elif", "else", "do"):
            self._separate()
            if not self._inside("while" if word == "do" else "if"):
                raise Unreadable(f"`{word}` is out of place")
            self._open[-1].kind = "do" if word == "do" else "if"
            self._add(word)
        elif word in ("for", "select", "foreach", "repeat"):
            self._for(word)
        elif word == "case":
            self.blanks()
            case = Case(self.word())
            while self.blank_lines() == ";" and self.zsh:
                self.at += 1
            if not self.take(_IN):
                raise Unreadable("`case` has no `in`")
            self._begin("case", "case w in", case)
            self._patterns(case)
        elif word == "function":
            found = self.take(_FUNCTION_NAME)
            self._function(found[1] if found else "")
        elif word == "[[":
            self._test(self._test_words())
        elif word == "coproc":
            self.take(_COPROC_NAME)
        elif word == "!":
            self.outline.negated ^= {self.outline.size}

    def _close(self, word: str) -> None:
        if self.zsh and self.outline.tokens[-1:] in (["{"], ["("], ["do"], ["then"], ["else"]):
            self._add("c", Test([]), ends=True)
        self._separate()
        if not self._inside(*_OPENERS[word]):
            raise Unreadable(f"`{word}` is out of place")
        if self.zsh and word == "}" and self.blanks() and self.take(_ALWAYS):
            self.blank_lines()
            self.expect("{")
            return
        entry = self._open.pop()
        self._add("done" if word == "end" else word, ends=True)
        self._redirects(entry.offset, entry.start)
        function = self.outline.nodes.get(entry.offset - len("f() "))
        if isinstance(function, Function) and not function.name:
            function.arguments = self._words()
        elif self.zsh and self._inside("if") and self._open[-1].closer and (found := self.take(_ELSE)):
            self._add(";")
            self._add(found[0])
            self._open[-1].closer = "fi" if found[0] == "else" else ""

    def _redirects(self, offset: int, start: int) -> None:
        redirects = []
        while self.blanks() and (redirect := self.redirect()):
            redirects.append(redirect)
        if redirects:
            self.outline.redirects[offset] = (redirects, self.text[start : self.at].rstrip())

    def _words(self) -> list[Word]:
        words = []
        while self.blanks() and (word := self.word()).source:
            words.append(word)
        return words

    def _test_words(self) -> list[Word]:
        words: list[Word] = []
        while self.blank_lines():
            if self.take(_TEST_END):
                return words
            if words and words[-1].source in ("=~", "=", "==", "!=") and not _TEST_END.match(self.text, self.at):
                words.append(self._pattern(" \t\n&()" + "|" * (words[-1].source != "=~")))
            elif found := self.take(_TEST_OPERATOR):
                words.append(Word(found[0], [], found[0]))
            else:
                words.append(self.word(groups=False))
        raise Unreadable("a closing ]] is missing")

    def _pattern(self, stops: str) -> Word:
        """All that is in parentheses belongs to it, blanks too."""
        start, parts = self.at, self.parts(stops, False)
        while self.text.startswith("(", self.at):
            parts += [*self.group(), *self.parts(stops, False)]
        return Word(self.text[start : self.at], parts)

    def _test(self, words: list[Word]) -> None:
        offset = self.outline.size
        self._add("c", Test(words), ends=True)
        self._redirects(offset, self._start)

    def _function(self, name: str) -> None:
        if not name and not self.zsh:
            raise Unreadable("a function has no name")
        self._add("f()", Function(name))
        if self.blank_lines() not in ("{", "(") or self.text.startswith("((", self.at):
            self._begin("function", "{", closer="}")

    def _for(self, keyword: str) -> None:
        loop = For([], None)
        self.blanks()
        if keyword == "repeat":
            loop.words = [self.word()]
        elif expression := self.arithmetic():
            loop.words = [Word(expression.source, [Arithmetic(expression, True)])]
        else:
            while not (loop.names and _DO.match(self.text, self.at)) and (found := self.take(_VARIABLE)):
                loop.names.append(found[0])
                self.blank_lines()
                if self.take(_IN):
                    loop.words = self._words()
                elif self.zsh and self.skip("("):
                    loop.words = self.word_list()
                if loop.words is not None or not self.zsh:
                    break
            if not loop.names:
                raise Unreadable(f"`{keyword}` has no variable")
        self.blanks()
        self.skip(";")
        braces = self.blank_lines() == "{"
        if self.take(_DO) or keyword == "foreach":
            self._begin("foreach" if keyword == "foreach" else "do", "for v in w ; do", loop)
        elif self.zsh or braces:
            self._begin(keyword, "for v in w ; do", loop, closer="done")
        else:
            raise Unreadable(f"`{keyword}` has no `do`")

    def _patterns(self, case: Case) -> None:
        if not self.blank_lines() or _ESAC.match(self.text, self.at):
            return
        start = self.at
        # zsh: the parenthesis in `(a|b)*)` is the pattern's own.
        is_group = self.zsh and self.text[start] == "(" and self.word().source and self.blanks() in (")", "|")
        self.at = start + (self.text[start] == "(" and not is_group)
        case.patterns.append([])
        while self.blanks():
            case.patterns[-1].append(self.word())
            self.blanks()
            if not self.skip("|"):
                break
        self.expect(")")
        self._add("p )")
