import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from shellguard.checkpoints import objects, usage
from shellguard.checkpoints import store as stores
from shellguard.checkpoints.forget import clear, forget
from shellguard.checkpoints.prune import prune
from tests.support.checkpoints import begin, cli, fsck, listed, revert, saving, sh, state, store, store_folder, undo
from tests.support.world import put

KILLED = """
import itertools, os, shutil, sys
from shellguard.checkpoints.store import open_store
from shellguard.config.schema import Checkpoints
calls, write = itertools.count(), os.write
def dying(fd, data):
    if next(calls) == int(sys.argv[1]):
        write(fd, data[: len(data) // 2])
        os.kill(os.getpid(), 9)
    return write(fd, data)
os.write = dying
draft = open_store(Checkpoints()).begin(label="rm", cwd=os.getcwd(), project=os.getcwd(), session="one")
draft.save(["docs"])
shutil.rmtree("docs")
draft.seal()
"""


def test_a_kill_at_any_write_loses_nothing(project, home, monkeypatch):
    before = state(project / "docs")
    for number in range(1, 13):
        monkeypatch.setenv("SHELLGUARD_HOME", str(home / f"store{number}"))
        assert subprocess.run([sys.executable, "-c", KILLED, str(number)]).returncode in (0, -signal.SIGKILL)
        if not os.path.exists("docs"):
            undo()
        assert state(project / "docs") == before
        assert sh(f"echo {number} > next", "next").sealed
    fsck()


def test_a_full_disk_is_an_error_and_passes(project, monkeypatch):
    def full(fd, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    sh("rm README.md", "README.md")
    draft = begin()
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(objects, "write_all", full)
        draft.save(["src"])
    assert draft.save(["src"]) == [] and draft.seal() is None
    undo()
    assert os.path.exists("README.md")


def test_what_cannot_be_saved_is_a_gap(project):
    put(project / "big", "x" * 5000)
    assert [gap.regenerable for gap in begin(max_file_size_mb=0.001).save(["big"])] == [False]
    assert "max_total_size_mb" in begin(max_total_size_mb=0.001).save(["big"])[0].reason
    assert begin().save_project(os.environ["HOME"])
    os.chmod("big", 0)
    if not os.access("big", os.R_OK):  # root reads anything
        assert "cannot be read" in begin().save(["big"])[0].reason


def test_twenty_shells_with_prunes_and_restores_between(project):
    def shell(number):
        path = put(project / f"f{number}", f"{number}\n" * 3000)
        with saving(path, label=str(number)):
            path.unlink()
        if number % 5 == 0:
            prune(store())
        revert([found for found in listed() if found.label == str(number)])
        return path.read_text() == f"{number}\n" * 3000

    with ThreadPoolExecutor(20) as pool:
        assert all(pool.map(shell, range(20)))
    fsck()


@pytest.mark.parametrize("limits", [{"max_snapshots": 4}, {"max_total_size_mb": 0.5}])
def test_the_last_copy_is_evicted_last(project, limits):
    sh("rm README.md", "README.md")
    for number in range(10):
        with saving("blob", label=str(number)):
            (project / "blob").write_bytes(os.urandom(100_000))
    assert prune(store(**limits)).freed > 400_000
    assert [listed()[0].label, listed()[-1].label] == ["9", "rm README.md"]
    assert sum(path.stat().st_size for path in store_folder().glob("objects/*/*")) < 0.5 * 2**20
    fsck()


def test_growth_starts_a_prune_in_the_background(project, monkeypatch):
    started = []
    monkeypatch.setattr(usage, "start_prune", lambda *arguments: started.append(arguments))
    for number in range(3):
        sh(f"echo {number} > a", "a", max_snapshots=2)
    assert len(started) == 1
    argv = [sys.executable, "-m", "shellguard.checkpoints.prune", store_folder(), '{"max_snapshots": 2}']
    subprocess.run(argv, check=True)
    assert len(listed()) == 2


def test_forget_and_clear_remove_content_from_disk(project):
    put(project / "key", "very private\n")
    still_open = begin()
    still_open.save_project(str(project))
    sh("rm key README.md", "key", "README.md")
    assert forget(store(), f"{project}/key").versions == 1
    still_open.seal()
    assert not any(b"very private" in path.read_bytes() for path in store_folder().rglob("*") if path.is_file())
    fsck()
    assert list(undo().missing) == [f"{project}/key"] and os.path.exists("README.md")
    assert "~/app" in cli("checkpoints").stdout
    assert clear(store()) == 3 and not list(store_folder().glob("objects/*/*"))


def test_a_dead_owners_draft_keeps_what_changed_long_after(project, monkeypatch):
    draft = begin()
    draft.save(["README.md", "docs"])
    os.unlink("docs/guide.md")
    put(project / "README.md", "by hand\n")
    put(project / "docs/mine")
    draft._open.close(remove=False)
    monkeypatch.setattr(stores, "_GRACE_NS", -(10**9))
    assert list(undo().kept) == [f"{project}/README.md"]
    assert sorted(os.listdir("docs")) == ["guide.md", "mine"]


def test_damaged_content_fails_aloud_and_can_be_tried_again(project):
    sh("echo new > README.md", "README.md")
    blob = store().objects.path(objects.object_id(b"# README.md\n"))
    os.rename(blob, "aside")
    done = cli("undo", "--yes")
    assert done.returncode == 1 and "could not restore README.md" in done.stderr
    assert (project / "README.md").read_text() == "new\n"
    os.rename("aside", blob)
    assert cli("undo", "--yes").returncode == 0 and (project / "README.md").read_text() == "# README.md\n"


def test_a_later_format_is_refused(project):
    sh("rm README.md", "README.md")
    (store_folder() / "format").write_text("2\n")
    assert "format '2'" in cli("undo", "--yes").stderr


def test_an_object_that_was_cut_short_is_stored_again(project):
    sh("true", "README.md")
    os.truncate(store().objects.path(objects.object_id(b"# README.md\n")), 9)
    sh("rm README.md", "README.md")
    undo()
    assert (project / "README.md").read_text() == "# README.md\n"
