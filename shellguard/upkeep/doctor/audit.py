"""Settings and permissions that weaken the guard. A finding names a key or a line, never its value."""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from shellguard import places, rules
from shellguard.config import files
from shellguard.config.schema import Allowed, Config
from shellguard.disk.paths import shorten
from shellguard.disk.project import is_too_broad
from shellguard.errors import ConfigError
from shellguard.redact import redact
from shellguard.rules.rule import Level as RuleLevel
from shellguard.server import overview
from shellguard.session import Session
from shellguard.text import listing
from shellguard.upkeep.doctor.result import Level, Result
from shellguard.upkeep.review import review

_LEVELS: dict[str, Level] = {"error": "failure", "warning": "warning", "note": "note"}
_WAIVABLE = (RuleLevel.ASK, RuleLevel.MANUAL)
_WILD = re.compile(r"[*?\[]")
_COMPOUND = re.compile(r"[;&|<>`$\n]")


def check_config(settings: Config | None, project: str) -> list[Result]:
    found = [Result("config", _LEVELS[level], text) for level, text in review(places.profile(), project)]
    found += _credentials()
    if settings:
        told = {result.detail for result in found}
        found += [Result("config", "warning", text) for text in overview.missing(settings) if text not in told]
        found += [*_switches(settings), *_allowlists(settings)]
    return found or [Result("config", "ok", "it loads, holds no credentials, and loosens nothing")]


def _configs() -> list[Path]:
    return [places.config_file(None), *sorted(places.config_dir().glob("profiles/*.yaml"))]


def _credentials() -> Iterator[Result]:
    for path in _configs():
        try:
            lines = os.fsdecode(files.read(path)).splitlines()
        except ConfigError:  # `review` reports the one that is in use
            continue
        if numbers := [str(number) for number, line in enumerate(lines, 1) if redact(line) != line]:
            detail = f"{shorten(str(path), '/')} holds what looks like a credential, in line {listing(numbers, 8)}"
            yield Result("config", "warning", detail, "Keep it in the file that `shellguard config env-path` names.")


def _switches(settings: Config) -> Iterator[Result]:
    approvals = settings.approvals
    loose = [
        (approvals.mode == "off", "approvals.mode", "is off: nothing is asked", "smart"),
        *(
            (getattr(approvals, key) == "approve", f"approvals.{key}", "approves asks that nobody sees", "deny")
            for key in ("unattended_mode", "cron_mode", "single_query_mode")
        ),
        (not settings.checkpoints.enabled, "checkpoints.enabled", "is off: nothing can be undone", "true"),
        (not settings.security.redact_secrets, "security.redact_secrets", "is off: logs keep secrets", "true"),
    ]
    for is_loose, key, effect, default in loose:
        if is_loose:
            yield Result("config", "warning", f"{key} {effect}", f"shellguard config set {key} {default}")


def _allowlists(settings: Config) -> Iterator[Result]:
    """The numbers are those of `approvals list`."""
    waivable = [rule for rule in rules.every() if rule.level in _WAIVABLE]
    reach = [
        [rule.id for rule in waivable if any(_covers(entry, example) for example in rule.matches)]
        for entry in settings.command_allowlist
    ]
    for entry in settings.approvals.permanent_allowlist:
        ids = [rule.id for rule in waivable if entry.lower() == rule.family or fnmatchcase(rule.id, entry)]
        reach.append(ids if len(ids) > 1 else [])
    for number, ids in enumerate(reach, 1):
        if ids:
            detail = f"allowlist entry {number} is broad: it waives {listing(ids)}"
            yield Result("config", "warning", detail, f"Narrow it, or: shellguard approvals revoke {number}")


def _covers(entry: Allowed, example: str) -> bool:
    """Whether a glob that holds in any folder lets through a line that a rule gives as an example of danger."""
    is_open = _WILD.search(entry.command) and not entry.under
    return bool(is_open and not _COMPOUND.search(example) and fnmatchcase(example, entry.command))


def check_permissions() -> list[Result]:
    state, secrets = places.state_dir(), places.secrets_file()
    inside = (state / name for name in ("checkpoints", "logs", "asks", "run", "backups"))
    found = []
    for path in dict.fromkeys((places.config_dir(), *_configs(), secrets, state, *inside)):
        if not os.path.exists(path) or is_too_broad(str(path)):
            continue
        info, name = path.stat(), shorten(str(path), "/")
        is_ours, mode = info.st_uid == os.getuid(), stat.S_IMODE(info.st_mode)
        # A config that root keeps for everyone is meant to be read.
        if mode & (0o077 if is_ours else 0o022):
            level: Level = "failure" if mode & 0o002 or path == secrets else "warning"
            detail = f"other users can {'change' if mode & 0o022 else 'read'} {name} (mode {mode:o})"
            fix = partial(_close, path, mode) if is_ours else None
            found.append(Result("permissions", level, detail, f"chmod go= {name}", fix))
    return found or [Result("permissions", "ok", "config, secrets and state are private")]


def _close(path: Path, mode: int) -> str:
    path.chmod(mode & ~0o077)
    return f"closed {shorten(str(path), '/')} to other users"


def check_environment() -> Iterator[Result]:
    if Session.start("doctor", os.environ).yolo:
        detail = "SHELLGUARD_YOLO_MODE is set: new shells and wrapped agents ask nothing"
        yield Result("environment", "warning", detail, "Unset it, and use `wrap --yolo` where you mean it.")
    if not shutil.which("shellguard"):
        detail = "`shellguard` is not on PATH, so scripts and agents cannot run `shellguard undo`"
        yield Result("environment", "warning", detail, "Add its folder (from install.sh: ~/.local/bin) to PATH.")
