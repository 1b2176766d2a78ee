"""The `when` patterns of rules. A pattern reads like the command that it describes:

    docker compose down -v|--volumes !--dry-run

The first token is the program. Plain tokens are the leading operands, in order and without case; `...` skips any
number of them, and `$` says that no more follow. A token that starts with `-` is an option that must be given,
anywhere, and `--name=GLOB` tests its value. `!` marks an option or operand that must be absent. `|` separates
alternatives, and operands and values are globs.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase

_OFF = ("false", "none", "0")


class Arguments:
    """A command's arguments, split without knowing which of the program's options take a value."""

    def __init__(self, words: Sequence[str], valued: Sequence[str] = ()) -> None:
        self.options: dict[str, list[str]] = {}  # name -> what may be its values
        self.operands: list[tuple[str, bool]] = []  # the word, and whether it may be the value of an option
        last, ended = "", False
        for word in words:
            if word == "--" and not ended:
                last, ended = "", True
            elif ended or len(word) < 2 or word[0] != "-":
                if last:
                    self.options[last].append(word.lower())
                if last not in valued:
                    self.operands.append((word.lower(), bool(last)))
                last = ""
            else:
                last = self._option(word)

    def _option(self, word: str) -> str:
        """Note an option, and give the name under which the next word may be a value."""
        name, equals, value = word.partition("=")
        if equals:
            self.options.setdefault(name, []).append("=" + value.lower())
            return ""
        self.options.setdefault(name, [])
        if name[1] != "-" and len(name) > 2:  # -XDELETE, or -afv, or a long option with one dash
            self.options.setdefault(name[:2], []).append(name[2:].lower())
            if len(name) <= 5 and name[1:].isalpha():
                for letter in name[2:]:
                    self.options.setdefault("-" + letter, [])
                return "-" + name[-1]
        return name

    def has(self, token: str) -> bool:
        """Whether any alternative of the token, an option or an operand, is there."""
        for choice in token.split("|"):
            name, equals, wanted = choice.partition("=")
            if choice[0] != "-":
                found = any(fnmatchcase(word, choice) for word, _ in self.operands)
            elif (values := self.options.get(name)) is None:
                found = False
            elif equals:
                found = any(fnmatchcase(value.removeprefix("="), wanted) for value in values)
            else:  # --force=false is no --force
                found = not (values and values[-1].startswith("=") and values[-1][1:] in _OFF)
            if found:
                return True
        return False


class Pattern:
    def __init__(self, text: str) -> None:
        program, *tokens = text.split()
        self.programs = program.split("|")
        self._words = [token.split("|") for token in tokens if token[0] not in "-!"]
        self._present = [token for token in tokens if token[0] == "-"]
        self._absent = [token[1:] for token in tokens if token[0] == "!"]

    def matches(self, arguments: Arguments) -> bool:
        return (
            all(map(arguments.has, self._present))
            and self._leads(arguments.operands)
            and not any(map(arguments.has, self._absent))
        )

    def _leads(self, operands: Sequence[tuple[str, bool]]) -> bool:
        start = {0}  # where the next word may be
        for choices in self._words:
            first = min(start)
            if choices == ["..."]:
                start = set(range(first, len(operands) + 1))
                continue
            after = set()
            for at in range(first, len(operands)):
                if at in start:
                    word, skippable = operands[at]
                    if skippable:
                        start.add(at + 1)
                    if any(word == choice or _is_glob(choice) and fnmatchcase(word, choice) for choice in choices):
                        after.add(at + 1)
            if choices == ["$"]:
                return len(operands) in start
            if not after:
                return False
            start = after
        return True


def _is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text
