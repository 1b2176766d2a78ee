"""The walk of one line: what readers of programs see of it, and how a program is started."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from shellguard.disk.paths import lineage, within
from shellguard.effects import catalogue, flow, unread
from shellguard.effects.code import code_in
from shellguard.effects.inert import INERT
from shellguard.effects.limits import MOST_DEPTH, Budget
from shellguard.effects.model import (
    UNKNOWN,
    Action,
    Command,
    Effect,
    FileChange,
    Opaque,
    Printed,
    Reading,
    Shell,
    Stream,
    Unresolved,
    known,
    stream_of,
)
from shellguard.effects.programs import permissions
from shellguard.effects.registry import READERS
from shellguard.effects.state import Flow, Frame, State, goes_on
from shellguard.effects.streams import traced, word
from shellguard.errors import Unreadable
from shellguard.syntax import tree
from shellguard.syntax.parse import Malformed, parse

_VERSION = re.compile(r"-?\d[\d.]*$")
_STDIN = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")


class Walker:
    def __init__(self, line: str, shell: Shell) -> None:
        self.reading = Reading(line)
        self.budget = Budget()
        self.notes: dict[str, object] = {"budget": self.budget}
        self.traps: list[tuple[str, Command, State, Frame]] = []
        self.descriptors: dict[str, Stream] = {}  # opened for reading, as by `3<file`
        self.asked_state = False  # the last program's reading depends on more than its arguments and folder
        # Where the program that is being read was started.
        self.state = State(shell, shell.cwd, tuple(shell.arguments) or (shell.dialect,), shell.options, shell.complete)
        self.frame = Frame(self, line)
        self._written: dict[str, Stream] = {}
        self._made: set[str] = set()
        self._removed: set[str] = set()
        self._filled: set[str] = set()  # folders below which anything may have appeared
        self._real: dict[str, str] = {}
        self._trees: dict[tuple[str, bool], tree.Node] = {}

    @property
    def dialect(self) -> str:
        return self.state.shell.dialect

    def emit(self, effect: Effect) -> None:
        self.reading.effects.append(effect)
        if isinstance(effect, Opaque):
            self._filled.add("/")
        elif isinstance(effect, FileChange) and not effect.command.remote:
            if effect.action in (Action.DELETE, Action.MOVE):
                self._removed.add(effect.path)
                self._made.discard(effect.path)
            if effect.action not in (Action.DELETE, Action.MODE):
                self._filled.add((effect.destination or effect.path).partition(UNKNOWN)[0].rstrip("/") or "/")

    def variable(self, name: str) -> str | None:
        self.asked_state = True
        return self.state.scalar(name)

    def is_dir(self, path: str) -> bool:
        return path in self._made or (known(path) and os.path.isdir(path))

    def may_be_gone(self, path: str) -> bool:
        return path not in self._made and not self._removed.isdisjoint(lineage(path))

    def may_have_made(self, path: str) -> bool:
        path = os.path.realpath(path)
        filled = self._filled - self._made
        return any(within(path, folder) or within(folder, path) for folder in filled)

    def written(self, path: str) -> Stream | None:
        return self._written.get(path)

    def write(self, path: str, content: Stream) -> None:
        self._written[path] = content

    def make_dir(self, path: str) -> None:
        self._made.update(lineage(path))

    def content(self, name: str, command: Command) -> Stream:
        """What a program gets from a file that it is told to read."""
        if name in _STDIN:
            return command.stdin or Stream()
        if name.startswith("/dev/fd/"):
            return stream_of(name) or self.descriptors.get(name[8:]) or Stream()
        if name == "/dev/null":
            return Stream("")
        path = command.path(name, follow=True)
        written = self.written(path)
        return traced(written, [written, Stream(files=(path,))])

    def command(self, argv: tuple[str, ...], text: str, state: State, frame: Frame) -> Command:
        if (cwd := self._real.get(state.cwd)) is None:
            cwd = self._real[state.cwd] = Command((), "/", "", "").path(state.cwd, follow=True)
        cwd = state.cwd if frame.remote else cwd
        return Command(argv, cwd, text, frame.line, frame.stdin, {}, frame.remote, frame.sudo)

    def deeper(self, frame: Frame) -> Frame:
        if frame.depth >= MOST_DEPTH:
            raise Unreadable(f"its commands are nested more than {MOST_DEPTH} deep")
        return frame._replace(depth=frame.depth + 1)

    def parse(self, text: str, state: State, frame: Frame) -> tree.Node:
        if (text, state.zsh) not in self._trees:
            self.budget.text(4 * len(text) if self._trees else 0)
            try:
                self._trees[text, state.zsh] = parse(text, state.zsh)
            except Malformed as error:
                self.reading.parsed = False
                self.emit(Unresolved(self.command((), text, state, frame), str(error)))
                return error.before
        return self._trees[text, state.zsh]

    def function(self, name: str, state: State, frame: Frame) -> tree.Node | None:
        if name in state.functions or name not in state.shell.functions:
            return state.functions.get(name)
        definition = self.parse(state.shell.functions[name], state, frame)
        return definition.body if isinstance(definition, tree.Function) else definition

    def output_of(self, node: tree.Node, state: State, frame: Frame) -> Stream | None:
        return flow.apart(node, [state], frame._replace(captured=True))

    def printed(self, command: Command, output: Stream | None) -> None:
        if output is not None and output.files:
            self.emit(Printed(command, output))

    def start(self, command: Command, state: State, frame: Frame) -> Stream | None:
        self.state, self.frame, self.asked_state = state, frame, False
        return self.run(command)

    def run(self, command: Command) -> Stream | None:
        if not command.argv:
            return None
        self.budget.step()
        self.reading.commands.append(command)
        state, frame = self.state, self.frame
        self.frame = self.deeper(frame)
        try:
            output = self._read(command)
            catalogue.match(command, self)
        finally:
            self.state, self.frame = state, frame
        return traced(output, [command.stdin, output], command)

    def _read(self, command: Command) -> Stream | None:
        program = command.program
        if not known(program):
            unread.program(command, self)
            return None
        if "/" in command.argv[0]:
            permissions.started(command, self)
            if self._written and self.written(command.path(command.argv[0], follow=True)):
                return self._run_script(command)
        if reader := READERS.get(program) or READERS.get(_VERSION.sub("", program)):
            return reader(command, self)
        if program not in INERT:
            self.emit(Opaque(command))
        return None

    def _run_script(self, command: Command) -> Stream | None:
        text = self.content(command.argv[0], command).text or ""
        interpreter = text[2:].partition("\n")[0].split() if text.startswith("#!") else []
        return self.run(replace(command, argv=(*(interpreter or ["sh"]), *command.argv)))

    def script(self, name: str, command: Command) -> str | None:
        """The shell text in a file, unless it was on disk before the line."""
        source = self.content(name, command)
        piped = name in _STDIN or name.startswith("/dev/fd/")
        if not piped and source.text is None:
            code_in(source, command, self, shell=True, saved=True)
            return None
        text = UNKNOWN if source.text is None else source.text
        return word(text, stream=source) if piped else self._saved(text, source, command)

    def _saved(self, text: str, source: Stream, command: Command) -> str:
        code_in(source, command, self, shell=True, saved=True)
        return text

    def evaluate(self, text: str, by: Command, state: State, frame: Frame) -> Flow:
        """Read shell text that runs in the shell of `state`."""
        source = stream_of(text)
        if not text.strip(UNKNOWN + " \n") and text.strip():
            unread.code(source, by, self)
            return goes_on(state._replace(complete=False), None)
        if source is not None and (source.decoded or not known(text)):
            # Only a download that lands where a command belongs is run, and `unread.program` sees those.
            code_in(replace(source, urls=()), by, self, shell=True)
        inner = self.deeper(frame)._replace(line=str(text))
        result = flow.run(self.parse(str(text), state, inner), [state], inner)
        return result

    def run_text(self, text: str, by: Command, arguments: Sequence[str] = ()) -> Stream | None:
        parent, self.asked_state = self.state, True
        dialect = "zsh" if by.program == "zsh" else "bash"
        if by.remote != self.frame.remote:
            state = State(Shell(by.cwd, dialect=dialect), by.cwd, None, frozenset(), complete=False)
        else:
            shell = replace(parent.shell, dialect=dialect, aliases={})
            variables = {**parent.variables, **dict.fromkeys((*parent.private, "IFS")), "IFS": " \t\n"}
            state = State(shell, by.cwd, None, frozenset(), parent.complete, variables, functions=parent.functions)
        state = state.set(by.env, export=True)._replace(arguments=tuple(arguments) or (by.program,))
        frame = self.frame._replace(stdin=by.stdin, remote=by.remote, sudo=by.sudo, loops=(), aliases=frozenset())
        return self.whole(text, by, state, frame._replace(calls=tuple(c._replace(returns=[]) for c in frame.calls)))

    def whole(self, text: str, by: Command | None, state: State, frame: Frame) -> Stream | None:
        """Read all that one shell runs, its traps included."""
        outer, self.traps = self.traps, []
        result = (
            self.evaluate(text, by, state, frame) if by else flow.run(self.parse(text, state, frame), [state], frame)
        )
        traps, self.traps = self.traps, []
        for action, command, when_set, around in traps:
            # It may fire at once, but a name that is still unset then is one that the line is about to set.
            later = [end for end in result.states if end.shell is when_set.shell] or [when_set]
            for end in later:
                values = {name: value for name, value in when_set.variables.items() if end.get(name) is None}
                self.evaluate(
                    action, command, end.set(values)._replace(functions={**when_set.functions, **end.functions}), around
                )
        self.traps = outer
        return result.output
