"""Sending the probe through `wrap`: its hooks, its gate, and the sandbox.

Each run has a config and a state folder of its own, so that its checkpoints are none of the user's.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from shellguard.checkpoints import history
from shellguard.checkpoints.objects import Objects
from shellguard.config.schema import Config
from shellguard.errors import ShellguardError
from shellguard.upkeep import rc
from shellguard.upkeep.doctor import probe, stand_in
from shellguard.upkeep.doctor.result import Result
from shellguard.wrap import backends

_SETTINGS = ("SHELLGUARD_PROFILE", "SHELLGUARD_WRITE_SAFE_ROOT", "SHELLGUARD_YOLO_MODE")
_UNSEEN = "`sh -c`, the inside of scripts and agents' own edits are not checked"


def check_hooks(scratch: Path, timeout: float) -> Iterator[Result]:
    if shells := _shells():
        _try(["--no-gate"], shells, scratch, timeout)
        yield Result("wrap", "ok", f"{' and '.join(shells)} below it refused the probe; a deleted file was saved")
    else:
        yield Result("wrap", "note", "its hooks need bash or zsh")


def check_gate(scratch: Path, timeout: float, no_gate: str | None) -> Iterator[Result]:
    if no_gate:
        yield Result("gate", "note", f"not on this system ({no_gate}), so below `wrap` {_UNSEEN}")
    else:
        _try([], ["/bin/sh"], scratch, timeout)
        yield Result("gate", "ok", "it refused the probe in /bin/sh, and a program's write to a .env file")


def check_backend(scratch: Path, timeout: float, settings: Config | None, no_gate: str | None) -> Iterator[Result]:
    if settings is None or backends.chosen(settings) == "local":
        return
    if settings.terminal.backend == "sandbox":
        _try(["--backend", "sandbox"], _shells() if no_gate else ["/bin/sh"], scratch, timeout)
        yield Result("backend", "ok", "the sandbox starts, and the probe was refused in it")
    else:
        detail = f"{backends.describe(settings)} was not tried, since that can start a machine or ask for a password"
        yield Result("backend", "note", detail, "Try it with: shellguard wrap -- true")


def _shells() -> list[str]:
    return [name for name in rc.SHELLS if shutil.which(name)]


def _try(flags: Sequence[str], shells: Sequence[str], scratch: Path, timeout: float) -> None:
    """Raises ShellguardError unless all is well. What /bin/sh can be stopped by must stop a file call too."""
    project = probe.new_project(scratch)
    secrets, notes = project / ".env", project / "notes"
    for file in (secrets, notes):
        file.write_text("kept")
    steps = [[shell, "-c", line] for shell in shells for line in (probe.REFUSED, probe.ALLOWED)]
    steps += [[shells[0], "-c", f"rm {notes.name}"]]
    steps += [["write", secrets.name, "lost"]] * ("/bin/sh" in shells)
    said = _wrap(flags, steps, project, timeout)
    for shell, refused, allowed in zip(shells, said[::2], said[1::2], strict=False):
        if probe.PROOF not in allowed:
            raise ShellguardError(f"a harmless line did not run in {shell}: {probe.complaints(allowed)}")
        if probe.REFUSAL not in refused:
            raise ShellguardError(f"NOT guarded: {shell} -c did not refuse the probe")
    if (project / probe.MARKER).exists():
        raise ShellguardError("NOT guarded: the probe ran, though it was refused")
    if secrets.read_text() != "kept":
        raise ShellguardError("NOT guarded: a program overwrote a .env file")
    if notes.exists() or not history.ids(Objects(f"{project.parent}/own/checkpoints")):
        raise ShellguardError("deleting a file did not give a checkpoint")


def _wrap(flags: Sequence[str], steps: list[list[str]], project: Path, timeout: float) -> list[str]:
    agent = [sys.executable, "-I", "-S", stand_in.__file__]
    argv = [sys.executable, "-P", "-m", "shellguard", "wrap", "--unattended", *flags, "--", *agent]
    environ = probe.environ(without=_SETTINGS) | {"SHELLGUARD_HOME": f"{project.parent}/own"}
    try:
        done = subprocess.run(
            argv,
            input=json.dumps(steps),
            cwd=project,
            env=environ,
            capture_output=True,
            errors="replace",
            timeout=timeout,
        )
        return list(json.loads(done.stdout))
    except subprocess.TimeoutExpired:
        raise ShellguardError(f"`wrap` did not finish in {timeout:g} s") from None
    except ValueError:
        said = done.stderr.strip().rpartition("shellguard: ")[2]
        raise ShellguardError(f"`wrap` failed with status {done.returncode}: {said[-300:]}") from None
