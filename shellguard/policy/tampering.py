"""Commands that stop shellguard or the agent, loosen the guard, or discard what it saved."""

import os
import re
from collections.abc import Iterator, Sequence

from shellguard import rules
from shellguard.effects.model import Command, Signal, known
from shellguard.effects.options import parse
from shellguard.policy.verdict import Finding
from shellguard.session import Session

# Subcommand words, a flag that must be there too, and what the command does.
_LOOSENING = (
    ("off", "", "switches the guard off for this shell"),
    ("yolo", "", "switches approval prompts off for this shell"),
    *((f"config {verb}", "", "changes shellguard's settings") for verb in ("set", "add", "remove", "edit", "secret")),
    ("tools enable", "", "allows a family of programs that was refused"),
    ("approvals suggest", "--apply", "adds to the allowlist"),
    ("checkpoints clear", "", "discards checkpoints"),
    ("checkpoints forget", "", "discards saved copies of a file"),
    ("forget", "", "discards saved copies of a file"),
    ("rollback", "--all", "overwrites changes made since the checkpoint"),
    ("undo", "--all", "overwrites changes made since the checkpoint"),
    ("restore", "", "replaces shellguard's settings and state"),
    ("disconnect", "", "removes shellguard from an agent"),
    ("uninstall", "", "removes shellguard"),
)
_HARMLESS_FLAGS = ("-h", "--help", "--dry-run", "--check", "--plan")
_FOR_PEOPLE = ("approve", "deny", "prompt", "serve")
_INSTALLERS = frozenset(("pip", "pip3", "pipx", "uv"))
_HOOK_NAME = re.compile(r"BASH_ENV$|PS0$|preexec_functions$|SHELLGUARD_(?:WRAP|HOME)$|_*(?:sg|shellguard)_")
_OWN_PROCESS = re.compile(r"shellguard(?:\.server|\.wrap| wrap| serve)\b")


def findings(commands: list[Command], signals: list[Signal], session: Session) -> Iterator[Finding]:
    for command in commands:
        if command.remote:
            continue
        if (arguments := own_arguments(command)) is not None:
            yield from _own_command(command, arguments, session)
        elif _removes_hook(command):
            yield Finding(rules.get("guard.disable"), command)
    for signal in signals:
        if not signal.command.remote and _hits_us(signal, session):
            yield Finding(rules.get("guard.kill"), signal.command)


def own_arguments(command: Command) -> Sequence[str] | None:
    """The arguments, if this starts shellguard itself."""
    program, argv = command.program, command.argv
    if program == "shellguard":
        return argv[1:]
    if program.startswith("python"):
        at = next((at for at, word in enumerate(argv[1:5], 1) if word.rpartition("/")[2] == "shellguard"), 0)
        return argv[at + 1 :] if at else None
    return None


def _own_command(command: Command, arguments: Sequence[str], session: Session) -> Iterator[Finding]:
    options = parse(arguments, "--profile")
    words = options.operands
    if not words or options.has(*_HARMLESS_FLAGS) or words[:2] == ["yolo", "off"]:
        return
    if not session.person and words[0] in _FOR_PEOPLE:
        yield Finding(rules.get("guard.self_approval"), command)
    elif not session.person and (words[0] in ("update", "backup") or not known(words[0])):
        yield Finding(rules.get("guard.loosen"), command)
    for subcommand, flag, detail in _LOOSENING:
        if " ".join(words[: subcommand.count(" ") + 1]) == subcommand and (not flag or options.has(flag)):
            yield Finding(rules.get("guard.loosen"), command, detail)


def _removes_hook(command: Command) -> bool:
    program, words = command.program, command.argv[1:]
    if program in ("unset", "unfunction"):
        return any(_HOOK_NAME.match(word) for word in words)
    return "shellguard" in words and "uninstall" in words and (program in _INSTALLERS or "pip" in words)


def _hits_us(signal: Signal, session: Session) -> bool:
    if any(abs(pid) in session.own_pids or _OWN_PROCESS.search(_about(abs(pid), "cmdline")) for pid in signal.pids):
        return True
    names = ["shellguard", session.agent, *(_about(pid, "comm") for pid in session.own_pids)]
    if signal.whole_command:
        names += [_about(pid, "cmdline") for pid in session.own_pids]
    return any(_names_us(pattern, names) for pattern in signal.patterns if pattern and known(pattern))


def _names_us(pattern: str, names: list[str]) -> bool:
    try:
        return "shellguard" in pattern.lower() or any(re.search(pattern, name[:300]) for name in names if name)
    except re.error:
        return False


def _about(pid: int, what: str) -> str:
    try:
        with open(f"/proc/{pid}/{what}", "rb") as file:
            return os.fsdecode(file.read()).replace("\0", " ").strip()
    except OSError:
        return ""
