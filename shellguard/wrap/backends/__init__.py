"""Where a wrapped command runs. A backend turns the command into the one that is started on this machine."""

import os

from shellguard.config.schema import Config
from shellguard.config.terminal import Backend as Name
from shellguard.wrap.backends import container, launcher, sandbox, ssh
from shellguard.wrap.backends.base import Backend, Local

BACKENDS: dict[str, Backend] = {
    "local": Local(),
    "sandbox": sandbox.Bubblewrap(),
    "ssh": ssh.Ssh(),
    "docker": container.Docker("docker", "podman"),
    "podman": container.Docker("podman"),
    "singularity": container.Singularity("singularity", "apptainer"),
    "apptainer": container.Singularity("apptainer"),
    "custom": launcher.Custom(),
    **launcher.PRESETS,
}


def chosen(config: Config, flag: Name | None = None) -> Name:
    name = flag or config.terminal.backend
    # Hosts that share one config would otherwise pass the command round for ever.
    return "local" if name == "ssh" and os.environ.get(ssh.ARRIVED) else name


def describe(config: Config) -> str:
    """The boundary, in a line."""
    name = chosen(config)
    return f"{name} ({BACKENDS[name].describe(config.terminal)})"
