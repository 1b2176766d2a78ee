"""Random trees, damaged by random commands, must come back exactly."""

import os
import random
import shutil
from contextlib import suppress

import pytest

from shellguard.checkpoints import draft as drafts
from shellguard.checkpoints.budget import Allowance
from tests.support.checkpoints import begin, fsck, listed, revert, state, undo

NAMES = ["a", "b", "c", ".git", "two words", "line\nend", "-rf", "é", os.fsdecode(b"\xff\xfe"), "git~1"]
SEEDS = int(os.environ.get("PROPERTY_SEEDS", "10"))


def grow(rng, path, depth):
    kind = rng.choice(["file"] * 4 + ["folder"] * 2 * depth + ["link", "fifo"])
    if kind == "folder":
        os.mkdir(path, rng.choice([0o755, 0o700, 0o750]))
        for name in rng.sample(NAMES, rng.randint(0, 4)):
            grow(rng, f"{path}/{name}", depth - 1)
    elif kind == "link":
        os.symlink(rng.choice(NAMES), path)
    elif kind == "fifo":
        os.mkfifo(path)
    else:
        with open(path, "xb") as file:
            file.write(rng.randbytes(rng.choice([0, 3, 3, 500])))
        os.chmod(path, rng.choice([0o644, 0o600, 0o755]))


def pick(rng, root):
    """A path that exists, or a free one in a folder that does."""
    folders, paths = [root], []
    for folder in folders:
        for name in sorted(os.listdir(folder)):
            paths.append(path := f"{folder}/{name}")
            if os.path.isdir(path) and not os.path.islink(path):
                folders.append(path)
    return rng.choice(paths) if paths and rng.random() < 0.75 else f"{rng.choice(folders)}/{rng.choice(NAMES)}"


def remove(path, tell):
    if os.path.isdir(path) and not os.path.islink(path):
        for name in sorted(os.listdir(path)):
            remove(f"{path}/{name}", tell)
        tell(path)
        os.rmdir(path)
    else:
        tell(path)
        os.unlink(path)


def damage(rng, root, note):
    """One random command. It tells `note` what it is about to do, as the kernel gate would."""
    path, action = pick(rng, root), rng.choice(["remove", "write", "move", "move", "move", "chmod", "make"])
    with suppress(OSError):
        if action == "remove":
            remove(path, lambda inner: note("save", [inner]))
        elif action == "move":
            other = pick(rng, root)
            note("save_move", path, other)
            os.rename(path, other)
        elif action == "make" and not os.path.lexists(path):
            note("save", [path])
            grow(rng, path, 2)
        elif os.path.islink(path):
            pass
        elif action == "chmod":
            note("save_modes", [path], False)
            os.chmod(path, rng.choice([0o777, 0o711]))
        elif os.path.isfile(path):
            note("save", [path])
            with open(path, "r+b") as file:
                file.write(rng.randbytes(3))


def run_command(seed, root, style):
    """`gate`: each call is told just before it. `line`: all are told before any. `project`: none is told."""
    draft = begin(root)

    def tell(method, *arguments):
        assert getattr(draft, method)(*arguments) == []

    def play(folder, note):
        rng = random.Random(seed)
        for _ in range(rng.randint(1, 8)):
            damage(rng, folder, note)

    if style == "project":
        tell("save_project", root)
    if style == "line":
        twin = root + "-twin"
        shutil.copytree(root, twin, symlinks=True, copy_function=copy_any)

        def translate(value):
            if isinstance(value, list):
                return [translate(item) for item in value]
            return root + value[len(twin) :] if isinstance(value, str) else value

        calls = []
        play(twin, lambda method, *arguments: calls.append((method, *map(translate, arguments))))
        shutil.rmtree(twin)
        # Seen from before the line, a path may lead through a link that the line replaces first.
        if any(os.path.realpath(os.path.dirname(path)) != os.path.dirname(path) for path in paths_in(calls)):
            tell("save", [root])
        for call in calls:
            tell(*call)
    play(root, tell if style == "gate" else lambda *call: None)
    return draft.seal()


def paths_in(calls):
    for _, first, *rest in calls:
        yield from first if isinstance(first, list) else [first, *rest]


def copy_any(source, destination):
    return shutil.copy2(source, destination) if os.path.isfile(source) else os.mkfifo(destination)


@pytest.mark.parametrize("style", ["gate", "line", "project"])
@pytest.mark.parametrize("moves_are_large", [False, True])
def test_undo_and_rollback_are_exact(home, monkeypatch, style, moves_are_large):
    if moves_are_large:
        monkeypatch.setattr(drafts, "Allowance", lambda: Allowance(0, 0))
    for seed in range(SEEDS):
        monkeypatch.setenv("SHELLGUARD_HOME", f"{home}/store{seed}")
        rng, root = random.Random(seed), f"{home}/tree{seed}"
        os.mkdir(root)
        for name in rng.sample(NAMES, 5):
            grow(rng, f"{root}/{name}", 3)
        states = [state(root)]
        for number in range(3):
            if run_command(f"{seed} {number}", root, style):
                states.append(state(root))
            else:
                assert state(root, times=False).keys() == states[-1].keys(), seed
                states[-1] = state(root)
        if len(states) == 1:
            continue
        # A command that changed only times leaves no checkpoint, so times are exact only without one.
        same = (lambda found: found) if len(states) == 4 else without_times

        revert(listed())
        assert same(state(root)) == same(states[0]), seed
        if listed()[0].restore:
            revert(listed()[:1])
            assert same(state(root)) == same(states[-1]), seed
            for expected in states[-2::-1]:
                plan = undo()
                assert (same(state(root)), plan.kept, plan.missing) == (same(expected), {}, {}), seed
    fsck()


def without_times(found):
    return {path: (*row[:3], row[3][0] if isinstance(row[3], tuple) else row[3]) for path, row in found.items()}
