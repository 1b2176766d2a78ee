"""A shell session: one hooked shell, one `wrap`, or one conversation of a connected agent."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Self

from shellguard import config
from shellguard.config.schema import Mode
from shellguard.disk.made import Made
from shellguard.errors import ConfigError

Attendance = Literal["attended", "unattended", "cron", "single_query"]


@dataclass
class Session:
    id: str
    person: bool = False  # a person types here, outside `wrap`
    attendance: Attendance = "attended"
    mode: Mode | None = None  # overrides `approvals.mode`
    yolo: bool = False
    safe_roots: tuple[str, ...] = ()  # from the environment; the config's own apply as well
    profile: str | None = None
    redact: bool = True
    gated: bool = False  # the kernel gate reports every file call, so nothing is opaque
    watch_project: bool = False  # no gate under an agent: save the project before opaque programs
    agent: str = ""  # the wrapped or connected program
    project: str = ""  # where its first command ran
    own_pids: set[int] = field(default_factory=set)  # shellguard's processes and the agent's
    made: Made = field(default_factory=Made)
    grants: dict[tuple[str, str], float] = field(default_factory=dict)  # (rule, project) -> when `session` was answered

    @classmethod
    def start(cls, id: str, environ: Mapping[str, str]) -> Self:
        """Read, once, the settings that a later command must not be able to loosen."""
        roots = environ.get("SHELLGUARD_WRITE_SAFE_ROOT", "").split(os.pathsep)
        profile = environ.get("SHELLGUARD_PROFILE") or None
        try:
            redact = config.load(profile).security.redact_secrets
        except ConfigError:  # reported with every verdict
            redact = True
        return cls(
            id,
            yolo=environ.get("SHELLGUARD_YOLO_MODE", "").lower() in ("1", "true", "yes", "on"),
            safe_roots=tuple(os.path.realpath(os.path.expanduser(root)) for root in roots if root),
            profile=profile,
            redact=redact,
            own_pids={os.getpid()},
        )
