"""What a script can ask of the machine, whatever its language.

Scripts work out most of their file names as they run, so a single file that cannot be named is left to the
interpreter's `Opaque`. Only a tree or a glob that cannot be named is reported as such.
"""

import os
from collections.abc import Sequence
from dataclasses import replace

from shellguard.effects import streams
from shellguard.effects.code import code_in
from shellguard.effects.model import UNKNOWN, Action, Command, Fetch, Stream, Walk, Word, is_bulk, known, stream_of
from shellguard.effects.programs import copying, removal
from shellguard.effects.programs._files import change, is_folder, make_folder, matches
from shellguard.effects.programs.permissions import judge_mode

# Stands for the random part of a temporary name.
_TEMPORARY = "tmp-of-this-script"


def bulk(text: str) -> str:
    return streams.word(text, bulk=True)


def unknown_from(stream: Stream | None) -> str:
    """A value that cannot be told, but whose origin can."""
    if stream is None or not (stream.urls or stream.decoded):
        return UNKNOWN
    return streams.word(UNKNOWN, stream=streams.traced(None, [stream]))


def derived(values: Sequence[object]) -> str:
    """The result of doing something unknown to these values."""
    return unknown_from(next((value.stream for value in values if isinstance(value, Word) and value.stream), None))


def joined(parts: Sequence[str]) -> str:
    """The parts as one text, which remembers where they came from."""
    return streams.word("".join(parts), stream=stream_of(derived(parts)))


class Host:
    def __init__(self, command: Command, walk: Walk, argv: list[str], stdin: Stream | None) -> None:
        self.command, self.walk, self.argv = command, walk, argv
        self.stdin, self.input = stdin, unknown_from(stdin)
        self.in_bulk = False  # within a loop over the files that a pattern or a folder gave

    def variable(self, name: str) -> str | None:
        return self.command.env.get(name, self.walk.variable(name)) if known(name) else UNKNOWN

    def home(self) -> str:
        home = self.variable("HOME")
        return UNKNOWN if self.command.remote else home if home and known(home) else os.path.expanduser("~")

    def expand_user(self, path: str) -> str:
        return self.home() + path[1:] if path == "~" or path.startswith("~/") else path

    def temp_folder(self) -> str:
        chosen = self.variable("TMPDIR")
        return chosen.rstrip("/") if chosen and known(chosen) else "/tmp"

    def temporary(self, folder: str | None = None) -> str:
        return f"{folder if folder and known(folder) else self.temp_folder()}/{_TEMPORARY}"

    def absolute(self, path: str) -> str:
        return self.command.path(path or ".", follow=True) if known(path) else self.command.path(path)

    def can_list(self, path: str) -> bool:
        return known(self.command.path(path or ".")) and not self.command.remote

    def glob(self, pattern: str, *, deep: bool = True, hidden: bool = False) -> list[str]:
        return matches(self.command, self.walk, pattern, *["globstar"] * deep, *["dotglob"] * hidden)

    def names_in(self, folder: str) -> list[str]:
        return matches(replace(self.command, cwd=self.absolute(folder)), self.walk, "*", "dotglob")

    def _named(self, *paths: str) -> bool:
        """Whether these are worth reporting as single files."""
        return all(path and known(self.command.path(path)) and _TEMPORARY not in path for path in paths)

    def chdir(self, path: str) -> None:
        self.command = replace(self.command, cwd=self.absolute(path))

    def remove(self, path: str) -> None:
        many = self.in_bulk or is_bulk(path)
        if self._named(path) or (many and _TEMPORARY not in self.command.path(path)):
            removal.remove(self.command, self.walk, bulk(path) if many else path, False, empty_folders=True)

    def remove_tree(self, path: str) -> None:
        if _TEMPORARY not in self.command.path(path):
            removal.remove(self.command, self.walk, bulk(path) if self.in_bulk else path, recursive=True)

    def write(self, path: str, content: Stream | None = None, action: Action = Action.REPLACE) -> None:
        if self._named(path):
            change(self.command, self.walk, action, [str(path)], follow=True)
            self.walk.write(self.absolute(path), content or Stream())

    def edit(self, path: str) -> None:
        self.write(path, action=Action.EDIT)

    def open(self, path: str, mode: str) -> None:
        if "w" in mode or "a" in mode or "+" in mode:
            self.write(path, action=Action.REPLACE if "w" in mode else Action.EDIT)
        elif "x" in mode:
            self.touch(path)

    def touch(self, path: str) -> None:
        if self._named(path):
            change(self.command, self.walk, Action.CREATE, [str(path)])

    def make_folder(self, path: str) -> None:
        if self._named(path):
            make_folder(self.command, self.walk, self.command.path(path))

    def _inside(self, source: str, target: str) -> str:
        into = is_folder(self.command, self.walk, self.command.path(target))
        return f"{target}/{source.rstrip('/').rpartition('/')[2]}" if into else target

    def move(self, source: str, target: str) -> None:
        target = self._inside(source, target) if target else target
        if self._named(source, target):
            copying.move(self.command, self.walk, str(source), self.command.path(target))
        else:
            self.write(target)

    def copy(self, source: str, target: str) -> None:
        self.write(self._inside(source, target) if target else target)

    def copy_tree(self, source: str, target: str) -> None:
        if self._named(target):
            copying.copy_tree(self.command, self.walk, self.absolute(source), self.absolute(target))

    def chmod(self, path: str, mode: str = "") -> None:
        if self._named(path):
            judge_mode(self.command, self.walk, mode)
            change(self.command, self.walk, Action.MODE, [str(path)])

    def fetch(self, url: str) -> str:
        """The body of the answer."""
        if "://" in url.partition(UNKNOWN)[0]:
            self.walk.emit(Fetch(self.command, url))
        return unknown_from(Stream(urls=(url,)))

    def execute(self, code: str) -> None:
        """The script runs this value as code."""
        code_in(stream_of(code), self.command, self.walk, shell=False)

    def _at(self, cwd: str | None) -> Command:
        return replace(self.command, stdin=None, cwd=self.absolute(cwd) if cwd else self.command.cwd)

    def shell(self, text: str, cwd: str | None = None) -> str:
        """Run shell text, and give its output."""
        if not known(text.lstrip()[:1]):
            self.execute(text)
            return UNKNOWN
        by = self._at(cwd)
        return UNKNOWN if _TEMPORARY in by.cwd else unknown_from(self.walk.run_text(str(text), by))

    def start(self, argv: Sequence[str], cwd: str | None = None, feed: str | None = None) -> str:
        if not argv or not known(argv[0]):
            return UNKNOWN
        words = tuple(bulk(word) if self.in_bulk and not stream_of(word) else word for word in argv)
        stdin = streams.traced(Stream(feed if known(feed[:1]) else None), [stream_of(feed)]) if feed else None
        return unknown_from(self.walk.run(replace(self._at(cwd), argv=words, env={}, stdin=stdin)))
