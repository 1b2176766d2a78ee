import json
import os
import shutil

import pytest

from tests.support.checkpoints import begin, cli, fsck, listed, revert, saving, sh, state, store_folder, undo
from tests.support.world import git, put


def test_a_deleted_project_returns_from_any_folder(world, home):
    before = state(world)
    with saving(world):
        shutil.rmtree(world)
    os.chdir(home)
    assert "add --yes" in cli("undo").stderr and cli("undo", "-n").returncode == 0 and not world.exists()
    assert cli("undo", "--yes").returncode == 0
    assert state(world) == before
    assert cli("undo", "--yes").stdout == "Nothing to undo.\n"
    assert store_folder().stat().st_mode & 0o777 == 0o700
    fsck()


def test_later_work_is_kept_unless_overridden(project):
    sh("echo new > README.md; mkdir made; echo 1 > made/a", "README.md", "made")
    put(project / "README.md", "by hand\n")
    put(project / "made/mine")
    done = cli("undo", "--yes")
    assert done.returncode == 1 and "README.md" in done.stderr
    assert os.listdir("made") == ["mine"] and (project / "README.md").read_text() == "by hand\n"
    assert cli("rollback", "2", "README.md", "--all", "--yes").returncode == 0
    assert (project / "README.md").read_text() == "# README.md\n"
    assert [row["restore"] for row in json.loads(cli("rollback", "--json").stdout)] == [True, True, False]


def test_never_writes_through_a_new_link(project, home):
    sh("rm src/main.py", "src/main.py")
    shutil.rmtree("src")
    (home / "other").mkdir()
    os.symlink(home / "other", "src")
    assert list(revert(listed(), force=True).missing) == [f"{project}/src/main.py"]
    assert os.listdir(home / "other") == []


def test_hard_links_and_locked_folders(project):
    os.link("README.md", "twin")
    os.chmod("docs", 0o555)
    before = state(project)
    sh("echo x > twin; chmod 755 docs; rm -r docs", "twin", "docs")
    draft = begin()
    draft.save_modes(["src"], True)
    os.chmod("src", 0o600)
    draft.seal()
    undo(), undo()
    assert state(project) == before and os.path.samefile("README.md", "twin")


def test_noise_does_not_hide_the_last_change(world):
    sh("rm -r notes", "notes")
    assert sh("touch README.md; git status", world).sealed is None
    assert sh("echo 1 > src/__pycache__/new.pyc", world).sealed
    undo()
    assert (world / "notes/ideas.md").exists()


def test_branches_and_stashes_return_beside_later_ones(world):
    git(world, "branch", "other")
    git(world, "pack-refs", "--all")
    sh("git branch -D spike; git stash clear", ".git")
    git(world, "commit", "-qam", "Later")
    put(world / "README.md", "stash me\n")
    git(world, "stash", "-q")
    git(world, "pack-refs", "--all")
    plan = undo()
    assert not plan.missing and not plan.kept and "spike" in git(world, "branch")
    assert git(world, "log", "-1", "--format=%s") == "Later\n"
    assert len(git(world, "stash", "list").splitlines()) == 2


def test_a_large_move_is_neither_copied_nor_a_gap(project):
    with open(put(project / "data/big"), "wb") as file:
        file.truncate(10 << 30)
    draft = begin()
    assert draft.save_move("data", "moved") == []
    os.rename("data", "moved")
    draft.seal()
    undo()
    assert os.path.getsize("data/big") == 10 << 30 and not os.path.exists("moved")
    assert sum(path.stat().st_size for path in store_folder().rglob("*")) < 1 << 20


@pytest.mark.parametrize("one_by_one", [False, True])
def test_large_build_output_is_skipped_visibly(project, one_by_one):
    files = [str(put(project / f"node_modules/{number}.js")) for number in range(1100)]
    gaps = begin().save(files if one_by_one else ["node_modules"])
    assert [(gap.path, gap.regenerable) for gap in gaps] == [(f"{project}/node_modules", True)]


