"""One simple command: aliases, expansion, assignments, then a function, a builtin or a program."""

import os
import shutil

from shellguard.disk.paths import lineage
from shellguard.effects import builtins
from shellguard.effects import flow as flows
from shellguard.effects.conditions import with_values
from shellguard.effects.expand import Expander
from shellguard.effects.inert import INERT
from shellguard.effects.model import UNKNOWN, Command, Risk, Stream, known
from shellguard.effects.options import parse
from shellguard.effects.parameters import Unset
from shellguard.effects.redirects import Redirections
from shellguard.effects.registry import READERS
from shellguard.effects.state import Call, Flow, Frame, State, Value, goes_on, merge
from shellguard.effects.streams import SILENCE, derived
from shellguard.syntax import tree

_MOST_RECURSION = 4


def run(node: tree.Simple, states: list[State], frame: Frame) -> Flow:
    done: dict[object, Stream | None] = {}  # a program that starts alike in several states is read once
    results = []
    for state in states:
        aliased, certain = _alias(node, state, frame)
        results += [aliased] if aliased else []
        if not certain:
            expander = Expander(state, frame)
            try:
                results.append(_command(node, expander, done))
            except Unset as unset:
                results.append(stopped(unset, expander.state))
    if len(done) == 1 and len(results) > 1:
        return flows.combine(results)._replace(output=results[0].output)
    return flows.combine(results)


def stopped(unset: Unset, state: State) -> Flow:
    # The shell gives up here. The rest of the line is read all the same, as if the name had a value.
    return goes_on(with_values(state, f"${unset}"))


def _alias(node: tree.Simple, state: State, frame: Frame) -> tuple[Flow | None, bool]:
    """The flow of the command as an alias, if it is one, and whether it is sure to be."""
    if not state.aliases and not state.shell.aliases:
        return None, False
    names: list[str] = []
    text = ""
    for word in node.words:
        value = state.aliases.get(word.source) or state.shell.aliases.get(word.source)
        if value is None or word.source in frame.aliases or (text and not text.endswith(" ")):
            break
        names.append(word.source)
        text += value
    if not names:
        return None, False
    before = [assignment.source for assignment in node.assignments]
    after = [word.source for word in node.words[len(names) :]] + [each.source for each in node.declared]
    body = frame.walk.parse(" ".join((*before, text, *after)), state, frame)
    if node.redirects:
        body = tree.Redirected(body, node.redirects, node.text)
    inner = frame.walk.deeper(frame)._replace(aliases=frame.aliases.union(names))
    # One that this line defines or removes may not have taken effect yet.
    return flows.run(body, [state], inner), names[0] not in state.aliases


def assign(assignment: tree.Assignment, expander: Expander) -> dict[str, Value]:
    name, source = assignment.name, assignment.value
    value = tuple(expander.fields(source)) if isinstance(source, list) else expander.text(source, assigned=True)
    old = expander.state.get(name) or ""
    items = old if isinstance(old, tuple) else (old,) if old else ()
    if assignment.index is not None:
        index = int(assignment.index[:9]) - expander.state.zsh if assignment.index.isdecimal() else -1
        fits = 0 <= index <= len(items) and isinstance(value, str) and not assignment.append
        return {name: (*items[:index], str(value), *items[index + 1 :]) if fits else (UNKNOWN,)}
    if isinstance(value, tuple):
        keyed = isinstance(source, list) and any(word.source.startswith("[") for word in source)
        expander.budget.text(8 * len(items))
        return {name: (UNKNOWN,) if keyed else (*items, *value) if assignment.append else value}
    if assignment.append and items:
        expander.budget.text(len(items[0]))
        value = derived(items[0] + value, items[0], value)
    return {name: (value, *old[1:]) if isinstance(old, tuple) and not expander.state.zsh else value}


def _only_prints(name: str | None, state: State) -> bool:
    """Whether nothing depends on this program's arguments, as long as its output goes to the terminal."""
    plain = name in ("echo", "printf", "ls") or (
        name in INERT and name not in READERS and name not in builtins.BUILTINS
    )
    return plain and name not in state.functions and name not in state.shell.functions


