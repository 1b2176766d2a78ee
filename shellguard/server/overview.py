"""The settings that hold for a session, for `shellguard status`.

A server works them out itself: what counts is what it sees, and in the sandbox nobody else can read them.
"""

import json
import os
import shutil
from dataclasses import asdict, dataclass, field

from shellguard import config, places
from shellguard.approvals import queue
from shellguard.approvals.standing import standing
from shellguard.config.schema import Config
from shellguard.disk.paths import lineage
from shellguard.disk.project import project_root
from shellguard.errors import ConfigError, ShellguardError
from shellguard.policy import blocklist
from shellguard.policy.scene import Scene
from shellguard.redact import redact
from shellguard.server import client
from shellguard.session import Session

_PAGE = 2500  # a reply is short


@dataclass
class Overview:
    mode: str
    checkpoints: bool
    safe_roots: list[list[str]]  # a write must fit each list
    allowed: list[str]
    protected: list[str]  # besides those that are built in
    unprotected: list[str]
    missing: list[str]  # what the config asks for and cannot have
    config_error: str = ""
    store_error: str = ""
    pending: list[str] = field(default_factory=list)


def of(session: Session, cwd: str) -> Overview:
    project = project_root(cwd)
    try:
        settings, error = config.load(session.profile, project), ""
    except ConfigError as broken:
        settings, error = Config(), redact(str(broken))
    scene, security = Scene(session, settings, cwd, project), settings.security
    found = Overview(
        scene.mode,
        settings.checkpoints.enabled,
        [list(roots) for roots in scene.safe_roots],
        [entry.text for entry in standing(settings)],
        list(security.protected_paths),
        list(security.unprotected_paths),
        missing(settings),
        error,
    )
    try:
        found.pending = [ask.id for ask in queue.pending()]
        if found.checkpoints:
            require_usable_store()
    except (ShellguardError, OSError) as fault:
        found.store_error = str(fault)
    return found


def missing(settings: Config) -> list[str]:
    security = settings.security
    found = [text.removeprefix("warning: ") for text in blocklist.warnings(security.website_blocklist)]
    if security.tirith_enabled and not shutil.which(os.path.expanduser(security.tirith_path)):
        found.append("security.tirith_enabled is set, but no program is at security.tirith_path")
    return found


def require_usable_store() -> None:
    """As far as that shows without writing to the store."""
    from shellguard.checkpoints.history import REFS
    from shellguard.checkpoints.store import open_store

    objects = open_store(Config().checkpoints).objects
    if objects.exists():
        folders = [os.path.join(objects.folder, name) for name in ("", "objects", "drafts", "tmp", REFS)]
    else:
        folders = [next(filter(os.path.lexists, lineage(f"{places.state_dir()}/checkpoints")), "/")]
    for folder in folders:
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK | os.X_OK):
            raise ShellguardError(f"{folder.rstrip('/')} is not a folder that can be written to")


def page(session: Session, cwd: str, offset: int) -> str:
    """The server's side of `fetch`."""
    return json.dumps(asdict(of(session, cwd)))[offset : offset + _PAGE]


def fetch(session: str, cwd: str) -> Overview | None:
    """From the server of this shell or `wrap`. None if it does not answer."""
    text = ""
    while (reply := client.call("overview", session=session, cwd=cwd, offset=str(len(text)))) and reply[0] == "done":
        text += reply[1]
        if len(reply[1]) < _PAGE:
            return Overview(**json.loads(text))
    return None
