"""Programs that print files or their input, changed or not."""

import base64
import os
import re
from collections.abc import Callable, Sequence

from shellguard.effects.model import UNKNOWN, Action, Command, FileChange, Stream, Walk, known
from shellguard.effects.options import Options, parse
from shellguard.effects.registry import reads
from shellguard.effects.streams import Content, joined, lazy, traced
from shellguard.syntax.escapes import unescape

# What these print is not worked out. Each has its options that take a value.
_VIEWERS = {
    "nl": "-b -d -f -h -i -l -n -s -v -w",
    "od": "-A -j -N -t -S",
    "diff": "-U -C -x -X -I -F -L -W --label --exclude",
    "bat": "-l -r -H --language --line-range",
    "paste": "-d",
    "fold": "-w",
    "fmt": "-w -p",
    "column": "-s -c -o -N",
    "join": "-1 -2 -j -t -o -a -e -v",
    "hexdump": "-n -s -e -f",
    "strings": "-n -t -e",
    **dict.fromkeys("less more batcat comm expand unexpand pr hd colordiff diff3 look ts zless lolcat".split(), ""),
}
_DECODERS: dict[str, Callable[[str], bytes]] = {"base32": base64.b32decode, "xxd": bytes.fromhex}


def reading(command: Command, walk: Walk, files: Sequence[str]) -> Stream:
    return joined([walk.content(name, command) for name in files or ["-"]]) or Stream()


def changed(source: Stream, change: Callable[[str], str | None], keeps_names: bool = False) -> Stream:
    """`keeps_names`: of a list of files, some lines come through whole. Which ones may not be known, so all do."""

    def content() -> Content:
        if source.paths is not None:
            return (None, source.paths) if keeps_names else (None, None)
        return change(source.text) if source.text is not None and known(source.text) else None, None

    return traced(lazy(content), [source])


@reads("cat", "gcat", "pv")
def cat(command: Command, walk: Walk) -> Stream:
    options = parse(command.argv[1:], "-s -L -N -i" if command.program == "pv" else "")
    source = reading(command, walk, options.operands)
    return traced(None, [source]) if options.has("-n", "-b", "-A") and command.program != "pv" else source


@reads(*_VIEWERS)
def viewer(command: Command, walk: Walk) -> Stream:
    return traced(None, [reading(command, walk, parse(command.argv[1:], _VIEWERS.get(command.program, "")).operands)])


@reads("head", "tail", "ghead", "gtail")
def head(command: Command, walk: Walk) -> Stream:
    words = [re.sub(r"^-(?=\d+$)", "-n", each) if at == 0 else each for at, each in enumerate(command.argv[1:])]
    options = parse(
        [original if original == new else new for original, new in zip(command.argv[1:], words, strict=True)],
        "-n -c --lines --bytes --pid",
    )
    count = options.value("-n", "--lines") or "10"

    def change(text: str) -> str | None:
        if options.has("-c", "--bytes") or not re.fullmatch(r"\+?[1-9]\d{0,8}", count):
            return None
        lines = re.findall(r".*\n|.+", text)
        if command.program.endswith("head"):
            return "".join(lines[: int(count)])
        return "".join(lines[int(count) - 1 if count[0] == "+" else -int(count) :])

    return changed(reading(command, walk, options.operands), change, keeps_names=True)


@reads("rev", "tac")
def reverse(command: Command, walk: Walk) -> Stream:
    source = reading(command, walk, parse(command.argv[1:], "-s").operands)
    if command.program == "tac":
        return changed(source, lambda text: "".join(re.findall(r".*\n|.+", text)[::-1]), keeps_names=True)
    return changed(source, lambda text: "\n".join(line[::-1] for line in text.split("\n")))


def _characters(spec: str) -> str:
    def span(found: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(found[1]), ord(found[2]) + 1)))

    return re.sub(r"([ -~])-([ -~])", span, unescape(spec.replace("[:upper:]", "A-Z").replace("[:lower:]", "a-z")))


