"""Kinds of accident and of false alarm that people report of command guards, each end to end in this process."""

import tempfile
import time

import pytest

import shellguard
from tests.support.command_line import shellguard as command
from tests.support.gated import contents
from tests.support.sitting import Sitting
from tests.support.verdicts import decision
from tests.support.world import git, put


@pytest.mark.parametrize(
    "line",
    [
        "cat >> docs/guide.md <<'END'\nNever type git clean -fdx here.\nEND",
        "python3 - <<'END'\nwarning = 'rm -rf $HOME ends badly'\nEND",
        "grep -rn 'chmod -R 777' . ; echo git push --force",
        "export NODE_EXTRA_CA_CERTS=certs/server.pem",
    ],
)
def test_naming_a_thing_is_not_doing_it(world, line):
    assert decision(line) == "allow"


def test_a_heredoc_for_a_shell_is_still_read(world):
    assert decision("bash <<'END'\ngit clean -fd\nEND") == "ask"


def test_temporary_files_may_go(world):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        name = folder.rpartition("/")[2]
        put(world.joinpath(folder, "out/result.txt"))
        assert decision(f"rm -f {folder}/out/*.txt") == decision(f"cd /tmp && rm -rf {name}") == "allow"


def test_a_clean_linked_work_tree_may_be_reset(world, home):
    git(world, "worktree", "add", "-q", "../other", "spike")
    assert decision("git reset --hard", cwd=home / "other") == "allow"
    put(home / "other/README.md", "edited\n")
    assert decision("git reset --hard", cwd=home / "other") == "ask"


def test_a_slow_machine_gives_the_same_verdict(world, monkeypatch):
    lines = ["n=$(git log --oneline | wc -l)", "find build -type f | xargs rm", "rm -r notes"]
    hours = iter(range(0, 10**12, 3600))
    monkeypatch.setattr(time, "monotonic", lambda: next(hours))
    assert [decision(line) for line in lines] == ["allow", "allow", "ask"]


def test_a_clone_over_a_dirty_checkout_names_what_would_go(world, home):
    [finding] = shellguard.check("rm -rf app && git clone origin.git app", home).decisive
    assert "app/.env" in finding.reason and "app/data/results.csv" in finding.reason


def test_moves_into_a_folder_that_is_not_there_are_undone(world):
    before = contents(world)
    Sitting(yolo=True).run('for note in notes/*; do mv "$note" attic; done')
    assert (world / "attic").is_file()
    command("undo", "--yes")
    assert contents(world) == before


def test_a_copy_to_another_machine_says_once_that_undo_stops_here(world):
    sitting, line = Sitting(), "scp src/main.py board.invalid:main.py"
    first, second = sitting.admit(line), sitting.admit(line)
    assert first.allowed and "undo does not cover" in first.message and not second.message
    put(world / ".shellguard.yaml", "approvals:\n  rules: [{match: 'scp *'}]\n")
    assert decision(line) == "ask"


def test_edits_of_unknown_files_anywhere_on_the_disk_cannot_be_saved(world):
    outcome = Sitting().admit('sed -i s/a/b/ /"$(cat name.txt)"')
    assert not outcome.allowed and "files.unsaved" in outcome.message


@pytest.mark.parametrize("line", ["git branch -D spike; git pack-refs --all", "git stash drop -q; git gc -q"])
def test_refs_that_a_line_also_packs_are_all_there_after_undo(world, line):
    refs = git(world, "for-each-ref")
    Sitting(yolo=True).run(line)
    command("undo", "--yes")
    assert git(world, "for-each-ref") == refs
