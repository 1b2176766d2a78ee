"""Real bash is the oracle: the programs that it starts, and their arguments, are the ones that we find."""

import json
import os
import subprocess

import pytest

from shellguard.effects.model import FileChange, Unresolved
from tests.support.lines import effects, reading
from tests.support.scripts import SETUP, Lines
from tests.support.world import put

# One write for each start, so that the stages of a pipeline do not interleave.
STAND_IN = """#!/bin/sh
line=${0##*/}
for word; do line="$line\x1f$word"; done
printf '%s\x1e' "$line" >> "$RECORD"
"""


@pytest.fixture
def bash(home, monkeypatch):
    for name in ("p", "q"):
        put(home / "bin" / name, STAND_IN).chmod(0o755)
    for name in ("a.txt", "b c.txt", ".hidden", "dir/inner", "out"):
        put(home / "work" / name)
    monkeypatch.chdir(home / "work")
    env = {"HOME": str(home), "PATH": f"{home}/bin:{os.environ['PATH']}", "RECORD": f"{home}/record"}

    def run(line):
        record = put(home / "record", "")
        subprocess.run(["bash", "-c", line], env={**env, "LC_ALL": "C.UTF-8"}, stdin=subprocess.DEVNULL, check=True)
        return {tuple(start.split("\x1f")) for start in record.read_text().split("\x1e")[:-1]}

    if subprocess.run(["bash", "-c", "((BASH_VERSINFO >= 5))"]).returncode:
        pytest.skip("needs bash 5")
    return run


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 6))))
def test_we_find_what_bash_starts(bash, seed):
    lines = Lines(seed)
    for _ in range(40):
        line = SETUP + lines.command()
        found = {command.argv for command in reading(line).commands if command.program in ("p", "q")}
        assert found == bash(line), json.dumps(line)


@pytest.mark.parametrize("dialect", ["bash", "zsh"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 3))))
def test_mangled_lines_never_crash_or_hide_what_came_before(seed, dialect):
    lines = Lines(seed)
    for _ in range(300):
        line = f"rm a\n{SETUP}{lines.mangled()}"
        result = reading(line, dialect=dialect)
        assert any(isinstance(effect, FileChange) for effect in result.effects), ascii(line)
        assert result.parsed or any(isinstance(effect, Unresolved) for effect in result.effects), ascii(line)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 3))))
def test_a_command_after_a_mangled_line_is_never_lost(seed):
    """Where bash takes the last line as a command, we find it or say that we cannot. `bash -n` runs nothing."""
    lines = Lines(seed)
    for _ in range(300):
        text = lines.mangled()
        if "\0" in text or text.endswith("\\") or "\ud800" in text or effects(f"{text}\nrm a", FileChange | Unresolved):
            continue
        valid = [
            not subprocess.run(["bash", "-nc", text + end], capture_output=True).returncode for end in ("\n:", "\n)")
        ]
        assert valid != [True, False] or "rm a" in text or "() " in text, ascii(text)
