"""Matching a command against the rules that are patterns."""

from collections.abc import Sequence
from functools import cache

from shellguard import rules
from shellguard.effects.model import Command, Risk, Walk
from shellguard.rules.pattern import Arguments, Pattern
from shellguard.rules.tools import FAMILY_OF, SAME_AS, name_of

_INTERPRETERS = ("python", "php", "ruby", "node")
_MODULES = {"awscli": "aws", "azure.cli": "az", "alembic.config": "alembic", "flask.cli": "flask"}
_NO_ACTION = "--help|-help|--dry-run|--dryrun|-dry-run|--what-if|--pretend|--preview-only|--generate-cli-skeleton"
# Options whose value is free text, and so never a subcommand, in whichever program has them.
_VALUED = (
    "--namespace", "--context", "--profile", "--project", "--name", "--filter", "--query", "--message", "--title",
    "--body", "--description", "--search", "--label", "--selector", "--resource-group", "--app",
)  # fmt: skip


def match(command: Command, walk: Walk) -> None:
    program, words = tool(command)
    family = FAMILY_OF.get(program)
    if family is None:
        return
    program, *implied = SAME_AS.get(program, (program,))
    patterns = _patterns(family).get(program)
    if not patterns:
        return
    arguments = Arguments([*implied, *words], _VALUED)
    found = dict.fromkeys(rule for rule, pattern in patterns if pattern.matches(arguments))
    if not found or arguments.has(_NO_ACTION) or _asks_for_help(program, words):
        return
    for rule in found:
        exceptions = map(Pattern, rules.get(rule).unless)
        if not any(program in pattern.programs and pattern.matches(arguments) for pattern in exceptions):
            walk.emit(Risk(command, rule))


def _asks_for_help(program: str, words: Sequence[str]) -> bool:
    """With a value after it -h may name a host, and to `shutdown` it is "halt"."""
    last = "".join(words[-1:])
    return (
        last == "-h" and program not in ("shutdown", "halt", "poweroff", "reboot") or (program, last) == ("aws", "help")
    )


def tool(command: Command) -> tuple[str, Sequence[str]]:
    """The program that does the work, and its arguments: for `php artisan migrate` that is artisan."""
    program, words = name_of(command.program), command.argv[1:]
    if program.startswith(_INTERPRETERS) and program.rstrip("0123456789.") in _INTERPRETERS:
        for at, word in enumerate(words):
            if word in ("-c", "-e"):
                break
            if not word.startswith("-") and (at == 0 or words[at - 1] not in ("-W", "-X", "-d", "-r")):
                script = word.rpartition("/")[2].removesuffix(".__main__")
                script = _MODULES.get(script, script)
                return ("", ()) if FAMILY_OF.get(script) == "system" else (script, words[at + 1 :])
    elif program and "/" in command.argv[0]:
        if "/init.d/" in command.argv[0]:
            return "service", (program, *words)
        # A project's own ./scripts/shutdown is not the system's.
        if FAMILY_OF.get(program) == "system" and not command.path(command.argv[0]).endswith(f"bin/{command.program}"):
            return "", ()
    return program, words


@cache
def _patterns(family: str) -> dict[str, list[tuple[str, Pattern]]]:
    by_program: dict[str, list[tuple[str, Pattern]]] = {}
    for rule in rules.family(family).values():
        for pattern in map(Pattern, rule.when):
            for program in pattern.programs:
                by_program.setdefault(program, []).append((rule.id, pattern))
    return by_program
