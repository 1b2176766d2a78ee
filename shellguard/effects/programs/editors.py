"""Programs that change a file in place, and filters that can write to one."""

import re

from shellguard.effects.model import UNKNOWN, Action, Command, Opaque, Stream, Walk, known
from shellguard.effects.options import parse
from shellguard.effects.programs._files import arguments, change, content_of, is_folder, read_start
from shellguard.effects.programs.writers import store
from shellguard.effects.registry import reads
from shellguard.effects.streams import lazy, traced

_SED_COMMAND = re.compile(
    r"""
    (?:[\d\s$,~+!;{}IM] | /(?:\\.|[^\\/])*+/ | \\(.)(?:\\.|(?!\1).)*+\1)*+
    (?: [sy](.) (?:\\.|(?!\2).)*+ \2 (?:\\.|(?!\2).)*+ \2 (?P<flags>[\dgpiImMe]*)
      | [aic] (?:\\.|[^\n])*+
      | [wW] [ ]* (?P<file>[^\n]*)
      | e [ ]* (?P<text>[^\n]*)
      | [rR\#] [^\n]*
      | [:btT] [^\n;]*
      | . | $
    )""",
    re.X | re.S,
)
_AWK_STRING = r'"(?:\\.|[^"\\])*+"'
_AWK_PART = re.compile(rf'{_AWK_STRING}|[^"\s]+(?:\s+[^"\s]+)*')
_AWK_ACTION = re.compile(
    rf"""{_AWK_STRING} | \#[^\n]*
    | \bsystem\s*\((?P<text>(?:{_AWK_STRING}|[^"()]|\([^()]*\))*+)\)
    | \bprintf?\b(?P<printed>(?:{_AWK_STRING}|\([^()]*\)|[^";>|}}\n])*+)
      (?P<sign>>>?|\|)\s*(?P<target>(?:{_AWK_STRING}|[^";}}\n])*+)""",
    re.X,
)


def edit_in_place(command: Command, walk: Walk, words: list[str], suffix: str | None, follow: bool = False) -> None:
    """The file is written anew under its name, so a symlink is replaced, and not followed."""
    words = [word for word in words if word and not is_folder(command, walk, command.path(word))]
    if suffix:
        copies = (suffix.replace("*", word) if "*" in suffix else word + suffix for word in words)
        change(command, walk, Action.REPLACE, copies, follow=False)
    change(command, walk, Action.EDIT, words, follow=follow)
    for path in map(command.path, words):
        if before := walk.written(path):
            walk.write(path, traced(None, [before]))


@reads("sed", "gsed")
def sed(command: Command, walk: Walk) -> Stream | None:
    long = "--in-place --expression --file --follow-symlinks"
    options = arguments(command, "-e -f -l --expression --file --line-length", attached="-i -I", long=long)
    words, scripts = options.operands, options.values("-e", "--expression")
    in_place, suffix = options.has("-i", "-I", "--in-place"), options.value("-i", "-I", "--in-place")
    if (
        in_place
        and not suffix
        and words
        and re.fullmatch(r"|\.\w+", words[0])
        and (words[2:] or (scripts and words[1:]))
    ):
        # BSD takes the suffix as a word of its own. After -e, a name like .env may as well be a file.
        suffix = words.pop(0) if not scripts or words[0] in ("", ".bak", ".orig") else None
    scripts += [read_start(command, walk, command.path(word)) or "" for word in options.values("-f", "--file")]
    if not scripts and words:
        scripts = [words.pop(0)]
    if in_place:
        edit_in_place(command, walk, words, suffix, options.has("--follow-symlinks"))
    script = "\n".join(scripts)
    if re.search("[wWe]", script) and not options.has("--sandbox"):
        for found in _SED_COMMAND.finditer(script):
            change(command, walk, Action.REPLACE, [found["file"] or ""])
            if found["text"]:
                walk.run_text(found["text"], command)
            elif found["text"] == "" or "e" in (found["flags"] or ""):
                walk.emit(Opaque(command))
    return Stream(text="") if in_place else content_of(command, walk, words)


