import json

import pytest

import shellguard
from tests.support.command_line import cli

LINES = {"rm -rf build": 0, "rm -rf /": 1, "rm -rf notes": 2, "echo 'open": 2, "": 0, "echo é\ttab": 0}


@pytest.mark.parametrize(("line", "status"), LINES.items())
def test_the_command_and_the_library_agree(world, line, status):
    done = cli("check", "--json", line)
    assert (done.returncode, json.loads(done.stdout)) == (status, shellguard.check(line).as_json())


def test_it_explains_and_runs_nothing(world, home):
    done = cli("check", "--cwd", world, "touch marker; sudo rm -r notes", cwd=home)
    assert "2 exist nowhere else: notes/ideas.md, notes/todo.md" in done.stdout and "deletes notes" in done.stdout
    assert not (world / "marker").exists() and not (home / ".local/state/shellguard/asks").exists()


@pytest.mark.parametrize("arguments", [[], ["--mode", "lax", "ls"], ["--cwd", "absent", "ls"], ["ls", "src"]])
def test_usage_errors_exit_64(project, arguments):
    assert cli("check", *arguments).returncode == 64


def test_jsonl_answers_every_line_in_order(world, home):
    requests = [{"command": "rm -rf notes"}, {"command": "rm -rf notes", "cwd": str(home)}, {"command": "echo 'x"}, [1]]
    done = cli("check", "--jsonl", input="\ufeff" + "\r\n".join(map(json.dumps, requests)) + "\n\nnot json\n")
    replies = [(reply["decision"], reply["parsed"]) for reply in map(json.loads, done.stdout.splitlines())]
    assert replies == [("ask", True), ("allow", True), ("ask", False), ("block", False), ("block", False)]
    assert "line 4" in done.stderr and done.returncode == 64
