"""find, and fd. The disk is searched only if something depends on what is found."""

import os
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from shellguard.effects.limits import MOST_MATCHES, TooMany
from shellguard.effects.listing import Arrival, lister
from shellguard.effects.model import NO_MATCH, UNKNOWN, Action, Command, FileChange, Stream, Walk, known
from shellguard.effects.options import parse
from shellguard.effects.programs._batches import (
    TAKE_MANY,
    deleting_under,
    few,
    lists_its_files,
    only_looks,
    whole_folders,
)
from shellguard.effects.programs._find_expression import Deed, Entry, Expression
from shellguard.effects.registry import reads
from shellguard.effects.streams import SILENCE, Content, derived, joined, lazy, of_paths, word

_RULE = "files.find_delete"
_FD = (
    "-e -t -d -E -S -j -c --extension --type --max-depth --min-depth --exclude --size --changed-within --changed-before"
)


def _kind(entry: os.DirEntry[str] | Arrival, follow: bool) -> str:
    try:
        if entry.is_dir(follow_symlinks=follow):
            return "d"
        return "f" if entry.is_file(follow_symlinks=follow) else "l" if entry.is_symlink() else ""
    except OSError:
        return ""


class Search:
    def __init__(self, words: Sequence[str], command: Command, walk: Walk) -> None:
        words, self._follows = list(words), "-L" if "-follow" in words else ""
        while words and re.fullmatch(r"-[HLPEXdsx]+|-O\d|--", words[0]):
            self._follows += words.pop(0)
        count = next((at for at, w in enumerate(words) if w.startswith("-") or w in ("(", "!", ",")), len(words))
        self.roots = [root for root in words[:count] if root] if count else ["."]
        self.expression = Expression(words[count:], command, extended="E" in self._follows)
        self._command, self._walk, self._done = command, walk, False

    def path(self, root: str) -> str:
        return self._command.path(root, follow="L" in self._follows or "H" in self._follows)

    def matches(self, deed: Deed) -> list[Entry]:
        if not self._done:
            self._done = True
            for root in self.roots:
                before = len(deed.matches)
                self._search(root)
                if not self.expression.narrows and known(root):
                    files = {entry.path for entry in deed.matches[before:] if entry.kind != "d"}
                    whole_folders(self._walk)[self.path(root)] = files
        return deed.matches

    def names(self, deed: Deed) -> list[str]:
        return [word(entry.shown, bulk=True) for entry in self.matches(deed)]

    def _search(self, root: str) -> None:
        path, deeds = self.path(root), self.expression.deeds
        try:
            if self._command.remote or not known(path):
                raise TooMany
            if os.path.lexists(now := lister(self._walk).origin(path)):
                kind = "l" if os.path.islink(now) else "d" if os.path.isdir(now) else "f"
                self._descend(Entry(root, path, os.path.basename(root.rstrip("/")) or "/", kind, 0))
        except TooMany:
            anything = Entry(os.path.join(root, UNKNOWN), os.path.join(path, UNKNOWN), UNKNOWN, "", 1)
            for deed in deeds:  # the top is kept, since a home or a system folder may be among it
                deed.matches[:] = [*(entry for entry in deed.matches[:1000] if entry.depth <= 1), anything]

    def _descend(self, top: Entry) -> None:
        expression, listing, follow = self.expression, lister(self._walk).entries, "L" in self._follows
        least, most = expression.depths["-mindepth"], expression.depths["-maxdepth"]
        if not least:
            expression.test(top, True)
        folders = deque([top] if top.kind == "d" else [])
        while folders:
            folder = folders.popleft()
            if folder.pruned or folder.depth >= most:
                continue
            prefix, depth = os.path.join(folder.shown, ""), folder.depth + 1
            for child in listing(folder.path):
                entry = Entry(prefix + child.name, child.path, child.name, _kind(child, follow), depth)
                if depth >= least:
                    expression.test(entry, True)
                if entry.kind == "d":
                    folders.append(entry)
            if any(len(deed.matches) > MOST_MATCHES for deed in expression.deeds):
                raise TooMany


