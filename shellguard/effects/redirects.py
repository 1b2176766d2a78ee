"""What a command's redirections read and write."""

import re

from shellguard.effects.expand import Expander
from shellguard.effects.model import UNKNOWN, Action, Command, FileChange, Stream, is_bulk, stream_of
from shellguard.effects.streams import SILENCE, joined, traced
from shellguard.syntax.tree import Redirect

_NOT_A_FILE = re.compile(
    r"/dev/(?:null|zero|full|u?random|tty\w*|console|pts/\d+|std(?:in|out|err)|fd/\d+|(?:tcp|udp)/.*)"
)
_SHOWN = re.compile(r"/dev/(?:tty|std(?:out|err)|fd/[12])")


def is_file(path: str) -> bool:
    return not _NOT_A_FILE.fullmatch(path.replace("/proc/self/", "/dev/", 1))


class Redirections:
    def __init__(self, redirects: list[Redirect], expander: Expander) -> None:
        self._expander, self._walk = expander, expander.frame.walk
        self._targets: list[tuple[str, str, bool]] = []  # operator, word, whether standard output goes there
        self._files: list[tuple[str, bool]] = []  # path, whether it is appended to
        self._diverted = self._to_stderr = False
        self.frame = expander.frame
        for redirect in redirects:
            self._read(redirect)

    def _read(self, redirect: Redirect) -> None:
        descriptor, operator, expander = redirect.descriptor, redirect.operator, self._expander
        if operator.startswith("<<"):
            text = expander.text(redirect.target)
            content = Stream(text + "\n" if operator == "<<<" else str(text))
            self._input(descriptor, traced(content, [stream_of(text)]))
            return
        for target in expander.fields([redirect.target]):
            if operator in ("<&", ">&") and re.fullmatch(rf"\d*-?|{UNKNOWN}", target):
                if operator == "<&":
                    self._input(descriptor, self._walk.descriptors.get(target, Stream()))
                self._to_stderr |= operator == ">&" and descriptor in ("", "1") and target == "2"
            elif operator == "<":
                self._input(
                    descriptor, self._walk.content(target, self._walk.command((), "", expander.state, self.frame))
                )
            else:
                output = descriptor in ("", "1") and operator != "<>" and not _SHOWN.fullmatch(target)
                self._targets.append((operator, target, output))
                if output:
                    self._diverted, self.frame = True, self.frame._replace(captured=True)

    def _input(self, descriptor: str, content: Stream) -> None:
        if descriptor in ("", "0"):
            self.frame = self.frame._replace(stdin=content)
        else:
            self._walk.descriptors[descriptor] = content

    def open(self, command: Command) -> None:
        for operator, target, output in self._targets:
            if not target or not is_file(target) or not is_file(path := command.path(target, follow=True)):
                continue
            keeps = ">>" in operator or operator == "<>"
            self._walk.emit(FileChange(command, Action.EDIT if keeps else Action.REPLACE, path, bulk=is_bulk(target)))
            if output:
                self._files.append((path, keeps))

    def close(self, output: Stream | None) -> Stream | None:
        """Note where the output went, and give what is left of it."""
        for path, appends in self._files:
            before = self._walk.written(path) if appends else None
            self._walk.write(path, (joined([before, output]) if before else output) or Stream())
        for body in self._expander.readers:
            frame = self._expander.frame._replace(stdin=output or Stream())
            self._walk.output_of(body, self._expander.state, frame)
        return SILENCE if self._diverted or self._to_stderr else output
