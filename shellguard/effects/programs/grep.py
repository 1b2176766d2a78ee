"""grep and its like: as a filter on a list of files, and as the maker of one."""

import os
import re
from collections.abc import Callable

from shellguard.disk.paths import lstat
from shellguard.effects import globs
from shellguard.effects.limits import MOST_SEARCHED, budget
from shellguard.effects.model import UNKNOWN, Command, Stream, Walk, known
from shellguard.effects.options import Options, parse
from shellguard.effects.programs._batches import GREPS
from shellguard.effects.programs.filters import reading
from shellguard.effects.programs.find import Search
from shellguard.effects.registry import reads
from shellguard.effects.streams import Content, lazy, of_paths, traced

_VALUED = (
    "-e -f -m -A -B -C -d -D --regexp --file --max-count --include --exclude --exclude-dir --context --after-context "
    "--before-context"
)
_RG_VALUED = _VALUED + " -g -t -T -j -M -r -E --glob --iglob --type --type-not --replace --max-depth"
_PLAIN_OPTIONS = "-e --regexp -E -F -i -v -x -z -s -I -a --color --invert-match --ignore-case --fixed-strings".split()
_LISTING_OPTIONS = "-l -r -R -Z -0 -w -n -H --null --files-with-matches --recursive --include --exclude --exclude-dir"


def _matcher(command: Command, options: Options, patterns: list[str]) -> Callable[[str], object] | None:
    """None unless the patterns mean the same to Python, and cannot take long."""
    fixed = options.has("-F", "--fixed-strings") or command.program == "fgrep"
    bare = "|()+?{}" if options.has("-E") or command.program in ("egrep", "rg", "ag", "ack") else ""
    sources = [re.escape(each) if fixed and known(each) else globs.from_regex(each, bare) for each in patterns]
    if None in sources:
        return None
    either = "|".join(f"^(?:{source})$" if options.has("-x") else f"(?:{source})" for source in sources)
    return re.compile(either, re.M | (re.I if options.has("-i", "--ignore-case") else 0)).search


def _holders(command: Command, walk: Walk, options: Options, patterns: list[str], roots: list[str]) -> Content:
    """The files that `grep -l` may name."""
    tests = [w for name in options.values("--exclude-dir") for w in ("-type", "d", "-name", name, "-prune", "-o")]
    if command.program in ("rg", "ag", "ack") and not options.has("--hidden", "-u", "-."):
        tests += ["-name", ".*", "!", "-name", ".", "!", "-name", "..", "-prune", "-o"]
    if included := options.values("--include"):
        tests += ["(", "-false", *(w for name in included for w in ("-o", "-name", name)), ")"]
    tests += [w for name in options.values("--exclude") for w in ("!", "-name", name)]
    search = Search(["-H", *roots, *tests, "-type", "f", "-print"], command, walk)
    understood = all(name in _PLAIN_OPTIONS or name in _LISTING_OPTIONS.split() for name, _ in options.given)
    # Only a pattern with no repetition is safe on lines of any length.
    exact = understood and not options.has("-v", "--invert-match") and not re.search("[*+]", "".join(patterns))
    match, names = _matcher(command, options, patterns) if exact else None, []
    for entry in search.matches(search.expression.deeds[0]):
        info = lstat(entry.path) if match else None
        budget(walk).searched += info.st_size if info else 0
        if match and info and budget(walk).searched < MOST_SEARCHED:
            try:
                with open(entry.path, "rb") as file:
                    if not match(os.fsdecode(file.read(info.st_size))):
                        continue
            except OSError:
                pass
        names.append(entry.shown)
    return of_paths(names, "" if options.has("-Z", "-0", "--null") else "\n")


@reads(*GREPS)
def grep(command: Command, walk: Walk) -> Stream:
    options = parse(command.argv[1:], _RG_VALUED if command.program == "rg" else _VALUED)
    patterns, files = options.values("-e", "--regexp"), options.operands
    if not patterns:
        patterns, files = ([UNKNOWN], files) if options.has("-f", "--file", "--files") else (files[:1], files[1:])
    searches_here = options.has("-r", "-R", "--recursive") or (
        command.program in ("rg", "ag", "ack") and not command.stdin
    )
    if options.has("-l", "-L", "--files", "--files-with-matches", "--files-without-match") and (files or searches_here):
        return lazy(lambda: _holders(command, walk, options, patterns, files or ["."]))
    source = reading(command, walk, files)

    def content() -> Content:
        plain = all(name in _PLAIN_OPTIONS for name, _ in options.given) and len(files) < 2
        match, inverts = _matcher(command, options, patterns) if plain else None, options.has("-v", "--invert-match")
        if source.paths is not None and not options.has("-o", "-c", "-n"):
            kept = [path for path in source.paths if not match or not known(path) or bool(match(path)) != inverts]
            return of_paths(kept, "\n" if match and source.text is not None else "")
        if match is None or source.text is None or not known(source.text) or len(source.text) > 4096:
            return None, None
        return "".join(
            line + "\n"
            for line in re.findall(r"(.*)\n", source.text + "\n")[: -source.text.endswith("\n") or None]
            if bool(match(line)) != inverts
        ), None

    return traced(lazy(content), [source])
