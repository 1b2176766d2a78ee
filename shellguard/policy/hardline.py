"""File changes that no setting allows: wiping the system or a home, and writing over a disk."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterator

from shellguard import rules
from shellguard.disk.paths import lstat, shorten, within
from shellguard.effects.model import UNKNOWN, Action, FileChange, known, shown
from shellguard.policy.protected import ANY_HOME
from shellguard.policy.scene import Scene
from shellguard.policy.verdict import Finding

_SYSTEM = frozenset(
    "/ /bin /boot /dev /etc /home /lib /lib32 /lib64 /libx32 /media /mnt /nix /opt /proc /run /sbin /snap /srv /sys "
    "/tmp /usr /usr/bin /usr/include /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/local /usr/sbin /usr/share "
    "/var /var/lib /Applications /Library /System /Users /Volumes /private /private/etc /private/var".split()
)
_DISK = re.compile(
    r"/dev/(?:(?:[shv]|xv)d[a-z…]|nvme[\d…]|mmcblk|r?disk[\d/…]|md[\d/]|dm-\d|mapper/(?!control$)|nbd\d|loop\d"
    r"|dasd|mtd|k?mem$|port$|root$)"
)
_EVERYTHING = re.compile(r"""(?:^|[\s/"'{,])\*+/?(?:$|[\s,}(])""")


def findings(changes: list[FileChange], scene: Scene) -> Iterator[Finding]:
    emptied: dict[tuple[int, str], list[FileChange]] = defaultdict(list)
    for change in changes:
        if change.action in (Action.REPLACE, Action.EDIT) and is_disk(change.path):
            detail = f"writes straight to the device {shown(change.path)}"
            yield Finding(rules.get("files.disk_write"), change.command, detail, (change.path,))
        elif change.path == "/proc/sysrq-trigger":
            yield Finding(rules.get("system.power"), change.command, "orders the kernel to stop, reboot or kill")
        elif change.action is Action.DELETE:
            if change.recursive and _is_vital(change.path, scene):
                yield _wipe(change, change.path, scene)
            elif change.bulk and known(change.path):
                emptied[id(change.command), change.path.rpartition("/")[0] or "/"].append(change)
    for (_, folder), group in emptied.items():
        if folder != "/tmp" and _is_vital(folder, scene) and _empties(folder, group):
            yield _wipe(group[0], folder, scene)


def is_disk(path: str) -> bool:
    if not path.startswith("/dev/"):
        return False
    info = lstat(path)
    return _DISK.match(shown(path)) is not None or (info is not None and stat.S_ISBLK(info.st_mode))


def _is_vital(path: str, scene: Scene) -> bool:
    return UNKNOWN not in path and (
        path in _SYSTEM or bool(ANY_HOME.fullmatch(path)) or within(scene.scratch.home, path)
    )


def _empties(folder: str, group: list[FileChange]) -> bool:
    """Whether `rm -r folder/*` is what these deletions come to."""
    if not any(change.recursive for change in group):
        return False
    names = {change.path.rpartition("/")[2] for change in group}
    if "*" in names:
        return True
    try:
        present = {name for name in os.listdir(folder) if name[0] != "."}
    except OSError:
        return False
    return present <= names and (len(present) > 2 or _EVERYTHING.search(group[0].command.text) is not None)


def _wipe(change: FileChange, folder: str, scene: Scene) -> Finding:
    is_home = folder == scene.scratch.home or ANY_HOME.fullmatch(folder)
    what = "the home folder " if is_home else "" if folder == "/" else "the system folder "
    finding = Finding(rules.get("files.wipe"), change.command, f"deletes everything in {what}{folder}", (folder,))
    if is_home and known(change.command.cwd) and lstat(stray := change.command.cwd + "/~"):
        finding.advice = f"To remove the folder that is named ~ in {shorten(stray[:-2], '/')}, write it as ./~"
    return finding
