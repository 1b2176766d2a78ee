"""Tests whose outcome the line itself gives.

In a function, the branch that is ruled out is skipped: a user's function often holds deletions that this call
does not reach. Elsewhere it is still read, but as if the empty variables in the test had a value, because
`[ -n "$dir" ] && rm -rf "$dir"/*` never means the root.
"""

import os
import re
from collections.abc import Sequence

from shellguard.effects import globs
from shellguard.effects.limits import TooMany
from shellguard.effects.model import NO_MATCH, UNKNOWN, Word, known
from shellguard.effects.state import Flow, Frame, State, goes_on
from shellguard.syntax import tree

_SUBSTITUTES = re.compile(r"\$\((?!\()|`|[<>=]\(|\$\{[\s|]")


def _certain(text: str) -> bool:
    """What a program prints is at best a good guess."""
    return known(text) and type(text) is not Word


def _holds(words: Sequence[str], in_function: bool) -> bool | None:
    match words:
        case ["!", *rest] if rest and not {"&&", "||", "-a", "-o"} & {*rest}:
            return None if (holds := _holds(rest, in_function)) is None else not holds
        case ["-n" | "-z" as test, text] if text.strip(UNKNOWN) or not text:
            return bool(text) == (test == "-n")
        case ["-d" | "-e" | "-f", ""] | [""]:
            return False
        case ["-d" | "-e" | "-f" | "-n", "", "&&" | "-a", *rest] if not {"||", "-o"} & {*rest}:
            return False
        case ["-z", "", "||" | "-o", *rest] if not {"&&", "-a"} & {*rest}:
            return True
        case [left, "=" | "==" | "!=" as test, right] if known(left + right) and not globs.is_pattern(right):
            return (left == right) == (test != "!=") if in_function or "" in (left, right) else None
    return None


def with_values(state: State, source: str) -> State:
    """The state in which the empty variables that this text uses name a file that is absent."""
    names = re.findall(r"\$\{?(\w+)", source)
    arguments = list(state.arguments or ())
    for position in (int(name) for name in names if re.fullmatch("[1-9]", name) and arguments):
        arguments += [""] * (position + 1 - len(arguments))
        arguments[position] = arguments[position] or NO_MATCH
    state = state.set({name: NO_MATCH for name in names if name.isidentifier() and not state.scalar(name)})
    return state._replace(arguments=tuple(arguments) or None, unlikely=True)


def decide(words: Sequence[str], source: str, state: State, frame: Frame) -> Flow:
    exact = bool(frame.calls) and "nocasematch" not in state.options
    holds = None if any(type(word) is Word for word in words) else _holds(words, exact)
    if holds is None and list(words[:-1]) in (["-d"], ["!", "-d"]):
        folder = os.path.normpath(os.path.join(state.cwd, words[-1]))
        found = [state if frame.walk.is_dir(folder) else state._replace(present=state.present | {folder})]
        return Flow(found, [state]) if len(words) == 2 else Flow([state], found)
    if holds is None:
        return goes_on(state)
    otherwise = [] if frame.calls else [with_values(state, source)]
    return Flow([state], otherwise) if holds else Flow(otherwise, [state])


def arm_taken(subject: str, arms: Sequence[Sequence[str]]) -> int | None:
    """Which arm of a `case` its patterns choose: one past the last if none does, and None if there is no telling."""
    if not _certain(subject) or not all(known(pattern) for arm in arms for pattern in arm):
        return None
    try:
        chosen = (any(globs.compiled(pattern).fullmatch(subject) for pattern in arm) for arm in arms)
        return next((index for index, matches in enumerate(chosen) if matches), len(arms))
    except TooMany:
        return None


def only_assigns(node: tree.Node) -> bool:
    """Whether it starts nothing and writes nothing, so that there is nothing to find in it."""
    match node:
        case tree.Simple():
            is_idle = not node.words or node.words[0].plain in (":", "true", "unset", "break", "continue")
            return is_idle and not node.redirects and not _SUBSTITUTES.search(node.text)
        case tree.Block():
            return all(map(only_assigns, node.items))
        case tree.Chain():
            return only_assigns(node.first) and all(only_assigns(item) for _, item in node.rest)
        case tree.Subshell():
            return only_assigns(node.body)
        case tree.While():
            return only_assigns(node.condition) and only_assigns(node.body)
        case tree.Redirected():
            return all(each.target.plain == "/dev/null" for each in node.redirects) and only_assigns(node.body)
        case tree.Case():
            words = (node.subject, *(pattern for arm in node.patterns for pattern in arm))
            return not any(_SUBSTITUTES.search(word.source) for word in words) and all(map(only_assigns, node.arms))
    return False
