"""Judging one file call that the kernel gate has stopped."""

from shellguard import rules
from shellguard.disk.output import output_root
from shellguard.disk.paths import lineage, lstat
from shellguard.disk.project import temp_roots
from shellguard.effects.model import Action, FileChange
from shellguard.policy import hardline, writes
from shellguard.policy.protected import ENV, LISTED
from shellguard.policy.scene import Scene
from shellguard.policy.verdict import Finding

_GOES_WITH_FOLDER = ("guard.env_file", "guard.protected_path")


def objection(change: FileChange, scene: Scene, programs: tuple[str, ...], folders: set[str]) -> Finding | None:
    """Why this call must fail. `folders` are those that its command was allowed to take whole."""
    path = change.path
    if change.action in (Action.REPLACE, Action.EDIT) and hardline.is_disk(path):
        return Finding(rules.get("files.disk_write"), change.command, f"writes straight to the device {path}")
    finding = writes.guarded(change, scene, programs)
    is_projects = finding and (finding.rule.id in _GOES_WITH_FOLDER or path.endswith("/.shellguard.yaml"))
    if finding and not (is_projects and _goes_with_folder(change, scene, folders)):
        return finding
    if scene.safe_roots and not _is_upkeep(path, scene):
        return writes.outside_safe_root(change, scene)
    return None


def _goes_with_folder(change: FileChange, scene: Scene, folders: set[str]) -> bool:
    if change.action not in (Action.DELETE, Action.MOVE, Action.MODE):
        return False
    folder = change.path.rpartition("/")[0]
    if change.path in folders or any(place in folders for place in lineage(folder)):
        return True
    # Test runners and installers clear away their old folders, with the `.env` files that are in them.
    return change.action is Action.DELETE and (scene.scratch.is_temporary(folder) or bool(output_root(folder, True)))


def _is_upkeep(path: str, scene: Scene) -> bool:
    """No program could work under a safe root without its caches, its own store and fresh temporary files."""
    if scene.scratch.is_bookkeeping(path) or scene.protected.store_at(path) not in (None, ENV, LISTED):
        return True
    for place in lineage(path):
        if info := lstat(place):
            return place != path and place in temp_roots() or scene.session.made.covers(place, info)
    return False
