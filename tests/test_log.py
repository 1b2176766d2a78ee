import json
import stat
import subprocess
import sys
import time

from shellguard import log, places
from tests.support.command_line import shellguard
from tests.support.planted import GITHUB, PASSWORD
from tests.support.world import put


def test_entries_are_private_versioned_and_redacted():
    log.record("decisions", "info", command=f"TOKEN={PASSWORD} a\udcff", rules=[{"x": GITHUB}], ask=None)
    log.record("decisions", "info", redacted=False, command=GITHUB)
    first, second = log.entries("decisions")
    assert (first["v"], first["command"], first["ask"]) == (1, "TOKEN=*** a\udcff", None)
    assert GITHUB not in str(first) and second["command"] == GITHUB
    paths = (places.state_dir(), log.folder(), *log.files("decisions"))
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o700, 0o600]


def test_a_long_field_is_cut_after_redaction():
    log.record("errors", "error", text="x" * 7986 + f" {GITHUB} " + "y" * 9000)
    text = log.entries("errors")[0]["text"]
    assert len(text) < 8100 and GITHUB[:8] not in text


def test_many_processes_lose_nothing_across_rotations():
    code = "from shellguard import log; import os; log.MAX_BYTES = 20_000\n"
    code += "for n in range(200): log.record('decisions', 'info', who=os.getpid(), n=n)"
    writers = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert len({(entry["who"], entry["n"]) for entry in log.entries("decisions")}) == 800
    assert len(log.files("decisions")) > 1


def test_the_oldest_entries_go(monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 200)
    for number in range(101):
        log.record("decisions", "info", n=number)
    kept = [entry["n"] for entry in log.entries("decisions")]
    assert kept == list(range(kept[0], 101)) and 10 < len(kept) < 30


def test_a_failure_is_told_once(monkeypatch, capsys):
    monkeypatch.setattr(log, "_complained", False)
    put(log.folder())
    log.record("decisions", "info")
    log.record("decisions", "info")
    assert capsys.readouterr().err.count("cannot write the decisions log") == 1


def test_a_torn_line_costs_only_itself():
    put(log.folder() / "errors.jsonl", '[]\n{"v": 1, "ti')
    log.record("errors", "error", n=1)
    assert [entry["n"] for entry in log.entries("errors")] == [1]


def test_following_crosses_a_rotation(monkeypatch):
    log.record("decisions", "info", n=-1)
    later = log.follow("decisions")
    monkeypatch.setattr(log, "MAX_BYTES", 150)
    for number in range(3):
        log.record("decisions", "info", n=number)
    assert [next(later)["n"] for _ in range(3)] == [0, 1, 2]


def test_the_command_selects_and_shows():
    put(log.folder() / "decisions.jsonl", json.dumps({"time": time.time() - 7200, "level": "error", "n": 0}) + "\n")
    log.record("decisions", "warning", n=1, decision="block", outcome="refused", by="policy", command="a\x1b[2J\nb")
    log.record("decisions", "info", n=2)

    def shown(*options):
        return [json.loads(line)["n"] for line in shellguard("logs", "--json", *options).stdout.splitlines()]

    assert (shown("-n", 1), shown("--since", "1h30m"), shown("--level", "WARNING")) == ([2], [1, 2], [0, 1])
    assert "block refused by policy     a\\x1b[2J\\nb\n" in shellguard("logs").stdout
    assert [row["name"] for row in json.loads(shellguard("logs", "list", "--json").stdout)] == ["decisions", "errors"]
    assert "decisions, errors" in shellguard("logs", "../x", status=1).stderr
    assert "30m" in shellguard("logs", "--since", "soon", status=64).stderr


def test_the_command_follows():
    log.record("errors", "error", n=1)
    with subprocess.Popen(["shellguard", "logs", "errors", "-f"], stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert follower.stdout.readline().endswith("n=1\n")
            log.record("errors", "error", n=2)
            assert follower.stdout.readline().endswith("n=2\n")
        finally:
            follower.kill()
