"""The walk of one line: what readers of programs see of it, and how a program is started."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from shellguard.effects import catalogue, flow, unread
from shellguard.effects.agents import Handed
from shellguard.effects.changes import Changes
from shellguard.effects.code import code_in
from shellguard.effects.conditions import with_values
from shellguard.effects.inert import INERT
from shellguard.effects.limits import MOST_DEPTH, Budget
from shellguard.effects.listing import Lister
from shellguard.effects.model import (
    REMOTE_HOME,
    UNKNOWN,
    Command,
    Effect,
    FileChange,
    Opaque,
    Printed,
    Reading,
    Risk,
    Shell,
    Stream,
    Unresolved,
    known,
    stream_of,
)
from shellguard.effects.programs import permissions
from shellguard.effects.registry import READERS
from shellguard.effects.state import EXPORTED_FUNCTION, Flow, Frame, State, goes_on
from shellguard.effects.streams import traced, word
from shellguard.errors import Unreadable
from shellguard.syntax import tree
from shellguard.syntax.parse import Malformed, parse

_VERSION = re.compile(r"-?\d[\d.]*$")
_STDIN = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")


class Walker(Changes):
    def __init__(self, line: str, shell: Shell) -> None:
        super().__init__()
        self.reading = Reading(line)
        self.budget = Budget()
        self.lister = Lister(self.budget)
        self.notes: dict[str, object] = {"budget": self.budget, "lister": self.lister}
        self.uses_last_argument = "$_" in line and bool(re.search(r"\$_\b", line))
        self.traps: list[tuple[str, Command, State, Frame]] = []
        self.handed: list[Handed] = []
        self.descriptors: dict[str, Stream] = {}  # opened for reading, as by `3<file`
        self.asked_state = False  # the last program's reading depends on more than its arguments and folder
        # Where the program that is being read was started.
        self.state = State(shell, shell.cwd, tuple(shell.arguments) or (shell.dialect,), shell.options, shell.complete)
        self.frame = Frame(self, line)
        self._real: dict[str, str] = {}
        self._trees: dict[tuple[str, bool], tree.Node] = {}

    @property
    def dialect(self) -> str:
        return self.state.shell.dialect

    def emit(self, effect: Effect) -> None:
        self.reading.effects.append(effect)
        if isinstance(effect, Opaque):
            self.fill("/")
        elif isinstance(effect, FileChange) and not effect.command.remote:
            self.note(effect)
            if effect.destination and known(effect.path + effect.destination):
                self.lister.move(effect.path, effect.destination)
            if behind := self.through_links(effect):
                self.reading.effects.append(behind)

    def make_link(self, path: str, target: str) -> None:
        super().make_link(path, target)
        if known(path + target):  # so that globs find what is behind it
            self.lister.move(os.path.normpath(os.path.join(os.path.dirname(path), target)), path)

    def variable(self, name: str) -> str | None:
        self.asked_state = True
        return self.state.scalar(name)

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
        except (OSError, UnicodeError) as error:  # a name that no file can have
            self.emit(Unresolved(command, f"its arguments cannot be looked up ({error.__class__.__name__})"))
            output = None
        finally:
            self.state, self.frame = state, frame
        return traced(output, [command.stdin, output], command)

    def _read(self, command: Command) -> Stream | None:
        program = command.program
        if not known(program):
            unread.program(stream_of(command.argv[0]) or self.frame.spliced, command, self)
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
        source = self.content(name, command)
        if name in _STDIN or name.startswith("/dev/fd/"):
            return word(UNKNOWN if source.text is None else source.text, stream=source)
        text = code_in(source, command, self, shell=True, saved=True)
        if text and text.startswith(UNKNOWN + "\n"):  # the line has appended to a script that was there
            self.emit(Opaque(command))
            return text[1:]
        return text

    def evaluate(self, text: str, by: Command, state: State, frame: Frame) -> Flow:
        """Read shell text that runs in the shell of `state`."""
        source, text = stream_of(text) or (None if known(text) else frame.spliced), str(text)
        if not known(text) and not text.strip(UNKNOWN + " \n"):
            unread.code(source, by, self)
            return goes_on(state._replace(complete=False), None)
        if known(text):  # otherwise it counts as code only where it lands in a program's place
            code_in(source, by, self, shell=True)
        if any(entry[0] == text and entry[1] < frame.forks and entry[2] == frame.branches for entry in frame.texts):
            self.emit(Risk(by, "shell.fork_bomb"))
            return goes_on(state)
        texts = (*frame.texts, (text, frame.forks, frame.branches))
        inner = self.deeper(frame)._replace(line=text, texts=texts, spliced=source)
        commands, effects = len(self.reading.commands), len(self.reading.effects)
        result = flow.run(self.parse(text, state, inner), [state], inner)
        if frame.line is self.reading.subject and text.strip():
            spans = range(commands, len(self.reading.commands)), range(effects, len(self.reading.effects))
            self.handed.append(Handed(text, *spans))
        return result

    def run_text(self, text: str, by: Command, arguments: Sequence[str] = ()) -> Stream | None:
        parent, frame = self.state, self.frame
        shell = Shell(by.cwd, dialect="zsh" if by.program == "zsh" else "bash" if by.program == "bash" else "sh")
        state = State(shell, by.cwd, tuple(arguments) or (by.program,), frozenset(), complete=False)
        if by.remote == frame.remote and by.inherits:
            known_functions = (*parent.functions, *parent.shell.functions) if parent.variables else ()
            exported = [name for name in known_functions if EXPORTED_FUNCTION % name in parent.variables]
            functions = {name: self.function(name, parent, frame) for name in exported}
            shell.variables = parent.shell.variables
            variables = {**parent.variables, **dict.fromkeys(parent.private), "IFS": " \t\n"}
            state = state._replace(complete=parent.complete, variables=variables, functions=functions)
        else:
            state = state.set({"HOME": parent.get("HOME") if by.remote == frame.remote else REMOTE_HOME}, export=True)
        calls = tuple(call._replace(shadowed={}, returns=[]) for call in frame.calls)
        frame = frame._replace(stdin=by.stdin, remote=by.remote, sudo=by.sudo, calls=calls, loops=())
        output = self.whole(text, by, state.set(by.env, export=True), frame._replace(aliases=frozenset()))
        self.asked_state = True
        return output

    def whole(self, text: str, by: Command | None, state: State, frame: Frame) -> Stream | None:
        """Read all that one shell runs, its traps included."""
        outer, self.traps = self.traps, []
        result = (
            self.evaluate(text, by, state, frame) if by else flow.run(self.parse(text, state, frame), [state], frame)
        )
        self.run_traps(result.states)
        self.traps = outer
        return result.output

    def run_traps(self, ends: list[State]) -> None:
        """A trap may fire at any time, though hardly before the names in it are set."""
        traps, self.traps = self.traps, []
        for action, command, when_set, frame in traps:
            if not ends or not {signal.upper() for signal in command.argv[2:]} <= {"EXIT", "0"}:
                self.evaluate(action, command, with_values(when_set, action), frame)
            for state in ends if "RETURN" not in command.argv else ():
                self.evaluate(action, command, state, frame)
