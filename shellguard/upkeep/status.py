"""What guards the shell or `wrap` that started this process. The server is asked: variables outlive a hook."""

import os
from dataclasses import dataclass, field
from typing import Any

from shellguard import config, places
from shellguard.config.schema import Config
from shellguard.errors import ConfigError, ShellguardError
from shellguard.policy.protected import protected
from shellguard.server import client, overview
from shellguard.session import Session
from shellguard.upkeep import process

_DOCTOR = "`shellguard doctor` finds out why"
_WRAP_AGAIN = "start the agent again with `shellguard wrap`"
_UNSEEN = "`sh -c`, the inside of scripts, and an agent's own edits"
_ONLY_START_US = ("time", "timeout", "uv")


@dataclass
class Layer:
    active: bool
    detail: str
    remedy: str = ""  # set if the guard is degraded for want of this layer


@dataclass
class Status:
    wrapped: bool
    agent: str
    mode: str
    yolo: bool
    attendance: str
    profile: str | None
    boundary: str
    layers: dict[str, Layer]
    safe_roots: list[list[str]]
    allowed: list[str]
    protected: list[str]  # the user's own come first
    unprotected: list[str]
    pending: list[str]
    problems: list[str] = field(default_factory=list)


def gather(cwd: str) -> Status:
    state = client.state() or {}
    wrapped = bool(os.environ.get("SHELLGUARD_WRAP"))
    session = Session(**state["session"]) if state.get("session") else Session.start("status", os.environ)
    seen = (overview.fetch(session.id, cwd) if state else None) or overview.of(session, cwd)
    layers = {
        "hook": _wrap_hook(state, session) if wrapped else _shell_hook(state),
        "resident": _server(state, wrapped),
        "gate": _gate(state, session, wrapped),
    }
    is_guarded = layers["hook"].active or layers["gate"].active
    layers |= {"checkpoints": _checkpoints(seen, is_guarded), "agents": _agents()}
    problems = [f"{layer.detail}: {layer.remedy}" for layer in layers.values() if layer.remedy]
    if seen.config_error:
        problems.append(f"the config is broken, so every command asks: {seen.config_error}")
    return Status(
        wrapped,
        session.agent,
        seen.mode,
        session.yolo,
        session.attendance,
        session.profile,
        _boundary(session, wrapped),
        layers,
        seen.safe_roots,
        seen.allowed,
        [*seen.protected, ".env", ".env.*", *protected(Config().security).paths()],
        seen.unprotected,
        seen.pending,
        problems + seen.missing,
    )


def _shell_hook(state: dict[str, Any]) -> Layer:
    if not client.folder():
        return Layer(False, "this shell is not hooked", f"open a new one. If that is no better, {_DOCTOR}")
    if stranger := _between_hook_and_us():
        detail = f"a hooked shell started {stranger}, but does not see the commands that it runs"
        return Layer(False, detail, "run it under `shellguard wrap`, or type this in a hooked bash or zsh")
    if os.environ.get("SHELLGUARD_STATUS") == "off":
        return Layer(False, "shellguard is switched off in this shell", "run `shellguard on`")
    if not state:
        return Layer(False, "it is loaded, but has no server to ask")
    if not state["live"]:
        return Layer(False, "the hook did not see this command", f"open a new shell. If that is no better, {_DOCTOR}")
    return Layer(True, "it checked this command")


def _between_hook_and_us() -> str | None:
    """An unhooked shell, a script or an agent inherits the variables of the hooked shell that started it."""
    hooked, pid = os.environ.get("SHELLGUARD_RUN", "").partition(".")[0], os.getppid()
    if hooked == str(os.getpid()):  # the shell became this process
        return None
    while str(pid) != hooked and (found := process.look_up(pid)):
        if not found.is_fork and found.name not in _ONLY_START_US:
            return found.name
        pid = found.parent
    return None


def _wrap_hook(state: dict[str, Any], session: Session) -> Layer:
    if not state:
        return Layer(False, "it has no server to ask")
    if "env.bash" in os.environ.get("BASH_ENV", ""):
        return Layer(True, "in every bash and zsh below `wrap`")
    return Layer(False, "BASH_ENV no longer loads the hook", "" if session.gated else _WRAP_AGAIN)


def _server(state: dict[str, Any], wrapped: bool) -> Layer:
    name = "the supervisor of `wrap`" if wrapped else "the resident process"
    if state:
        return Layer(True, f"{name} answers (pid {state['pid']})")
    if not client.folder() or os.environ.get("SHELLGUARD_STATUS") == "off":
        return Layer(False, "a hooked shell starts it")
    return Layer(False, f"{name} does not answer", _WRAP_AGAIN if wrapped else "run `shellguard doctor --fix`")


def _gate(state: dict[str, Any], session: Session, wrapped: bool) -> Layer:
    if state and session.gated:
        return Layer(True, "it sees every program start and file change")
    where = "this `wrap` runs without it" if wrapped else "only below `shellguard wrap`, on Linux"
    return Layer(False, f"{where}. Not covered: {_UNSEEN}")


def _checkpoints(seen: overview.Overview, is_guarded: bool) -> Layer:
    if seen.store_error:
        return Layer(
            False, f"nothing can be saved, since {seen.store_error}", "mend that, then run `shellguard doctor`"
        )
    if not seen.checkpoints:
        return Layer(False, "checkpoints.enabled is false, so nothing can be undone")
    return Layer(True, "taken before each change") if is_guarded else Layer(False, "none are taken of commands here")


def _agents() -> Layer:
    from shellguard.agents.connect import connected
    from shellguard.agents.probe import faults

    try:
        names = connected()
        broken = [f"{name} is not guarded ({fault})" for name in names for fault in faults(name)]
    except (ShellguardError, OSError) as error:
        return Layer(False, f"an agent's settings cannot be read: {error}", "mend them, then run `shellguard doctor`")
    if broken:
        return Layer(False, "; ".join(broken), "mend that, then run `shellguard doctor`")
    return Layer(bool(names), f"connected: {', '.join(names)}" if names else "none is connected")


def _boundary(session: Session, wrapped: bool) -> str:
    if wrapped:
        return os.environ.get("SHELLGUARD_BOUNDARY") or "not known"
    from shellguard.wrap import backends

    here = backends.describe(Config())
    try:
        configured = backends.describe(config.load(session.profile or places.profile()))
    except ConfigError:  # reported as a problem
        return here
    return here if configured == here else f"{here}; below `wrap`, {configured}"
