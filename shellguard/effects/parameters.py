"""The value of `$name` and of `${name...}` with its operators."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING

from shellguard.effects import arithmetic, globs
from shellguard.effects.limits import TooMany
from shellguard.effects.model import UNKNOWN, known
from shellguard.effects.state import State, Value
from shellguard.effects.streams import derived
from shellguard.syntax.tree import Parameter, Word

if TYPE_CHECKING:
    from shellguard.effects.expand import Expander

_LONGEST_SEARCHED = 1024  # a pattern is tried on every stretch of the value
_CASES: dict[str, Callable[[str], str]] = {
    "^^": str.upper,
    ",,": str.lower,
    "^": lambda text: text[:1].upper() + text[1:],
    ",": lambda text: text[:1].lower() + text[1:],
}
_ZSH_MODIFIERS: dict[str, Callable[[str], str]] = {
    "h": lambda path: os.path.dirname(path.rstrip("/") or path) or ".",
    "t": lambda path: os.path.basename(path.rstrip("/")),
    "r": lambda path: re.sub(r"\.[^./]*$", "", path),
    "e": lambda path: path.rpartition(".")[2] if "." in os.path.basename(path) else "",
    "l": str.lower,
    "u": str.upper,
}


class Unset(Exception):
    """`${name:?}` stops the command."""


def _lookup(name: str, state: State) -> Value:
    if name not in ("@", "*", "#") and not (name.isascii() and name.isdigit()):
        return state.get(name)
    if state.arguments is None:
        return (UNKNOWN,) if name in "@*" else UNKNOWN
    if name in "@*":
        return state.arguments[1:]
    if name == "#":
        return str(len(state.arguments) - 1) if all(map(known, state.arguments[1:])) else UNKNOWN
    return _item(state.arguments, int(name[:9]))


def _item(values: tuple[str, ...], index: int) -> str | None:
    if not all(map(known, values[:index] if index >= 0 else values)) and not -len(values) <= index < len(values):
        return UNKNOWN  # an unknown word may have been several
    return values[index] if -len(values) <= index < len(values) else None


def _selected(part: Parameter, expander: Expander) -> tuple[Value, bool]:
    """The value before any operator, and whether its items are joined when quoted."""
    state = expander.state
    if part.inner is not None:
        fields = expander.fields([part.inner])
        value: Value = fields[0] if len(fields) == 1 else tuple(fields)
    else:
        value = _lookup(part.name, state)
    if part.index is None:
        if isinstance(value, tuple) and part.name not in ("@", "*") and not state.zsh and part.inner is None:
            return _item(value, 0), False
        return value, part.name != "@"
    index = expander.text(part.index)
    values = value if isinstance(value, tuple) else () if value is None else (value,)
    if index in ("@", "*"):
        return values, index == "*"
    number = arithmetic.evaluate(index, state) if index.lstrip("-").isdigit() or state.get(index) else None
    if number is None or values == (UNKNOWN,) or (state.zsh and isinstance(value, str)):
        return UNKNOWN, False
    return _item(values, number - (state.zsh and number > 0)), False


def value_of(part: Parameter, expander: Expander) -> Value | Word:
    """A word is an operand that takes the parameter's place."""
    value, joins = _selected(part, expander)
    if part.prefix == "!":
        indirect = isinstance(value, str) and known(value) and part.index is None
        value = _lookup(str(value), expander.state) if indirect else UNKNOWN
    if part.operator.lstrip(":") in ("-", "=", "+", "?"):
        if (chosen := _default(part, value, expander)) is not value:
            return chosen
    elif part.operator:
        value = _operate(part, value, expander)
    if part.flags:
        value = _zsh_flags(part.flags, value)
    if part.prefix in ("#", "+"):
        return str(len(value or "")) if part.prefix == "#" and known("".join(value or "")) else UNKNOWN
    if isinstance(value, tuple) and joins and part.quoted and not re.search("[@fs]", part.flags):
        return derived((expander.state.scalar("IFS") or "")[:1].join(value), *value)
    return value


