"""What every backend is given, and what it must provide."""

import os
import shutil
from dataclasses import dataclass
from typing import Literal

from shellguard.config.schema import Config
from shellguard.config.terminal import Terminal
from shellguard.disk.project import is_too_broad
from shellguard.errors import ShellguardError
from shellguard.server import wrapped
from shellguard.wrap.plan import Plan


@dataclass
class Job:
    plan: Plan
    config: Config  # with the flags applied
    cwd: str
    project: str
    safe_roots: tuple[str, ...]
    environ: dict[str, str]  # of the program that is started; a backend may change it
    hooks_folder: str = ""
    launchers: int = 0  # program starts of the backend's own that come before the command

    def shared_project(self) -> str:
        """The project, for a backend that makes it writable."""
        if is_too_broad(self.project):
            raise ShellguardError(f"{self.project} is too much to make writable: start in a project's folder")
        return self.project


class Backend:
    # What shellguard does on this machine: judge every command, save the project once, or nothing.
    guards: Literal["commands", "project", "nothing"] = "nothing"
    # The agent itself gets `Job.environ`. A client, such as ssh, keeps its own credentials.
    filters_environ = False
    can_cut_network = False

    def describe(self, settings: Terminal) -> str:
        raise NotImplementedError

    def command(self, job: Job) -> list[str]:
        """Raises ShellguardError if the backend is missing or not set up."""
        raise NotImplementedError


class Local(Backend):
    guards = "commands"
    filters_environ = True

    def describe(self, settings: Terminal) -> str:
        return "this machine, with your rights"

    def command(self, job: Job) -> list[str]:
        argv = list(job.plan.argv) or [os.environ.get("SHELL") or "/bin/sh"]
        return wrapped.command(argv, job.hooks_folder) if job.hooks_folder else argv


def find_program(*names: str) -> str:
    for name in names:
        if path := shutil.which(os.path.expanduser(name)):
            return path
    raise ShellguardError(f"this backend needs {' or '.join(names)}, which is not installed; nothing was run")


def required(value: str, key: str) -> str:
    if not value:
        raise ShellguardError(f"this backend needs a setting: shellguard config set terminal.{key} VALUE")
    if value.startswith("-"):
        raise ShellguardError(f"terminal.{key} cannot start with a dash")
    return value


def network_note(settings: Terminal) -> str:
    return "network on" if settings.network else "no network"
