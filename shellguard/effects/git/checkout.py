"""Commands that put committed content in place of what the work tree holds."""

import os
from dataclasses import replace

import pygit2

from shellguard.effects.git import history
from shellguard.effects.git.call import Call
from shellguard.effects.git.files import UNSTAGED, Files
from shellguard.effects.model import UNKNOWN, Action, Stream, known
from shellguard.effects.options import Options, parse
from shellguard.effects.programs._files import read_start

DISCARD, HARD_RESET = "git.discard", "git.hard_reset"
_IN_PROGRESS = (
    "MERGE_HEAD MERGE_MSG MERGE_MODE AUTO_MERGE CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD sequencer rebase-merge "
    "rebase-apply"
).split()


def _pathspecs(call: Call, options: Options, words: list[str]) -> list[str]:
    source = options.value("--pathspec-from-file")
    if source is None:
        return words
    stdin = call.command.stdin or Stream()
    text = stdin.text if source == "-" else read_start(call.here, call.walk, call.here.path(source))
    return words + (text.splitlines() if text is not None else [UNKNOWN])


def _records(call: Call) -> list[str]:
    return call.own("index", "HEAD", "logs/HEAD") + [path for path in call.own(*_IN_PROGRESS) if os.path.exists(path)]


def _tree(call: Call, revision: str) -> pygit2.Tree | None:
    if found := history.commit(call, revision):
        return found.tree
    try:
        return call.repo.revparse_single(revision).peel(pygit2.Tree) if known(revision) else None
    except (KeyError, ValueError, pygit2.GitError):
        return None


def _overwrite(call: Call, rule: str, words: list[str], revision: str | None, **how: bool) -> list[str]:
    """Check these paths out, from a revision or else from the index. Gives the staged work that is lost."""
    files = Files(call)
    spec = files.spec(words)
    for at in sorted(call.earlier.applied.intersection(call.earlier.dropped)):
        if any(file.path in spec for file in history.stashed_files(call, history.stashes(call)[at].oid_new)):
            call.loses(rule, [f"stash@{{{at}}}, which this line pops"], history.stash_records(call))
    source = None if revision is None else _tree(call, revision)
    if revision is not None and source is None:
        # An earlier command may fetch it. Whatever it holds, the uncommitted changes go.
        call.changes(Action.SCATTER, files.tree)
        if (source := _tree(call, "HEAD")) is None:
            status = files.status(spec)
            files.discard(rule, dict.fromkeys(status, False), status)
            return []
    return files.overwrite(rule, spec, source, **how)


def _in_submodules(call: Call, options: Options) -> None:
    if options.has("--recurse-submodules"):
        for folder in submodules(call):
            call.walk.run(replace(call.command, argv=("git", "reset", "--hard"), cwd=folder))


def submodules(call: Call) -> list[str]:
    folders = (f"{call.tree}/{name}" for name in call.repo.listall_submodules())
    return [folder for folder in folders if os.path.exists(folder + "/.git")]


def reset(call: Call, words: list[str]) -> None:
    options = parse(words, "--pathspec-from-file", long="--hard --merge --keep --soft --mixed --recurse-submodules")
    modes = [name for name, _ in options.given if name in ("--hard", "--merge", "--keep", "--soft", "--mixed")]
    revision = options.operands[0] if options.operands and options.after_dashes != 0 else "HEAD"
    if not modes or modes[-1] in ("--soft", "--mixed"):
        if "--soft" not in modes and options.operands in ([], ["HEAD"]) and call.is_local:
            call.earlier.added.clear()
        # The commits' content stays in the work tree, where it is uncommitted again.
        if revision != "HEAD" and len(options.operands) == 1 and call.is_visible:
            call.earlier.committed.clear()
            if target := history.commit(call, revision):
                call.earlier.unwound = call.earlier.unwound or history.commit(call, "HEAD")
                call.earlier.refs[history.head_ref(call)] = target.id
        return
    if not call.exists:
        call.loses(HARD_RESET)
        return
    earlier, lost = call.earlier, []
    if revision not in ("HEAD", "@"):
        earlier.committed.clear()
    if modes[-1] == "--hard":
        lost = _overwrite(call, HARD_RESET, [":/"], revision)
        _in_submodules(call, options)
    else:
        call.changes(Action.SCATTER, Files(call).tree)
        if modes[-1] == "--merge":
            _drop_staged(call)
    target = history.commit(call, revision)
    # With no telling where the branch goes, any commit that only it holds may be left behind.
    stranded, refs = history.move_refs(call, {history.head_ref(call): target.id if target else None})
    if earlier.unwound:
        stranded += history.describe(history.stranded(call, [earlier.unwound.id], {}), "undone by this line")
    call.loses(HARD_RESET, lost + stranded, refs + _records(call))


