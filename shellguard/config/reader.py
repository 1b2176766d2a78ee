"""YAML nodes -> the schema's dataclasses. A field's type, not YAML's guess, decides how its text is read."""

import difflib
import math
import shlex
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, NoReturn, Union, get_args, get_origin

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from shellguard.config import document, keys, unknown
from shellguard.config.document import is_empty
from shellguard.config.schema import Config
from shellguard.errors import ConfigError
from shellguard.redact import is_secret_name, redact
from shellguard.text import one_line

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_COMMANDS = (".notify", ".command", ".options")  # one string for these is split as a shell would
_SCOPES = ("command_allowlist.project", "command_allowlist.under")  # without them an entry holds everywhere


@dataclass(frozen=True)
class Note:
    path: str
    line: int
    text: str
    harmless: bool = False

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}: {self.text}"


@dataclass
class Reader:
    path: str
    lines: dict[str, int] = field(default_factory=dict)  # where each setting that the file has is
    notes: list[Note] = field(default_factory=list)

    def read(self, text: str) -> Config:
        root = document.compose(text, self.path)
        config: Config = self.value(root, Config, "") if root else Config()
        return config

    def fail(self, node: Node, cause: str) -> NoReturn:
        raise document.error(self.path, node.start_mark.line + 1, cause)

    def value(self, node: Node, kind: Any, key: str) -> Any:
        if not node.tag.startswith("tag:yaml.org,2002:"):
            self.fail(node, f"{key}: a value that starts with ! must be quoted")
        origin, arguments = get_origin(kind), get_args(kind)
        if origin in (Union, UnionType):
            return self.value(node, next(each for each in arguments if each is not NoneType), key)
        if is_dataclass(kind):
            return self._section(node, kind, key)
        if origin is tuple:
            return tuple(self._item(item, arguments[0], key) for item in self._items(node, key))
        if origin not in (None, Literal):
            return {name: self.value(item, arguments[1], key) for name, (_, item) in self._pairs(node, key).items()}
        if not isinstance(node, ScalarNode):
            self.fail(node, f"{key} takes one value here; quote text that holds `: ` or starts with [ or {{")
        if origin is Literal:
            return self._choice(node, arguments, key)
        if kind is bool:
            if node.value.strip().lower() not in _BOOLEANS:
                self.fail(node, f"{key} must be true or false")
            return _BOOLEANS[node.value.strip().lower()]
        if kind in (int, float):
            return self._number(node, kind, key)
        if node.style is None and node.value.startswith(tuple("\u201c\u201d\u2018\u2019\u201e")):
            self.fail(node, f"{key}: use straight quotes, not typographic ones")
        text = node.value.rstrip("\n") if node.style in ("|", ">") else node.value
        # A pattern copied from a web page, with no-break spaces, would never match.
        return text.replace("\xa0", " ") if key.startswith(("approvals.deny", "approvals.rules")) else text

    def _pairs(self, node: Node, key: str, depth: int = 0) -> dict[str, tuple[Node, Node]]:
        if not isinstance(node, MappingNode) or depth > 3:
            self.fail(node, f"{key or 'the file'} must hold `key: value` lines, with a space after each colon")
        merged: dict[str, tuple[Node, Node]] = {}
        pairs: dict[str, tuple[Node, Node]] = {}
        for name, value in node.value:
            if not isinstance(name, ScalarNode):
                self.fail(name, "a key must be a plain word")
            if name.value in pairs:
                first = pairs[name.value][0].start_mark.line + 1
                self.fail(name, f"{_shown(name.value)} is already set on line {first}; merge the two")
            pairs[name.value] = name, value
        if "<<" in pairs:
            merged = self._pairs(pairs.pop("<<")[1], "<<", depth + 1)
        return merged | pairs

    def _section(self, node: Node, kind: Any, key: str) -> Any:
        types, values = keys.types_of(kind), {}
        for name, (name_node, value) in self._pairs(node, key).items():
            dotted = f"{key}.{name}" if key else name
            if name not in types:
                self._unknown(name_node, dotted, kind, key)
            elif is_empty(value):
                if dotted in _SCOPES:
                    self.fail(name_node, f"{dotted} is empty; fill it in or remove it")
                if types[name] in (bool, int, float) or get_origin(types[name]) is Literal:
                    line = name_node.start_mark.line + 1
                    self.notes.append(Note(self.path, line, f"{dotted} has no value, so its default holds"))
            else:
                values[name] = self.value(value, types[name], dotted)
                if dotted in keys.every() and not is_dataclass(types[name]):
                    self.lines[dotted] = name_node.start_mark.line + 1
        for each in fields(kind):
            if each.default is MISSING and each.default_factory is MISSING and not values.get(each.name):
                self.fail(node, f"an entry of {key} needs `{each.name}`")
        try:
            return kind(**values)
        except (ValueError, ConfigError) as fault:  # a section's own __post_init__
            self.fail(node, redact(str(fault)))

    def _unknown(self, node: Node, dotted: str, kind: Any, section: str) -> None:
        shown, line = _shown(dotted), node.start_mark.line + 1
        if section and not is_dataclass(keys.every().get(section)):
            # Dropping a field of an entry, such as its folder, would widen the entry.
            known = ", ".join(keys.types_of(kind))
            self.fail(node, f"unknown key {shown}; an entry takes {known}. Quote a command that holds `: `")
        if dotted in keys.every():
            self.fail(node, f"write {shown} as nested keys, one to a line, or use `shellguard config set`")
        if unknown.is_hermes(dotted):
            self.notes.append(Note(self.path, line, f"{shown} belongs to Hermes Agent and has no effect", True))
        elif is_secret_name(node.value) and not unknown.suggestion(dotted, keys.every()):
            advice = "secrets belong in the file that `shellguard config env-path` names"
            self.notes.append(Note(self.path, line, f"{shown} is not a setting; {advice}"))
        elif meant := unknown.suggestion(dotted, keys.every()):
            self.fail(node, f"unknown key {shown}; did you mean {meant}?")
        else:
            self.notes.append(Note(self.path, line, f"{shown} is not a setting and has no effect"))

    def _items(self, node: Node, key: str) -> list[Node]:
        if isinstance(node, SequenceNode):
            return [item for item in node.value if not is_empty(item) and item.value != ""]
        if not isinstance(node, ScalarNode):
            return [node]
        words = node.value.splitlines()
        if key.endswith(_COMMANDS):
            try:
                words = shlex.split(node.value)
            except ValueError:
                self.fail(node, f"{key}: a quote is not closed")
        elif node.style is None and (", " in node.value or node.value.startswith("-")):
            self.fail(node, f"{key}: put each item on its own line after `- `, or quote this if it is one item")
        return [ScalarNode(node.tag, word, node.start_mark, node.end_mark, node.style) for word in words if word]

    def _item(self, node: Node, kind: Any, key: str) -> Any:
        if isinstance(node, ScalarNode):
            if node.style is None and node.start_mark.line != node.end_mark.line and not key.endswith(_COMMANDS):
                self.fail(node, f"{key}: an item runs on to the next line; start each with `- ` at the same depth")
            if hasattr(kind, "__dataclass_fields__"):  # a bare string is the entry's first field
                return kind(self.value(node, str, key))
        return self.value(node, kind, key)

    def _choice(self, node: ScalarNode, choices: tuple[str, ...], key: str) -> str:
        word: str = node.value.strip().lower()
        if word == "false" and "off" in choices:  # what other YAML tools make of a bare `off`
            return "off"
        if word not in choices:
            hint = "".join(f"; did you mean {close}?" for close in difflib.get_close_matches(word, choices, 1))
            self.fail(node, f"{key} must be one of {', '.join(choices)}{hint}")
        return word

    def _number(self, node: ScalarNode, kind: Any, key: str) -> float:
        try:
            number = float(node.value)
        except ValueError:
            number = math.nan
        highest = 65535 if key.endswith("port") else 1e9
        # A limit of 0 could mean "none" or "keep nothing", and the second would discard every checkpoint.
        positive = key.startswith("checkpoints.")
        if not 0 <= number <= highest or positive and not number or kind is int and not number.is_integer():
            what = "whole number" if kind is int else "number"
            self.fail(
                node, f"{key} must be a {what} {'above' if positive else 'from'} 0 up to {highest:.0f}, with no unit"
            )
        return int(number) if number.is_integer() else number


def _shown(key: str) -> str:
    return one_line(redact(key), 60)
