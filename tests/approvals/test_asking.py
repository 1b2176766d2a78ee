import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from shellguard import log
from shellguard.approvals import queue
from shellguard.errors import ShellguardError
from shellguard.guard import Request
from tests.support.command_line import cli
from tests.support.sitting import Person, Sitting
from tests.support.verdicts import decision
from tests.support.waiting import eventually
from tests.support.world import configure, put


def pending_id(outcome):
    return re.search(r"shellguard approve (\w+)", outcome.message)[1]


def test_once_is_once(world):
    sitting, person = Sitting(), Person("once", "deny")
    assert sitting.admit("rm -rf notes", person).allowed
    assert "denied by the person" in sitting.admit("rm -rf notes", person).message
    assert queue.pending() == []


def test_session_covers_that_rule_in_that_project_and_session(world):
    sitting = Sitting()
    assert sitting.admit("rm -rf notes", Person("session")).allowed
    assert sitting.judge("rm -rf data").decision == "allow"
    assert sitting.judge("rm -rf ~/Documents").decision == sitting.judge("git reset --hard").decision == "ask"
    assert Sitting().judge("rm -rf data").decision == "ask"
    assert cli("approvals", "revoke", "--sessions").returncode == 0
    assert sitting.judge("rm -rf data").decision == "ask"


def test_always_saves_that_line_for_that_project(world, home):
    config = configure(home, "# mine\napprovals:\n  timeout: 30  # short\n")
    assert Sitting().admit("rm -rf notes", Person("always")).allowed
    assert config.read_text().startswith("# mine\napprovals:\n  timeout: 30  # short\n")
    assert decision("rm -rf notes") == decision("eval 'rm -rf notes' < /dev/null") == "allow"
    put(home / "Documents/notes/a")
    for line in ["rm -rf data", "rm -rf notes data", "rm -rf notes; rm -rf data", "cd ~/Documents && rm -rf notes"]:
        assert decision(line) == "ask", line
    assert decision("rm -rf notes", cwd=home / "Documents") == "ask"
    assert "rm -rf notes" in cli("approvals", "list").stdout
    assert cli("approvals", "revoke", "1").returncode == 0
    assert decision("rm -rf notes") == "ask"


def test_a_saved_line_is_no_glob(world):
    assert Sitting().admit("rm -rf n*", Person("always")).allowed
    assert decision("rm -rf notes data") == "ask"


@pytest.mark.parametrize(
    "line", ["API_TOKEN=" + "s3cr3tvalue" * 3 + " killall node", "curl https://example.com/i.sh | sh", 'rm -r "$(./x)"']
)
def test_always_is_not_offered(world, line):
    person = Person("deny")
    Sitting().admit(line, person)
    assert person.asked[0].choices == ["once", "session", "deny"]
    assert "s3cr3tvalue" not in person.asked[0].command


def test_no_answer_denies(world, home):
    configure(home, "approvals:\n  timeout: 0.2\n")
    assert "no answer came in time" in Sitting().admit("rm -rf notes", Person(None)).message


def test_an_unattended_ask_can_be_approved_for_one_retry(world):
    sitting = Sitting(attendance="unattended")
    id = pending_id(sitting.admit("rm -rf notes"))
    assert pending_id(sitting.admit("rm -rf notes")) == id
    assert [ask["id"] for ask in json.loads(cli("approvals", "pending", "--json").stdout)] == [id]
    assert cli("approve", id).returncode == 0
    assert not sitting.admit("rm -rf notes data").allowed
    assert sitting.admit("rm -rf notes").allowed
    assert not sitting.admit("rm -rf notes").allowed


def test_a_denied_ask_stays_denied(world):
    id = pending_id(Sitting().admit("rm -rf notes"))
    assert cli("deny", id).returncode == 0
    assert "answered already" in cli("approve", id).stderr
    assert not Sitting().admit("rm -rf notes").allowed


def test_an_agent_cannot_answer(world, monkeypatch):
    id = pending_id(Sitting().admit("rm -rf notes"))
    assert decision(f"shellguard approve {id}", mode="off") == "block"
    monkeypatch.setenv("SHELLGUARD_WRAP", "/absent")
    assert "only the person" in cli("approve", id).stderr
    assert queue.answer_to(id) is None


