"""Loops: turn by turn where the items are known, and otherwise for an unknown item."""

from collections.abc import Callable, Iterable

from shellguard.effects import flow as flows
from shellguard.effects.expand import Expander
from shellguard.effects.limits import MOST_TURNS
from shellguard.effects.model import NO_MATCH, UNKNOWN, Action, Effect, FileChange, Opaque, Stream, is_bulk, known
from shellguard.effects.state import Flow, Frame, Loop, State, blur, merge
from shellguard.effects.streams import SILENCE, Lazy, any_of, either, joined, records, traced, word
from shellguard.syntax import tree

# One turn of a loop, for an item or for none, from these states.
Turn = Callable[[str, list[State], Frame], Flow]
_FEW = 16


def run_for(node: tree.For, expander: Expander, frame: Frame) -> Flow:
    arguments = expander.state.arguments or (UNKNOWN, UNKNOWN)
    items = list(arguments[1:]) if node.words is None else expander.fields(node.words)

    def turn(item: str, states: list[State], inner: Frame) -> Flow:
        return flows.run(node.body, [state.set(dict.fromkeys(node.names, item)) for state in states], inner)

    if len(node.names) != 1:
        return _repeat(turn, UNKNOWN, [expander.state], frame)
    if len(items) > _FEW and (is_bulk(items[0]) or "".join(items).isdigit()):
        return _unless_harmless(turn, lambda: items, [expander.state], frame)
    return _each(turn, items, [expander.state], frame)


def run_while(node: tree.While, states: list[State], frame: Frame) -> Flow:
    source = frame.stdin if _reads(node.condition) else None
    ended: list[State] = []

    def turn(item: str, states: list[State], inner: Frame) -> Flow:
        if source is not None:
            line = traced(Stream(item + "\n", (item,) if is_bulk(item) else None), [source])
            inner = inner._replace(stdin=line)
        ok, failed, _ = flows.run(node.condition, states, inner._replace(testing=True))
        ended.extend(ok if node.until else failed)
        return flows.run(node.body, failed if node.until else ok, inner._replace(stdin=source and Stream()))

    if isinstance(source, Lazy):
        return _unless_harmless(turn, lambda: records(source), states, frame)
    if source is not None:
        return _each(turn, records(source), states, frame)
    flow = _repeat(turn, UNKNOWN, states, frame)
    after = merge(flow.states, ended)
    return Flow(after, after, flow.output)


def _reads(condition: tree.Node) -> bool:
    first = condition.first if isinstance(condition, tree.Chain) else condition
    return isinstance(first, tree.Simple) and not first.redirects and [w.plain for w in first.words[:1]] == ["read"]


def _unless_harmless(turn: Turn, items: Callable[[], list[str] | None], states: list[State], frame: Frame) -> Flow:
    """A loop over many files that does nothing to an unknown one need not be walked for each."""
    if not frame.captured:
        reading = frame.walk.reading
        effects, commands = len(reading.effects), len(reading.commands)
        flow = _repeat(turn, word(UNKNOWN, bulk=True), states, frame)
        programs_known = all(known(command.program) for command in reading.commands[commands:])
        if programs_known and all(map(_is_the_same_for_any, reading.effects[effects:])):
            return flow
        del reading.effects[effects:], reading.commands[commands:]
    return _each(turn, items(), states, frame)


def _is_the_same_for_any(effect: Effect) -> bool:
    appends = isinstance(effect, FileChange) and effect.action is Action.EDIT and known(effect.path)
    return isinstance(effect, Opaque) or (appends and effect.command.program in ("echo", "printf"))


def _turns(turn: Turn, items: Iterable[str], states: list[State], frame: Frame) -> Flow:
    loop = Loop([], [])
    inner = frame._replace(loops=(*frame.loops, loop), branches=frame.branches + 1)
    outputs = []
    for item in items:
        flow = turn(item, states, inner)
        outputs.append(flow.output)
        states = merge(flow.states, loop.continues)
        loop.continues.clear()
        loop.breaks[:] = merge(loop.breaks)
    states = merge(states, loop.breaks)
    return Flow(states, states, joined(outputs) if frame.captured else SILENCE)


def _each(turn: Turn, items: list[str] | None, states: list[State], frame: Frame) -> Flow:
    if items is None or len(items) > min(MOST_TURNS, frame.walk.budget.steps // 10):
        return _repeat(turn, any_of(items) if items else UNKNOWN, states, frame)
    if not items:  # by the time that it runs, the line may have made some
        once = _turns(turn, [NO_MATCH], states, frame)
        after = merge(states, [state._replace(unlikely=True) for state in once.states])
        return Flow(after, after)
    if len(items) == 1 and not known(items[0]):
        return _repeat(turn, items[0], states, frame)
    return _turns(turn, items, states, frame)


def _repeat(turn: Turn, item: str, states: list[State], frame: Frame) -> Flow:
    """Any number of turns: the first, and then one in which all that a turn changes is unknown."""
    first = _turns(turn, [item], states, frame)
    after, outputs = merge(states, first.states), [first.output, SILENCE]
    wide = states
    for _ in range(3):
        if all(state in wide for state in after):
            break
        wide = [blur(after)]
        later = _turns(turn, [item], wide, frame)
        outputs.append(later.output)
        after = [blur([*wide, *later.states])]
    return Flow(after, after, either(outputs))