@reads("find", "gfind", "bfs")
def find(command: Command, walk: Walk) -> Stream | None:
    search = Search(command.argv[1:], command, walk)
    return joined([_do(deed, search, command, walk) for deed in search.expression.deeds])


def _do(deed: Deed, search: Search, command: Command, walk: Walk) -> Stream | None:
    def printed() -> Content:
        whole = deed.name == "-print" or list(deed.words) == [r"%p\n"]
        return of_paths([entry.shown for entry in search.matches(deed)], "\n" if whole else "")

    absent = word(os.path.join(search.roots[0] if search.roots else ".", NO_MATCH), bulk=True)
    if deed.name in ("-print", "-print0") or (deed.name == "-printf" and deed.words[0] in (r"%p\n", r"%p\0")):
        return lazy(printed)
    if deed.name.startswith("-f"):
        walk.emit(FileChange(command, Action.REPLACE, command.path(deed.words[0], follow=True)))
    elif deed.name == "-delete":
        whole = not search.expression.narrows and len(search.expression.deeds) < 3
        paths = map(search.path, search.roots) if whole else (e.path for e in search.matches(deed) if e.shown != ".")
        for path in list(paths) or [command.path(absent)]:
            walk.emit(FileChange(command, Action.DELETE, path, recursive=whole, bulk=True, rule=_RULE))
    elif deed.name in ("-ls", "-printf") or not deed.words:
        return None
    elif only_looks(deed.words):
        _execute(deed, [word(UNKNOWN, bulk=True)], command, walk)
        return lazy(printed) if lists_its_files(deed.words) else None
    else:
        return _execute(deed, search.names(deed) or [absent], command, walk)
    return SILENCE


def _execute(deed: Deed, names: Sequence[str], command: Command, walk: Walk) -> Stream | None:
    words = deed.words
    simple = words[-1] == "{}" and "".join(words).count("{}") == 1
    with deleting_under(_RULE, walk, names):
        if simple and (words[0] in TAKE_MANY or (deed.batched and not deed.name.endswith("dir"))):
            return walk.run(replace(command, argv=(*words[:-1], *names)))
        outputs = []
        for name in few(names):
            cwd = command.cwd
            if deed.name.endswith("dir"):
                folder, base = os.path.split(name.rstrip("/") or name)
                cwd, name = command.path(folder or ".", follow=True), word("./" + base, bulk=True)
            argv = (derived(each.replace("{}", name), each, name) if "{}" in each else each for each in words)
            outputs.append(walk.run(replace(command, argv=tuple(argv), cwd=cwd)))
        return joined(outputs)


@reads("fd", "fdfind")
def fd(command: Command, walk: Walk) -> Stream | None:
    """As the find that matches at least as much."""
    words = command.argv[1:]
    cut = next((at for at, each in enumerate(words) if each in ("-x", "-X", "--exec", "--exec-batch")), len(words))
    options = parse(words[:cut], _FD)
    pattern, *roots = options.operands or [""]
    tests = ["-mindepth", "1"]
    if not options.has("-H", "--hidden", "-u", "--unrestricted"):
        tests += ["(", "-name", ".*", "-prune", "-false", "-o", "!", "-name", ".*", ")"]
    if options.has("-g", "--glob") or (re.fullmatch(r"[\w-]+", pattern) and not options.has("-p", "--full-path")):
        tests += ["-iname", pattern if options.has("-g", "--glob") else f"*{pattern}*"]
    if extensions := options.values("-e", "--extension"):
        tests += ["(", "-false", *(w for end in extensions for w in ("-o", "-iname", "*." + end.lstrip("."))), ")"]
    if (kinds := {kind[:1] for kind in options.values("-t", "--type")}) and kinds <= {"f", "d", "l"}:
        tests += ["-type", ",".join(kinds)]
    inner = [re.sub(r"\{[./]+\}", UNKNOWN, each) for each in words[cut + 1 :] if each != ";"]
    if inner:
        tests += ["-exec", *inner, *([] if inner != list(words[cut + 1 :]) or "{}" in "".join(inner) else ["{}"]), ";"]
    search = Search([*(roots or ["."]), *tests], command, walk)
    return _do(search.expression.deeds[0], search, command, walk)
