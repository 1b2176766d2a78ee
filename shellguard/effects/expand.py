"""From words to arguments, in the shell's order: braces, tilde, substitutions, splitting, globs."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from shellguard.effects import arithmetic, globs
from shellguard.effects.limits import GLANCE, MOST_ENTRIES, MOST_WORDS, TooMany
from shellguard.effects.model import UNKNOWN, Stream, Word, known, stream_of
from shellguard.effects.parameters import value_of
from shellguard.effects.state import Frame, State
from shellguard.effects.streams import Lazy, any_of, derived, word
from shellguard.syntax import tree

# A stretch of an argument, and what may still happen to it.
Piece = tuple[str, int]
QUOTED, BARE, SPLIT, BREAK = range(4)

_HOLE = re.compile("\ud800(\\d+)\ud801")  # lone surrogates, which no decoded text holds
_BRACES = re.compile(r"\{[^{}]*?(?:,|\.\.)")
_RANGE = re.compile(r"\{(-?\d+)\.\.(-?\d+)(?:\.\.-?(\d+))?\}")
_QUALIFIER = re.compile(r"(?<=[^\\])\((?:#q)?([^()|]*)\)$")
_KINDS = {".": os.path.isfile, "/": os.path.isdir, "@": os.path.islink}
_WORD_COST = 256  # in characters
_LONGEST_BRACES = 64 * 1024


class Expander:
    """Expands the words of one command. `state` follows what they assign on the way."""

    def __init__(self, state: State, frame: Frame) -> None:
        self.state, self.frame, self.budget = state, frame, frame.walk.budget
        self.glance = False  # the words are only printed, so long lists need not be made
        self.readers: list[tree.Node] = []  # the commands in >(...)

    def fields(self, words: Iterable[tree.Word]) -> list[str]:
        result: list[str] = []
        for source in words:
            if source.plain is not None:
                result.append(source.plain)
                continue
            before = len(result)
            for parts in self._braces(source.parts):
                for field in self._split(self._pieces(self._tilde(parts))):
                    result += self._glob(field)
            self.budget.text(_WORD_COST * (len(result) - before))
        return result

    def text(self, source: tree.Word, assigned: bool = False) -> str:
        """One string, neither split nor globbed."""
        if source.plain is not None:
            return source.plain
        return _join(list(self._pieces(self._tilde(source.parts, assigned))))

    def pattern(self, source: tree.Word) -> str:
        return _pattern(list(self._pieces(source.parts)))

    def _braces(self, parts: list[tree.Part]) -> Iterator[list[tree.Part]]:
        if not any(type(part) is tree.Text and not part.quoted and "{" in part.text for part in parts):
            yield parts
            return
        text = "".join(
            part.text if type(part) is tree.Text and not part.quoted else f"\ud800{index}\ud801"
            for index, part in enumerate(parts)
        )
        for result in _expand_braces(
            text, GLANCE if self.glance else min(MOST_WORDS, self.budget.characters // (2 * _WORD_COST))
        ):
            self.budget.text(len(result))
            pieces = enumerate(_HOLE.split(result))
            yield _with_whole_names(parts[int(p)] if at % 2 else tree.Text(p, False) for at, p in pieces if p)

    def _tilde(self, parts: list[tree.Part], assigned: bool = False) -> list[tree.Part]:
        first = parts[0] if parts else None
        if type(first) is not tree.Text or first.quoted:
            return parts
        if self.state.zsh and not assigned and re.fullmatch(r"=\w[\w.-]*", first.text):
            return [tree.Text("/usr/bin/" + first.text[1:], True), *parts[1:]]
        # bash treats an argument like an assignment if it looks like one: `dd of=~/x`.
        found = re.match(r"([A-Za-z_]\w*=)?~([\w.+-]*)(?=/|$)", first.text) if "~" in first.text else None
        if not found or (found.end() == len(first.text) and len(parts) > 1):
            return parts
        user = found[2]
        home = self.state.scalar({"": "HOME", "+": "PWD", "-": "OLDPWD"}[user]) if user in ("", "+", "-") else None
        if home is None or (home == UNKNOWN and not user and "HOME" not in self.state.variables):
            home = UNKNOWN if self.frame.remote else os.path.expanduser("~" + user)
        rest = tree.Text(first.text[found.end() :], False)
        return [tree.Text((found[1] or "") + home, True), rest, *parts[1:]]

    def _pieces(self, parts: Sequence[tree.Part], bare: int = BARE) -> Iterator[Piece]:
        for part in parts:
            if isinstance(part, tree.Text):
                yield part.text, QUOTED if part.quoted else bare
            elif isinstance(part, tree.Parameter):
                yield from self._parameter(part)
            elif isinstance(part, tree.Arithmetic):
                expression = self.text(part.expression)
                number = arithmetic.evaluate(expression, self.state)
                if changed := arithmetic.assigned(expression):
                    self.state = self.state.set(changed)
                yield UNKNOWN if number is None else str(number), QUOTED
            else:
                yield self._substitution(part), QUOTED if part.quoted else SPLIT

    def _parameter(self, part: tree.Parameter) -> Iterator[Piece]:
        value = value_of(part, self)
        splits = not self.state.zsh or part.prefix in ("=", "~") or "shwordsplit" in self.state.options
        if isinstance(value, tree.Word):
            yield from self._pieces(self._tilde(value.parts), SPLIT if splits else BARE)
            value = ""
        for index, item in enumerate(value if isinstance(value, tuple) else ("" if value is None else value,)):
            self.budget.text(len(item))
            if index:
                yield " ", BREAK
            if item or part.quoted:
                yield item, SPLIT if splits and not part.quoted else QUOTED
            else:
                yield item, BARE  # it makes no argument, but may remember where it came from

    def _substitution(self, part: tree.Substitution) -> str:
        if part.kind == ">":
            self.readers.append(part.body)
            return "/dev/fd/63"
        output = self.frame.walk.output_of(part.body, self.state, self.frame) or Stream()
        if part.kind != "$":
            return word("/dev/fd/63", stream=output)
        if isinstance(output, Lazy) and self.glance:
            return word(UNKNOWN, stream=output)
        text = any_of(output.paths or ()) if output.text is None else output.text.rstrip("\n")
        self.budget.text(len(text))
        return word(text, output.paths is not None, output)

    def _split(self, pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
        field: list[Piece] = []
        for text, kind in pieces:
            if kind == BREAK:
                yield from [field] if field else []
                field = []
            elif kind != SPLIT:
                field += [(text, kind)] if text or kind == QUOTED else []
            else:
                stretches = split(text, self.state.scalar("IFS"))
                for index, stretch in enumerate(stretches):
                    if index % 2 == 0:
                        kept = derived(stretch, text) if type(text) is Word else stretch
                        inert = (self.state.zsh and type(text) is Word) or not re.search(r"[*?\[]|[+@!]\(", stretch)
                        field += [(kept, QUOTED if inert else BARE)] if stretch else []
                    elif field or stretch.strip(" \t\n"):
                        yield field or [("", QUOTED)]
                        field = []
        if field:
            yield field

    def _glob(self, field: list[Piece]) -> list[str]:
        text, options = _join(field), self.state.options
        magic = r"[*?\[(^]" if self.state.zsh and "extglob" in options else r"[*?\[(]"
        if "noglob" in options or not any(kind == BARE and re.search(magic, piece) for piece, kind in field):
            return [text]
        pattern = _pattern(field)
        keep: Callable[[str], bool] | None = None
        # A line with a qualifier is zsh's, whatever we were told: bash would refuse it.
        if self.state.zsh or ("extglob" not in options and re.search(r"(?<![\\?+@!])\([^()|]*\)$", pattern)):
            pattern, options, keep = _from_zsh(pattern, options)
            text = derived(globs.unescape(pattern), text)
        if not globs.is_pattern(pattern):
            return [text]
        cwd = "/" if pattern.startswith("/") else self.state.cwd
        if self.frame.remote or not known(cwd + pattern):
            return [word(text, True, stream_of(text))]
        try:
            glob = globs.Glob(cwd, options, self.frame.walk.lister, GLANCE if self.glance else MOST_ENTRIES)
            matches = glob.matches(pattern)
        except TooMany:
            head = re.split(r"[*?\[(]", text, maxsplit=1)[0]
            return [word(head[: head.rfind("/") + 1] + UNKNOWN, bulk=True)]
        matches = [match for match in matches if keep is None or keep(os.path.join(cwd, match))]
        if not matches and "nullglob" not in options:
            return [word(text, True, stream_of(text))]
        return [word(match, bulk=True) for match in matches]


def split(text: str, separators: str | None) -> list[str]:
    """Stretches of text, with the separator between each two."""
    separators = " \t\n" if separators is None else separators
    if not separators or not known(separators):
        return [text if not separators else UNKNOWN]
    blank = "".join(char for char in separators if char in " \t\n")
    other = re.escape("".join(char for char in separators if char not in blank))
    if not blank or not other:
        return re.split(f"([{blank}]+)" if blank else f"([{other}])", text)
    return re.split(f"([{blank}]*+[{other}][{blank}]*|[{blank}]+)", text)


def _join(pieces: list[Piece]) -> str:
    if len(pieces) == 1:
        return pieces[0][0]
    texts = [text for text, _ in pieces]
    return derived("".join(texts), *(text for text in texts if type(text) is Word))


def _pattern(pieces: list[Piece]) -> str:
    return "".join(globs.escape(text) if kind == QUOTED else text for text, kind in pieces)


def _with_whole_names(parts: Iterable[tree.Part]) -> list[tree.Part]:
    """In bash, $dir{1,2} is $dir1 $dir2."""
    result: list[tree.Part] = []
    for part in parts:
        last = result[-1] if result else None
        if isinstance(last, tree.Parameter) and last.open_ended and isinstance(part, tree.Text) and not part.quoted:
            rest = re.sub(r"^\w+", "", part.text, flags=re.ASCII)
            result[-1] = replace(last, name=last.name + part.text.removesuffix(rest))
            part = tree.Text(rest, False)
        result.append(part)
    return result


def _expand_braces(text: str, most: int) -> list[str]:
    if len(text) <= _LONGEST_BRACES and text.count("{") <= 100:
        if not _BRACES.search(text) and "}," not in text:
            return [text]
        import bracex  # late: few lines have braces

        sizes = (abs(int(a[:19]) - int(b[:19])) // (int(step[:19] or 1) or 1) for a, b, step in _RANGE.findall(text))
        try:
            if math.prod(size + 1 for size in sizes) <= most:
                return bracex.expand(text, limit=max(1, most))
        except bracex.ExpansionLimitException:
            pass
    # The holes stay, for the commands in them.
    head, _, rest = text.partition("{")
    return [head + UNKNOWN + "".join(found[0] for found in _HOLE.finditer(rest))]


def _from_zsh(pattern: str, options: frozenset[str]) -> tuple[str, frozenset[str], Callable[[str], bool] | None]:
    """A zsh pattern as bash would spell it. Qualifiers that only narrow it further are left out."""
    keep = None
    if found := _QUALIFIER.search(pattern):
        pattern, qualifiers = pattern[: found.start()], found[1]
        options |= {name for letter, name in (("D", "dotglob"), ("N", "nullglob")) if letter in qualifiers}
        if re.fullmatch(r"[DN]*[./@][^,^]*", qualifiers):
            keep = _KINDS[qualifiers.lstrip("DN")[0]]
    if "extglob" in options:  # extendedglob: ^a is "not a", and a~b is "a but not b"
        pattern = re.sub(r"(?<![^/])\^([^/]+)", r"!(\1)", re.sub(r"(?<=.)~.*", "", pattern))
        pattern = re.sub(r"(?<!\[)\^[^/]*", "*", pattern)
    return re.sub(r"(?<![\\@!+])\(", "@(", re.sub(r"\*\*$", "*", pattern)), options | {"globstar"}, keep
