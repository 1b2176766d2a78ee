"""What `find` matches, against the real one, and what becomes of the matches."""

import os
import shlex
import subprocess

import pytest

from shellguard.effects.model import FileChange
from tests.support.lines import deleted, effects, table
from tests.support.world import put


@pytest.fixture(autouse=True)
def files(home, monkeypatch):
    app = home / "app"
    for name in ("a.txt", "B.TXT", ".h.txt", "src/x.py", "src/x.pyc", "src/deep/y.py", "vendor/v.py"):
        put(app / name)
    put(app / "big", "needle\n" * 1000)
    put(app / "old", "")
    os.utime(app / "old", (0, 0))
    (app / "hollow").mkdir()
    (app / "link").symlink_to("src")
    monkeypatch.chdir(app)


@pytest.mark.parametrize(
    "arguments",
    [
        ".",
        "src vendor/ -type f",
        ". -name '*.txt'",
        ". -iname '[ab].txt'",
        ". -path './src/*' ! -name '*.pyc'",
        ". -mindepth 2 -maxdepth 2",
        ". -name vendor -prune -o -name '*.py' -print",
        r". \( -name '*.pyc' -o -type l \) -not -path '*/deep/*'",
        ". -type f -size +2k -o -empty",
        ". -mtime +30",
        r". -regex '.*\.\(pyc\|txt\)'",
        r". -regextype posix-extended -iregex '.*/[ab]\.(txt|x)$'",
        ". -perm /111 ! -perm -777",
        ". -type f -mmin -60 -newer old",
        "link -name '*.py'",
        "-L link -name '*.py'",
        "link/ -name '*.py'",
    ],
)
def test_matches_are_those_of_the_real_find(arguments):
    real = subprocess.run(["find", *shlex.split(arguments)], capture_output=True, text=True, check=True).stdout
    (change, *_) = effects(f"rm x $(find {arguments})", FileChange)
    assert sorted(change.command.argv[2:]) == sorted(real.split())


@pytest.mark.parametrize(
    ("line", "expected"),
    table(r"""
    find . -name '*.pyc' -delete                                  => src/x.pyc
    find . -name '*.py' -user nobody -delete                      => src/deep/y.py src/x.py vendor/v.py
    find . -name '*.py' ! -perm u=x -path '*deep*' -delete        => src/deep/y.py
    find . -name vendor -prune -o -name 'v*.py' -delete           => vendor/v.py
    find . -name vendor -user x -prune -o -name 'v.py' -exec rm {} + => vendor/v.py
    find vendor -delete -name '*.pyc' => vendor vendor/v.py
    find src -type f -delete                                      => src
    find src -type f | xargs rm => src src/deep/y.py src/x.py src/x.pyc
    find . -name none -delete                                     => (no match)
    find . -name none | xargs rm                                  => (no match)
    find . -name deep -exec rm -r {} \;                           => src/deep
    find . -name y.py -execdir rm {}c other \;                    => src/deep/other src/deep/y.pyc
    find . -name y.py -exec sh -c 'rm "${1%.py}"' _ {} \;         => src/deep/y
    find src -name '*.py' -print0 | xargs -0 rm                   => src/deep/y.py src/x.py
    find src -type f | grep -v 'py$' | sort | head -5 | xargs rm  => src/x.pyc
    find src -name '*.py' | while read -r f; do rm "$f"; done     => src/deep/y.py src/x.py
    while IFS= read -rd '' f; do rm "$f"; done < <(find . -name big -print0) => big
    find vendor -type f | xargs grep -l x | xargs rm              => vendor/v.py
    find "$(make dir)" -name x -delete                            => …/…
    grep -rl needle . | xargs rm                                  => big
    grep -rl 'te*xt' --include='*.py' --exclude-dir=src . | xargs rm => vendor/v.py
    fd -e pyc -x rm                                               => src/x.pyc
    ls | grep -i txt | xargs rm                                   => B.TXT a.txt
    """),
)
def test_what_is_deleted(line, expected):
    assert deleted(line) == expected


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("find . -name none -delete", "files.find_delete"),
        ("find . -name big -exec rm {} +", "files.find_delete"),
        ("find . -name big | xargs sh -c 'rm $0'", "files.xargs_delete"),
    ],
)
def test_deletions_name_their_rule(line, rule):
    assert [(change.rule, change.bulk) for change in effects(line, FileChange)] == [(rule, True)]
