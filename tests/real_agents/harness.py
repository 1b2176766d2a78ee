"""Driving a real coding agent with scripted model replies, where only loopback and the scratch folder are in reach."""

import fcntl
import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tests.real_agents import model

# Read on import, before a test's scratch home takes the real one's place.
_ENVIRON = dict(os.environ)
CACHE = Path(os.environ.get("REAL_AGENTS_CACHE") or Path.home() / ".cache/shellguard-real-agents")
URL = f"http://127.0.0.1:{model.PORT}"
WRAP = ("shellguard", "wrap", "--unattended", "--")


@dataclass
class Agent:
    package: str  # with its version: `name@1.2` for npm, `name==1.2` for pip
    program: str  # below CACHE
    arguments: list[str]
    environ: dict[str, str]
    # The tool calls that run a line, and that replace a file's content.
    shell: Callable[[str], list[tuple]]
    write: Callable[[Path, str], list[tuple]]
    files: dict[str, str] = field(default_factory=dict)  # below the home
    ending: list[tuple] = field(default_factory=list)


def _patch(path, text):
    removed = "".join(f"-{line}\n" for line in path.read_text().splitlines())
    return [("apply_patch", f"*** Begin Patch\n*** Update File: {path}\n@@\n{removed}+{text}\n*** End Patch\n")]


AGENTS = {
    "mini-swe-agent": Agent(
        "mini-swe-agent==2.4.6",
        "python/bin/mini",
        ["--model", "openai/mock", "--task", "Work.", "--yolo", "--exit-immediately"],
        {
            "OPENAI_BASE_URL": f"{URL}/v1",
            "OPENAI_API_KEY": "mock",
            "MSWEA_CONFIGURED": "true",
            "MSWEA_COST_TRACKING": "ignore_errors",
            "LITELLM_LOCAL_MODEL_COST_MAP": "true",
        },
        shell=lambda line: [("bash", {"command": line})],
        write=lambda path, text: [("bash", {"command": f"echo '{text}' > '{path}'"})],
        ending=[("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"})],
    ),
    "gemini": Agent(
        "@google/gemini-cli@0.72.0",
        "node/node_modules/.bin/gemini",
        ["--yolo", "--model", "gemini-2.5-flash", "--prompt", "Work."],
        {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "mock", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        shell=lambda line: [("run_shell_command", {"command": line})],
        write=lambda path, text: [("write_file", {"file_path": str(path), "content": text + "\n"})],
        files={".gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}})},
    ),
    "claude": Agent(
        "@anthropic-ai/claude-code@2.1.358",
        "node/node_modules/.bin/claude",
        ["--print", "Work.", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Write"],
        {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": "mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        shell=lambda line: [("Bash", {"command": line})],
        write=lambda path, text: [
            ("Read", {"file_path": str(path)}),
            ("Write", {"file_path": str(path), "content": text + "\n"}),
        ],
    ),
    "codex": Agent(
        "@openai/codex@0.177.4",
        "node/node_modules/.bin/codex",
        ["exec", "--sandbox", "workspace-write", "Work."],
        {},
        shell=lambda line: [("exec_command", {"cmd": line})],
        write=_patch,
        files={
            ".codex/config.toml": 'model = "gpt-5.5"\nmodel_provider = "mock"\n[model_providers.mock]\n'
            f'name = "mock"\nbase_url = "{URL}/v1"\nwire_api = "responses"\n'
        },
    ),
}


def install(agent):
    """Fetch the maker's package into the cache, once."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (CACHE / agent.program).exists():
            return
        if "==" in agent.package:
            python, venv = _ENVIRON.get("REAL_AGENTS_PYTHON", sys.executable), agent.program.partition("/")[0]
            steps = [[python, "-m", "venv", venv], [f"{venv}/bin/pip", "install", "-q", *agent.package.split()]]
        else:
            steps = [["npm", "install", "--prefix", "node", "--no-audit", "--no-fund", agent.package]]
        for step in steps:
            subprocess.run(step, cwd=CACHE, env=_ENVIRON, check=True)


@dataclass
class Session:
    status: int
    output: str
    results: list[str]  # what the model was told after each step


def drive(agent, steps, prefix=WRAP):
    """Run the agent in the current folder. Each step is what `agent.shell` or `agent.write` gave.

    Settings that a test has already put in the home are left alone.
    """
    install(agent)
    home = Path.home()
    for name, text in agent.files.items():
        if not (home / name).exists():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
    plan, calls = home.parent / "plan.json", [call for step in steps for call in step]
    argv = [*prefix, str(CACHE / agent.program), *agent.arguments]
    plan.write_text(json.dumps({"argv": argv, "calls": calls + agent.ending}))
    box = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev"]
    box += ["--proc", "/proc", "--tmpfs", "/run", "--tmpfs", "/tmp", "--bind", home.parent, home.parent]
    python = Path(_ENVIRON.get("REAL_AGENTS_PYTHON", sys.executable)).resolve().parents[1]
    for kept in (CACHE, Path(model.__file__).parents[2], sys.prefix, python):  # they may be in /tmp
        box += ["--ro-bind", kept, kept]
    environ = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "SHELL": "/bin/bash"} | agent.environ
    done = subprocess.run(
        [*box, sys.executable, model.__file__, plan],
        env=environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    told = [r if isinstance(r, str) else json.dumps(r) for r in json.loads(plan.read_text()).get("results", [])]
    results = []
    for step in steps:
        results.append("\n".join(told[: len(step)]))
        del told[: len(step)]
    return Session(done.returncode, done.stdout, results)
