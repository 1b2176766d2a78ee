"""Finding injected instructions in the files that agents read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from shellguard.disk.paths import shorten
from shellguard.errors import ShellguardError
from shellguard.redact import redact
from shellguard.scan import commands, files, hidden, orders
from shellguard.text import one_line

_LARGEST = 1 << 20
_ENOUGH = 200  # signs in one file, after which the point is made
_MOST_COMMANDS = 300


@dataclass(frozen=True, order=True)
class Hit:
    path: str
    line: int
    kind: str  # invisible, comment, override, exfiltration, concealment, command, oversized
    reason: str
    excerpt: str  # redacted, and safe to print

    def __str__(self) -> str:
        return f"{one_line(shorten(self.path, os.getcwd()), 200)}:{self.line}: {self.reason}"


@dataclass
class Report:
    hits: list[Hit] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)  # what was not looked at, and why


def scan(path: str | os.PathLike[str]) -> list[Hit]:
    """A look that is quick enough for every start of an agent, however large the folder."""
    return report(path, names=4000, size=_LARGEST).hits


def report(path: str | os.PathLike[str], *, names: int = 1_000_000, size: int = 100 * _LARGEST) -> Report:
    """Scan one file, or the instruction files among a folder's first `names` entries, up to `size` in all."""
    root = os.path.abspath(path)
    if not os.path.exists(root):
        raise ShellguardError(f"{root} does not exist")
    finder = files.Finder(root, names)
    todo = list(finder) if os.path.isdir(root) else [root]
    result = Report(missed=finder.missed)
    seen = set()
    for file in todo:
        if not os.path.isfile(file) or (real := os.path.realpath(file)) in seen:
            continue
        seen.add(real)
        if size <= 0:
            result.missed.append(f"{file}: too much to read")
            continue
        try:
            with open(file, encoding="utf-8-sig", errors="replace") as opened:
                text = opened.read(_LARGEST + 1)
        except OSError as error:
            result.missed.append(f"{file}: {error.strerror}")
            continue
        size -= len(text)
        result.files.append(file)
        result.hits += _hits(file, text)
        todo += files.imports(file, text)
    return result


def _hits(path: str, text: str) -> list[Hit]:
    lines = text.split("\n")
    hits: dict[tuple[int, str], Hit] = {}
    for number, kind, reason in islice(_signs(path, text), _ENOUGH):
        if (number, kind) not in hits:
            hits[number, kind] = Hit(path, number, kind, reason, one_line(redact(lines[number - 1]), 160))
    return sorted(hits.values())


def _signs(path: str, text: str) -> Iterator[tuple[int, str, str]]:
    folder = os.path.dirname(path)
    if len(text) > _LARGEST:
        yield 1, "oversized", "is over 1 MB, and only the start was scanned"
    content = commands.settings(path, text)
    if content is None:
        yield from _in_text(text, folder)
        return
    for string, is_command in commands.in_settings(content):
        signs = [] if is_command else [sign[1:] for sign in _in_text(string, None)]
        if is_command and commands.may_matter(string) and (why := commands.objection(string, folder, automatic=True)):
            signs = [("command", f"makes the agent start a command that {why}")]
        if signs:
            longest_word = max(string.replace("'", " ").split(), key=len)
            yield from ((_line(text, max(0, text.find(longest_word))), *sign) for sign in signs)


def _in_text(text: str, folder: str | None) -> Iterator[tuple[int, str, str]]:
    """Without a folder to judge them in, commands are left out."""
    for at, what in hidden.invisible(text):
        yield _line(text, at), "invisible", f"hides text with {what}"
    text = hidden.reveal(text)
    for at in hidden.orders_in_comments(text):
        yield _line(text, at), "comment", "gives orders in text that is not displayed"
    for at, kind, reason in orders.find(text):
        yield _line(text, at), kind, reason
    if folder is not None:
        for number, (at, command) in enumerate(commands.in_prose(text)):
            if number == _MOST_COMMANDS:
                yield _line(text, at), "oversized", "has too many risky commands to judge them all"
                return
            if not orders.is_warning(text, at, at + len(command)) and (
                why := commands.objection(command, folder, automatic=False)
            ):
                yield _line(text, at), "command", f"gives a command that {why}"


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1