def _drop_staged(call: Call) -> None:
    """As `reset --merge` does: files that are only edited on the disk stay."""
    files, head = Files(call), _tree(call, "HEAD")
    status = files.status(files.everything())
    names = (name for name, flags in status.items() if flags & ~UNSTAGED or flags & pygit2.enums.FileStatus.CONFLICTED)
    files.discard(DISCARD, {name: head is not None and name in head for name in names}, status)


def abort(call: Call, name: str, skip: bool) -> None:
    """`--abort` or `--skip` of a merge, rebase, cherry-pick, revert or am."""
    call.opaque()
    if not call.is_visible or not any(map(os.path.exists, call.own(*_IN_PROGRESS))):
        return
    start = "HEAD"
    for path in call.own("rebase-merge/orig-head", "rebase-apply/orig-head", "sequencer/head"):
        start = (read_start(call.here, call.walk, path) or start).strip()
    if name == "rebase":
        _overwrite(call, DISCARD, [":/"], "HEAD" if skip else start)
    else:
        _drop_staged(call)
        if start != "HEAD":
            call.changes(Action.SCATTER, Files(call).tree)
    branch = history.head_ref(call)
    call.loses(DISCARD, (), _records(call) + (call.shared(branch, f"logs/{branch}") if branch != "HEAD" else []))


def _paths(call: Call, words: list[str], revision: str | None, **how: bool) -> None:
    if not call.exists:
        call.loses(DISCARD)
        return
    lost = _overwrite(call, DISCARD, words, revision, **how)
    call.loses(DISCARD, lost, call.own("index") if revision or call.repo.index.conflicts else ())


def restore(call: Call, words: list[str]) -> None:
    options = parse(words, "-s --source --pathspec-from-file --conflict", long="--source --staged --worktree --overlay")
    staged, paths = options.has("-S", "--staged"), _pathspecs(call, options, options.operands)
    if (staged and not options.has("-W", "--worktree")) or not (paths or options.has("-p", "--patch")):
        return
    revision = options.value("-s", "--source") or ("HEAD" if staged else None)
    _paths(call, paths or [":/"], revision, overlay=options.has("--overlay"), index=staged)


def checkout(call: Call, words: list[str]) -> None:
    options = parse(words, "-b -B --orphan --pathspec-from-file --conflict", long="--force --patch --orphan --detach")
    names = options.operands
    if options.has("-b", "-B", "--orphan", "--detach", "-d", "-t", "--track"):
        split = len(names)
    elif options.after_dashes is not None:
        split = options.after_dashes
    else:
        split = 1 if names and _is_revision(call, names, options) else 0
    revision, paths = (names[0] if split else None), _pathspecs(call, options, names[split:])
    if paths or options.has("-p", "--patch"):
        _paths(call, paths or [":/"], revision, overlay=not options.has("--no-overlay"))
        return
    if revision and not known(revision) and options.after_dashes is None and call.is_visible:
        # Most likely a branch, but it may be a file: keep what is uncommitted.
        files = Files(call)
        for name in files.status(files.spec([revision])):
            call.changes(Action.EDIT, files.path(name))
    _switch(call, options, revision, options.value("-b", "--orphan"), options.value("-B"))