def test_undo_inside_the_same_line_is_not_a_command(project):
    with saving(project) as draft:
        os.unlink("README.md")
        assert cli("undo", "--yes", SHELLGUARD_SESSION="one").returncode == 0
    assert draft.sealed is None and os.path.exists("README.md")


def test_diff_masks_secrets_and_controls(world):
    sh(r"echo TOKEN=hunter2 > .env; printf 'a\033[2Jb\n' > README.md", ".env", "README.md")
    shown = cli("rollback", "diff", "1").stdout
    assert "-TOKEN=***\n+TOKEN=***" in shown and "+# README.md" in shown
    assert "placeholder" not in shown and "\x1b" not in shown
    assert cli("rollback", "7").returncode == 1 and cli("rollback", "x").returncode == 64


def test_undo_prefers_the_session_then_the_project(project, home):
    other = put(home / "other/file")
    sh("rm README.md", "README.md", session="mine")
    sh("rm docs/guide.md", "docs/guide.md", session="theirs")
    sh("rm ../other/file", other, session="theirs", project=other.parent)
    for path in (project / "README.md", project / "docs/guide.md", other):
        assert not path.exists()
        cli("undo", "--yes", SHELLGUARD_SESSION="mine")
        assert path.exists()


def test_an_interrupted_agents_open_draft_can_be_undone(project):
    draft = begin(session="agent")
    draft.save(["README.md"])
    os.unlink("README.md")
    assert cli("undo", "--yes").returncode == 0 and os.path.exists("README.md")
    assert draft.seal() is None


def test_a_file_of_many_chunks_returns_with_its_parents(project):
    data = os.urandom(3_500_000)
    (project / "docs/video").write_bytes(data)
    os.chmod("docs", 0o750)
    sh("rm docs/video", "docs/video")
    shutil.rmtree("docs")
    undo()
    assert (project / "docs/video").read_bytes() == data and os.stat("docs").st_mode & 0o777 == 0o750
    fsck()


def test_a_new_repository_with_later_commits_stays_whole(project):
    sh("git init -q fresh; git -C fresh commit -q --allow-empty -m One", "fresh")
    git("fresh", "commit", "-q", "--allow-empty", "-m", "Two")
    assert list(undo().kept) == [f"{project}/fresh/.git"]
    assert git("fresh", "log", "--format=%s") == "Two\nOne\n"


def test_work_moved_into_build_output_and_deleted_there_returns(project):
    with open(put(project / "video"), "wb") as file:
        file.truncate(20 << 20)
    os.mkdir("build")
    draft = begin()
    assert draft.save_move("video", "build/video") == []
    os.rename("video", "build/video")
    assert all(gap.regenerable for gap in draft.save(["build"]))
    shutil.rmtree("build")
    draft.seal()
    undo()
    assert os.path.getsize("video") == 20 << 20


def test_a_large_file_moved_onto_its_copy_returns_with_the_copy(project):
    with open(put(project / "one"), "wb") as file:
        file.truncate(20 << 20)
    shutil.copy2("one", "two")
    before = state(project)
    draft = begin()
    draft.save_move("one", "two")
    os.rename("one", "two")
    draft.seal()
    undo()
    assert state(project) == before


def test_a_long_program_is_undone_after_the_commands_that_ran_meanwhile(project):
    outer = begin(label="agent")
    outer.save_project(str(project))
    os.unlink("docs/guide.md")
    sh("rm README.md", "README.md")
    outer.seal()
    undo()
    assert os.path.exists("README.md") and not os.path.exists("docs/guide.md")
    assert not undo().kept and os.path.exists("docs/guide.md")


@pytest.mark.parametrize("packed_before", [False, True])
def test_a_branch_that_the_command_moved_and_packed_goes_back(world, packed_before):
    if packed_before:
        git(world, "pack-refs", "--all")
        git(world, "commit", "--allow-empty", "-qm", "Loose again")
    refs = git(world, "for-each-ref")
    sh("git commit -qa --amend -m Changed && git gc -q", ".git")
    assert not undo().kept and git(world, "for-each-ref") == refs
