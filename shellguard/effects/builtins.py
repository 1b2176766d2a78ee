"""The builtins that change the shell itself."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from shellguard.effects import arithmetic, simple
from shellguard.effects.agents import SNAPSHOT_WITHOUT_VARIABLES
from shellguard.effects.conditions import decide
from shellguard.effects.expand import split
from shellguard.effects.model import NO_MATCH, UNKNOWN, Command, Opaque, Stream, known
from shellguard.effects.options import parse
from shellguard.effects.programs.printing import formatted
from shellguard.effects.state import EXPORTED_FUNCTION, Flow, Frame, State, Value, goes_on, merge
from shellguard.effects.streams import SILENCE, derived, records, traced, word


class Use(NamedTuple):
    command: Command
    state: State
    frame: Frame
    declared: dict[str, Value]

    @property
    def words(self) -> tuple[str, ...]:
        return self.command.argv[1:]


Builtin = Callable[[Use], Flow]
BUILTINS: dict[str, Builtin] = {}
_SHORT_OPTIONS = {"e": "errexit", "f": "noglob", "a": "allexport"}
_ZSH_OPTIONS = {"globdots": "dotglob", "extendedglob": "extglob"}


def _builtin(*names: str) -> Callable[[Builtin], Builtin]:
    def register(builtin: Builtin) -> Builtin:
        BUILTINS.update(dict.fromkeys(names, builtin))
        return builtin

    return register


@_builtin("cd", "chdir", "pushd", "popd")
def _cd(use: Use) -> Flow:
    state, walk, name = use.state, use.frame.walk, use.command.argv[0]
    options = parse(use.words, stop=True)
    target, folders = options.operands[0] if options.operands else None, state.folders
    if name == "popd" or (name == "pushd" and (target is None or target.startswith("+"))):
        target, folders = folders[-1] if folders and not use.words else UNKNOWN, folders[:-1]
    elif target is None or target == "-":
        target = state.scalar("OLDPWD" if target else "HOME") or (UNKNOWN if target else ".")
    if len(options.operands) > 1:  # zsh replaces one string with another; bash fails
        if not state.zsh:
            return Flow([state._replace(cwd=UNKNOWN, unlikely=True)], [state])
        target = UNKNOWN
    path = target if target.startswith(("/", UNKNOWN)) else f"{state.cwd}/{target}"
    there, physical = None, options.has("-P") or "physical" in state.options
    if known(path) and not use.frame.remote:
        searched = (state.scalar("CDPATH") or "").split(":") if not target.startswith((".", "/")) else []
        places = [os.path.join(state.cwd, folder, target) for folder in searched if folder and known(folder)]
        places = [os.path.normpath(place) for place in (*places, path) if not physical]
        found = next((place for place in (*places, os.path.realpath(path)) if walk.is_dir(place)), None)
        path, there = found or os.path.normpath(path), found is not None
    moved = state.set({"OLDPWD": state.cwd})._replace(cwd=re.sub("^//", "/", path))
    moved = moved._replace(folders=(*folders, state.cwd) if name == "pushd" else folders)
    if NO_MATCH in path or (known(path) and path in state.present) or (there and not walk.may_be_gone(path)):
        return Flow([moved], [state._replace(unlikely=True)] if not state.unlikely else [moved])
    sure_to_fail = there is False and not walk.may_have_made(path)
    return Flow([moved._replace(unlikely=True) if sure_to_fail else moved], [state])


@_builtin("export", "local", "declare", "typeset", "readonly")
def _declare(use: Use) -> Flow:
    state, name = use.state, use.command.argv[0]
    options = parse(use.words)
    if options.has("-f") and (name == "export" or options.has("-x")):
        return goes_on(state.set({EXPORTED_FUNCTION % each: "()" for each in options.operands}, export=True))
    if options.has("-f", "-F", "-p") or not (options.operands or use.declared):
        return goes_on(state, traced(None, [], use.command))
    local = name in ("local", "declare", "typeset") and use.frame.calls and not options.has("-g")
    values = dict(use.declared)
    for operand in options.operands:
        key, equals, value = operand.partition("=")
        if not known(key):
            state = state._replace(complete=False)
        else:
            values[key] = derived(value, operand) if equals else None if local else state.get(key)
    if options.has("-n", "-i", "-l", "-u") and name != "export":
        values = dict.fromkeys(values, UNKNOWN)
    for key in values if local else ():
        use.frame.calls[-1].shadowed.setdefault(key, state.get(key))
    return Flow([state.set(values, export=name == "export" or options.has("-x"))], [])


@_builtin("unset")
def _unset(use: Use) -> Flow:
    options, state = parse(use.words), use.state
    if options.has("-f"):
        return goes_on(state._replace(functions={**state.functions, **dict.fromkeys(options.operands)}))
    return goes_on(
        state.set({name.partition("[")[0]: (UNKNOWN,) if "[" in name else None for name in options.operands})
    )


@_builtin("alias", "unalias")
def _alias(use: Use) -> Flow:
    pairs = (operand.partition("=") for operand in parse(use.words).operands)
    changed = {name: value or None for name, equals, value in pairs if equals or use.command.argv[0] == "unalias"}
    return goes_on(use.state._replace(aliases={**use.state.aliases, **changed}), None)


@_builtin("set")
def _set(use: Use) -> Flow:
    state, words = use.state, list(use.words)
    while words and words[0][:1] in ("-", "+") and words[0] not in ("--", "-"):
        flags = words.pop(0)
        names = {_SHORT_OPTIONS[letter] for letter in flags if letter in _SHORT_OPTIONS}
        names |= {words.pop(0)} if "o" in flags and words else set()
        state = state._replace(options=state.options | names if flags[0] == "-" else state.options - names)
    if words:
        zero = state.arguments[0] if state.arguments else UNKNOWN
        state = state._replace(arguments=(zero, *words[words[0] in ("--", "-") :]))
    return goes_on(state, SILENCE if use.words else traced(None, [], use.command))


@_builtin("shopt", "setopt", "unsetopt")
def _shopt(use: Use) -> Flow:
    options, state = parse(use.words), use.state
    spelled = (name.lower().replace("_", "") for name in options.operands)
    names = {_ZSH_OPTIONS.get(name, name) for name in spelled}
    if options.has("-s") or use.command.argv[0] == "setopt":
        state = state._replace(options=state.options | names)
    elif options.has("-u") or use.command.argv[0] == "unsetopt":
        state = state._replace(options=state.options - names)
    return goes_on(state)


@_builtin("shift")
def _shift(use: Use) -> Flow:
    arguments, count = use.state.arguments, arithmetic.evaluate("".join(use.words) or "1", use.state)
    if arguments is None or count is None or not all(map(known, arguments[1 : 1 + count])):
        return goes_on(use.state._replace(arguments=None))
    if not 0 <= count < len(arguments):
        return goes_on(use.state)
    return goes_on(use.state._replace(arguments=(arguments[0], *arguments[1 + count :])))


@_builtin("read")
def _read(use: Use) -> Flow:
    options = parse(use.words, "-a -A -d -i -n -N -p -t -u")
    source, names = use.command.stdin, options.operands or ["REPLY"]
    lines = None if options.has("-n", "-N", "-u") or options.value("-d") else records(source)
    array = options.value("-a", "-A")
    # Which line an earlier `read` has left for this one is not followed.
    if not lines or len(lines) > 1 or lines[0] == UNKNOWN or ("\\" in lines[0] and not options.has("-r")):
        unknown = word(UNKNOWN, stream=source)
        return goes_on(use.state.set({array: (unknown,)} if array else dict.fromkeys(names, unknown)))
    separators = use.state.scalar("IFS")
    blanks = "".join(char for char in " \t" if separators is None or char in separators)
    stretches, line = split(lines[0].strip(blanks), separators), derived(lines[0], lines[0], word("", stream=source))
    if array:
        return goes_on(use.state.set({array: tuple(derived(item, line) for item in stretches[::2])}))
    last = 2 * (len(names) - 1)
    values = [*(stretches[:last:2] + [""] * last)[: len(names) - 1], "".join(stretches[last:])]
    return goes_on(use.state.set({name: derived(value, line) for name, value in zip(names, values, strict=True)}))


@_builtin("mapfile", "readarray")
def _mapfile(use: Use) -> Flow:
    options = parse(use.words, "-d -n -O -s -u -C -c")
    lines = None if options.has("-n", "-O", "-s", "-u") else records(use.command.stdin)
    return goes_on(use.state.set({(options.operands or ["MAPFILE"])[0]: (UNKNOWN,) if lines is None else tuple(lines)}))


@_builtin("let", "getopts")
def _computes(use: Use) -> Flow:
    names = (
        arithmetic.assigned(" ".join(use.words))
        if use.command.argv[0] == "let"
        else (*use.words[1:2], "OPTARG", "OPTIND")
    )
    return goes_on(use.state.set(dict.fromkeys(names, UNKNOWN)))


@_builtin("printf")
def _printf(use: Use) -> Flow:
    if use.words[:1] == ("-v",) and len(use.words) > 2:
        return goes_on(use.state.set({use.words[1]: derived(formatted(use.words[2:]), *use.words)}))
    use.frame.walk.reading.commands.pop()
    return goes_on(use.state, use.frame.walk.start(use.command, use.state, use.frame))


@_builtin("pwd")
def _pwd(use: Use) -> Flow:
    return goes_on(use.state, Stream((use.command.cwd if "-P" in use.words else use.state.cwd) + "\n"))


@_builtin("true", ":", "false")
def _constant(use: Use) -> Flow:
    sure, never = [use.state], [use.state._replace(unlikely=True)]
    return Flow(never, sure) if use.command.argv[0] == "false" else Flow(sure, never)


@_builtin("test", "[")
def _test(use: Use) -> Flow:
    words = use.words[:-1] if use.command.argv[0] == "[" else use.words
    return decide(words, use.command.text, use.state, use.frame)


@_builtin("exit", "logout", "return", "break", "continue")
def _leave(use: Use) -> Flow:
    name, frame = use.command.argv[0], use.frame
    if name in ("break", "continue"):
        if not frame.loops:
            return goes_on(use.state)
        for loop in frame.loops if use.words else frame.loops[-1:]:
            (loop.breaks if name == "break" else loop.continues).append(use.state)
    elif name == "return" and frame.calls:
        frame.calls[-1].returns.append(use.state)
    elif name == "return" or not frame.branches:
        # `return` fails outside a function. What follows a bare `exit` is read in case `exit` is not what it seems.
        return goes_on(use.state._replace(unlikely=True))
    return Flow([], [])


@_builtin("command", "builtin", "exec", "noglob", "nocorrect", "-")
def _precommand(use: Use) -> Flow:
    options, walk = parse(use.words, "-a", stop=True), use.frame.walk
    if not options.operands:
        return goes_on(use.state)
    if options.has("-v", "-V"):
        return goes_on(use.state, traced(Stream(options.operands[0] + "\n"), [], use.command))
    command = walk.command(tuple(options.operands), use.command.text, use.state, use.frame)
    command.env, frame = use.command.env, walk.deeper(use.frame)
    flow = simple.dispatch(command, use.state, frame, use.declared, functions=use.command.argv[0].startswith("no"))
    return flow or goes_on(use.state, walk.start(command, use.state, frame))


@_builtin("eval")
def _eval(use: Use) -> Flow:
    words = use.words[use.words[:1] == ("--",) :]
    return use.frame.walk.evaluate(derived(" ".join(words), *words), use.command, use.state, use.frame)


@_builtin("trap")
def _trap(use: Use) -> Flow:
    operands = parse(use.words, stop=True).operands
    if len(operands) > 1 and operands[0] != "-":
        frame = use.frame._replace(loops=(), calls=())
        frame.walk.traps.append((operands[0], use.command, use.state, frame))
    return goes_on(use.state)


@_builtin("source", ".")
def _source(use: Use) -> Flow:
    words, walk, state = use.words[use.words[:1] == ("--",) :], use.frame.walk, use.state
    if not words:
        return goes_on(state)
    text = walk.script(words[0], use.command)
    if text is None:
        walk.emit(Opaque(use.command))
        return goes_on(state if SNAPSHOT_WITHOUT_VARIABLES.search(words[0]) else state._replace(complete=False), None)
    inner = state._replace(arguments=((state.arguments or (UNKNOWN,))[0], *words[1:])) if words[1:] else state
    flow = walk.evaluate(text, use.command, inner, use.frame)
    after = merge([each._replace(arguments=state.arguments) for each in flow.states]) or [state]
    return Flow(after, after, flow.output)
