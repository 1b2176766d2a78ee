"""Shells started within a line."""

import re
from dataclasses import replace

from shellguard.effects.model import Command, Opaque, Risk, Stream, Walk
from shellguard.effects.registry import reads

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "mksh", "ash", "rbash", "yash", "fish", "csh", "tcsh")


def split_options(command: Command) -> tuple[str, list[str]]:
    """The letters of a shell's options, and its operands."""
    words, letters = list(command.argv[1:]), ""
    while words and words[0].startswith(("-", "+")):
        word = words.pop(0)
        if word in ("-", "--"):
            break
        if word in ("--rcfile", "--init-file") or re.fullmatch(r"[-+]\w*[oO]\w*", word):
            del words[:1]
        letters += {"--command": "c", "--version": "V", "--help": "V"}.get(word, "")
        letters += word[1:] if re.fullmatch(r"-\w+", word) else ""
    return letters, words


@reads(*SHELLS)
def shell(command: Command, walk: Walk) -> Stream | None:
    letters, operands = split_options(command)
    if "n" in letters or "V" in letters:
        return None
    name = command.argv[0]
    text: str | None
    if "c" in letters:
        text, arguments = operands[0] if operands else "", operands[1:]
        inline = walk.notes.get("started") is not command
    elif operands and "s" not in letters:
        text, arguments, inline = walk.script(operands[0], command), operands, False
    elif command.stdin is not None:
        text, arguments = walk.script("-", command), [name, *operands]
        inline, command = command.stdin.text is not None, replace(command, stdin=None)
    else:
        text = None
    if text is None:
        walk.emit(Opaque(command))
        return None
    if inline and not command.remote:
        walk.emit(Risk(command, "shell.inline"))
    return walk.run_text(text, command, arguments)