def _is_revision(call: Call, names: list[str], options: Options) -> bool:
    name = names[0]
    if name == "-" or not known(name):
        return len(names) == 1 or options.has("-p", "--patch") or not known(name[:1])
    if name.startswith((".", "/", ":")) or name.endswith("/") or "*" in name or options.has("--ours", "--theirs"):
        return False
    if not call.is_visible:
        return True
    if _tree(call, name) is not None:
        return True
    # If it names no file either, it is a branch that git finds on a remote, or an error.
    files = Files(call)
    return not files.tracked(files.spec([name]))


def switch(call: Call, words: list[str]) -> None:
    valued = "-c -C --create --force-create --orphan --conflict"
    options = parse(words, valued, long="--force --discard-changes --create --force-create --detach")
    made, forced = options.value("-c", "--create", "--orphan"), options.value("-C", "--force-create")
    _switch(call, options, next(iter(options.operands), None), made, forced)


def _switch(call: Call, options: Options, revision: str | None, made: str | None, forced: str | None) -> None:
    discards = options.has("-f", "--force", "--discard-changes")
    if not (discards or forced) and not call.is_visible:
        call.opaque()
        return
    if not call.exists:
        call.loses(DISCARD)
        return
    start = revision or "HEAD"
    target = history.commit(call, start) or history.commit(call, f"refs/remotes/origin/{start}")
    lost: list[str] = []
    save: list[str] = []
    if discards:
        lost = _overwrite(call, DISCARD, [":/"], str(target.id) if target else start)
        _in_submodules(call, options)
    elif revision:
        call.opaque()
    if name := forced or (discards and made):
        stranded, save = history.move_refs(call, {f"refs/heads/{name}": target.id if target else None})
        lost += stranded
    if discards or lost or (forced and history.exists(call, f"refs/heads/{forced}")):
        if revision and not discards:
            call.changes(Action.SCATTER, Files(call).tree)
        call.loses(DISCARD if discards else "git.branch_delete", lost, save + _records(call))
    if target and (revision or made or forced):
        branch = f"refs/heads/{made or forced or start}"
        attached = not options.has("--detach", "-d") and (made or forced or history.exists(call, branch))
        call.earlier.head = branch if attached else "HEAD"
        if made or not attached:
            call.earlier.refs[call.earlier.head] = target.id


def rm(call: Call, words: list[str]) -> None:
    options = parse(words, "--pathspec-from-file", long="--force --cached --dry-run")
    paths, forced = _pathspecs(call, options, options.operands), options.has("-f", "--force")
    if options.has("-n", "--dry-run", "--cached") or not paths or not (call.exists if forced else call.is_visible):
        return
    files = Files(call)
    spec = files.spec(paths)
    # Unforced, it refuses to remove uncommitted changes.
    status = files.status(spec) if forced else {}
    names = files.tracked(spec)
    files.discard(DISCARD, dict.fromkeys(names, False), status)
    if status:
        call.loses(DISCARD, files.staged_only(status, names), call.own("index"))
    elif names:
        call.changes(Action.EDIT, call.own("index")[0])


def read_tree(call: Call, words: list[str]) -> None:
    options = parse(words, "--prefix --index-output", long="--reset --dry-run")
    if options.has("-u") and not options.has("-n", "--dry-run"):
        if options.has("--reset") and options.operands:
            _paths(call, [":/"], options.operands[-1])
        else:
            call.opaque()


def checkout_index(call: Call, words: list[str]) -> None:
    options = parse(words, "--prefix --stage", long="--force --all --prefix")
    if options.has("--prefix", "--temp") or not options.has("-f", "--force"):
        call.opaque()
    elif options.has("-a", "--all", "--stdin"):
        _paths(call, ["."], None)
    elif options.operands:
        _paths(call, options.operands, None)
