"""Commands that delete or overwrite branches, tags, stashes, reflogs and objects."""

import os
import re
from itertools import islice

import pygit2

from shellguard.effects.git import history
from shellguard.effects.git.call import Call
from shellguard.effects.git.files import Files
from shellguard.effects.model import UNKNOWN, known
from shellguard.effects.options import parse
from shellguard.effects.programs._files import MOST_FILES
from shellguard.text import one_line

BRANCH, STASH_DROP, EXPIRE = "git.branch_delete", "git.stash_drop", "git.expire"
_NEVER = ("never", "false")
_LISTING = "--contains --no-contains --merged --no-merged --points-at --sort --format"


def _set_refs(call: Call, changes: dict[str, str | None], *also_saved: str) -> None:
    """Refs are deleted (None) or pointed at a revision. A name that is not known may be any of its kind."""
    if not call.exists:
        call.loses(BRANCH)
        return
    resolved: dict[str, pygit2.Oid | None] = {}
    for name, revision in changes.items():
        target = history.commit(call, revision) if revision else None
        start = name.partition(UNKNOWN)[0]
        refs = [name] if known(name) else [ref for ref in call.repo.references if ref.startswith(start)]
        resolved |= {ref: target.id if target else None for ref in refs if known(name) or ref != history.head_ref(call)}
    lost, save = history.move_refs(call, resolved)
    call.loses(BRANCH, lost, save + call.shared(*also_saved))


def _create(call: Call, ref: str, revision: str, forced: bool) -> None:
    if forced and (not call.is_visible or history.exists(call, ref) or not known(ref)):
        _set_refs(call, {ref: revision})
    elif call.is_visible and not history.exists(call, ref) and (target := history.commit(call, revision)):
        call.earlier.refs[ref] = target.id


def branch(call: Call, words: list[str]) -> None:
    options = parse(words, f"-u --set-upstream-to {_LISTING}", long="--delete --force --move --copy --remotes --list")
    names, forced = options.operands, options.has("-f", "--force", "-D", "-M", "-C")
    if not names:
        return
    if options.has("-d", "-D", "--delete"):
        space = "refs/remotes/" if options.has("-r", "--remotes") else "refs/heads/"
        # Unforced, git itself refuses to delete what is not merged.
        if forced:
            _set_refs(call, {space + name: None for name in names}, "config")
    elif options.has("-m", "-M", "--move", "-c", "-C", "--copy"):
        if call.is_visible:
            old, new = f"refs/heads/{names[0]}" if names[1:] else history.head_ref(call), f"refs/heads/{names[-1]}"
            if old != new and forced and history.exists(call, new):
                _set_refs(call, {new: old}, old, f"logs/{old}", "config", "HEAD", "logs/HEAD")
    elif not options.has("-l", "--list", "-a", "-r", "-u", "--set-upstream-to", "--unset-upstream", *_LISTING.split()):
        _create(call, f"refs/heads/{names[0]}", names[1] if names[1:] else "HEAD", forced)


def tag(call: Call, words: list[str]) -> None:
    options = parse(words, f"-m -F -u --message --file --local-user {_LISTING}", long="--delete --force --list")
    names = options.operands
    if names and options.has("-d", "--delete"):
        _set_refs(call, {f"refs/tags/{name}": None for name in names})
    elif names and not options.has("-l", "--list", "-v", "-n", *_LISTING.split()):
        _create(call, f"refs/tags/{names[0]}", names[1] if names[1:] else "HEAD", options.has("-f", "--force"))


def update_ref(call: Call, words: list[str]) -> None:
    options = parse(words, "-m")
    rows = [["delete" if options.has("-d") else "update", *options.operands]]
    if options.has("--stdin"):
        text = call.command.stdin and call.command.stdin.text
        rows = [line.split() for line in text.splitlines()] if text else [["delete", "refs/" + UNKNOWN]]
    changes: dict[str, str | None] = {}
    for verb, ref, *values in (row for row in rows if len(row) > 1 and row[0] in ("update", "delete")):
        if ref == "HEAD" and call.exists and not options.has("--no-deref"):
            ref = history.head_ref(call)
        changes[ref] = values[0] if verb == "update" and values else None
    if history.STASH in changes:
        drop_stashes(call, None)
    elif changes:
        _set_refs(call, changes)


def stash(call: Call, words: list[str]) -> None:
    verb, words = (words[0], words[1:]) if words and not words[0].startswith("-") else ("push", words)
    options = parse(words, "-m --message --pathspec-from-file", long="--include-untracked --all --keep-index --staged")
    name = options.operands[-1] if options.operands and verb != "branch" else "0"
    number = re.fullmatch(r"(?:(?:refs/)?stash@\{)?(\d+)\}?", name)
    if verb in ("drop", "clear"):
        drop_stashes(call, int(number[1]) if number and verb == "drop" else None)
    elif verb in ("push", "save", "pop", "apply", "branch"):
        call.opaque()
        if not call.is_visible:
            return
        earlier = call.earlier
        if verb in ("push", "save"):
            paths = options.operands if verb == "push" and options.operands else [":/"]
            partial = options.has("-p", "--patch", "-S", "--staged", "--pathspec-from-file")
            untracked = options.has("-u", "--include-untracked", "-a", "--all")
            selection = (["/"] if partial else paths, call.cwd, untracked)
            # A second one would find nothing left to stash.
            earlier.stashed += [selection] * (selection not in earlier.stashed)
        elif earlier.stashed:
            earlier.stashed.pop()
            earlier.applied.update([-1] if verb == "apply" else [])
        elif number and (position := _position(call, int(number[1]))) is not None:
            earlier.applied.add(position)
            earlier.dropped += [] if verb == "apply" else [position]


