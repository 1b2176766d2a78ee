"""What a shell holds at one point of a line, on one of the ways that the line may go."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from shellguard.effects.limits import MOST_STATES
from shellguard.effects.model import UNKNOWN, Shell, Stream
from shellguard.effects.registry import READERS
from shellguard.effects.streams import SILENCE
from shellguard.syntax.tree import Node

if TYPE_CHECKING:
    from shellguard.effects.walker import Walker

Value = str | tuple[str, ...] | None

EXPORTED_FUNCTION = "BASH_FUNC_%s%%%%"

# The shell sets these itself, as it runs.
_VOLATILE = frozenset(
    "$ ! ? - _ RANDOM SRANDOM SECONDS EPOCHSECONDS EPOCHREALTIME LINENO BASHPID PIPESTATUS pipestatus status "
    "BASH_REMATCH MATCH match".split()
)
_BUILT_IN = frozenset(
    "UID EUID PPID HOSTNAME HOST OSTYPE MACHTYPE HOSTTYPE BASH BASH_SOURCE BASH_VERSION BASH_VERSINFO ZSH_VERSION "
    "FUNCNAME SHLVL".split()
)


class State(NamedTuple):
    shell: Shell  # as it was when the line began
    cwd: str  # as `pwd` prints it
    arguments: tuple[str, ...] | None  # $0, $1, ...; None if there is no telling
    options: frozenset[str]
    complete: bool
    variables: Mapping[str, Value] = {}  # those that the line has changed
    private: frozenset[str] = frozenset()  # of these, the ones that a child does not inherit
    functions: Mapping[str, Node | None] = {}
    aliases: Mapping[str, str | None] = {}
    folders: tuple[str, ...] = ()  # pushd's stack
    present: frozenset[str] = frozenset()  # folders that a test has found, though they are absent now
    unlikely: bool = False  # it takes a surprise to get here, such as a `cd` into a folder that is absent

    @property
    def zsh(self) -> bool:
        return self.shell.dialect == "zsh"

    def get(self, name: str) -> Value:
        if name in self.variables:
            return self.variables[name]
        if name == "PWD":
            return self.cwd
        if name == "IFS":  # never inherited
            return " \t\n"
        value = self.shell.variables.get(name)
        if name in _VOLATILE and (name != "$" or not value):
            return UNKNOWN
        if value is None:
            # A sourced file may set any name, but scripts write ${TMPDIR:-/tmp} for "somewhere temporary".
            complete = self.shell.complete if name == "TMPDIR" else self.complete
            return None if complete and name not in _BUILT_IN else UNKNOWN
        return value if isinstance(value, str) else tuple(value)

    def scalar(self, name: str) -> str | None:
        value = self.get(name)
        return (value[0] if value else None) if isinstance(value, tuple) else value

    def set(self, values: Mapping[str, Value], export: bool = False) -> State:
        if export or "allexport" in self.options:
            private = self.private.difference(values)
        else:
            inherited = self.shell.variables
            private = self.private.union(n for n in values if n not in self.variables and n not in inherited)
        return self._replace(variables={**self.variables, **values}, private=private)


class Call(NamedTuple):
    """A function that is running."""

    name: str
    arguments: tuple[str, ...]
    cwd: str
    forks: int
    branches: int
    shadowed: dict[str, Value]  # the values that its `local` names had
    returns: list[State]


class Loop(NamedTuple):
    breaks: list[State]
    continues: list[State]


class Frame(NamedTuple):
    """What surrounds a command."""

    walk: Walker
    line: str
    stdin: Stream | None = None
    remote: str | None = None
    sudo: bool = False
    captured: bool = False  # its output goes somewhere other than the line's own
    testing: bool = False  # its failure is expected, so `set -e` lets it be
    depth: int = 0
    forks: int = 0  # the pipelines and `&` around it
    branches: int = 0  # the conditions around it
    calls: tuple[Call, ...] = ()
    loops: tuple[Loop, ...] = ()
    spliced: Stream | None = None  # where the unknown parts of `line` came from
    texts: tuple[tuple[str, int, int], ...] = ()  # those being run by `eval` or a shell, with forks and branches then
    aliases: frozenset[str] = frozenset()  # those being expanded


class Flow(NamedTuple):
    """The states in which a command may succeed and fail, and its output."""

    ok: list[State]
    failed: list[State]
    output: Stream | None = SILENCE

    @property
    def states(self) -> list[State]:
        return self.ok if self.ok is self.failed else merge(self.ok, self.failed)


def goes_on(state: State, output: Stream | None = SILENCE) -> Flow:
    states = [state]
    return Flow(states, states, output)


def merge(*groups: Sequence[State]) -> list[State]:
    """The distinct states. Unlikely ones count only where there are no others."""
    every = [state for group in groups for state in group]
    if len(every) < 2:
        return every
    states: list[State] = []
    for state in [state for state in every if not state.unlikely] or every:
        if state not in states:
            states.append(state)
            if len(states) > MOST_STATES:
                folders = dict.fromkeys(state.cwd for state in states)
                apart = [blur([state for state in states if state.cwd == cwd]) for cwd in folders]
                states = apart if len(apart) <= MOST_STATES else [blur(states)]
    return states


def blur(states: Sequence[State]) -> State:
    """One state in which all that these disagree on is unknown."""
    first = states[0]
    names = {name for state in states for name in state.variables}
    unknown = {name: UNKNOWN for name in names if any(state.get(name) != first.get(name) for state in states)}
    # A function that only some of them have must not hide the program of that name.
    functions = {
        name: body
        for state in states
        for name, body in state.functions.items()
        if name not in READERS or all(other.functions.get(name) is body for other in states)
    }
    return first._replace(
        cwd=first.cwd if all(state.cwd == first.cwd for state in states) else UNKNOWN,
        arguments=first.arguments if all(state.arguments == first.arguments for state in states) else None,
        complete=all(state.complete for state in states),
        variables={**first.variables, **unknown},
        functions=functions,
        present=first.present.intersection(*(state.present for state in states)),
        folders=first.folders if all(state.folders == first.folders for state in states) else (UNKNOWN,),
    )
