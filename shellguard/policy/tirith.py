"""A second opinion from an installed tirith. It can add a finding, and never lift one."""

import json
import os
import subprocess

from shellguard import rules
from shellguard.policy.judge import add, whole_line
from shellguard.policy.scene import Scene
from shellguard.policy.verdict import Finding, Verdict
from shellguard.redact import redact

_RULES = {1: "guard.tirith_block", 2: "guard.tirith_warning"}


def consult(scene: Scene, verdict: Verdict) -> None:
    security, line = scene.config.security, verdict.reading.subject
    program = os.path.expanduser(security.tirith_path)
    argv = [
        program,
        "check",
        "--offline",
        "--format",
        "json",
        "--non-interactive",
        "--shell",
        "posix",
        "--",
        redact(line),
    ]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=security.tirith_timeout)
        if done.returncode == 0:
            return
        if done.returncode in _RULES:
            finding = Finding(rules.get(_RULES[done.returncode]), whole_line(line, scene.cwd), _detail(done.stdout))
            add(finding, scene, verdict)
            return
        trouble = f"it exited with {done.returncode}"
    except subprocess.TimeoutExpired:
        trouble = f"no answer in {security.tirith_timeout:g} s"
    except (OSError, ValueError) as error:
        trouble = str(error)
    if security.tirith_fail_open:
        verdict.warnings.append(f"tirith was not consulted: {trouble}")
    else:
        detail = f"could not be shown to tirith, which the config requires: {trouble}"
        add(Finding(rules.get("guard.tirith_block"), whole_line(line, scene.cwd), detail), scene, verdict)


def _detail(output: bytes) -> str:
    """The exit status decides; the report only adds words."""
    try:
        titles = [str(finding["title"]) for finding in json.loads(output)["findings"]]
    except (ValueError, LookupError, TypeError):
        return ""
    return f"is flagged by tirith: {'; '.join(titles[:3])}" if titles else ""