def _position(call: Call, number: int) -> int | None:
    """Where the stash that has this number by now stood before the line."""
    left = [at for at in range(len(history.stashes(call))) if at not in call.earlier.dropped]
    return left[number] if 0 <= number < len(left) else None


def drop_stashes(call: Call, number: int | None) -> None:
    """Drop one stash, or all."""
    if not call.exists:
        call.loses(STASH_DROP)
        return
    earlier, entries, lost = call.earlier, history.stashes(call), []
    if number is not None and -1 in earlier.applied:
        earlier.applied.remove(-1)
        return
    new = len(earlier.stashed)
    if new and (number is None or number < new):
        files = Files(call)
        paths, cwd, untracked = earlier.stashed.pop()
        if untracked or files.status(files.spec(paths, cwd)):
            lost.append("the changes that this line stashes")
        else:
            new = 0  # with nothing to stash, the drop takes an older one
    for at, entry in enumerate(entries):
        if at not in earlier.dropped and (number is None or at == _position(call, number - new)):
            if at not in earlier.applied and not _is_redundant(call, entry.oid_new):
                lost.append(f'stash@{{{at}}} ("{one_line(entry.message or "", 50)}")')
            earlier.dropped.append(at)
            if number is not None:
                break
    call.loses(STASH_DROP, lost, history.stash_records(call))


def _is_redundant(call: Call, tip: pygit2.Oid) -> bool:
    """Whether all that a stash changes is also in HEAD or on the disk, as after `stash apply`."""
    head = history.commit(call, "HEAD")
    if not call.tree or not head:
        return False
    files = Files(call)
    return all(
        (file.path in head.tree and head.tree[file.path].id == file.id) or files.holds(file.path, file.id)
        for file in history.stashed_files(call, tip)
    )


def reflog(call: Call, words: list[str]) -> None:
    options = parse(words[1:], "--expire --expire-unreachable")
    times = options.values("--expire", "--expire-unreachable")
    verb = words[0] if words else ""
    if options.has("-n", "--dry-run") or verb not in ("expire", "delete", "drop"):
        return
    if verb == "expire" and all(time in _NEVER for time in times):
        return
    if not call.exists:
        call.loses(EXPIRE)
        return
    tips = history.logged(call)
    if verb == "delete":
        tips = {found.id for name in options.operands if (found := history.commit(call, name))}
    lost = history.describe(history.stranded(call, tips, {}), "that only the reflog leads to")
    # The list of stashes is a reflog too, and only the newest has a ref.
    if options.has("--all") or any("stash" in name for name in options.operands):
        older = len(history.stashes(call)) - (verb != "delete")
        lost += [f"{older} of the stashes"] if older > 0 else []
    call.loses(EXPIRE, lost, call.shared("logs") + call.own("logs"))


def prune(call: Call, words: list[str]) -> None:
    if not parse(words, "--expire").has("-n", "--dry-run"):
        _prune(call)


def gc(call: Call, words: list[str]) -> None:
    time = parse(words, long="--prune").value("--prune") or call.options.value("-c") or ""
    if re.search(r"(^|=)(now|all|0|\d+\W?(sec|min|hour).*)$", time):
        _prune(call)


def _prune(call: Call) -> None:
    if not call.exists:
        call.loses(EXPIRE)
        return
    objects = call.shared("objects")[0]
    # Commits that lost their last ref since the latest gc are loose objects.
    folders = (name for name in os.listdir(objects) if len(name) == 2)
    names = (folder + name for folder in folders for name in os.listdir(f"{objects}/{folder}") if len(name) == 38)
    loose = [pygit2.Oid(hex=name) for name in islice(names, 4 * MOST_FILES)]
    commits = [oid for oid in loose if call.repo.odb.read_header(oid)[0] == pygit2.enums.ObjectType.COMMIT]
    lost = history.describe(history.stranded(call, commits, {}, history.logged(call)), "that nothing leads to")
    call.loses(EXPIRE, lost, call.shared(""))


def rewrite(call: Call, words: list[str]) -> None:
    """filter-branch and filter-repo. What a remote has can be fetched again."""
    if not {"--dry-run", "--analyze", "--version"}.isdisjoint(words):
        return
    call.opaque()
    if not call.exists:
        call.loses("git.rewrite")
        return
    local = [name for name in call.repo.references if not name.startswith("refs/remotes/")]
    tips = [found.id for name in local if name != history.STASH and (found := history.commit(call, name))]
    unpushed = history.stranded(call, tips, dict.fromkeys([*local, "HEAD"]))
    call.loses("git.rewrite", history.describe(unpushed, "that no remote has"), call.shared(""))
