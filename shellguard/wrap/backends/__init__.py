"""Where a wrapped command runs. A backend turns the command into the one that is started on this machine."""

import os
from typing import cast

from shellguard.config.schema import Config
from shellguard.config.terminal import Backend as Name
from shellguard.errors import ShellguardError
from shellguard.wrap.backends import container, sandbox, ssh
from shellguard.wrap.backends.base import Backend, Local
from shellguard.wrap.backends.launcher import Custom, Preset

BACKENDS: dict[Name, Backend] = {
    "local": Local(),
    "sandbox": sandbox.Bubblewrap(),
    "ssh": ssh.Ssh(),
    "docker": container.Docker("docker", "podman"),
    "podman": container.Docker("podman"),
    "singularity": container.Singularity("singularity", "apptainer"),
    "apptainer": container.Singularity("apptainer"),
    "custom": Custom(),
    "modal": Preset("modal shell", "--cmd {line}"),
    "daytona": Preset("daytona exec", "-- {line}"),  # its client joins the words without quoting them
    "vercel_sandbox": Preset("sandbox exec", "-- {command}", on_terminal="--interactive"),
}


def chosen(config: Config, flag: str | None = None) -> Name:
    name = cast(Name, flag or config.terminal.backend)
    if name not in BACKENDS:
        raise ShellguardError(f"there is no backend {name!r}; choose from {', '.join(BACKENDS)}")
    # Hosts that share one config would otherwise pass the command round for ever.
    return "local" if name == "ssh" and os.environ.get(ssh.ARRIVED) else name


def describe(config: Config) -> str:
    """The boundary, in a line."""
    name = chosen(config)
    return f"{name} ({BACKENDS[name].describe(config.terminal)})"
