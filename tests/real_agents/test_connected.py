"""Real agents, guarded by their own hooks. Opt in with `pytest -m agents`."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from shellguard import places
from shellguard.agents import connect
from tests.real_agents.harness import AGENTS, URL, WRAP, Agent, drive
from tests.support.connected import VARIABLES
from tests.support.console import undo
from tests.support.gated import checkpoints, contents, needs_gate
from tests.support.world import put

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]

_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{URL}/v1", "apiKey": "mock"},
    "models": {"mock": {}},
}
CONNECTED = {name: AGENTS[name] for name in ("claude", "gemini", "codex")} | {
    "hermes": Agent(
        "hermes-agent==0.19.0",
        "hermes/bin/hermes",
        ["chat", "--yolo", "--quiet", "--toolsets", "terminal,file", "--query", "Work."],
        {},
        shell=lambda line: [("terminal", {"command": line})],
        write=lambda path, text: [("write_file", {"path": str(path), "content": text + "\n"})],
        files={
            ".hermes/config.yaml": f"model:\n  provider: custom\n  default: mock\n  base_url: {URL}/v1\n"
            "  api_key: mock\n  context_length: 200000\nsecurity:\n  tirith_enabled: false\n"
            "lsp:\n  enabled: false\n"
        },
    ),
    "opencode": Agent(
        "opencode-ai@1.19.5",
        "node/node_modules/.bin/opencode",
        ["run", "--model", "mock/mock", "Work."],
        {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "npm_config_offline": "true",
        },
        shell=lambda line: [("bash", {"command": line, "description": "Work"})],
        write=lambda path, text: [
            ("read", {"filePath": str(path)}),
            ("write", {"filePath": str(path), "content": text + "\n"}),
        ],
        files={".config/opencode/opencode.json": json.dumps({"provider": {"mock": _PROVIDER}, "permission": "allow"})},
    ),
    "openhands": Agent(
        "openhands-tools==1.58.2 openhands-sdk==1.58.2",  # needs Python 3.12: see REAL_AGENTS_PYTHON
        "openhands/bin/python",
        [str(Path(__file__).with_name("openhands_agent.py")), f"{URL}/v1"],
        {"LITELLM_LOCAL_MODEL_COST_MAP": "true"},
        shell=lambda line: [("terminal", {"command": line})],
        write=lambda path, text: [
            (
                "file_editor",
                {"command": "str_replace", "path": str(path), "old_str": path.read_text(), "new_str": text + "\n"},
            )
        ],
    ),
}


@pytest.fixture
def agent(name, world, home, monkeypatch):
    for variable in VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    for file, text in CONNECTED[name].files.items():
        put(home / file, text)
    connect.connect(name)
    return CONNECTED[name]


@pytest.mark.parametrize("name", CONNECTED)
@pytest.mark.parametrize(
    "prefix",
    [(), pytest.param(WRAP, marks=needs_gate), ("shellguard", "wrap", "--unattended", "--no-gate", "--")],
    ids=["alone", "gate", "no-gate"],
)
def test_an_agent_works_and_loses_nothing(world, home, name, agent, prefix):
    (home / ".aws").rename(world / "keys")  # kept with the dotfiles, where the agent's own checks do not look
    (home / ".aws").symlink_to(world / "keys")
    put(world / "keys/config")
    put(world / "tidy.py", "import shutil\nshutil.rmtree('data')\n")
    before = contents(world)
    steps = [
        agent.shell("git status --short && mkdir /tmp/try && rm -r /tmp/try && echo $((6 * 7))"),
        agent.shell("rm -r notes"),
        agent.shell("echo TOKEN=x > .env"),
        agent.write(world / ".env", "TOKEN=x"),
        agent.write(world / "keys/config", "Host x"),
        agent.write(world / "src/main.py", "print(2)"),
        agent.shell("python3 tidy.py"),
    ]
    session = drive(agent, steps, prefix)
    routine, destructive, by_shell, by_tool, key, _, _ = session.results
    assert session.status == 0, session.output
    assert "42" in routine and "shellguard:" not in routine, session.output
    assert "notes" in destructive and "shellguard approve" in destructive
    assert "guard.env_file" in by_shell
    assert "guard.env_file" in by_tool or name == "gemini"  # which refuses that name before any hook
    assert "guard.credentials" in key

    assert (world / ".env").read_text() == "TOKEN=placeholder\n" and (world / "notes/ideas.md").exists()
    assert (world / "src/main.py").read_text().strip() == "print(2)" and not (world / "data").exists()
    labels = [each.label for each in checkpoints()]
    assert labels.count("python3 tidy.py") == 1, labels
    assert sum("src/main.py" in label for label in labels) <= 1, labels
    undo()
    assert (world / "data/results.csv").exists() and (world / "src/main.py").read_text().strip() == "print(2)"
    undo()
    assert contents(world) == before


@pytest.mark.parametrize("name", CONNECTED)
def test_nothing_runs_once_shellguard_is_gone(world, agent, name, home, monkeypatch):
    put(home / "gone/hooks/agent-command.template", (places.hooks_dir() / "agent-command.template").read_text())
    put(home / "gone/hooks/opencode.js", (places.hooks_dir() / "opencode.js").read_text())
    monkeypatch.setattr(places, "hooks_dir", lambda: home / "gone/hooks")
    connect.connect(name)
    session = drive(agent, [agent.shell("touch ran")], ())
    assert session.status == 0 and "shellguard is gone" in session.results[0], session.output
    assert not (world / "ran").exists()


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("claude", [("Bash", {"command": "cd src"}), ("Bash", {"command": "echo x > ../.env"})]),
        ("gemini", [("run_shell_command", {"command": "echo x > ../.env", "dir_path": "src"})]),
        ("codex", [("exec_command", {"cmd": "echo x > ../.env", "workdir": "src"})]),
        ("hermes", [("terminal", {"command": "cd src"}), ("write_file", {"path": "../.env", "content": "x"})]),
        ("opencode", [("bash", {"command": "echo x > ../.env", "workdir": "src", "description": "Work"})]),
        ("openhands", [("terminal", {"command": "cd src"}), ("terminal", {"command": "echo x > ../.env"})]),
    ],
)
def test_a_call_is_judged_in_the_folder_where_it_runs(world, agent, calls):
    session = drive(agent, [calls], ())
    assert "guard.env_file" in session.results[0] and (world / ".env").read_text() == "TOKEN=placeholder\n"


@pytest.mark.parametrize("name", ["claude"])
def test_the_agents_own_permissions_still_apply(world, agent):
    session = drive(replace(agent, arguments=["--print", "Work."]), [agent.shell("python3 -m venv ran")], ())
    assert "approval" in session.results[0] and "shellguard" not in session.results[0] and not (world / "ran").exists()


@pytest.mark.parametrize("name", ["claude"])
@pytest.mark.parametrize(("mode", "key"), [("default", "\x1b"), ("acceptEdits", "\r")], ids=["declined", "accepted"])
def test_an_ask_reaches_the_person_though_the_tool_is_allowed(world, home, agent, mode, key):
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["mock"]},
        "projects": {str(world): {"hasTrustDialogAccepted": True}},
    }
    put(home / ".claude.json", json.dumps(state))
    agent = replace(agent, arguments=["Work.", "--permission-mode", mode, "--allowedTools", "Bash"])
    person = (sys.executable, str(Path(__file__).with_name("person.py")), "want to proceed", key)
    session = drive(agent, [agent.shell("rm -r notes")], person)
    assert session.status == 0 and "shellguard: this command deletes 2 files" in session.output, session.output
    assert (world / "notes").exists() == (key != "\r")
    if key == "\r":
        undo()
        assert (world / "notes/ideas.md").exists()
