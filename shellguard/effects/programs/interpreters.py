"""Interpreters: finding the script in their arguments or input."""

import re
from dataclasses import dataclass, replace

from shellguard.effects.code import code_in
from shellguard.effects.model import Command, Opaque, Risk, Stream, Walk, stream_of
from shellguard.effects.options import Options, parse
from shellguard.effects.programs.editors import edit_in_place
from shellguard.effects.registry import reads
from shellguard.effects.streams import traced


@dataclass(frozen=True, slots=True)
class _Interpreter:
    language: str
    inline: str  # the options that give the script
    valued: str = ""
    attached: str = ""
    idle: str = ""  # with these, no script runs


_NODE = _Interpreter(
    "javascript",
    "-e -p -pe --eval --print",
    "-r -C --require --import --loader --experimental-loader --input-type --env-file --conditions",
    idle="-v -c --check",
)
_INTERPRETERS = {
    **dict.fromkeys(("python", "pypy", "ipython"), _Interpreter("python", "-c", "-m -W -X", idle="-V -h")),
    **dict.fromkeys(("node", "nodejs", "tsx", "ts-node", "bun", "deno"), _NODE),
    "perl": _Interpreter("perl", "-e -E", "-I", "-i -M -m -F -x -C -d -D -V", idle="-v -V -c -h"),
    "ruby": _Interpreter("ruby", "-e", "-I -r -C -E", "-i -F -x -W", idle="-c -h"),
    "php": _Interpreter("php", "-r", "-d -c -S -t", idle="-v -l -i -m -S"),
    "lua": _Interpreter("", "-e", "-l", idle="-v"),
    "Rscript": _Interpreter("", "-e"),
    "osascript": _Interpreter("", "-e", "-l"),
}
# Reading a script costs far more than this search, and most scripts name nothing that could change a file.
_PYTHON_ACTS = re.compile(
    r"shutil|remove|unlink|rmdir|rename|write_|truncate|mkdir|makedirs|touch|ch(mod|own)|link_to|symlink|inplace"
    r"|system|[pP]open|subprocess|exec|eval|spawn|urlopen|urlretrieve|requests|httpx|send2trash|O_WRONLY|O_RDWR"
    r"|\bos\b.*replace|Path\b(?s:.*)replace|open\b(?s:.*)['\"][rbt]*[wax+][bt+]*['\"]"
)


def _options(command: Command, interpreter: _Interpreter) -> Options:
    words = list(command.argv[1:])
    if command.program in ("deno", "bun") and words[:1] in (["run"], ["eval"]):
        words[:1] = ["-e"] * (words[0] == "eval")
    if interpreter is _NODE and words[:2] == ["-p", "-e"]:
        del words[0]
    valued = f"{interpreter.inline} {interpreter.valued}"
    if interpreter.language == "python":
        # What follows -c or -m belongs to the script.
        end = next((at for at, word in enumerate(words) if re.match(r"-[bBdEiIOPqsSuvx]*[cm]", word)), len(words))
        end += 2 if re.fullmatch(r"-[bBdEiIOPqsSuvx]*[cm]", "".join(words[end : end + 1])) else 1
        options = parse(words[:end], valued, stop=True)
        options.operands += words[end:]
        return options
    return parse(words, valued, attached=interpreter.attached, stop=True)


@reads(*_INTERPRETERS)
def interpret(command: Command, walk: Walk) -> Stream | None:
    name = command.program
    if name == "bun" and command.argv[1:2] == ("x",):
        return walk.run(replace(command, argv=("bunx", *command.argv[2:])))
    interpreter = _INTERPRETERS.get(name) or _INTERPRETERS[re.sub(r"[\d.]+\w?$", "", name)]
    options = _options(command, interpreter)
    if options.has("--version", "--help", *interpreter.idle.split()):
        return None
    words, scripts = options.operands, options.values(*interpreter.inline.split())
    if interpreter.language == "python" and (module := options.value("-m")):
        if module not in ("json.tool", "site", "sysconfig", "platform", "pydoc"):
            walk.emit(Opaque(command))
        return Stream(decoded=True) if module == "base64" and not {"-d", "-u"}.isdisjoint(words) else None
    if interpreter.language in ("perl", "ruby") and options.has("-i"):
        edit_in_place(command, walk, words if scripts else words[1:], options.value("-i"))
    else:
        walk.emit(Opaque(command))
    file, stdin = None, command.stdin
    if scripts:
        sources = [traced(Stream(script), [stream_of(script)]) for script in scripts]
    elif not words or words[0] in ("-", "/dev/stdin"):
        sources, words, stdin = [stdin] if stdin else [], words[1:], None
    else:
        word, *words = words
        file = None if word.startswith("/dev/fd/") else command.path(word, follow=True)
        sources = [walk.content(word, command)]
    if sources and not file and (scripts or sources[0].text is not None or not sources[0].files):
        walk.emit(Risk(command, "script.inline"))
    text = "\n".join(code_in(source, command, walk, shell=False) or "" for source in sources)
    if text and interpreter.language:
        _read(interpreter.language, text, command, walk, [file or "-c", *words], stdin)
    return None


def _read(language: str, text: str, command: Command, walk: Walk, argv: list[str], stdin: Stream | None) -> None:
    if language == "python" and not _PYTHON_ACTS.search(text):
        return
    from shellguard.effects.scripts.host import Host

    host = Host(command, walk, argv, stdin)
    if language == "python":
        from shellguard.effects.scripts import python

        python.read(text, host)
    else:
        from shellguard.effects.scripts import one_liners

        one_liners.read(text, language, host)
