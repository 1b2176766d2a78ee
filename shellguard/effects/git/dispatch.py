"""From a git subcommand or alias to what reads it."""

import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

from shellguard.effects.git.call import Call, CannotTell
from shellguard.effects.model import Action, Command, Risk, Stream, Unresolved, Walk, known
from shellguard.effects.options import Options, parse
from shellguard.effects.programs._files import change

# Modules are named, not imported: those that need pygit2 take long to load.
_READERS = {
    name: module
    for module, names in {
        "checkout": "reset checkout restore switch rm read-tree checkout-index",
        "clean": "clean",
        "records": "branch tag update-ref stash reflog prune gc filter-branch filter-repo",
        "remotes": "clone init fetch pull push ls-remote",
        "trees": "worktree submodule",
        "listings": "rev-parse ls-files diff",
    }.items()
    for name in names.split()
}
_READ_AS = {"filter-branch": "rewrite", "filter-repo": "rewrite", "ls-remote": "fetch"}
_SEQUENCERS = ("merge", "rebase", "cherry-pick", "revert", "am")
_KEEP_FILES = frozenset("remote notes update-index symbolic-ref pack-refs repack commit-graph maintenance".split())
_BUILT_IN = frozenset("bisect format-patch bundle sparse-checkout mergetool difftool rerere lfs".split())
_MOST_ALIASES = 16


def read(command: Command, walk: Walk, options: Options) -> Stream | None:
    call = Call(command, walk, options)
    name, *words = options.operands
    try:
        return _read(call, name, words, 0)
    except Exception as error:
        # libgit2 raises many kinds, for a broken repository and for formats newer than itself.
        if not isinstance(error, CannotTell | OSError | ValueError | KeyError) and type(error).__name__ != "GitError":
            raise
        if _READERS.get(name) != "listings":
            why = error.args[0] if isinstance(error, CannotTell) else f"its repository cannot be read ({error})"
            walk.emit(Risk(command, "git.unseen", f"may discard git work that cannot be counted: {why}"))
            call.opaque()
        return None


def _read(call: Call, name: str, words: list[str], aliases: int) -> Stream | None:
    if words[:1] in (["-h"], ["--help"]):
        return None
    if name in ("branch", "tag", "stash", "reflog", "worktree") and _only_lists(name, words):
        return None
    if name in _READERS:
        module = import_module(f"{__package__}.{_READERS[name]}")
        reader: Callable[[Call, list[str]], Stream | None] = getattr(module, _READ_AS.get(name, name.replace("-", "_")))
        return reader(call, words)
    if name in _SEQUENCERS:
        _sequence(call, name, words)
    elif name in _HERE:
        _HERE[name](call, words)
    elif not known(name):
        call.walk.emit(Unresolved(call.command, "the git command cannot be resolved"))
    elif name not in _KEEP_FILES:
        alias = call.setting(f"alias.{name}") if name not in _BUILT_IN and name.replace("-", "").isalnum() else None
        if alias is None or aliases > _MOST_ALIASES:
            call.opaque()
        elif alias.startswith("!"):
            inside = replace(call.command, cwd=call.is_visible and call.tree or call.cwd)
            return call.walk.run_text(alias[1:] + ' "$@"' * bool(words), inside, (name, *words))
        else:
            expanded = parse(shlex.split(alias), "-c", stop=True)
            call.options.given += expanded.given
            return _alias(call, [*expanded.operands, *words], aliases + 1)
    return None


def _only_lists(name: str, words: list[str]) -> bool:
    """If so, the repository need not be opened."""
    if name in ("branch", "tag"):
        return all(word.startswith("-") for word in words)
    return words[:1] in (["list"], ["show"]) or (name == "reflog" and not words)


def _alias(call: Call, words: list[str], aliases: int) -> Stream | None:
    return _read(call, words[0], words[1:], aliases) if words else None


