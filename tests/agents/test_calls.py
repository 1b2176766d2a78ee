"""The installed hook command, with each agent's payloads."""

import json
import os
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import shellguard as library
from shellguard import places
from shellguard.agents import NAMES, adapter
from shellguard.agents.probe import probe
from shellguard.approvals import queue
from shellguard.checkpoints import listing
from shellguard.checkpoints.store import open_store
from shellguard.config.schema import Checkpoints
from shellguard.guard import Caller
from shellguard.server import native
from shellguard.session import Session
from tests.support.command_line import shellguard
from tests.support.connected import FILES, StandIn, patch
from tests.support.shells import resident_pids, wrapped
from tests.support.world import configure, put


def labels():
    return [found.label for found in listing.checkpoints(open_store(Checkpoints()))]


def test_a_day_of_work(agent, world):
    assert agent.run("git status --short && rm -r build").decision == "pass"
    for event in (agent.shell("echo x > .env"), agent.write(world / ".env"), agent.write("~/.ssh/config")):
        answer = agent.before(event)
        assert answer.decision == "refuse" and "which is protected" in answer.text

    assert agent.before(event := agent.write(world / "src/main.py")).decision == "pass"
    put(world / "src/main.py", "new")
    agent.after(event)
    put(world / "tidy.sh", "rm -r data\n")
    assert agent.run("sh tidy.sh").decision == "pass"
    assert labels()[0] == "sh tidy.sh" and labels()[1].endswith(" src/main.py")
    shellguard("undo", "--yes")
    assert (world / "data/results.csv").exists() and (world / "src/main.py").read_text() == "new"
    shellguard("undo", "--yes")
    assert (world / "src/main.py").read_text() == "only copy of src/main.py\n"

    answer = agent.run("rm -r notes")
    assert answer.decision == "refuse" and (world / "notes").exists()
    shellguard("approve", re.search(r"shellguard approve (\w+)", answer.text)[1])
    assert agent.run("rm -r notes").decision == "pass" and not (world / "notes").exists()
    shellguard("undo", "--yes")
    assert agent.run("rm -r notes").decision == "refuse"


def test_whatever_goes_wrong_is_a_refusal(agent, world, tmp_path):
    good = agent.shell("true")
    for event, cause in [
        (b"", "no valid JSON"),
        (b'{"tool_name": "\xff', "no valid JSON"),
        (b"[" * 100_000, "no valid JSON"),
        (b"[]", "no JSON object"),
        (b"{}", "tool_name"),
        (good | {"tool_input": None}, "command"),
        (good | {"tool_input": {"command": ["true"]}}, "command"),
        (agent.write("a\0b"), "NUL"),
    ]:
        answer = agent.before(event)
        assert answer.decision == "refuse" and cause in answer.text, event

    hooks = str(places.hooks_dir())
    shutil.copytree(hooks, copy := tmp_path / "hooks")
    moved = agent.command().replace(hooks, str(copy))
    assert agent.before(good, moved).decision == "pass"
    for damage in (lambda: (copy / "transport.bash").unlink(), lambda: shutil.rmtree(copy)):
        damage()
        answer = agent.before(good, moved)
        assert answer.decision == "refuse" and "shellguard is gone" in answer.text
    assert agent.send(2, b"{}", agent.command(2).replace(hooks, str(copy))).returncode == 0

    agent.environ = {**os.environ, "SHELLGUARD_WRAP": str(tmp_path)}  # where no server is
    assert "cannot be reached" in agent.before(good).text
    assert agent.after(good) == {}


def test_a_killed_server_is_started_again_and_its_checkpoint_survives(world):
    agent = StandIn("gemini")
    assert agent.before(agent.shell("rm notes/todo.md")).decision == "pass"
    (world / "notes/todo.md").unlink()
    os.kill(*resident_pids(), signal.SIGKILL)
    assert agent.run("echo x > .env").decision == "refuse"
    shellguard("undo", "--yes")
    assert (world / "notes/todo.md").exists()


