"""What git does for itself: the children that it starts, and the files that it keeps."""

import re
from collections.abc import Sequence

from shellguard.effects.model import Action
from shellguard.gate.changes import Change, Changes
from shellguard.gate.process import Process
from shellguard.gate.starts import Start

# Built-in commands that start git with arguments of their own making. An alias cannot take one of these names.
_DELEGATING = frozenset(
    "add am checkout cherry-pick clone commit diff fetch gc maintenance merge pull push rebase receive-pack remote "
    "repack reset restore revert sparse-checkout stash status switch upload-pack worktree".split()
)
_REFRESHING = ("status", "diff", "describe", "update-index")
_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_SCRATCH = re.compile(
    r"\.git/(?:.*/)?(?:[^/]*\.lock|packed-refs\.new|(?:FETCH|ORIG)_HEAD|AUTO_MERGE|COMMIT_EDITMSG|gc\.(?:pid|log)"
    r"|info/refs[^/]*|index\.stash\.\d+|objects/(?:info/(?!alternates).*|(?:[^/]+/)?\.?tmp[-_].*))$"
)
_OBJECTS = re.compile(r"\.git/(?:modules/.*/)?objects/")
_INDEX = re.compile(r"\.git/(?:(?:modules|worktrees)/.*/)?index$")


def _command(argv: Sequence[str]) -> str:
    if (name := argv[0].rpartition("/")[2]).startswith("git-"):
        return name[4:]
    words = iter(argv[1:])
    for word in words:
        if word in _WITH_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            return word
    return ""


def _is_git(process: Process) -> bool:
    return process.programs[-1].partition("-")[0] == "git"


def is_internal(start: Start, process: Process) -> bool:
    """Whether git is starting a step of its own. Until the start, a forked child still looks like its parent."""
    return start.name == "git" and _is_git(process) and _command(process.argv) in _DELEGATING


def worth_saving(changes: Changes, process: Process, saving: bool) -> Changes:
    """The changes that undo needs. `saving`: the command has a checkpoint anyway."""
    if not any(".git/" in change.path for change in changes) or not _is_git(process):
        return changes

    def matters(action: Action, path: str) -> bool:
        if _INDEX.search(path):  # it goes back with the work tree, but is no reason for a checkpoint
            return saving and _command(process.argv) not in _REFRESHING
        return not _SCRATCH.search(path) and (action in (Action.DELETE, Action.MOVE) or not _OBJECTS.search(path))

    def simplified(change: Change) -> Change:
        # Git writes a lock file and renames it into place.
        is_commit = change.destination and _SCRATCH.search(change.path)
        return Change(Action.REPLACE, change.destination) if is_commit and change.destination else change

    return [change for change in dict.fromkeys(map(simplified, changes)) if matters(change.action, change.path)]
