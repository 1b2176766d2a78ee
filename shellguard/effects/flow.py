"""Following a line's control flow. Every branch is taken, unless the line itself rules it out."""

from collections.abc import Sequence

from shellguard.effects import bombs, conditions, loops, simple
from shellguard.effects.expand import Expander
from shellguard.effects.model import Risk, Stream, Unresolved
from shellguard.effects.parameters import Unset
from shellguard.effects.redirects import Redirections
from shellguard.effects.state import Flow, Frame, State, merge
from shellguard.effects.streams import SILENCE, either, joined
from shellguard.errors import Unreadable
from shellguard.syntax import tree


def run(node: tree.Node, states: list[State], frame: Frame) -> Flow:
    if not states:
        return Flow(states, states)
    frame.walk.budget.step()
    match node:
        case tree.Simple():
            return simple.run(node, states, frame)
        case tree.Block():
            return _block(node, states, frame)
        case tree.Chain():
            return _chain(node, states, frame)
        case tree.Pipeline():
            return _pipeline(node, states, frame)
        case tree.Not():
            flow = run(node.body, states, frame._replace(testing=True))
            return Flow(flow.failed, flow.ok, flow.output)
        case tree.Subshell():
            return Flow(states, states, apart(node.body, states, frame, forks=node.background))
        case tree.If():
            return _if(node, states, frame)
        case tree.While():
            return loops.run_while(node, states, frame)
    return combine([_in_one_state(node, state, frame) for state in states])


def combine(flows: Sequence[Flow]) -> Flow:
    """The flows of alternatives."""
    if len(flows) == 1:
        return flows[0]
    output = either([flow.output for flow in flows])
    return Flow(merge(*(flow.ok for flow in flows)), merge(*(flow.failed for flow in flows)), output)


def apart(node: tree.Node, states: list[State], frame: Frame, forks: bool = False) -> Stream | None:
    """Run it in a subshell, which nothing but output leaves."""
    calls = tuple(call._replace(shadowed={}, returns=[]) for call in frame.calls)
    walk = frame.walk
    traps, walk.traps = walk.traps, []
    flow = run(node, states, frame._replace(forks=frame.forks + forks, calls=calls, loops=()))
    if walk.traps:
        walk.run_traps(flow.states)
    walk.traps = traps
    return flow.output


def _block(node: tree.Block, states: list[State], frame: Frame) -> Flow:
    flow, outputs = Flow(states, states), []
    for item in node.items:
        try:
            flow = run(item, states, frame)
        except Unreadable as error:
            # What comes after may be worse than unreadable, so it gets a chance to be seen.
            if frame.depth or frame.loops or not frame.walk.budget.renew():
                raise
            frame.walk.emit(Unresolved(frame.walk.command((), frame.line, states[0], frame), str(error)))
            flow = Flow(states, states, None)
        outputs.append(flow.output)
        states = flow.states
        if frame.calls and isinstance(item, tree.Chain | tree.If | tree.Case):  # the function may have returned
            frame = frame._replace(branches=frame.branches + 1)
        if flow.ok and "errexit" in flow.ok[0].options and isinstance(item, tree.Simple) and not frame.testing:
            states = flow.ok
    return Flow(flow.ok, flow.failed, joined(outputs) if frame.captured else SILENCE)


def _chain(node: tree.Chain, states: list[State], frame: Frame) -> Flow:
    ok, failed, output = run(node.first, states, frame._replace(testing=True))
    outputs = [output]
    branch = frame._replace(branches=frame.branches + 1, testing=True)
    for operator, item in node.rest:
        if operator == "&&":
            flow = run(item, ok, branch)
            ok, failed = flow.ok, merge(failed, flow.failed)
            outputs.append(flow.output)
        else:
            flow = run(item, failed, branch)
            if flow.output is not SILENCE and not all(state.unlikely for state in failed):
                outputs = [either([joined(outputs), flow.output])] if ok else [*outputs, flow.output]
            ok, failed = merge(ok, flow.ok), flow.failed
    return Flow(ok, failed, joined(outputs) if frame.captured else SILENCE)


def _pipeline(node: tree.Pipeline, states: list[State], frame: Frame) -> Flow:
    stream = frame.stdin
    for stage in node.stages[:-1]:
        stream = apart(stage, states, frame._replace(stdin=stream, captured=True), forks=True) or Stream()
    frame = frame._replace(stdin=stream)
    if states[0].zsh or "lastpipe" in states[0].options:  # the last stage runs in this shell
        flow = run(node.stages[-1], states, frame._replace(forks=frame.forks + 1))
        states = flow.states or states
        return Flow(states, states, flow.output)
    return Flow(states, states, apart(node.stages[-1], states, frame, forks=True))


def _if(node: tree.If, states: list[State], frame: Frame) -> Flow:
    flows, branch = [], frame._replace(branches=frame.branches + 1)
    for condition, body in node.branches:
        ok, states, _ = run(condition, states, frame._replace(testing=True))
        flows += [run(body, ok, branch)] if ok else []
    flows += [run(node.otherwise or tree.Block(), states, branch)] if states else []
    return combine(flows)


def _case(node: tree.Case, expander: Expander, frame: Frame) -> Flow:
    subject, patterns = expander.text(node.subject), [[*map(expander.pattern, arm)] for arm in node.patterns]
    exact = not node.falls_through and "nocasematch" not in expander.state.options
    taken = conditions.arm_taken(subject, patterns) if exact else None
    states = [expander.state]
    if taken is not None:
        for index, arm in enumerate(() if frame.calls else node.arms):
            if index != taken and not conditions.only_assigns(arm):
                run(arm, [conditions.with_values(expander.state, node.subject.source)], frame._replace(loops=()))
        return run(node.arms[taken] if taken < len(patterns) else tree.Block(), states, frame)
    flows = [] if any("*" in arm for arm in patterns) else [Flow(states, [])]
    for arm in node.arms:
        flows.append(run(arm, merge(states, flows[-1].states if flows and node.falls_through else ()), frame))
    return combine(flows)


def _in_one_state(node: tree.Node, state: State, frame: Frame) -> Flow:
    expander = Expander(state, frame)
    try:
        return _expanding(node, expander, frame)
    except Unset as unset:
        return simple.stopped(unset, expander.state)


def _expanding(node: tree.Node, expander: Expander, frame: Frame) -> Flow:
    match node:
        case tree.For():
            return loops.run_for(node, expander, frame)
        case tree.Test():
            words, source = [expander.text(word) for word in node.words], " ".join(word.source for word in node.words)
            return conditions.decide(words, source, expander.state, frame)
        case tree.Case():
            return _case(node, expander, frame._replace(branches=frame.branches + 1))
        case tree.Redirected():
            redirections = Redirections(node.redirects, expander)
            command = frame.walk.command((), node.text, expander.state, redirections.frame)
            redirections.open(command)
            flow = run(node.body, [expander.state], redirections.frame)
            return flow._replace(output=redirections.close(command, flow.output))
    assert isinstance(node, tree.Function)
    if not node.name:
        return simple.call(node.body, ("(anon)", *expander.fields(node.arguments)), expander.state, frame)
    if bombs.forks_itself(node.name, node.body):
        frame.walk.emit(Risk(frame.walk.command((), frame.line, expander.state, frame), "shell.fork_bomb"))
    return Flow([expander.state._replace(functions={**expander.state.functions, node.name: node.body})], [])
