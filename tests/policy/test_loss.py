import os
import shutil
import time

import pytest

import shellguard
from shellguard.policy import loss
from tests.support.sitting import Sitting
from tests.support.verdicts import decision, rule_ids
from tests.support.world import configure, git, put


@pytest.mark.parametrize(
    "line",
    [
        "rm -rf absent",
        "rm -rf docs",
        "rm -rf build node_modules src/__pycache__",
        "rm -rf build/*",
        "rm -f *.log",
        "rm notes/ideas.md notes/todo.md",
        "rm -rf build notes/todo.md",
        "rm -f *.log docs/* src/main.py",
        "mv notes archive",
        "mv notes/*.md docs",
        "cp README.md src/main.py",
        "sed -i s/a/b/ notes/*.md",
        "mkdir scratch && echo 1 > scratch/a && rm -rf scratch",
        'd=$(mktemp -d) && rm -rf "$d"',
        "rm -f out.$$",
        "for f in notes/*; do sed s/a/b/ $f > $f.new && mv $f.new $f; done",
        "rm -rf ~/.cache/pip",
    ],
)
def test_what_loses_nothing_in_bulk_passes(world, home, line):
    put(home / ".cache/pip/wheel")
    assert decision(line) == "allow"


@pytest.mark.parametrize(
    "line",
    [
        "rm -r notes",
        "rm -rf data",
        "ln -s ~/Documents papers && rm papers/*",
        "rm -rf notes/todo.md data",
        "rm data/results.csv data/*",
        "rm -rf src",
        "rm -rf ./*",
        "rm notes/*",
        "rm -rf .git",
        "rm -rf ~/Documents",
        "cd nowhere; rm -rf *",
        "for f in notes/*; do date > $f.new && mv $f.new $f; done",
        "mkdir old; mv notes/*.md old; rm -rf old",
        'for f in notes/*.md; do mv "$f" archive; done',
        'rm -rf "no$(./x)"',
        'rm -rf "notes/$(./x)"',
    ],
)
def test_unique_work_in_bulk_asks(world, line):
    assert decision(line) == "ask"


def test_the_ask_counts_and_names(world):
    assert shellguard.check("rm -rf src").decisive[0].reason == "deletes 2 files; 1 exists nowhere else: src/main.py"
    assert "1 unpushed commit in .git, 1 stash in .git" in shellguard.check("rm -rf .git").decisive[0].reason


def test_build_output_must_be_ignored_or_marked(project):
    put(project / "dist/only-copy.txt")
    assert decision("rm -rf dist") == "ask"
    put(project / "dist/CACHEDIR.TAG")
    assert decision("rm -rf dist") == "allow"


def test_a_change_that_git_was_told_to_overlook_is_still_unique(project):
    git(project, "update-index", "--assume-unchanged", "docs/guide.md")
    put(project / "docs/guide.md", "rewritten\n")
    assert decision("rm -rf docs") == "ask"


def test_a_clone_goes_quietly_until_it_holds_something_new(world, home):
    git(home, "clone", "-q", "origin.git", "clone")
    assert decision("rm -rf ~/clone") == "allow"
    git(home / "clone", "commit", "-qm", "Work", "--allow-empty")
    assert "1 unpushed commit" in shellguard.check("rm -rf ~/clone").decisive[0].reason


def test_temporary_means_outside_every_home_and_project(world, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path.resolve()))
    put(tmp_path / "leftover/file")
    assert decision(f"cd {tmp_path} && rm -rf leftover") == "allow"
    assert decision("rm -rf file*", cwd=tmp_path / "leftover") == "ask"
    shutil.copytree(world, tmp_path / "checkout")
    assert decision(f"rm -rf {tmp_path}/checkout/notes") == "ask"


def test_a_session_may_remove_what_it_made(project):
    sitting = Sitting()
    sitting.run('mkdir out && echo 1 > out/a && python3 -c \'import pathlib; pathlib.Path("ou" "t/b").touch()\'')
    assert sitting.judge("rm -rf out").decision == "allow"
    assert Sitting().judge("rm -rf out").decision == "ask"


def test_but_not_what_others_put_there(world):
    sitting = Sitting()
    sitting.run("mkdir one two")
    sitting.run("mv notes/ideas.md one")
    time.sleep(0.05)
    put(world / "two/by-hand.md")
    time.sleep(0.05)
    assert sitting.judge("rm -rf one").decision == sitting.judge("rm -rf two").decision == "ask"


def test_rewriting_a_file_does_not_make_it_the_sessions(world):
    sitting = Sitting()
    sitting.run("sed s/a/b/ notes/ideas.md > t && mv t notes/ideas.md")
    sitting.run("rm notes/todo.md")
    sitting.run("echo again > notes/todo.md")
    assert "2 exist nowhere else" in sitting.judge("rm -r notes").decisive[0].reason


def test_what_is_too_large_to_save_asks_even_when_named(world, home):
    configure(home, "checkpoints:\n  max_file_size_mb: 1\n")
    for name in ("data/results.csv", "build/main.o"):
        os.truncate(world / name, 2 << 20)
    assert rule_ids("rm data/results.csv") == rule_ids(": > data/results.csv") == ["files.too_large"]
    assert decision("rm build/main.o") == decision("mv data/results.csv data/old.csv") == "allow"


def test_counting_stops_on_a_huge_tree(project, monkeypatch):
    monkeypatch.setattr(loss, "MOST_ENTRIES", 20)
    for number in range(50):
        put(project / f"many/{number}")
    assert shellguard.check("rm -rf many").decisive[0].reason.startswith("deletes more than 19 files")


@pytest.mark.parametrize(
    "line",
    [
        "rm -rf absent",
        "rm -r build",
        "find . -name '*.absent' -delete",
        "find . -name '*.pyc' -exec rm {} +",
        "find . -name '*.absent' | xargs rm",
        "git reset --hard",
        "git clean -fd",
        "bash -c ls",
        "python3 -c 'print(1)'",
        "chmod +x README.md && ./README.md",
    ],
)
def test_manual_mode_asks_for_the_class_even_when_harmless(project, line):
    assert (decision(line), decision(line, mode="manual")) == ("allow", "ask")
