"""Programs whose output follows from their arguments."""

import os
import re
import shlex
import time
from collections.abc import Sequence

from shellguard.effects.limits import MOST_WORDS, TooMany, budget
from shellguard.effects.listing import lister
from shellguard.effects.model import UNKNOWN, Command, Stream, Walk, is_bulk, known, stream_of
from shellguard.effects.options import parse
from shellguard.effects.registry import reads
from shellguard.effects.streams import Content, lazy, of_paths, traced
from shellguard.syntax.escapes import unescape

_CONVERSION = re.compile(r"(%[-+ #0]*\d{0,3}(?:\.\d{0,3})?.)", re.S)


def _printing(text: str | None, command: Command, paths: Sequence[str] | None = None) -> Stream:
    return traced(Stream(text, None if paths is None else tuple(paths)), map(stream_of, command.argv))


@reads("echo", "print")
def echo(command: Command, walk: Walk) -> Stream:
    words, flags = list(command.argv[1:]), ""
    while words and re.fullmatch("-[neE]+" if command.program == "echo" else "-[nrlN-]+", words[0]):
        flags += words.pop(0)
    text = ("\n" if "l" in flags else " ").join(words)
    escapes = "e" in flags or (walk.dialect != "bash" and not {"E", "r"} & {*flags})
    text = (unescape(text, echo=True) if escapes else text) + ("" if "n" in flags else "\n")
    return _printing(text, command, words if words and all(map(is_bulk, words)) else None)


def formatted(words: Sequence[str]) -> str:
    """What printf prints."""
    pieces, values, output = _CONVERSION.split(words[0]), list(words[:0:-1]), []
    if len(words[0]) * len(words) > 1 << 24:
        return UNKNOWN
    while True:
        left = len(values)
        for index, piece in enumerate(pieces):
            if index % 2 == 0 or piece == "%%":
                output.append(unescape(piece) if index % 2 == 0 else "%")
                continue
            value, kind = values.pop() if values else "", piece[-1]
            value = unescape(value, echo=True) if kind == "b" else shlex.quote(value) if kind == "q" else value
            if kind in "sbq" and known(value):
                output.append(f"{piece[:-1]}s" % value)
            elif kind in "di" and re.fullmatch(r"|0|-?[1-9]\d{0,17}", value):
                output.append(piece % int(value or 0))
            else:
                output.append(value if piece in ("%s", "%b", "%q") else UNKNOWN)
        if len(values) in (0, left):
            return "".join(output)


@reads("printf")
def printf(command: Command, walk: Walk) -> Stream:
    words = command.argv[1 + (command.argv[1:2] == ("--",)) :] or ("",)
    if words[0] in (r"%s\0", r"%s\000"):
        return _printing(None, command, words[1:])
    listed = words[0] == r"%s\n" and words[1:] and all(map(is_bulk, words[1:]))
    text = formatted(words)
    budget(walk).text(len(text))
    return _printing(text, command, words[1:] if listed else None)


@reads("seq")
def seq(command: Command, walk: Walk) -> Stream | None:
    if not re.fullmatch(r"(?: -?\d{1,18}){1,3}", "".join(" " + word for word in command.argv[1:])):
        return None
    *start, last = map(int, command.argv[1:])
    first, step = (*start, 1, 1)[:2]
    numbers = range(first, last + (1 if step > 0 else -1), step or 1)
    return lazy(lambda: ("".join(f"{n}\n" for n in numbers), None)) if len(numbers) <= MOST_WORDS else None


@reads("dirname", "basename", "realpath", "readlink", "grealpath", "greadlink", "which")
def names(command: Command, walk: Walk) -> Stream | None:
    options, program = parse(command.argv[1:], "-s" if command.program == "basename" else ""), command.program
    operands = options.operands
    if program == "dirname":
        results = [
            os.path.dirname(name.rstrip("/") or name) or "." if known(name[-1:]) else UNKNOWN for name in operands
        ]
    elif program == "basename":
        several = options.has("-a", "-s")
        suffix = (options.value("-s") or "") if several else "".join(operands[1:])
        results = [os.path.basename(name.rstrip("/")) or name[:1] for name in (operands if several else operands[:1])]
        results = [name.removesuffix(suffix) or name for name in results]
    elif program == "which":
        results = [name if "/" in name else f"{UNKNOWN}/{name}" for name in operands]
    elif options.has("-f", "-e", "-m") or (program.endswith("realpath") and not options.given):
        results = [command.path(name, follow=True) for name in operands]
    else:
        return None
    text = "".join(result + "\n" for result in results)
    return Stream(text, tuple(results) if any(map(is_bulk, operands)) else None)


@reads("type")
def type_(command: Command, walk: Walk) -> Stream | None:
    return Stream(f"{UNKNOWN}/{command.argv[2]}\n") if command.argv[1:-1] in (("-p",), ("-P",)) else None


@reads("mktemp", "gmktemp")
def mktemp(command: Command, walk: Walk) -> Stream:
    """The name is made up, as the real one will be: all that matters is its folder, and that it is new."""
    options = parse(command.argv[1:], "-p --suffix")
    template = options.operands[0] if options.operands else "tmp.XXXXXXXXXX"
    folder = options.value("-p", "--tmpdir")
    if not folder and (not options.operands or options.has("-t", "--tmpdir")):
        folder = command.env.get("TMPDIR") or walk.variable("TMPDIR")
        folder = folder if folder and known(folder) else "/tmp"
    name = os.path.join(folder or "", template) + f"-{len(walk.reading.commands)}" + (options.value("--suffix") or "")
    if options.has("-d", "--directory") and not options.has("-u"):
        walk.make_dir(command.path(name))
    return Stream(name + "\n")


@reads("date", "gdate")
def date(command: Command, walk: Walk) -> Stream | None:
    """It mostly names a new file, so a second more or less matters little."""
    words = [word for word in command.argv[1:] if word not in ("-u", "--utc")]
    if (
        len(words) != 1
        or not re.fullmatch(r"\+(?:[\w .:-]|%[YymdHMSFTjs]|%3?N){1,100}", words[0], re.ASCII)
        or command.remote
    ):
        return None
    pattern = re.sub("%3?N", "000", words[0][1:]).replace("%s", str(int(time.time())))
    return Stream(time.strftime(pattern, time.localtime() if len(command.argv) == 2 else time.gmtime()) + "\n")


@reads("uuidgen")
def uuidgen(command: Command, walk: Walk) -> Stream:
    return Stream(f"xxxxxxxx-xxxx-xxxx-xxxx-{len(walk.reading.commands):012}\n")


@reads("ls", "gls")
def ls(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], "-I -w")
    operands = options.operands or ["."]
    if command.remote or any(name not in "-1 -a -A -d -t -r -S -U -v --color".split() for name, _ in options.given):
        return None

    def content() -> Content:
        paths = []
        for operand in operands:
            path = command.path(operand, follow=True)
            if options.has("-d") or not walk.is_dir(path):
                paths.append(operand)
                continue
            try:
                entries = lister(walk).entries(path)
            except TooMany:
                return None, None
            paths += [entry.name for entry in entries if entry.name[0] != "." or options.has("-a", "-A")]
        return of_paths(paths) if known(command.cwd) else (None, None)

    return lazy(content)
