"""What a command's redirections read and write."""

import os
import re

from shellguard.effects.expand import Expander
from shellguard.effects.model import UNKNOWN, Action, Command, Fetch, FileChange, Stream, is_bulk, known, stream_of
from shellguard.effects.network import Upload
from shellguard.effects.streams import SILENCE, Lazy, joined, traced
from shellguard.syntax.tree import Redirect

_NOT_A_FILE = re.compile(
    r"/dev/(?:null|zero|full|u?random|tty\w*|console|pts/\d+|std(?:in|out|err)|fd/\d+|(?:tcp|udp)/.*)"
)
_LONGEST_APPENDED = 64 * 1024
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)/")
_SHOWN = re.compile(r"/dev/(?:tty|std(?:out|err)|fd/[12])")


def is_file(path: str) -> bool:
    return not _NOT_A_FILE.fullmatch(path.replace("/proc/self/", "/dev/", 1))


class Redirections:
    def __init__(self, redirects: list[Redirect], expander: Expander) -> None:
        self._expander, self._walk = expander, expander.frame.walk
        self._targets: list[tuple[str, str, bool]] = []  # operator, word, whether standard output goes there
        self._files: list[tuple[str, bool]] = []  # path, whether it is appended to
        self._hosts: list[str] = []
        self._diverted = self._to_stderr = False
        self.frame = expander.frame
        for redirect in redirects:
            self._read(redirect)

    def _read(self, redirect: Redirect) -> None:
        descriptor, operator, expander = redirect.descriptor, redirect.operator, self._expander
        if operator.startswith("<<"):
            text = expander.text(redirect.target)
            expander.budget.text(len(text))
            content = Stream(text + "\n" if operator == "<<<" else str(text))
            self._input(descriptor, traced(content, [stream_of(text)]))
            return
        for target in expander.fields([redirect.target]):
            if operator in ("<&", ">&") and re.fullmatch(rf"\d*-?|{UNKNOWN}", target):
                if operator == "<&":
                    self._input(descriptor, self._walk.descriptors.get(target, Stream()))
                elif descriptor in ("", "1") and target == "2":
                    self._to_stderr = True
            elif operator == "<" and (found := _SOCKET.match(target)):
                self._targets.append((operator, target, False))
                self._input(descriptor, Stream(urls=(f"tcp://{found[1]}",)))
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
            if found := _SOCKET.match(target):
                self._walk.emit(Fetch(command, f"tcp://{found[1]}"))
                self._hosts += [f"tcp://{found[1]}"] if output else []
            if not target or not is_file(target) or not is_file(path := command.path(target, follow=True)):
                continue
            keeps = ">>" in operator or operator == "<>"
            self._walk.emit(FileChange(command, Action.EDIT if keeps else Action.REPLACE, path, bulk=is_bulk(target)))
            if output:
                self._files.append((path, keeps))

    def close(self, command: Command, output: Stream | None) -> Stream | None:
        """Note where the output went, and give what is left of it."""
        for path, appends in self._files:
            before = self._walk.written(path) or (Stream() if known(path) and os.path.isfile(path) else SILENCE)
            content = joined([before, output]) if appends else output
            if appends and not isinstance(before, Lazy) and len(before.text or "") > _LONGEST_APPENDED:
                content = traced(None, [content])
            self._walk.write(path, content or Stream())
        for url in self._hosts if output else ():
            self._walk.emit(Upload(command, url, output or Stream()))
        if self._to_stderr and not self._diverted:
            self._walk.printed(command, output)
        for body in self._expander.readers:
            frame = self._expander.frame._replace(stdin=output or Stream())
            self._walk.output_of(body, self._expander.state, frame)
        return SILENCE if self._diverted or self._to_stderr else output
