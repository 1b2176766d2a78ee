"""Whole-number arithmetic, as far as it has no side effects."""

import ast
import operator
import re
from collections.abc import Callable

from shellguard.effects.model import UNKNOWN
from shellguard.effects.state import State

_ASSIGNED = re.compile(r"\b([A-Za-z_]\w*+)\s*(?:\+\+|--|(?:[-+*/%&|^]|<<|>>)?=(?!=))|(?:\+\+|--)\s*([A-Za-z_]\w*)")
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),
    ast.Mod: lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
}


def assigned(expression: str) -> dict[str, str]:
    """The variables that it changes, each as unknown."""
    return {before or after: UNKNOWN for before, after in _ASSIGNED.findall(expression)}


def evaluate(expression: str, state: State) -> int | None:
    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.Name(name) if re.fullmatch(r"0|-?[1-9]\d*", text := state.scalar(name) or "0"):
                return int(text)
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](value(left), value(right))
        raise ValueError

    if not re.fullmatch(r"[\w\s()*/%+-]{0,200}", expression) or assigned(expression):
        return None
    try:
        result = value(ast.parse(expression.strip() or "0", mode="eval").body)
    except (SyntaxError, ValueError, ZeroDivisionError):
        return None
    return result if abs(result) < 2**63 else None
