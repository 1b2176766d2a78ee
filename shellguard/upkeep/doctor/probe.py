"""The probe: one line that must be refused and one that must run, in a scratch project.

The project's own rules refuse the first. That holds in every mode, and asks nobody.
"""

import json
import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from shellguard.config import PROJECT_FILE
from shellguard.disk.project import work_tree

MARKER = "shellguard-doctor-probe"
REFUSED = f": >{MARKER}"
REFUSAL = "shellguard: blocked"
# A terminal echoes the line itself, so the proof is something that only running it can print.
ALLOWED, PROOF = "echo doctor=$((6*7))", "doctor=42"

_OF_THIS_SHELL = ("SHELLGUARD_SESSION", "SHELLGUARD_SERVER", "SHELLGUARD_RUN", "SHELLGUARD_STATUS")
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\)|.)")


def new_project(scratch: Path) -> Path:
    project = Path(tempfile.mkdtemp(dir=scratch), "project")
    project.mkdir()
    (project / PROJECT_FILE).write_text(json.dumps({"approvals": {"deny": [f"*{MARKER}*"]}}))
    if work_tree(str(project)):  # which would count as the project instead
        import pygit2

        pygit2.init_repository(str(project))
    return project


def environ(without: Iterable[str] = ()) -> dict[str, str]:
    """This process's variables, but for the traces of the hook that started it."""
    dropped = {*_OF_THIS_SHELL, *without}
    return {name: value for name, value in os.environ.items() if name not in dropped}


def plain(output: str) -> str:
    return _ESCAPES.sub("", output).replace("\r", "")


def complaints(output: str) -> str:
    """What shellguard itself said. The rest is the user's, and may hold anything."""
    return "; ".join(dict.fromkeys(re.findall(r"shellguard: (.+)", output)))
