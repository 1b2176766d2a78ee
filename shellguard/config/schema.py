"""The settings, as the rest of the program sees them. With no config file, these defaults hold."""

from dataclasses import dataclass, field
from typing import Literal

from shellguard.config.terminal import Terminal

Mode = Literal["smart", "manual", "off"]
# What becomes of an ask that nobody attends. `wait` holds it while `shellguard serve` is running.
Unattended = Literal["deny", "approve", "wait"]


@dataclass(frozen=True)
class UserRule:
    match: str  # a glob, compared without case to each command of a line
    action: Literal["ask", "block"] = "ask"
    reason: str = ""


@dataclass(frozen=True)
class Allowed:
    """An entry of `command_allowlist`. A bare string in the file is `Allowed(command=...)`."""

    command: str = ""  # a glob for one command; never compared to a whole line
    line: str = ""  # an exact line, as `always` saves it
    project: str = ""  # holds only in this project
    under: str = ""  # holds only for paths below this folder; a relative one starts at the project


@dataclass(frozen=True)
class Reviewer:
    """A model behind an OpenAI-compatible endpoint. Its key is SHELLGUARD_REVIEWER_API_KEY in the secrets file."""

    base_url: str = ""
    model: str = ""
    timeout: float = 20


@dataclass(frozen=True)
class Approvals:
    mode: Mode = "smart"
    timeout: float = 300
    cron_mode: Unattended = "deny"
    single_query_mode: Unattended = "deny"
    unattended_mode: Unattended = "deny"
    deny: tuple[str, ...] = ()
    rules: tuple[UserRule, ...] = ()
    permanent_allowlist: tuple[str, ...] = ()  # rule ids, rule names, or globs over ids
    notify: tuple[str, ...] = ()  # a program and its arguments; one string in the file is split as a shell would
    reviewer: Reviewer = field(default_factory=Reviewer)


@dataclass(frozen=True)
class Checkpoints:
    enabled: bool = True
    max_snapshots: int = 10_000  # per project
    max_total_size_mb: float = 5120
    max_file_size_mb: float = 1024


@dataclass(frozen=True)
class WebsiteBlocklist:
    enabled: bool = True
    domains: tuple[str, ...] = ()
    shared_files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Security:
    write_safe_root: tuple[str, ...] = ()
    protected_paths: tuple[str, ...] = ()
    unprotected_paths: tuple[str, ...] = ()
    redact_secrets: bool = True
    env_passthrough: tuple[str, ...] = ()
    website_blocklist: WebsiteBlocklist = field(default_factory=WebsiteBlocklist)
    allow_private_urls: bool = True
    tirith_enabled: bool = False
    tirith_path: str = "tirith"
    tirith_timeout: float = 5
    tirith_fail_open: bool = True


@dataclass(frozen=True)
class Tools:
    disabled: tuple[str, ...] = ()  # families of programs that are refused outright


@dataclass(frozen=True)
class Serve:
    host: str = "127.0.0.1"
    port: int = 9119
    allowed_hosts: tuple[str, ...] = ()  # further names by which the page is reached


@dataclass(frozen=True)
class Config:
    approvals: Approvals = field(default_factory=Approvals)
    command_allowlist: tuple[Allowed, ...] = ()
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    security: Security = field(default_factory=Security)
    tools: Tools = field(default_factory=Tools)
    terminal: Terminal = field(default_factory=Terminal)
    serve: Serve = field(default_factory=Serve)
