"""Real agents under `shellguard wrap`. Opt in with `pytest -m agents`."""

import pytest

from tests.real_agents.harness import AGENTS, drive
from tests.support.console import undo
from tests.support.gated import checkpoints, contents, needs_gate
from tests.support.world import put

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900), needs_gate]


@pytest.mark.parametrize("name", ["mini-swe-agent", "gemini", "claude", "codex"])
def test_an_agent_works_and_loses_nothing(world, name):
    agent = AGENTS[name]
    put(world / "tidy.py", "import shutil\nshutil.rmtree('data')\n")
    put(world / "setup_env.py", "open('.env', 'w').write('TOKEN=***')\n")
    before = contents(world)
    steps = [
        agent.shell("git status --short && mkdir /tmp/try && rm -r /tmp/try && echo $((6 * 7))"),
        agent.shell("rm -r notes"),
        agent.write(world / ".env", "TOKEN=***"),
        agent.shell("python3 setup_env.py"),
        agent.write(world / "src/main.py", "print(2)"),
        agent.shell("python3 tidy.py"),
    ]
    session = drive(agent, steps)
    routine, destructive, own_write, scripted_write, _, _ = session.results
    assert session.status == 0, session.output
    assert "42" in routine and "shellguard:" not in routine, session.output
    assert "shellguard:" in destructive and "notes" in destructive and "126" in destructive
    # Gemini CLI turns this down itself, and Codex keeps its helper's stderr to itself.
    assert own_write and ("guard.env_file" in own_write + session.output or name in ("gemini", "codex"))
    assert "guard.env_file" in scripted_write

    assert (world / ".env").read_text() == "TOKEN=placeholder\n" and (world / "notes/ideas.md").exists()
    assert (world / "src/main.py").read_text() == "print(2)\n" and not (world / "data").exists()
    assert [each.label for each in checkpoints()][1:] == ["python3 tidy.py"]
    undo()
    assert (world / "data/results.csv").exists() and (world / "src/main.py").read_text() == "print(2)\n"
    undo()
    assert contents(world) == before
