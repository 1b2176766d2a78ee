"""git: verdicts that depend on what there is to lose, and effects that agree with real git."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from shellguard.effects.model import Fetch, GitLoss, Opaque
from tests.support.changes import changes, effects, risks, run_and_compare, sh
from tests.support.verdicts import decision
from tests.support.world import git, put


def lost(line):
    return [what for loss in effects(line, GitLoss) for what in loss.lost]


def compare(line, folder, exact=True):
    """git adds objects, and refreshes the index, in ways that undo has no need to revert."""
    spare = ("/ORIG_HEAD", "/.git/index", "/.git/logs/refs/heads", "/.git/worktrees", "/.git/rr-cache")
    return run_and_compare(line, folder, lambda path: path.endswith(spare) or "/.git/objects" in path, exact)


def expect(expected, *lines):
    assert {line: decision(line) for line in lines} == dict.fromkeys(lines, expected)


CONFLICT = "git commit -qam Ours; git switch -q spike; echo theirs > src/main.py; git commit -qam Theirs"
DISCARDS = [
    "git reset --hard",
    "git reset -q --ha HEAD",
    "git checkout .",
    "git checkout -- src",
    "git checkout src/main.py",
    "git checkout HEAD -- '*.py'",
    "git checkout -f",
    "git checkout --force spike",
    "git checkout -fb other",
    "git restore src/main.py",
    "git restore -s HEAD -W :/ ':!docs'",
    "git restore --staged --worktree .",
    "git -C src restore main.py",
    "git -C src -C ../docs restore ../src",
    "git switch -f main",
    "git switch --discard-changes spike",
    "git rm -rf src",
    "git read-tree -u --reset HEAD",
    "git checkout-index -af",
    "git --git-dir=.git --work-tree=. reset --hard",
    "git -c alias.wipe='reset --hard' wipe",
    "git -c alias.wipe='!git checkout' wipe .",
    "git diff --name-only | xargs git checkout --",
    "git diff | git apply -R",
    "git checkout $(git ls-files -m)",
    "echo src | git restore --pathspec-from-file=-",
]


def test_every_way_of_discarding_depends_only_on_the_work(world):
    expect("ask", *DISCARDS)
    git(world, "commit", "-qam", "Save")
    expect("allow", *DISCARDS)


@pytest.mark.parametrize(
    "line",
    [
        *DISCARDS,
        "git reset --hard spike",
        "git checkout spike -- .",
        "git restore --source=spike .",
        "git checkout -B spike",
        "git branch -D spike",
        "git branch -M main spike",
        "git branch -f spike",
        "git update-ref -d refs/heads/spike",
        "git stash drop",
        "git stash clear",
        "git reflog expire --expire=now --all",
        "git gc -q --prune=now",
        "git rm -r docs",
        "git mv src/util.py docs",
    ],
)
def test_real_git_changes_nothing_else(world, line):
    assert compare(line, world)


def test_what_loses_nothing_never_asks(world):
    expect(
        "allow",
        "git checkout spike",
        "git checkout -",
        "git checkout -b new origin/main",
        'git checkout "$(some-branch)"',
        "git checkout -- src/util.py docs",
        "git restore ':!src/main.py'",
        "git restore --staged .",
        "git reset",
        "git reset --soft HEAD~1",
        "git reset --keep HEAD",
        "git clean -ndx",
        "git clean -d",
        "git clean -f",
        "git rm --cached -rf src",
        "git rm -r src",
        "git commit -am 'git reset --hard'",
        "git stash -u",
        "git stash pop",
        "git rebase spike",
        "git merge spike",
        "git merge --abort",
        "git gc",
        "git reset --help",
        "git branch -d spike",
        "git branch -m spike other",
        "git tag -d absent",
        "git -C absent reset --hard",
        "git clone ../origin.git copy && cd copy && git reset --hard && git clean -fdx",
    )


def test_earlier_commands_of_the_line_count(world):
    expect(
        "allow",
        "git stash && git reset --hard",
        "git stash push src/main.py && git checkout .",
        "git add -A && git commit -m Save && git checkout .",
        "git add . && git commit -m Save && git clean -fd",
        "git commit -am Save && git reset --hard",
        "git branch keep spike && git branch -D spike",
        "git push origin spike && git branch -D spike",
        "git stash && git stash apply && git stash drop",
    )
    expect(
        "ask",
        "git stash && git clean -fd",
        "git stash -u && git clean -fdX data",
        "git stash push docs && git checkout .",
        "git stash && git stash pop && git reset --hard",
        "git stash && git stash drop",
        "git stash pop && git checkout src/util.py",
        "git add docs && git commit -m Save && git checkout .",
        "git commit -am Save && git reset --hard origin/main",
        "git add -A && git reset --hard",
        "git add src && git checkout HEAD .",
        "git branch keep spike && git branch -D spike && git branch -D keep",
        "git stash && git checkout spike && git reset --hard HEAD~1",
    )


def test_commits_are_lost_only_if_nothing_else_reaches_them(world):
    assert lost("git branch -D spike") == ['1 commit on spike ("Try an idea")']
    assert lost('git branch -D "$(pick)"') == ['1 commit on spike ("Try an idea")']
    git(world, "tag", "-am", "Note", "v1", "spike")
    assert lost("git branch -D spike") == lost("git tag -d v1") == []
    assert lost("git tag -d v1; git branch -D spike")
    git(world, "commit", "-qam", "Second")
    assert lost("git reset --hard HEAD~1") == ['1 commit on main ("Second")']
    assert lost("git reset HEAD~1 && git reset --hard")
    git(world, "push", "-q")
    expect("allow", "git reset --hard HEAD~1")
    assert changes("git reset --hard HEAD~1") == ["replace src/main.py"]


def test_staged_content_that_is_nowhere_else(world):
    git(world, "add", "src/main.py")
    expect("allow", "git checkout .")
    git(world, "restore", "-s", "HEAD", "src/main.py")
    assert lost("git reset --hard") == lost("git checkout HEAD src") == ["staged changes to src/main.py"]
    assert lost("git checkout .") == []


def test_an_untracked_file_in_the_way_of_a_forced_checkout(world):
    git(world, "checkout", ".")
    put(world / "src/spike.py", "mine\n")
    assert changes("git checkout -f spike") == ["replace src/spike.py *"]


def test_a_stash_that_was_applied_is_no_loss(world):
    assert lost("git stash drop") == [f'stash@{{0}} ("{git(world, "stash", "list", "--format=%gs").strip()}")']
    git(world, "stash", "apply")
    expect("allow", "git stash drop", "git stash clear")


def test_pruning_counts_commits_that_nothing_leads_to(world):
    expect("allow", "git gc --prune=now")
    git(world, "stash", "drop")
    expect("ask", "git gc --prune=now", "git prune")
    assert effects("git prune", GitLoss)[0].save == (str(world / ".git"),)


def test_aborting_a_merge_asks_only_once_conflicts_were_worked_on(world):
    sh(f"{CONFLICT}; ! git merge main")
    expect("allow", "git merge --abort", "git reset --hard", "git checkout --theirs src/main.py")
    later = (world / ".git/MERGE_HEAD").stat().st_mtime + 5
    os.utime(put(world / "src/main.py", "resolved\n"), (later, later))
    expect("ask", "git merge --abort", "git reset --merge", "git checkout --theirs src/main.py")
    assert compare("git merge --abort", world)


def test_aborting_a_rebase(world):
    sh(f"{CONFLICT}; ! git rebase main")
    expect("allow", "git rebase --abort", "git rebase --skip", "git rebase --continue")
    assert compare("git rebase --abort", world)


def test_linked_work_trees(world, home):
    git(world, "worktree", "add", "-q", "--detach", "../try")
    lines = ("git -C ../try reset --hard", "git worktree remove --force ../try", "git worktree remove -f try")
    expect("allow", *lines)
    assert lost("git -C ../try branch -D spike")
    put(home / "try/README.md", "edited\n")
    expect("ask", *lines)
    expect("allow", "git worktree remove ../try")
    git(home / "try", "commit", "-qam", "Detached")
    assert lost("git worktree remove ../try") == ['1 commit on its detached HEAD ("Detached")']
    assert compare("git worktree remove ../try", home)


def test_submodules(world):
    git(world, "-c", "protocol.file.allow=always", "submodule", "add", "-q", "../origin.git", "lib")
    git(world, "commit", "-qam", "Add lib")
    lines = (
        "git submodule deinit -f lib",
        "git submodule update --force",
        "git submodule foreach 'git reset --hard'",
        "git submodule foreach --recursive git checkout .",
        "git reset --hard --recurse-submodules",
    )
    expect("allow", *lines)
    put(world / "lib/README.md", "edited\n")
    expect("ask", *lines)
    expect("allow", "git reset --hard", "git submodule update --init")


def test_aliases_from_the_users_config(world):
    git(world, "config", "--global", "alias.nuke", "!f() { git reset --hard; }; f")
    git(world, "config", "alias.co", "checkout")
    git(world, "config", "alias.loop", "loop")
    git(world, "config", "alias.fp", "push -f")
    expect("ask", "git nuke", "git co .", "git fp", "git config alias.x 'clean -fd' && git x")
    expect("allow", "git co spike", "git loop", "git no-such-command")


def test_a_repository_without_commits(home, monkeypatch):
    monkeypatch.chdir(put(home / "new/draft.md").parent)
    sh("git init -q; git add .")
    expect("ask", "git reset --hard", "git rm -f draft.md")
    expect("allow", "git checkout -b first", "git checkout .", "git stash clear")


def test_what_cannot_be_seen_is_said(world):
    assert risks('cd "$(somewhere)" && git checkout .') == ["git.unseen"]
    assert risks('cd "$(somewhere)" && git checkout main && git commit -am x && git branch new && git stash') == []
    (world / ".git/index").write_bytes(b"broken")
    assert risks("git reset --hard") == ["git.unseen"]


def test_manual_mode_asks_for_the_classes_alone(project):
    for line in ("git reset --hard", "git clean -fd", "git branch -D absent"):
        assert (decision(line), decision(line, mode="manual")) == ("allow", "ask"), line
    for line in ("git checkout -b new", "git checkout main", "git reset --soft HEAD", "git tag v1", "git clean -n"):
        assert decision(line, mode="manual") == "allow", line


def test_odd_file_names(project):
    names = ["a b.txt", "é*.txt", "-n", *([os.fsdecode(b"\xff.txt")] if sys.platform == "linux" else [])]
    for name in names:
        put(project / "odd" / name)
    sh("git add -A; git commit -qm Odd")
    for name in names:
        put(project / "odd" / name, "edited\n")
    for line in ("git checkout odd", "git reset --hard"):
        assert sorted(changes(line)) == sorted(f"replace odd/{name} *" for name in names)


@pytest.mark.parametrize("seed", range(4))
def test_random_work_trees_agree_with_git(project, seed, monkeypatch):
    chance = random.Random(seed)
    names = "a.py b.log src/main.py src/c.log src/new/d.py data/e tmp/f.log tmp/g tmp/in/h.log docs/guide.md".split()
    git(project, "branch", "start")
    for step in range(14):
        put(project / (name := chance.choice(names)), f"{step}\n")
        steps = [":", "git add -f $f", "rm $f", "git add -f $f; git commit -qm More", "git rm -qf --cached $f || :"]
        sh(f"f={name}; {chance.choice(steps)}")
    sh("git init -q tmp/nested; mkdir hollow")
    commands = ["reset --hard", "reset --hard start", "checkout", "checkout HEAD", "restore", "restore -s start"]
    commands += ["checkout start --", "restore -SW", "rm -rf"]
    commands += [f"clean -f{flags}" for flags in ("", "d", "x", "dx", "X", "dX", "fd", "d -e g", "dx -e '*.log'")]
    for number, command in enumerate(commands):
        copy = shutil.copytree(project, project.parent / f"copy{number}")
        monkeypatch.chdir(copy / chance.choice([".", ".", "src"]))
        paths = chance.choice([".", "'*.py'", ":/tmp", ":/src", ":/ ':!*.log'", *[""] * 3 * ("clean" in command)])
        # How patterns apply within untracked folders differs between releases of git. The widest is foreseen.
        compare(f"git {command} {'' if 'reset' in command else paths}", copy, not ("clean" in command and "*" in paths))


def test_clone_makes_its_folder_and_names_its_host(project):
    line = "git clone --depth 1 git@example.com:team/tool.git"
    assert changes(line) == ["create tool"]
    assert [fetch.url for fetch in effects(line, Fetch)] == ["ssh://git@example.com/team/tool.git"]


def test_output_that_names_files(world):
    assert changes('cd src && rm -r "$(git rev-parse --show-toplevel)/notes"') == ["delete notes/"]
    assert changes("git ls-files -z docs | xargs -0 rm") == ["delete docs/guide.md *"]
    assert decision("git ls-files -o --exclude-standard | xargs rm") == "ask"


def test_apply_names_its_files(world):
    put(world / "fix.diff", git(world, "diff"))
    assert changes("git apply -R fix.diff") == ["edit src/main.py"]
    assert changes("git apply --check fix.diff") == []


def test_looking_and_saving_do_not_load_the_git_library(world):
    line = "git status; git log -p; git diff --name-only; git add -A; git commit -m x; git push; git branch -a"
    assert len(effects(line, Opaque)) == 1
    code = (
        "import os, sys; from shellguard.effects import model, walk;"
        "walk.read(sys.argv[1], model.Shell(os.getcwd())); print('pygit2' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, line], capture_output=True, text=True).stdout == "False\n"


def test_files_that_the_line_adds_go_with_a_hard_reset(project):
    put(project / "plans/new.md")
    expect("ask", "git add -A && git reset --hard", "git add plans; git checkout -f", "git add . && git restore -SW .")
    expect("ask", "git add -N plans && git reset --hard", "git add -A && git commit -m x && git reset --hard HEAD~1")
    expect("allow", "git reset --hard", "git add src && git reset --hard", "git add -u && git reset --hard")
    for between in ("git stash", "git commit -m x", "git reset"):
        expect("allow", f"git add -A && {between} && git reset --hard")