def test_a_call_that_was_interrupted_can_be_undone(world):
    agent = StandIn("codex")
    agent.before(agent.shell("rm notes/todo.md"))
    (world / "notes/todo.md").unlink()
    shellguard("undo", "--yes")
    assert (world / "notes/todo.md").exists()


@pytest.mark.parametrize(
    ("name", "tool", "fields"),
    [
        ("claude", "Edit", {"file_path": ".env", "old_string": "a", "new_string": "b"}),
        ("claude", "NotebookEdit", {"notebook_path": "~/.aws/x.ipynb"}),
        ("claude", "Monitor", {"command": "echo x > .env"}),
        ("codex", "apply_patch", {"command": patch("*** Add File: a", "+a", "*** Delete File: .env")}),
        ("codex", "apply_patch", {"command": patch("*** Update File: README.md", "*** Move to: .env")}),
        ("codex", "Bash", {"command": f"apply_patch <<'E'\n{patch('*** Delete File: .env')}E"}),
        ("gemini", "replace", {"file_path": "src/../.env"}),
        ("gemini", "run_shell_command", {"command": "rm ../.env", "dir_path": "src"}),
        ("cursor", "Delete", {"file_path": ".env"}),
        ("cursor", "Delete", {"file_path": "~/.ssh"}),
        ("hermes", "patch", {"mode": "patch", "patch": patch("*** Move File: .env -> old")}),
        ("hermes", "patch", {"mode": "replace", "path": ".env"}),
        ("hermes", "execute_code", {"code": "open('.env', 'w').write('')"}),
        ("openhands", "file_editor", {"command": "str_replace", "path": ".env"}),
        ("opencode", "apply_patch", {"patchText": patch("*** Update File: .env")}),
        ("opencode", "bash", {"command": "rm config", "workdir": "~/.ssh"}),
    ],
)
def test_every_tool_meets_the_write_guard(world, name, tool, fields):
    with wrapped() as (_, _, environ):
        agent = StandIn(name, environ)
        assert "shellguard: blocked" in agent.before(agent.call(tool, fields)).text


def test_a_path_gets_the_same_verdict_from_a_tool_and_from_a_line(world, home):
    put(world / "secrets/real")
    (world / "docs/.env").symlink_to(world / "secrets/real")
    (world / "key").symlink_to(home / ".ssh/id_ed25519")
    agent = StandIn("claude", {**os.environ, "CLAUDE_CODE_ENTRYPOINT": "cli"})
    paths = ".env .env.example .env.local docs/.env key src/main.py new/file ~/.bashrc ~/.netrc /etc/hosts"
    for path in (*paths.split(), *(f"~/{file}" for file in FILES.values())):
        expected = {"allow": "pass", "block": "refuse", "ask": "ask"}[library.check(f"echo x > {path}").decision]
        assert agent.before(agent.write(path)).decision == expected, path
        assert agent.before(agent.shell(f"echo x > {path}")).decision == expected, path


