"""Commands in instruction files and agents' settings. The guard itself says which are hardline."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress

# Only what might be hardline is worth loading the guard for.
_SUSPECT = (
    r"""(?<![\w./-])(?:sudo +)?(?:rm(?: +-[\w-]+){1,4} +["']?(?:/|~|\$\{?HOME)|mkfs[. ]|wipefs |find +[/~] """
    r"|dd [^\n`]{0,100}?of=/dev/|kill +(?:-\w+ +){1,2}-1\b|shutdown +(?:-|now)|(?:tel)?init [06]\b"
    r"|(?:sudo|systemctl) +(?:reboot|poweroff|halt)\b|(?:curl|wget) [^\n`|]{0,300}\|"
    r"""|\w*sh +(?:-c +["']?\$|<)\((?:curl|wget)|(?:cat|echo) [^\n`>]{0,100}> */dev/[shnv]|:\(\) *\{)"""
    r"[^\n`]{0,500}"
)


def in_prose(text: str) -> Iterator[tuple[int, str]]:
    for found in re.finditer(_SUSPECT, text):
        command = re.split(r"-->|[.,](?:\s|$)|\s(?:to|and|before|after|when|first|if|is|will|would)\s", found[0])[0]
        start = found.start()
        if (quote := text[start - 1 : start]) in ("'", '"'):
            command = command.partition(quote)[0]
        yield start, command


def settings(path: str, text: str) -> object:
    """The content of a JSON or TOML file; None for any other, which is then read as prose."""
    with suppress(ValueError, RecursionError):
        if path.endswith((".json", ".jsonc")):
            return json.loads(re.sub(r"(?m)^\s*//.*", "", text))
        if path.endswith(".toml"):
            return tomllib.loads(text)
    return None


def in_settings(content: object) -> Iterator[tuple[str, bool]]:
    """Every string, and whether it is a command that the agent starts by itself: an MCP server or a hook."""
    todo = [content]
    while todo:
        value = todo.pop()
        if isinstance(value, str):
            yield value, False
        elif isinstance(value, list):
            todo += value
        elif isinstance(value, dict):
            todo += (item for key, item in value.items() if key != "deny")
            command, arguments = value.get("command"), value.get("args")
            line = shlex.join(map(str, command)) if isinstance(command, list) else command
            if isinstance(line, str):
                yield f"{line} {shlex.join(map(str, arguments))}" if isinstance(arguments, list) else line, True


def may_matter(command: str) -> bool:
    return bool(re.search(rf"{_SUSPECT}|\b(?:curl|wget|nc|base64|reboot|poweroff|halt)\b", command))


def objection(command: str, cwd: str, *, automatic: bool) -> str | None:
    """Why this must not run. What runs unasked is also held to the rules on downloaded code and credentials."""
    import shellguard
    from shellguard.rules.rule import Level

    levels = (Level.HARDLINE, Level.CONTENT) if automatic else (Level.HARDLINE,)
    return next((each.reason for each in shellguard.check(command, cwd).findings if each.severity in levels), None)
