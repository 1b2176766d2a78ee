"""Telling a program's options from its operands, in whatever order they come."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache


@dataclass(slots=True)
class Options:
    given: list[tuple[str, str | None]] = field(default_factory=list)  # ("-r", None), ("--suffix", ".bak")
    operands: list[str] = field(default_factory=list)
    after_dashes: int | None = None  # how many operands came before `--`

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.given)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names and value is not None]

    def value(self, *names: str) -> str | None:
        return next(reversed(self.values(*names)), None)


@cache
def _names(spec: str) -> frozenset[str]:
    return frozenset(spec.split())


def parse(words: Sequence[str], valued: str = "", *, attached: str = "", long: str = "", stop: bool = False) -> Options:
    """Split arguments as getopt_long does. Each of the three lists is option names with spaces between.

    `valued` options take a value. `attached` ones take a value only within the same word, as `sed -i.bak` does.
    `long` options may be abbreviated. With `stop`, the first operand ends the options, as for `sudo`.
    """
    options, takes, index = Options(), _names(valued), 0
    while index < len(words):
        word = words[index]
        index += 1
        if word == "--":
            options.after_dashes = len(options.operands)
            break
        if len(word) < 2 or word[0] != "-":
            options.operands.append(word)
            if stop:
                break
            continue
        value: str | None = None
        if word[1] == "-" or word in takes:
            name, equals, rest = word.partition("=")
            if long and name not in _names(long):
                whole = [option for option in _names(long) if option.startswith(name)]
                name = whole[0] if len(whole) == 1 else name
            value = rest if equals else None
        else:
            for at in range(1, len(word)):
                name = "-" + word[at]
                if name in takes or name in _names(attached):
                    value = word[at + 1 :] or None
                    break
                if at < len(word) - 1:
                    options.given.append((name, None))
        if value is None and name in takes and index < len(words):
            value = words[index]
            index += 1
        options.given.append((name, value))
    options.operands.extend(words[index:])
    return options
