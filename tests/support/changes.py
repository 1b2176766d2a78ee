"""What a line is read to do to files, and what it really does."""

import os
import shutil
import stat
import subprocess

import pytest

from shellguard.disk.paths import shorten, within
from shellguard.effects.model import Action, FileChange, GitLoss, Risk, Shell, shown
from shellguard.effects.walk import read


def effects(line, kind):
    reading = read(line, Shell(os.getcwd(), dict(os.environ)))
    assert reading.parsed
    return [effect for effect in reading.effects if isinstance(effect, kind)]


def changes(line):
    """In short: "delete notes/ *" is recursive and in bulk."""

    def short(path):
        return shown(shorten(path, os.getcwd())) if path != os.getcwd() else "."

    return [
        f"{change.action.value} {short(change.path)}{'/' * change.recursive}"
        + (f" to {short(change.destination)}" if change.destination else "")
        + " *" * change.bulk
        for change in effects(line, FileChange)
    ]


def risks(line):
    return [risk.rule for risk in effects(line, Risk)]


def sh(line):
    subprocess.run(["bash", "-ec", line], check=True, capture_output=True, stdin=subprocess.DEVNULL)


def snapshot(folder):
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in folders + files):
            mode = os.lstat(path).st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else None
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[path] = (mode, content)
    return found


def _covers(change, path, before, after):
    if change.action is Action.CREATE:
        return path not in before and within(path, change.path)
    if change.action is Action.MOVE:
        return within(path, change.path) or (path not in before and within(path, change.destination))
    if change.action is Action.MODE and before.get(path, "?")[1] != after.get(path, "!")[1]:
        return False
    if change.recursive or change.action is Action.SCATTER:
        return within(path, change.path)
    # Folders come and go with the files in them.
    is_folder = stat.S_ISDIR((before.get(path) or after[path])[0])
    return path == change.path or (is_folder and within(change.path, path))


def run_and_compare(line, folder, ignore=lambda path: False, exact=True):
    """Run the line for real, and fail if it changes a file that was not foreseen, or spares one said to go."""
    if not shutil.which(program := line.split()[0]):
        pytest.skip(f"{program} is not installed")
    foreseen, saved = effects(line, FileChange), [path for loss in effects(line, GitLoss) for path in loss.save]
    before = snapshot(folder)
    subprocess.run(["bash", "-c", line], capture_output=True, stdin=subprocess.DEVNULL, timeout=120)
    after = snapshot(folder)
    changed = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
    missed = [
        path
        for path in changed
        if not ignore(path)
        and not any(within(path, place) for place in saved)
        and not any(_covers(change, path, before, after) for change in foreseen)
    ]
    assert not missed, (line, missed)
    spared = [
        change.path for change in foreseen if change.bulk and change.path in before and change.path not in changed
    ]
    assert not (exact and spared), (line, spared)
    return changed
