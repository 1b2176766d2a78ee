"""Commits and refs: which commits a change would leave with nothing that leads to them."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice

import pygit2

from shellguard.effects.git.call import Call
from shellguard.effects.model import known
from shellguard.text import count, one_line

# Only together: a `git gc` later in the line moves every ref from the one to the other.
_ALL_REFS = ("refs", "packed-refs")
_MOST_COMMITS = 1000
STASH = "refs/stash"


def head_ref(call: Call) -> str:
    """The branch that is checked out at this point of the line, or HEAD if there is none."""
    if call.earlier.head:
        return call.earlier.head
    target = call.repo.references["HEAD"].target
    return target if isinstance(target, str) else "HEAD"


def commit(call: Call, revision: str) -> pygit2.Commit | None:
    """The commit that a revision names at this point of the line."""
    if not known(revision):
        return None
    revision = "@{-1}" if revision == "-" else revision
    name = revision.partition("~")[0].partition("^")[0]
    refs = call.earlier.refs
    ref = head_ref(call) if name in ("HEAD", "@") else name if name in refs else f"refs/heads/{name}"
    if ref in refs or name in ("HEAD", "@"):
        revision = f"{refs.get(ref, ref)}{revision[len(name) :]}"
    try:
        return call.repo.revparse_single(revision).peel(pygit2.Commit)
    except (KeyError, ValueError, pygit2.GitError):
        return None


def stashes(call: Call) -> list[pygit2.RefLogEntry]:
    return list(call.repo.references[STASH].log()) if STASH in call.repo.references else []


def stashed_files(call: Call, tip: pygit2.Oid) -> list[pygit2.DiffFile]:
    """The files whose content a stash holds."""
    stashed = call.repo[tip].peel(pygit2.Commit)
    diffs = [base.tree.diff_to_tree(stashed.tree) for base in stashed.parents[:1]]
    diffs += [untracked.tree.diff_to_tree(swap=True) for untracked in stashed.parents[2:]]
    return [delta.new_file for diff in diffs for delta in diff.deltas if delta.status_char() != "D"]


def stash_records(call: Call) -> list[str]:
    return call.shared(f"logs/{STASH}", *_ALL_REFS)


def _keepers(call: Call, changes: Mapping[str, pygit2.Oid | None]) -> set[pygit2.Oid]:
    """Where refs and stashes lead once the changes are made."""
    refs = {**call.earlier.refs, **changes}
    tips = {tip for tip in refs.values() if tip}
    tips.update(found.id for name in call.earlier.kept if (found := commit(call, name)))
    for ref in call.repo.references.iterator():
        if ref.name not in refs and not isinstance(ref.target, str):
            tips.add(ref.target)
    if STASH not in refs:
        tips.update(entry.oid_new for entry in stashes(call))
    if "HEAD" not in refs and head_ref(call) == "HEAD":
        tips.add(pygit2.Oid(hex=str(call.repo.head.target)))
    return tips


def stranded(
    call: Call, tips: Iterable[pygit2.Oid], changes: Mapping[str, pygit2.Oid | None], also: Iterable[pygit2.Oid] = ()
) -> list[pygit2.Commit]:
    """The commits at and behind `tips` that no ref reaches after the changes, nor anything in `also`."""
    keepers = _keepers(call, changes).union(also)
    walker, pushed = call.repo.walk(None), False
    for tip in set(tips) - keepers:
        # A tag may lead to a blob, and a reflog to a commit that is long gone.
        with suppress(KeyError, ValueError, pygit2.GitError):
            walker.push(tip)
            pushed = True
    if not pushed:
        return []
    for tip in keepers:
        with suppress(KeyError, ValueError, pygit2.GitError):
            walker.hide(tip)
    return list(islice(walker, _MOST_COMMITS))


def describe(commits: list[pygit2.Commit], where: str) -> list[str]:
    if not commits:
        return []
    subject = one_line(commits[0].raw_message.decode(errors="replace").partition("\n")[0], 50)
    more = " or more" if len(commits) == _MOST_COMMITS else ""
    return [f'{count(len(commits), "commit")}{more} {where} ("{subject}"{", ..." if commits[1:] else ""})']


def move_refs(call: Call, changes: Mapping[str, pygit2.Oid | None]) -> tuple[list[str], list[str]]:
    """Note that refs move or go. Gives what that loses, in words, and the files that hold those refs."""
    lost, save = [], call.shared(*_ALL_REFS)
    for ref, new in changes.items():
        old = commit(call, ref)
        if old and not (new and (new == old.id or call.repo.descendant_of(new, old.id))):
            name = ref.removeprefix("refs/").partition("/")[2] or ref
            lost += describe(stranded(call, [old.id], changes), f"on {one_line(name)}")
        if known(ref):
            save += (call.own if ref == "HEAD" else call.shared)(ref, f"logs/{ref}")
    call.earlier.refs.update(changes)
    return lost, save


def logged(call: Call) -> set[pygit2.Oid]:
    """Every commit that a reflog names."""
    refs = ["HEAD", *(name for name in call.repo.references if os.path.exists(call.shared(f"logs/{name}")[0]))]
    return {tip for ref in refs for entry in call.repo.references[ref].log() for tip in (entry.oid_old, entry.oid_new)}


def exists(call: Call, ref: str) -> bool:
    """Whether the ref is there before the line runs."""
    return known(ref) and pygit2.reference_is_valid_name(ref) and ref in call.repo.references
