"""The `terminal` settings: where a wrapped command runs."""

from dataclasses import dataclass, field
from typing import Literal

Backend = Literal[
    "local",
    "sandbox",
    "ssh",
    "docker",
    "podman",
    "singularity",
    "apptainer",
    "custom",
    "modal",
    "daytona",
    "vercel_sandbox",
]


@dataclass(frozen=True)
class Sandbox:
    writable: tuple[str, ...] = ()  # besides the project, the safe roots and the agent's own state
    hidden: tuple[str, ...] = ()  # besides the credential stores


@dataclass(frozen=True)
class Ssh:
    host: str = ""  # as ssh takes it: a name from its config, or user@host
    options: tuple[str, ...] = ()
    cwd: str = ""  # on that host; by default the login folder
    shellguard: str = ""  # its path on that host, if it is neither on PATH nor in ~/.local/bin


@dataclass(frozen=True)
class Container:
    image: str = ""
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Custom:
    command: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hosted:
    sandbox: str = ""  # the name or id of a sandbox that is running
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Terminal:
    backend: Backend = "local"
    network: bool = True
    sandbox: Sandbox = field(default_factory=Sandbox)
    ssh: Ssh = field(default_factory=Ssh)
    docker: Container = field(default_factory=Container)  # Podman too
    singularity: Container = field(default_factory=Container)  # Apptainer too
    custom: Custom = field(default_factory=Custom)
    modal: Hosted = field(default_factory=Hosted)
    daytona: Hosted = field(default_factory=Hosted)
    vercel_sandbox: Hosted = field(default_factory=Hosted)