def _command(node: tree.Simple, expander: Expander, done: dict[object, Stream | None]) -> Flow:
    frame, walk = expander.frame, expander.frame.walk
    walk.budget.text(len(node.text))
    name = node.words[0].plain if node.words else None
    expander.glance = not frame.captured and _only_prints(name, expander.state)
    expander.glance &= all(redirect.descriptor == "2" for redirect in node.redirects)
    if name == "noglob":
        argv = Expander(expander.state._replace(options=expander.state.options | {"noglob"}), frame).fields(node.words)
    else:
        argv = expander.fields(node.words)
    expander.glance = False
    declared = {key: value for assignment in node.declared for key, value in assign(assignment, expander).items()}
    redirections = Redirections(node.redirects, expander)
    frame, outer = redirections.frame, expander.state
    assigned: dict[str, Value] = {}
    for assignment in node.assignments:
        assigned |= assign(assignment, expander)
        walk.budget.text(len(assigned))  # each step copies those before it
        expander.state = expander.state.set(assigned, export=bool(argv))
    state = expander.state

    command = walk.command(tuple(argv), node.text, state, frame)
    command.env = {key: value for key, value in assigned.items() if isinstance(value, str)}
    redirections.open(command)
    if not argv:
        walk.reading.commands += [command] if node.redirects else []
        flow = goes_on(state, frame.stdin if node.redirects and frame.captured else SILENCE)  # $(<file)
    elif not (found := dispatch(command, state, frame, declared)):
        key = (command.argv, command.cwd)
        sure = _is_sure_to_succeed(command, frame)
        if key not in done or walk.asked_state:
            done[key] = walk.start(command, state, frame)
        flow = Flow([outer], [outer._replace(unlikely=True)], done[key]) if sure else goes_on(outer, done[key])
    else:
        flow = _restore(found, {key: outer.get(key) for key in assigned})
    if argv and walk.uses_last_argument:  # seldom used, and it would make every state differ
        flow = _restore(flow, {"_": argv[-1]})
    output = redirections.close(command, flow.output)
    if not frame.captured:
        walk.printed(command, output)
        output = SILENCE
    return Flow(flow.ok, flow.failed, output)


def dispatch(
    command: Command, state: State, frame: Frame, declared: dict[str, Value], functions: bool = True
) -> Flow | None:
    """Run it if it is a function or a builtin."""
    name = command.argv[0]
    if functions and (body := frame.walk.function(name, state, frame)):
        frame.walk.reading.commands += [] if name in builtins.BUILTINS else [command]
        return call(body, command.argv, state, frame)
    if "autocd" in state.options and len(command.argv) == 1 and _names_a_folder(command, frame):
        name, command.argv = "cd", ("cd", name)
    if name in builtins.BUILTINS:
        frame.walk.reading.commands.append(command)
        return builtins.BUILTINS[name](builtins.Use(command, state, frame, declared))
    return None


def _is_sure_to_succeed(command: Command, frame: Frame) -> bool:
    """As far as `mkdir -p x && cd x; rm *` and `t=$(mktemp || fallback)` need to know."""
    if command.program not in ("rm", "mkdir", "mktemp") or not known(command.cwd + "".join(command.argv)):
        return False
    if command.program == "mktemp":
        options = parse(command.argv[1:], "-p --suffix")
        template = os.path.join(options.value("-p", "--tmpdir") or "", *options.operands[:1])
        return os.access(command.path(os.path.dirname(template) or ("." if template else "/tmp")) + "/", os.W_OK)
    options, walk = parse(command.argv[1:], "-m"), frame.walk
    if command.program == "rm":
        return options.has("-f") and options.has("-r", "-R")
    for path in map(command.path, options.operands):
        nearest = next((place for place in lineage(path) if os.path.lexists(place)), "/")
        if nearest == path and options.has("-p") and os.path.isdir(path):
            continue
        is_new = nearest != path or walk.may_be_gone(path)
        has_parent = options.has("-p") or walk.is_dir(os.path.dirname(path))
        if not (is_new and has_parent and os.access(nearest + "/", os.W_OK)):
            return False
    return bool(options.operands)


def _names_a_folder(command: Command, frame: Frame) -> bool:
    name = command.argv[0]
    is_program = name in builtins.BUILTINS or ("/" not in name and known(name) and shutil.which(name))
    return not is_program and frame.walk.is_dir(command.path(name))


def _restore(flow: Flow, values: dict[str, Value], arguments: State | None = None) -> Flow:
    if not values and arguments is None:
        return flow

    def back(states: list[State]) -> list[State]:
        states = [state.set(values) for state in states]
        return merge([state._replace(arguments=arguments.arguments) for state in states] if arguments else states)

    return Flow(back(flow.ok), back(flow.failed), flow.output)


def call(body: tree.Node, argv: tuple[str, ...], state: State, frame: Frame) -> Flow:
    name, arguments = argv[0], argv[1:]
    if running := [entry for entry in frame.calls if entry.name == name]:
        last = running[-1]
        same = (last.arguments, last.cwd) == (arguments, state.cwd)
        if frame.forks > last.forks and (frame.branches == last.branches or (same and UNKNOWN not in "".join(argv))):
            frame.walk.emit(Risk(frame.walk.command(argv, frame.line, state, frame), "shell.fork_bomb"))
            return goes_on(state)
        if len(running) > _MOST_RECURSION or (same and len(running) > 1):
            return goes_on(state, None)
        if len(running) == _MOST_RECURSION:
            arguments = (UNKNOWN,) * len(arguments)
    entry = Call(name, arguments, state.cwd, frame.forks, frame.branches, {}, [])
    inner = frame.walk.deeper(frame)._replace(calls=(*frame.calls, entry), loops=())
    zero = state.arguments[0] if state.arguments else UNKNOWN
    flow = flows.run(body, [state._replace(arguments=(zero, *arguments))], inner)
    flow = Flow(merge(flow.ok, entry.returns), merge(flow.failed, entry.returns), flow.output)
    return _restore(flow, entry.shadowed, arguments=state)