def _awk_text(expression: str) -> str:
    parts = _AWK_PART.findall(expression.replace(",", " "))
    return "".join(re.sub(r"\\(.)", r"\1", part[1:-1]) if part[0] == '"' else UNKNOWN for part in parts)


@reads("awk", "gawk", "mawk", "nawk")
def awk(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], "-F -v -f -e -i -l -W --file --source --include --assign", stop=True)
    words, programs = options.operands, options.values("-e", "--source")
    programs += [read_start(command, walk, command.path(word)) or "" for word in options.values("-f", "--file")]
    if not programs and words:
        programs = [words.pop(0)]
    words = [word for word in words if not re.match(r"\w+=", word)]
    if {"inplace", "inplace.awk"} & set(options.values("-i", "--include")):
        edit_in_place(command, walk, words, None)
    for found in _AWK_ACTION.finditer("\n".join(programs)):
        if found.lastgroup is None:
            continue
        text = _awk_text(found["text"] or found["target"] or "")
        if found["sign"] == "|" and text in ("sh", "bash", "/bin/sh"):
            text = _awk_text(found["printed"])
        if found["sign"] in (">", ">>") and known(text):
            store(command, walk, text, None, append=found["sign"] == ">>")
        elif found["sign"] in (None, "|") and known(text[:1]):
            walk.run_text(text, command)
        else:
            walk.emit(Opaque(command))
    return content_of(command, walk, words)


# Each filter's options that take a value, beside -o.
_FILTERS = {
    "sort": "-k -t -S -T --key --field-separator --buffer-size --temporary-directory",
    "shuf": "-i -n --input-range --head-count",
    "iconv": "-f -t --from-code --to-code",
    "uniq": "-f -s -w --skip-fields --skip-chars --check-chars",
}


@reads(*_FILTERS)
def filter_to_file(command: Command, walk: Walk) -> Stream | None:
    options = arguments(command, f"-o --output {_FILTERS[command.program]}")
    words, output = options.operands, options.value("-o", "--output")
    if command.program == "uniq" and words[1:]:
        output = words.pop()
    content = content_of(command, walk, words)
    if output and output != "-":
        store(command, walk, output, content or traced(None, [command.stdin]))
        return Stream(text="")
    # Put in another order, a list of files still names the same files.
    if (stdin := command.stdin) and not words and not options.has("-c", "-C", "--count"):
        return lazy(lambda: (None, stdin.paths))
    return content


# Editors, with their options that take a value and those that make them only show the file.
_VI = ("-c -S -u -U -i -T -t -w -W -q --cmd", "-R -M")
_EDITORS = {
    **dict.fromkeys(("vi", "vim", "nvim", "ex", "gvim", "vimdiff"), _VI),
    **dict.fromkeys(("ed", "red"), ("-p --prompt", "")),
    **dict.fromkeys(("nano", "pico", "micro", "joe", "mcedit", "hx", "kak", "sudoedit"), ("-T -Y", "-v --view")),
    "emacs": ("-f -l --eval --funcall --load --script", ""),
}


@reads(*_EDITORS)
def editor(command: Command, walk: Walk) -> None:
    valued, viewing = _EDITORS[command.program]
    words = arguments(command, valued, dry=viewing).operands
    files = [word for word in words if word[:1] not in "+-" and not is_folder(command, walk, command.path(word))]
    change(command, walk, Action.EDIT, files)
    walk.emit(Opaque(command))


@reads("dos2unix", "unix2dos", "mac2unix", "unix2mac", "fromdos", "todos")
def line_ends(command: Command, walk: Walk) -> Stream | None:
    options = arguments(command, "-c --convmode", dry="-i --info -h -V -O --to-stdout")
    if options.has("-n", "--newfile"):
        change(command, walk, Action.REPLACE, options.operands[1::2])
    else:
        edit_in_place(command, walk, options.operands, None)
    return None


@reads("sd")
def sd(command: Command, walk: Walk) -> None:
    change(command, walk, Action.EDIT, arguments(command, "-f -n --flags", dry="-p --preview").operands[2:])
