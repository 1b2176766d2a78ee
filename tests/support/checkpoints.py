"""Driving the checkpoint store as the guard does, and comparing trees."""

import os
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path

from shellguard import places
from shellguard.checkpoints import listing
from shellguard.checkpoints.plan import make_plan
from shellguard.checkpoints.restore import restore
from shellguard.checkpoints.store import open_store
from shellguard.config.schema import Checkpoints


def store(**limits):
    return open_store(Checkpoints(**limits))


def begin(project=None, label="command", session="one", **limits):
    project = str(project or os.getcwd())
    return store(**limits).begin(label=label, cwd=project, project=project, session=session)


@contextmanager
def saving(*paths, **details):
    """Save the paths, run the body, and seal."""
    draft = begin(**details)
    draft.gaps = draft.save(map(str, paths))
    yield draft
    draft.sealed = draft.seal()


def sh(line, *paths, **details):
    """Run a shell line in the current folder, with a checkpoint of the paths."""
    with saving(*paths, label=line, **details) as draft:
        subprocess.run(["bash", "-ec", line], check=True, capture_output=True)
    return draft


def revert(checkpoints, only=(), force=False):
    plan = make_plan(store().objects, checkpoints, [str(path) for path in only], force)
    failed = restore(store(), plan, label="undo", cwd="/", session="one")
    assert not failed, failed
    return plan


def undo(**options):
    return revert([listing.last_command(store(), "one", "/nowhere")], **options)


def listed():
    return list(listing.checkpoints(store()))


def state(root, times=True):
    """Everything that a restore must bring back. The times of folders follow their content, so are left out."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (os.path.join(folder, name) for name in folders + files):
            info = os.lstat(path)
            detail = None
            if stat.S_ISLNK(info.st_mode):
                detail = os.readlink(path)
            elif stat.S_ISREG(info.st_mode):
                detail = (Path(path).read_bytes(), times and info.st_mtime_ns)
            found[os.path.relpath(path, root)] = (info.st_mode, info.st_uid, info.st_gid, detail)
    return found


def store_folder():
    return places.state_dir() / "checkpoints"


def fsck():
    done = subprocess.run(["git", "--git-dir", store_folder(), "fsck", "--strict"], capture_output=True, text=True)
    assert done.returncode == 0 and "warning" not in done.stderr and "error" not in done.stderr, done.stderr


def cli(*arguments, cwd=None, **environ):
    return subprocess.run(
        ["shellguard", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environ,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
