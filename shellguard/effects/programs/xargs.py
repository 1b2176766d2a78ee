"""xargs and GNU parallel."""

import itertools
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from shellguard.effects.limits import MOST_TURNS
from shellguard.effects.model import NO_MATCH, UNKNOWN, Command, Stream, Walk, known
from shellguard.effects.options import Options, parse
from shellguard.effects.programs._batches import TAKE_MANY, deleting_under, few, lists_its_files, only_looks
from shellguard.effects.registry import reads
from shellguard.effects.streams import derived, joined, lazy, records, word

_XARGS = "-a -d -E -I -J -L -n -P -R -S -s --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var"
_PARALLEL = (
    "-a -d -I -j -L -n -N -P -S --arg-file --jobs --colsep --delay --halt --joblog --results --retries --timeout "
    "--tagstring --max-args --env --workdir --block --load --memfree --sshlogin"
)
_ITEM = re.compile(r"""(?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s'"\\])+""")
_REPLACEMENT = re.compile(r"\{(\d{0,3})(\.|/|//|/\.)?\}")


def _items(source: Stream | None, options: Options, by_line: bool) -> list[str]:
    lines = records(source)
    if lines is None:
        return [word(UNKNOWN, stream=source)]
    delimiter = options.value("-d", "--delimiter")
    if by_line or options.has("-0", "--null") or delimiter in ("\\n", "\n"):
        return [line for line in lines if line]
    if delimiter:
        return [derived(item, line) for line in lines for item in line.split(delimiter)]
    items = ((item, line) for line in lines for item in _ITEM.findall(line))
    return [derived(re.sub(r"""'(.*?)'|"(.*?)"|\\(.)""", r"\1\2\3", item), line) for item, line in items]


@reads("xargs", "gxargs")
def xargs(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], _XARGS, attached="-i -l -e", stop=True)
    file, argv = options.value("-a", "--arg-file"), options.operands or ["echo"]
    source = walk.content(file, command) if file else command.stdin
    mark = options.value("-I", "-J", "-i", "--replace") or ("{}" if options.has("-i", "--replace") else None)

    def run(items: Sequence[str]) -> Stream | None:
        words = [derived(w.replace(mark, items[0]), w, items[0]) if mark in w else w for w in argv] if mark else None
        return walk.run(replace(command, argv=tuple(words or (*argv, *items)), stdin=None))

    if only_looks(argv):
        run([word(UNKNOWN, stream=source)])
        return lazy(lambda: (None, source.paths if source else None)) if lists_its_files(argv) else None
    items = _items(source, options, by_line=bool(mark)) or [word(NO_MATCH, bulk=True)]
    count = options.value("-n", "--max-args", "-L", "-l") or ""
    size = 1 if mark else int(count[:9]) if count.isdecimal() and argv[0] not in TAKE_MANY else 0
    if mark and argv[0] in TAKE_MANY and argv[-1] == mark and "".join(argv).count(mark) == 1:
        argv, mark, size = argv[:-1], None, 0
    with deleting_under("files.xargs_delete", walk, items):
        if not size:
            return run(items)
        kept = few(items)
        return joined([run(kept[start : start + size]) for start in range(0, len(kept), size)])


def _part(item: str, kind: str | None) -> str:
    if not known(item) or not kind:
        return UNKNOWN if kind else item
    item = os.path.dirname(item) or "." if kind == "//" else os.path.basename(item) if kind[0] == "/" else item
    return os.path.splitext(item)[0] if kind[-1] == "." else item


def _job(template: str, items: Sequence[str]) -> str:
    def fill(found: re.Match[str]) -> str:
        chosen = items[int(found[1]) - 1 : int(found[1])] if found[1] else items
        return shlex.join(_part(item, found[2]) for item in chosen)

    if not template:
        return derived(" ".join(items), *items)
    return _REPLACEMENT.sub(fill, template if _REPLACEMENT.search(template) else template + " {}")


@reads("parallel")
def parallel(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], _PARALLEL, stop=True)
    if options.has("--dry-run", "--version", "--help"):
        return None
    groups: list[list[str]] = [[]]
    from_files = False
    for operand in options.operands:
        if re.fullmatch(r"::::?\+?", operand):
            groups.append([])
            from_files = operand.startswith("::::")
        else:
            groups[-1] += _items(walk.content(operand, command), options, True) if from_files else [operand]
    words, *sources = groups
    file = options.value("-a", "--arg-file")
    sources = sources or [_items(walk.content(file, command) if file else command.stdin, options, by_line=True)]
    template = (shlex.join if options.has("-q", "--quote") else " ".join)(words).replace(
        options.value("-I") or "{}", "{}"
    )
    jobs = list(itertools.islice(itertools.product(*(few(source) or [NO_MATCH] for source in sources)), MOST_TURNS + 1))
    jobs = jobs if len(jobs) <= MOST_TURNS else [(UNKNOWN,) * len(sources)]
    with deleting_under("files.xargs_delete", walk, sources[0]):
        return joined([walk.run_text(_job(template, job), replace(command, stdin=None)) for job in jobs])