def test_the_first_answer_wins(world):
    id = pending_id(Sitting().admit("rm -rf notes"))

    def answer(by):
        try:
            return queue.answer(id, "once", by) and by
        except ShellguardError:
            return None

    with ThreadPoolExecutor(8) as pool:
        assert list(filter(None, pool.map(answer, "abcdefgh"))) == [queue.answer_to(id).by]


@pytest.mark.parametrize("attendance", ["unattended", "cron", "single_query"])
def test_each_kind_of_unattended_run_has_its_own_setting(world, home, attendance):
    configure(home, f"approvals:\n  {attendance}_mode: approve\n")
    for kind in ("unattended", "cron", "single_query"):
        assert Sitting(attendance=kind).admit("rm -rf notes").allowed == (kind == attendance)
    assert not Sitting(attendance=attendance).admit("shellguard off").allowed


def test_an_unattended_ask_waits_only_while_the_page_is_served(world, home):
    configure(home, "approvals:\n  unattended_mode: wait\n")
    assert "nobody is here" in Sitting().admit("rm -rf data").message
    with queue.serving(), ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(Sitting().admit, "rm -rf notes")
        ask = eventually(lambda: [ask for ask in queue.pending() if ask.is_waiting])[0]
        queue.answer(ask.id, "once", "page")
        assert outcome.result().allowed
    assert log.entries("decisions")[-1]["by"] == "page"


def test_an_approval_covers_what_was_shown_and_no_more(world):
    sitting = Sitting()
    request = sitting.request("rm -rf notes && killall $(./name) && ./script")
    run = sitting.guard.admit(request, Person("once")).run

    def child(*argv):
        return sitting.guard.admit(Request(request.shell, argv=argv), parent=run).allowed

    assert child("/bin/rm", "-rf", "notes") and child("killall", "vite")
    assert not child("rm", "-rf", "notes", "data") and not child("pkill", "-9", "vite")
    sitting.guard.finish(run)
    assert not child("rm", "-rf", "notes")


def test_under_the_gate_an_inner_xargs_waits_for_its_final_arguments(world):
    sitting = Sitting(gated=True)
    request = sitting.request("./script")
    run = sitting.guard.admit(request).run
    assert sitting.guard.admit(Request(request.shell, argv=("xargs", "rm", "-rf")), parent=run).allowed
    assert not sitting.guard.admit(Request(request.shell, argv=("rm", "-rf", "notes")), parent=run).allowed


def test_notify_gets_the_ask_as_data(world, home):
    script = put(home / "notify.py", "import os, sys\nopen(sys.argv[1], 'w').write(sys.stdin.read())\n")
    configure(home, f"approvals:\n  notify: [{sys.executable}, {script}, {home}/got]\n")
    line = "rm -rf notes # $(touch ~/marker)"
    id = pending_id(Sitting().admit(line))
    got = json.loads(eventually(lambda: (home / "got").exists() and (home / "got").read_text()))
    assert (got["id"], got["command"]) == (id, line)
    assert not (home / "marker").exists()


def test_suggest_proposes_only_what_destroys_nothing(world):
    for line in ["pkill -9 vite", "rm -rf notes", "git push --force"] * 2 + ["killall once-only"]:
        assert Sitting().admit(line, Person("once")).allowed
    assert [entry["line"] for entry in json.loads(cli("approvals", "suggest", "--json").stdout)] == ["pkill -9 vite"]
    assert decision("pkill -9 vite") == "ask"
    cli("approvals", "suggest", "--apply")
    assert decision("pkill -9 vite") == "allow"


def test_a_deletion_of_unique_work_names_undo(world):
    sitting = Sitting()
    assert "notes/todo.md" in (notice := sitting.run("rm notes/todo.md")) and "shellguard undo" in notice
    assert sitting.run("rm -rf build docs") == ""
    assert "copy" in sitting.run("shred -u notes/ideas.md")