def _sequence(call: Call, name: str, words: list[str]) -> None:
    options = parse(words, "-m -s -X -F -x --exec --message --strategy --onto", long="--abort --skip")
    if options.has("--abort", "--skip"):
        from shellguard.effects.git.checkout import abort

        abort(call, name, options.has("--skip"))
        return
    call.opaque()
    if name == "merge":
        call.keeps(options.operands)
    elif name == "rebase":
        for text in options.values("-x", "--exec"):
            call.walk.run_text(text, call.here)


def _add(call: Call, words: list[str]) -> None:
    options = parse(words, "--chmod --pathspec-from-file", long="--all --update --dry-run")
    whole, partial = options.has("-A", "--all", "-u", "--update"), options.has("-n", "--dry-run", "-p", "-i")
    paths = [word for word in options.operands if known(word)] if options.operands else [":/"] * whole
    if paths and not partial and call.is_local:
        selections = call.earlier.intended if options.has("-N", "--intent-to-add") else call.earlier.added
        selections.append((paths, call.cwd, not options.has("-u", "--update")))


def _commit(call: Call, words: list[str]) -> None:
    valued = "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer --template --cleanup"
    options = parse(words, valued, long="--all --dry-run")
    if options.has("--dry-run"):
        return
    call.opaque()  # its hooks may do anything
    if call.is_local and not options.operands:
        earlier = call.earlier
        # The last selection is empty, unless -a is given: it stands for what was staged already.
        earlier.committed += [*earlier.added, ([":/" if options.has("-a", "--all") else "/"], call.cwd, False)]


def _mv(call: Call, words: list[str]) -> None:
    options = parse(words)
    if not options.has("-n", "--dry-run"):
        keep = () if options.has("-f", "--force") else ("-n",)
        call.walk.run(replace(call.here, argv=("mv", *keep, "--", *options.operands)))
        if call.is_visible:
            call.changes(Action.EDIT, call.own("index")[0])


def _config(call: Call, words: list[str]) -> None:
    options = parse(words, "-f --file --type --default --comment")
    names = options.operands[options.operands[:1] in (["set"], ["unset"]) :]
    removes = words[:1] == ["unset"] or options.has("--unset", "--unset-all", "--remove-section")
    reads = any(name.startswith("--get") for name, _ in options.given) or words[:1] in (["get"], ["list"])
    if reads or not (removes or len(names) > 1):
        return
    file = os.path.expanduser("~/.gitconfig") if options.has("--global") else options.value("-f", "--file")
    change(call.here, call.walk, Action.EDIT, ["/etc/gitconfig" if options.has("--system") else file or ""])
    if len(names) > 1 and call.is_local:
        call.earlier.settings[names[0]] = names[1]


def _apply(call: Call, words: list[str]) -> None:
    from shellguard.effects.programs.patching import apply_patch

    options = parse(words, "-p -C --directory --include --exclude --whitespace")
    if options.has("--cached") or (options.has("--check", "--stat", "--numstat") and not options.has("--apply")):
        return
    made_by = call.command.stdin.producers if call.command.stdin else ()
    if options.has("-R", "--reverse") and len(made_by) == 1 and made_by[0].argv[:2] == ("git", "diff"):
        # Taking back the present changes is one more way to discard them.
        paths = [word for word in parse(made_by[0].argv[2:]).operands if word != "HEAD"]
        _read(call, "restore", ["--", *(paths or [":/"])], 0)
    root = call.is_local and call.tree or call.cwd
    sources = [call.here.path(word, follow=True) if word != "-" else word for word in options.operands]
    inside = replace(call.command, cwd=os.path.join(root, options.value("--directory") or "").rstrip("/"))
    for source in sources or ["-"]:
        apply_patch(inside, call.walk, source, options.value("-p") or "1")


def _archive(call: Call, words: list[str]) -> None:
    change(call.here, call.walk, Action.REPLACE, parse(words, "-o --output").values("-o", "--output"))


_HERE: dict[str, Callable[[Call, list[str]], None]] = {
    "add": _add,
    "stage": _add,
    "commit": _commit,
    "mv": _mv,
    "config": _config,
    "apply": _apply,
    "archive": _archive,
}
