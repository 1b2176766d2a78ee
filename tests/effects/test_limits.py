"""Past a limit the answer is "unknown", never "harmless"; and harmless lines do not pay for their size."""

import os

import pytest

from shellguard.effects import limits
from shellguard.effects.listing import Lister
from shellguard.effects.model import FileChange, Unresolved
from shellguard.effects.walker import Walker
from tests.support.lines import deleted, effects, reading, short
from tests.support.world import put

pytestmark = pytest.mark.timeout(120)


@pytest.mark.parametrize(
    "line",
    [
        "find / -name x",
        "find / -type f | head; find / | xargs grep -l x | sort | wc -l",
        "find / -exec ls -l {} +",
        'find / | while read -r f; do echo "$f"; done',
        "echo $(find /); grep -rl x /",
    ],
)
def test_a_search_that_only_prints_is_not_made(line, monkeypatch):
    monkeypatch.setattr(Lister, "entries", lambda *_: pytest.fail("a folder was listed"))
    assert not effects(line, Unresolved | FileChange)


@pytest.mark.parametrize(
    "line",
    [
        "echo {1..99999999}",
        "echo " + "{a,b}" * 60,
        "for i in {1..99999999}; do echo $i; done",
        "for i in $(seq 100000); do make $i; done",
        "for i in {1..999}; do for j in {1..999}; do for k in {1..999}; do echo $i$j$k; done; done; done",
        "for i in {1..1000}; do echo $i >> f; done; cat f | wc",
        "echo x > f;" + "cat f f > g; cat g g > f;" * 40,
        "cat > f <<'E'\n" + "rm -rf / $(\n" * 100_000 + "E",
        "cat > f <<E\n" + 'some "text" $HOME\n' * 60_000 + "E",
        "echo " + "word " * 100_000,
        "true && " * 5000 + "true",
        "".join(f"if make; then v{n}=1; fi; " for n in range(100)),
        "x=" + "a" * 500 + "; echo ${x//*(*(a))b} ${x##*a*a*a*a*a*a*a*a*a*b}",
    ],
    ids=lambda line: line[:40],
)
def test_large_but_harmless(line):
    assert not effects(line, Unresolved)


@pytest.mark.parametrize(
    "line",
    [
        "( " * 5000 + "ls" + ")" * 5000,
        "echo " + "$(" * 5000,
        "echo " + "$((" * 22 + "a" + ") )" * 22,
        "echo " + "${x:-" * 5000,
        "eval " * 100 + "ls",
        "sudo " * 100 + "ls",
        "x=ab;" + "x=$x$x;" * 60,
        "x=(a b);" + 'x=("${x[@]}" "${x[@]}");' * 60,
        "f0(){ :; };" + "".join(f"f{n + 1}(){{ f{n}; f{n}; f{n}; }};" for n in range(20)) + "f20",
        "ls;" * 30_000,
        "rm " + "a " * 2_000_000,
        "echo " + '"$x"' * 1_000_000,
        "x" * 17_000_000,
    ],
    ids=lambda line: line[:40],
)
def test_past_a_limit(line):
    assert effects(line, Unresolved)


def test_what_follows_a_limit_is_still_seen():
    assert [short(change.path) for change in effects("eval " * 100 + "ls; rm a", FileChange)] == ["a"]


@pytest.mark.parametrize(
    "line",
    [
        "rm big/{1..99999999}",
        "shopt -s globstar; rm big/**/x",
        "find big -name x -delete",
        "find big -name x | xargs rm",
        "for i in {1..5000}; do rm big/$i; done",
    ],
)
def test_too_many_files_are_unknown_ones_in_their_folder(line, home, monkeypatch):
    for number in range(60):
        put(home / f"big/{number}/x")
    monkeypatch.setattr(f"{Walker.__module__}.Budget", lambda: limits.Budget(entries=100))
    assert deleted(line) == "big/…"


def test_a_link_loop_ends(home):
    (home / "loop").mkdir()
    os.symlink(".", home / "loop/again")
    assert reading("find -L loop -name x -delete; shopt -s globstar; rm loop/**/x").parsed
