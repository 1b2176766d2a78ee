"""A report to attach to a bug. It is only ever printed."""

import os
import platform
import re
import shutil
from collections.abc import Callable
from importlib import metadata

from shellguard import __version__, config, log, places
from shellguard.checkpoints import history
from shellguard.checkpoints.store import open_store
from shellguard.config import keys
from shellguard.config.schema import Checkpoints
from shellguard.disk.project import project_root
from shellguard.errors import ShellguardError
from shellguard.redact import is_secret_name, redact
from shellguard.upkeep import source
from shellguard.upkeep.review import review

_LIBRARIES = ("bashlex", "tree-sitter", "tree-sitter-bash", "pygit2", "PyYAML", "pexpect", "ptyprocess", "click")
_VARIABLES = ("SHELL", "TERM", "BASH_ENV", "ZDOTDIR")


def _gate() -> str:
    from shellguard.gate.gate import unavailable

    return unavailable() or "available"


def _program() -> object:
    return {
        "shellguard": __version__,
        "installed by": "install.sh" if source.is_managed() else "pip",
        "python": platform.python_version(),
        "system": platform.platform(),
        **{
            name: source.run(name, "--version").splitlines()[0] for name in ("bash", "zsh", "git") if shutil.which(name)
        },
        **{name: metadata.version(name) for name in _LIBRARIES},
    }


def _environment() -> object:
    names = sorted(name for name in os.environ if name.startswith("SHELLGUARD_") or name in _VARIABLES)
    return {name: "***" if is_secret_name(name) else os.environ[name] for name in names}


def _clean(value: object) -> object:
    """Redact, whatever the settings were when a log was written, and leave the user's name out of paths."""
    if isinstance(value, dict):
        return {key: _clean(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_clean(item) for item in value]
    if not isinstance(value, str):
        return value
    return re.sub(rf"(?<![\w/]){re.escape(places.home())}(?![\w.-])", "~", redact(value))


def collect(entries: int) -> dict[str, object]:
    profile, project = places.profile(), project_root(os.getcwd())
    parts: dict[str, Callable[[], object]] = {
        "program": _program,
        "gate": _gate,
        "environment": _environment,
        "config": lambda: keys.plain(config.load(profile, project), masked=True),
        "config check": lambda: [": ".join(remark) for remark in review(profile, project)],
        "checkpoints": lambda: len(history.ids(open_store(Checkpoints()).objects)),
        "logs": lambda: {name: log.entries(name, last=entries) for name in log.names()},
    }
    report = {}
    for name, part in parts.items():
        try:
            report[name] = _clean(part())
        except (ShellguardError, OSError, ImportError) as error:  # a report is wanted most when something is broken
            report[name] = _clean(f"failed: {error}")
    return report