def _default(part: Parameter, value: Value, expander: Expander) -> Value | Word:
    operand, sign = part.operands[0], part.operator[-1]
    text = "".join(value or "")
    if text and not text.strip(UNKNOWN):
        expander.text(operand)  # for the commands in it
        return value if sign != "+" else derived(UNKNOWN)
    missing = value is None or value == () or (part.operator[0] == ":" and not text)
    if missing == (sign == "+"):
        return value if sign != "+" or value == () else None
    if sign == "?":
        expander.text(operand)
        raise Unset(part.name)
    if sign == "=":
        text = expander.text(operand)
        expander.state = expander.state.set({part.name: text})
        return text
    return operand


def _operate(part: Parameter, value: Value, expander: Expander) -> Value:
    operator = part.operator
    operand = expander.pattern(part.operands[0]) if operator[0] in "#%/" else expander.text(part.operands[0])
    replacement = expander.text(part.operands[1]) if len(part.operands) > 1 else ""
    if operator == ":" and not re.fullmatch(r"[aAehlrtuP](?::[aAehlrtuP])*" if expander.state.zsh else "(?!)", operand):
        if part.name in ("@", "*") and isinstance(value, tuple):
            value = ((expander.state.arguments or (UNKNOWN,))[0], *value)
        return _slice(value or "", operand, expander.state)

    def change(text: str) -> str:
        if operator == "%" and operand == "/":
            return text.removesuffix("/")
        if not known(text + operand):
            return UNKNOWN
        if operator in _CASES and not operand:
            return _CASES[operator](text)
        if operator == "@":
            return {"Q": shlex.quote(text), "U": text.upper(), "L": text.lower()}.get(operand, UNKNOWN)
        if operator == ":":
            for letter in operand.split(":"):
                absolute = os.path.join(expander.state.cwd, text)
                text = _ZSH_MODIFIERS[letter](text) if letter in _ZSH_MODIFIERS else os.path.normpath(absolute)
            return text
        try:
            return _substitute(text, operator, operand, replacement, expander) if operator[0] in "#%/" else UNKNOWN
        except TooMany:
            return UNKNOWN

    if isinstance(value, tuple):
        expander.budget.text(64 * len(value))
        return tuple(derived(change(item), item) for item in value)
    return derived(change(value or ""), value or "")


def _slice(value: str | tuple[str, ...], operand: str, state: State) -> Value:
    numbers = [arithmetic.evaluate(number, state) for number in operand.split(":")]
    if None in numbers or not known("".join(value)):
        return UNKNOWN
    start, length = numbers[0] or 0, numbers[1] if len(numbers) > 1 else None
    rest = value[start:][:length] if start >= -len(value) else value[:0]
    return derived(rest, str(value)) if isinstance(rest, str) else rest


def _substitute(text: str, operator: str, pattern: str, replacement: str, expander: Expander) -> str:
    if "&" in replacement:  # the match itself since bash 5.2, and not before
        return UNKNOWN
    if operator in ("/", "//") and not globs.is_pattern(pattern):
        expander.budget.text(text.count(globs.unescape(pattern)) * len(replacement))
        return text.replace(globs.unescape(pattern), replacement, 1 if operator == "/" else -1) if pattern else text
    if len(text) > _LONGEST_SEARCHED:
        return UNKNOWN
    match, size = globs.compiled(pattern).fullmatch, len(text)
    expander.budget.text(8 * size * (size if operator in ("/", "//") else 1))
    if operator in ("#", "##", "/#"):
        ends = range(size + 1) if operator == "#" else range(size, -1, -1)
        return next((replacement + text[end:] for end in ends if match(text[:end])), text)
    if operator in ("%", "%%", "/%"):
        starts = range(size, -1, -1) if operator == "%" else range(size + 1)
        return next((text[:start] + replacement for start in starts if match(text[start:])), text)
    result, start = "", 0
    while start < size:
        end = next((end for end in range(size, start, -1) if match(text[start:end])), None)
        result, start = (result + text[start], start + 1) if end is None else (result + replacement, end)
        if end is not None and operator == "/":
            break
    return result + text[start:] if text or not match("") else replacement


def _zsh_flags(flags: str, value: Value) -> Value:
    found = re.fullmatch(r"@?(?:(f)|s(.)(.+?)\2)?@?", flags)
    if not found:
        return derived(UNKNOWN, *([value] if isinstance(value, str) else value or ()))
    if isinstance(value, str) and (separator := "\n" if found[1] else found[3]):
        return tuple(derived(item, value) for item in value.split(separator) if item)
    return value
