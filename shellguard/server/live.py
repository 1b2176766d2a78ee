"""The live shell behind a request, and what more must be asked of it."""

import os
import re
from collections.abc import Iterable, Sequence

from shellguard.effects.model import UNKNOWN, Shell
from shellguard.server import declared
from shellguard.server.protocol import Message

# Text that no hook sees is judged as this, which cannot be read, and so is asked about.
UNSEEN = 'eval "$(a-line-that-the-shell-does-not-show)"'
LIST = "*"  # asks for the names of all functions and aliases

_MOST_ROUNDS = 30
_MOST_ASKED = 2500  # bytes in one round
_CHANGING = dict.fromkeys(
    "RANDOM SRANDOM SECONDS EPOCHSECONDS EPOCHREALTIME BASHPID BASH_SUBSHELL BASH_COMMAND LINENO "
    "HISTCMD PIPESTATUS pipestatus status".split(),
    UNKNOWN,
)
# Inside the hook these hold the hook's own values.
_NOT_ASKED = frozenset((*_CHANGING, "_", "FUNCNAME", "BASH_SOURCE", "BASH_LINENO", "argv", "shellguard"))
_OPTIONS = frozenset(
    "dotglob nullglob failglob extglob globstar nocaseglob noglob physical autocd cdable_vars errexit nounset "
    "noclobber pipefail expand_aliases lastpipe shwordsplit".split()
)
_REFERENCE = re.compile(r"\$\{?[!#+=~^]*(?:\([^()\s]*\))?([A-Za-z_]\w*)", re.ASCII)
_ARITHMETIC = re.compile(r"\(\([^\n]{0,200}|\$\{[^}\n]{0,200}")
_NAME = re.compile(r"(?<!\w)[A-Za-z_]\w{0,199}", re.ASCII)
_WORD = re.compile(r"[^\s;&|()<>`$={}\[\]*?\0]+")
_QUOTES = str.maketrans("", "", "\"'\\")
_DEFINED = re.compile(r"^(?:declare -f\S* |alias (?:-- )?)?([^=\s]+)", re.M)
_US = re.compile(r"(?<![\w.-])(?:shellguard(?![\w/-])|status\b)")
_COMMAND_START = r"(?:^|[;&|({\n]|\b(?:builtin|command|then|do|else) )[ \t]{0,20}"
_FC = r"fc(?=$|[\s;&|])(?! +-\w*[lpPRWAI])"
_RERUNS = {"bash": re.compile(_COMMAND_START + _FC), "zsh": re.compile(rf"{_COMMAND_START}(?:{_FC}|r(?=$|[\s;&|]))")}


class Live:
    def __init__(self, message: Message) -> None:
        self.message = message
        self.line = message["line"]
        self.variables: dict[str, str | Sequence[str]] = {}
        for text in message.every("declared"):
            self.variables |= declared.variables(text)
        self.variables.update(_pairs(message.every("variable")))
        arrays: dict[str, list[str]] = {name: [] for name in message.every("array")}
        for name, item in _pairs(message.every("item")):
            arrays.setdefault(name, []).append(item)
        self.variables |= arrays | dict.fromkeys(message.every("unknown"), UNKNOWN) | _CHANGING
        self.aliases = dict(_pairs(message.every("alias")))
        self.functions = {name: text for name, text in _pairs(message.every("function")) if text}
        self._asked = {name for names in message.every("asked") for name in names.split()}
        self._missing = self._find_missing()

    def needs(self) -> str:
        """Names to ask the shell about, or "". Variables start with `$`."""
        if self.is_exhausted:
            return ""
        text = " ".join(self._missing[:_MOST_ASKED])
        return text if len(os.fsencode(text)) <= _MOST_ASKED else _cut(text)

    @property
    def is_exhausted(self) -> bool:
        return bool(self._missing) and len(self.message.every("asked")) >= _MOST_ROUNDS

    def reruns_history(self) -> bool:
        """`fc` and zsh's `r` run an old line, perhaps edited, without showing it to any hook."""
        pattern = _RERUNS["zsh" if self.message["shell"] == "zsh" else "bash"]
        return "typed" in self.message and any(map(pattern.search, (self.line, *self.aliases.values())))

    def names_us(self) -> bool:
        return any(map(_US.search, (self.line, *self.aliases.values(), *self.functions.values())))

    def shell(self) -> Shell:
        message = self.message
        return Shell(
            os.path.realpath(message["cwd"].removesuffix("\n")),
            self.variables,
            self.aliases,
            self.functions,
            [UNKNOWN] * 10 if "blind" in message else message.every("argument"),
            "zsh" if message["shell"] == "zsh" else "bash",
            _OPTIONS.intersection(message["options"].split(":")),
            complete=not self._missing,
        )

    def _find_missing(self) -> list[str]:
        """Follow names through the line, and through the aliases, functions and values that it leads to."""
        names: set[str] = set()
        words: set[str] = set()
        texts = [self.line, *self.message.every("argument")[1:]]
        defined = set(_DEFINED.findall(self.message["defined"])) if "defined" in self.message else None
        while texts:
            text = "\n".join(texts)
            new_names = _names_in(text) - names
            new_words = set() if defined == set() else set(_WORD.findall(text.translate(_QUOTES))) - words
            names |= new_names
            words |= new_words
            texts = [table[word] for table in (self.aliases, self.functions) for word in new_words & table.keys()]
            for name in new_names & self.variables.keys():
                value = self.variables[name]
                texts += [value] if isinstance(value, str) else value
                if isinstance(value, str) and _NAME.fullmatch(value) and f"!{name}" in text:
                    texts.append(f"${value}")
        if defined is not None:
            words &= defined
        elif len(words) > 60:
            return [LIST]
        wanted = [f"${name}" for name in names - _NOT_ASKED - self.variables.keys()]
        wanted += (word for word in words - _NOT_ASKED if len(word) < 200 and word.isprintable())
        return [name for name in wanted if name not in self._asked and not name.lstrip("$").startswith("__sg_")]


def _names_in(text: str) -> set[str]:
    names = set(_REFERENCE.findall(text))
    for expression in _ARITHMETIC.findall(text):
        names.update(_NAME.findall(expression))
    return names


def _pairs(fields: list[str]) -> Iterable[tuple[str, str]]:
    return (field.partition("=")[::2] for field in fields)


def _cut(names: str) -> str:
    return os.fsdecode(os.fsencode(names)[:_MOST_ASKED].rpartition(b" ")[0])
