"""Removing shellguard: its hooks, then the program, then the data."""

import fcntl
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from shellguard import places
from shellguard.agents import connect
from shellguard.disk.project import is_too_broad
from shellguard.errors import ShellguardError
from shellguard.upkeep import rc

Scope = Literal["hooks", "program", "full"]
Step = tuple[str, Callable[[], object]]

_PROGRAM = ("current", "venv-*", "source")
# SHELLGUARD_HOME may be a folder that holds other things too.
_DATA = (
    *("config.yaml", "config.rejected", "secrets.env", "profiles/*.yaml", "logins.json", "connected.json", "revoked"),
    *("logs/*.jsonl*", "backups/*-????????-??????*.tar.gz", "updates/latest.json", "updates/lock", "asks"),
)
_MARKED = ("checkpoints/refs/checkpoints", "run/*/starting")  # a folder is ours if it holds this
_PATIENCE = 5


def steps(scope: Scope) -> list[Step]:
    """Hooks go first: whatever fails later, no shell or agent is left calling a program that is gone."""
    found: list[Step] = [(f"remove shellguard's block from {path}", partial(rc.remove, path)) for path in rc.files()]
    if agents := connect.connected():
        found.append((f"take shellguard's hook out of the settings of {', '.join(agents)}", connect.disconnect_all))
    if scope == "hooks":
        return found
    root = places.install_dir()
    command = Path(places.home(), ".local/bin/shellguard")
    if command.is_symlink() and command.resolve().is_relative_to(root.resolve()):
        found.append((f"delete {command}", command.unlink))
    if any(any(root.glob(pattern)) for pattern in _PROGRAM):
        found.append((f"delete the program in {root}", partial(_delete_from, root, _PROGRAM)))
    if _pid_files():
        found.append(("stop the resident process", _stop_residents))
    if scope == "full":
        found += _data_steps()
    return found


def _data_steps() -> list[Step]:
    config, state = places.config_dir(), places.state_dir()
    if config != state:
        folders = {"the config and secrets": config, "every checkpoint and log": state}
        return [(f"delete {what}: {path}", partial(_delete, path)) for what, path in folders.items() if path.exists()]
    if is_too_broad(str(state.resolve())):
        raise ShellguardError(f"SHELLGUARD_HOME is {state}, which holds much else; delete shellguard's files by hand")
    folders_ours = [marker.partition("/")[0] for marker in _MARKED if any(state.glob(marker))]
    what = f"delete the config, secrets, checkpoints and logs in {state}"
    return [(what, partial(_delete_from, state, (*_DATA, *folders_ours)))] if state.exists() else []


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()


def _delete_from(folder: Path, patterns: tuple[str, ...]) -> None:
    for pattern in patterns:
        for path in list(folder.glob(pattern)):
            _delete(path)
    for parent in (*{folder / os.path.dirname(pattern) for pattern in patterns}, folder):
        with suppress(OSError):  # it goes only if nothing else is in it
            parent.rmdir()


def _pid_files() -> list[Path]:
    return list(places.state_dir().glob("run/*/pid"))


def _stop_residents() -> None:
    """One leaves when its pid file goes, so no signal can reach a process that has since got its pid."""
    deadline = time.monotonic() + _PATIENCE
    for path in _pid_files():
        with suppress(FileNotFoundError), path.open() as file:
            path.unlink()
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # it holds this lock while it lives
                    break
                time.sleep(0.02)