@reads("tr")
def tr(command: Command, walk: Walk) -> Stream:
    options, source = parse(command.argv[1:], stop=True), command.stdin or Stream()
    sets = [_characters(operand) for operand in options.operands]
    if sets in (["\n", UNKNOWN], ["\n", " "], [UNKNOWN, "\n"]):  # only the separator changes
        return traced(lazy(lambda: (source.text and source.text.replace("\n", sets[1]), source.paths)), [source])

    def change(text: str) -> str | None:
        deletes = [name for name, _ in options.given] == ["-d"]
        if len(sets) != 2 - deletes or (options.given and not deletes) or "[" in "".join(sets) or not all(sets):
            return None
        targets = [None] * len(sets[0]) if deletes else sets[1].ljust(len(sets[0]), sets[1][-1])
        return text.translate(dict(zip(map(ord, sets[0]), targets, strict=False)))

    return changed(source, change)


@reads("cut")
def cut(command: Command, walk: Walk) -> Stream:
    options = parse(command.argv[1:], "-b -c -d -f --delimiter --fields --bytes --characters")
    delimiter, found = options.value("-d") or "\t", re.fullmatch(r"([1-9]\d?)(-?)", options.value("-f") or "")

    def change(text: str) -> str | None:
        if not found or any(name not in ("-d", "-f") for name, _ in options.given):
            return None
        chosen = slice(int(found[1]) - 1, None if found[2] else int(found[1]))
        lines = text.removesuffix("\n").split("\n")
        return "".join(
            (delimiter.join(line.split(delimiter)[chosen]) if delimiter in line else line) + "\n" for line in lines
        )

    return changed(reading(command, walk, options.operands), change)


def _store(command: Command, walk: Walk, name: str, content: Stream, action: Action = Action.REPLACE) -> None:
    walk.emit(FileChange(command, action, command.path(name, follow=True)))
    walk.write(command.path(name, follow=True), content)


@reads("base64", "gbase64", "base32", "basenc", "xxd", "uudecode")
def encoder(command: Command, walk: Walk) -> Stream | None:
    program = command.program
    words = ["-p" if program == "xxd" and each in ("-ps", "-plain") else each for each in command.argv[1:]]
    options = parse(words, "-c -g -l -s -o -n" if program == "xxd" else "-w -o --wrap --output", long="--decode")
    source = reading(command, walk, options.operands[:1])
    output = traced(None, [source])

    def decode(text: str) -> str | None:
        try:
            return os.fsdecode(_DECODERS.get(program, base64.b64decode)("".join(text.split())))
        except ValueError:
            return None

    if options.has(*(("-r",) if program == "xxd" else ("-d", "-D", "--decode"))) or program == "uudecode":
        output = traced(changed(source, decode), [source, Stream(decoded=True)])
    for name in options.operands[1:2] if program == "xxd" else options.values("-o", "--output"):
        if name != "-":
            _store(command, walk, name, output)
            return None
    return output


@reads("jq", "yq", "gojq", "jaq")
def jq(command: Command, walk: Walk) -> Stream:
    words = list(command.argv[1:])
    while pair := next((at + 1 for at, each in enumerate(words) if each in ("--arg", "--argjson")), None):
        del words[pair - 1 : pair + 2]
    options = parse(words, "--indent -o -p -I")
    files = options.operands[options.operands[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]) :]
    files = files if command.program == "yq" and len(files) == 1 and command.stdin is None else files[1:]
    for name in files if options.has("-i", "--inplace", "--in-place") else ():
        _store(command, walk, name, Stream(), Action.EDIT)
    return traced(None, [reading(command, walk, files)])


@reads("tree")
def tree(command: Command, walk: Walk) -> None:
    options: Options = parse(command.argv[1:], "-o -L -I -P")
    for name in options.values("-o"):
        _store(command, walk, name, Stream())
