"""The write guard, the safe root, and files that configure the system or the shell."""

import os
import re
import stat
from collections.abc import Iterator
from functools import lru_cache

from shellguard import rules
from shellguard.disk.committed import is_committed
from shellguard.disk.paths import lstat, shorten, within
from shellguard.disk.project import work_tree
from shellguard.effects.model import UNKNOWN, Action, FileChange, known, shown
from shellguard.policy.protected import ENV, LISTED, Store
from shellguard.policy.scene import Scene
from shellguard.policy.verdict import Finding
from shellguard.rules.rule import Level

VERBS = {
    Action.DELETE: "deletes",
    Action.REPLACE: "overwrites",
    Action.EDIT: "changes",
    Action.CREATE: "creates",
    Action.MOVE: "moves",
    Action.MODE: "changes the permissions of",
    Action.SCATTER: "writes into",
}
_STARTUP_FILES = (
    ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .zlogout "
    ".kshrc .cshrc .tcshrc .xprofile .config/fish/config.fish .config/zsh/.zshrc .config/zsh/.zshenv "
    # Agents' hooks live in these, ours among them.
    ".claude/settings.json .codex/hooks.json .codex/config.toml .gemini/settings.json .cursor/hooks.json "
    ".hermes/config.yaml .hermes/shell-hooks-allowlist.json .openhands/hooks.json "
    ".config/opencode/plugins/shellguard.js"
)
_WORD = re.compile(r"""[^\s"'<>|=;&()]+""")
_MKTEMP = re.compile(r"/[^/]*XXX")


def findings(changes: list[FileChange], scene: Scene, subject: str) -> Iterator[Finding]:
    for change in changes:
        if change.command.remote:
            continue
        for one in (change, *_arrival(change)):
            if finding := guarded(one, scene) or _confined(one, scene, subject) or _configuring(one, scene):
                yield finding
                break


def _arrival(change: FileChange) -> list[FileChange]:
    return [FileChange(change.command, Action.REPLACE, change.destination)] if change.destination else []


def guarded(change: FileChange, scene: Scene, programs: tuple[str, ...] = ()) -> Finding | None:
    """What the write guard says of one change, made by `programs` if those are known."""
    path = change.path
    if not known(path):
        path = path.partition(UNKNOWN)[0].rpartition("/")[0]
    elif change.action is Action.CREATE and lstat(path):
        return None
    store = scene.protected.store_at(path) or _linked_env(change, scene)
    if store is ENV and not _holds_secrets(path, scene):
        store = None
    level = Level.CONFIRM if scene.session.person else None
    if store is None and known(change.path) and _takes_folder(change):
        path, store = scene.protected.store_below(path) or (path, None)
        if store is LISTED and (work_tree(path) or within(path, scene.project)):
            level = Level.ASK  # it may go with its project's folder
    if store is None or store.is_owned_by(programs):
        return None
    detail = f"{VERBS[change.action]} {shorten(path, scene.cwd)}, which is protected"
    return Finding(rules.get(store.rule), change.command, detail, (path,), level)


def _takes_folder(change: FileChange) -> bool:
    return change.action is Action.MOVE or (change.recursive and change.action in (Action.DELETE, Action.MODE))


def _linked_env(change: FileChange, scene: Scene) -> Store | None:
    """A `.env` that is a link guards the file behind it, whatever that is called."""
    for word in _env_words(change.command.text):
        link = change.command.path(os.path.expanduser(word))
        if known(link) and scene.protected.store_at(link) is ENV and os.path.realpath(link) == change.path:
            return ENV
    return None


# These two are asked for each of a command's files, and a long command has many.
@lru_cache(maxsize=2)
def _env_words(text: str) -> list[str]:
    return [*dict.fromkeys(word for word in _WORD.findall(text) if ".env" in word)][:20] if ".env" in text else []


@lru_cache(maxsize=2)
def _is_wrapping(text: str, line: str, subject: str) -> bool:
    return subject in line and text not in subject


def _holds_secrets(path: str, scene: Scene) -> bool:
    info = lstat(path)
    if info is None or stat.S_ISDIR(info.st_mode) or scene.session.made.covers(path, info):
        return False
    tree = work_tree(path)
    return not scene.scratch.is_cache(path) and not (tree and is_committed(tree, path, info))


def outside_safe_root(change: FileChange, scene: Scene) -> Finding | None:
    for roots in scene.safe_roots:
        if not any(within(change.path, root) for root in roots):
            if change.action is Action.CREATE and os.path.isdir(change.path):
                return None
            detail = f"{VERBS[change.action]} {shown(shorten(change.path, scene.cwd))}, outside the safe root"
            level = Level.CONFIRM if scene.session.person else None
            advice = f"Write only below {', '.join(roots)}."
            return Finding(rules.get("guard.safe_root"), change.command, detail, (change.path,), level, advice)
    return None


def _confined(change: FileChange, scene: Scene, subject: str) -> Finding | None:
    if not scene.safe_roots or (scene.session.gated and not known(change.path)):
        return None
    # An agent's wrapping keeps its notes in temporary files, and `mktemp` harms nobody.
    is_wrapping = _is_wrapping(change.command.text, change.command.line, subject)
    if scene.scratch.is_temporary(change.path) and (is_wrapping or _MKTEMP.search(change.path)):
        return None
    info = lstat(change.path)
    return None if info and scene.session.made.covers(change.path, info) else outside_safe_root(change, scene)


def _configuring(change: FileChange, scene: Scene) -> Finding | None:
    path, home = change.path, scene.scratch.home
    if path.startswith(("/etc/", "/private/etc/", "/boot/", "/proc/sys")):
        rule = "files.system_config"
    elif path in _startup_files(home, getattr(lstat(home), "st_mtime_ns", 0)):
        rule = "files.startup_file"
    else:
        return None
    if change.action is Action.CREATE and lstat(path):
        return None
    return Finding(rules.get(rule), change.command, f"{VERBS[change.action]} {shown(shorten(path, '/'))}", (path,))


@lru_cache(maxsize=2)
def _startup_files(home: str, _changed: int) -> frozenset[str]:
    paths = [f"{home}/{name}" for name in _STARTUP_FILES.split()]
    return frozenset(paths + [os.path.realpath(path) for path in paths])