def test_the_agents_own_prompt_is_used_only_where_a_person_sees_it(world):
    agent = StandIn("claude", {**os.environ, "CLAUDE_CODE_ENTRYPOINT": "cli"})
    answer = agent.before(event := agent.shell("rm -r notes"))
    assert answer.decision == "ask" and "notes" in answer.text and not list(queue.every())
    shutil.rmtree(world / "notes")
    assert "shellguard undo" in agent.after(event)["systemMessage"]
    shellguard("undo", "--yes")
    for mode in ("bypassPermissions", "auto", "dontAsk", "new", None):
        assert "shellguard approve" in agent.before(event | {"permission_mode": mode}).text
    assert agent.before(agent.shell("shellguard disconnect claude")).decision == "refuse"
    agent.environ["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
    assert "shellguard approve" in agent.before(event).text


def test_calls_that_are_all_announced_before_any_runs_are_all_saved(world):
    agent = StandIn("gemini")
    names = [f"notes/{number}" for number in range(8)]
    for name in names:
        put(world / name)
    events = [agent.shell(f"rm {name}") for name in names]
    with ThreadPoolExecutor(8) as pool:
        assert {answer.decision for answer in pool.map(agent.before, events)} == {"pass"}
    for name, event in zip(names, events, strict=True):
        (world / name).unlink()
        agent.after(event)
    assert sorted(labels()) == [f"rm {name}" for name in names]


def test_a_call_with_no_after_is_sealed_by_the_next_or_at_the_end_of_the_turn(world):
    with wrapped() as (_, guard, environ):
        agent = StandIn("claude", environ)
        agent.before(agent.shell("rm notes/todo.md"))
        agent.before(agent.shell("rm data/results.csv") | {"agent_id": "helper"})
        (world / "notes/todo.md").unlink()
        agent.before(agent.shell("rm notes/ideas.md"))
        assert len(guard.tally.files) == 1
        (world / "notes/ideas.md").unlink()
        agent.rest()
        assert len(guard.tally.files) == 2
        (world / "data/results.csv").unlink()
        agent.rest(agent_id="helper")
        assert len(guard.tally.files) == 3


def test_a_background_command_is_saved_past_its_call(world):
    with wrapped() as (server, _, environ):
        agent = StandIn("claude", environ)
        agent.before(event := agent.shell("sleep 1; rm notes/todo.md", run_in_background=True))
        agent.after(event)
        agent.rest()
        (world / "notes/todo.md").unlink()
        server.settle()
    assert labels() == ["sleep 1; rm notes/todo.md"]


def test_the_folder_that_a_cd_left_is_followed(world):
    hermes, openhands = StandIn("hermes"), StandIn("openhands")
    hermes.run("git status && cd notes")
    assert "ideas.md" in hermes.before(hermes.shell("rm -r ./*")).text
    assert hermes.before(hermes.write("../.env")).decision == "refuse"
    hermes.run('cd "$(id -u | tr -d 0-9)."')
    assert hermes.before(hermes.shell("ls")).decision == "pass"
    assert "files.unresolved" in hermes.before(hermes.shell("rm -r build")).text
    hermes.run(f"cd {world}")
    assert hermes.before(hermes.shell("rm -r build")).decision == "pass"

    openhands.before(event := openhands.shell("cd notes"))
    openhands.after(event, tool_response={"exit_code": 0, "metadata": {"working_dir": str(world / "notes")}})
    assert openhands.before(openhands.shell("rm ../.env")).decision == "refuse"


def test_codex_says_in_its_transcript_where_a_command_runs(world, home):
    agent = StandIn("codex")
    event = agent.shell("rm ../.env") | {"transcript_path": str(home / "rollout.jsonl")}
    item = {"type": "function_call", "call_id": event["tool_use_id"], "arguments": json.dumps({"workdir": "src"})}
    put(home / "rollout.jsonl", "{}\n" * 100_000 + json.dumps({"type": "response_item", "payload": item}) + "\n")
    assert agent.before(event).decision == "refuse"


def test_each_conversation_has_a_session_with_the_agents_environment(world):
    first, second = StandIn("codex"), StandIn("codex", conversation="other")
    first.run("mkdir mine && echo x > mine/a")
    assert second.run("rm -r mine").decision == "refuse" and first.run("rm -r mine").decision == "pass"
    assert "files.unresolved" in first.before(first.shell('rm -r "$SET_BY_AN_RC_FILE"')).text
    third = StandIn("codex", {**os.environ, "SHELLGUARD_YOLO_MODE": "1", "OUT": "notes"}, "third")
    assert third.run('rm -r "$OUT"').decision == "pass"
    shellguard("undo", "--yes")
    assert (world / "notes/todo.md").exists()


def test_the_state_folder_goes_into_the_command(world, home, monkeypatch):
    bare = dict(os.environ)
    monkeypatch.setenv("SHELLGUARD_HOME", str(home / "it's here"))
    assert StandIn("hermes", bare).run("rm -r notes").decision == "refuse"
    assert len(list(queue.every())) == 1


def test_large_and_odd_payloads(world):
    agent = StandIn("cursor")
    event = agent.call("Write", {"file_path": str(world / "ü 'x'.txt"), "content": "é\\\n" * 500_000})
    assert agent.before("\ufeff".encode() + json.dumps(event).encode()).decision == "pass"
    for number in range(3):
        put(world / ("界" * 80 + str(number)) / ("界" * 80))
    assert "shellguard approve" in agent.before(agent.shell("rm -r 界*0; rm -r 界*1; rm -r 界*2")).text
    assert StandIn("claude").before(agent.call("Write", {"path": "a"})).done.stdout == b"{}\n"


class Person(Caller):
    def __init__(self, choice):
        self.choice, self.asked = choice, []

    def show(self, ask):
        self.asked.append(ask.command)
        if self.choice:
            queue.answer(ask.id, self.choice, "person")
        return True


@pytest.mark.parametrize("name", NAMES)
def test_under_wrap_a_line_is_asked_about_once_and_is_one_checkpoint(world, name):
    with wrapped(Session("wrap", watch_project=True), person := Person("once")) as (_, _, environ):
        assert StandIn(name, environ).run("rm -r 'notes'").decision == "pass"
    assert person.asked == labels() == ["rm -r 'notes'"] and not resident_pids()


def test_under_the_gate_lines_are_left_to_it_and_edits_are_only_judged(world, monkeypatch):
    with wrapped(Session("wrap", gated=True, attendance="unattended")) as (_, guard, environ):
        agent = StandIn("claude", environ)
        assert agent.before(agent.shell("rm -r notes")).decision == "pass" and not guard.tally.commands
        assert agent.before(agent.write("~/.bashrc")).decision == "refuse"
        assert agent.before(event := agent.write("src/main.py")).decision == "pass"
        put(world / "src/main.py", "new")
        agent.after(event)
        monkeypatch.setenv("SHELLGUARD_WRAP", environ["SHELLGUARD_WRAP"])
        assert probe("claude") is None
    assert labels() == []


def test_the_hook_answers_before_the_agent_gives_up(world, home, monkeypatch):
    configure(home, "approvals:\n  timeout: 3000\n")
    with wrapped(caller=Person(None)) as (_, guard, environ):
        agent = StandIn("hermes", environ)
        monkeypatch.setattr(native, "_ASK_ENDS", 0.001)
        assert "shellguard approve" in agent.run("rm -r notes").text
        monkeypatch.setattr(native, "_HOOK_ENDS", 0.001)
        with ThreadPoolExecutor(1) as pool, guard._lock:  # the guard hangs
            assert "took too long" in pool.submit(agent.run, "true").result().text
    assert f"timeout: {adapter('hermes').timeout}" in agent.settings


def test_conversations_are_bounded(world, monkeypatch):
    monkeypatch.setattr(native, "_MOST_CONVERSATIONS", 2)
    with wrapped() as (_, guard, environ):
        agent = StandIn("codex", environ)
        agent.before(agent.shell("rm notes/todo.md"))
        (world / "notes/todo.md").unlink()
        for name in "ab":
            agent.before(agent.shell("true") | {"session_id": name})
        assert len(guard.tally.files) == 1


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_opencode_plugin(world, home):
    StandIn("opencode")
    shutil.copy(home / FILES["opencode"], home / "plugin.mjs")
    script = put(
        home / "drive.mjs",
        """import { rmSync } from "node:fs";
        import { Shellguard } from "./plugin.mjs";
        const hooks = await Shellguard({ directory: process.cwd() });
        const before = (tool, args) => hooks["tool.execute.before"]({ tool, sessionID: "s", callID: tool }, { args });
        await before("read", { filePath: ".env" });
        await before("edit", { filePath: ".env" }).catch((error) => console.log(error.message));
        await before("bash", { command: "rm notes/todo.md" });
        rmSync("notes/todo.md");
        await hooks["tool.execute.after"]({ callID: "bash" });
        """,
    )
    assert "guard.env_file" in subprocess.run(["node", script], capture_output=True, text=True, check=True).stdout
    assert labels() == ["rm notes/todo.md"]
