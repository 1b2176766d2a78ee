"""Containers. Only the project is mounted, at its own path, so it is all that there is to save."""

import os
import shutil

from shellguard import places
from shellguard.config.terminal import Terminal
from shellguard.disk.paths import within
from shellguard.errors import ShellguardError
from shellguard.wrap import environment
from shellguard.wrap.backends.base import Backend, Job, find_program, network_note, required

_SHELL = ("/bin/sh",)  # the one that every image has


class Container(Backend):
    guards = "project"
    can_cut_network = True

    def __init__(self, *programs: str) -> None:
        self.programs = programs

    def boundary(self, image: str, settings: Terminal) -> str:
        return f"{image or 'no image is set'}: only the project is mounted, {network_note(settings)}, no prompts"

    def mount(self, job: Job) -> list[str]:
        project = job.shared_project()
        for folder in (places.config_dir(), places.state_dir()):
            if within(os.path.realpath(folder), project):
                raise ShellguardError(f"{folder} is inside the project, so the container could change it")
        quoted = project.replace('"', '""')  # the option is a line of CSV
        return ["--mount", f'type=bind,"source={quoted}","destination={quoted}"']


class Docker(Container):
    def describe(self, settings: Terminal) -> str:
        return self.boundary(settings.docker.image, settings)

    def command(self, job: Job) -> list[str]:
        settings = job.config.terminal
        program = find_program(*self.programs)
        image = required(settings.docker.image, "docker.image")
        argv = [program, "run", "--rm", "--interactive", *["--tty"] * (not job.plan.piped)]
        argv += ["--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--pids-limit", "4096"]
        argv += ["--tmpfs", "/tmp:rw,exec,nosuid,nodev,mode=1777", *self.mount(job), "--workdir", job.cwd]
        argv += ["--network", "none"] * (not settings.network)
        # Without an init, the command is process 1 and ignores signals. New files must belong to the user.
        if os.path.basename(program) == "podman":
            argv += ["--init"] * bool(shutil.which("catatonit")) + ["--userns", "keep-id"] * bool(os.getuid())
        else:
            argv += ["--init", "--user", f"{os.getuid()}:{os.getgid()}", "--env", "HOME=/tmp"]
        for name in environment.for_container(job.environ, job.config):
            argv += ["--env", name]  # by name, since anyone can read a command line
        return [*argv, *settings.docker.options, image, *(job.plan.argv or _SHELL)]


class Singularity(Container):
    def describe(self, settings: Terminal) -> str:
        return self.boundary(settings.singularity.image, settings)

    def command(self, job: Job) -> list[str]:
        settings = job.config.terminal
        program = find_program(*self.programs)
        image = os.path.expanduser(required(settings.singularity.image, "singularity.image"))
        argv = [program, "--silent", "exec", "--containall", "--no-privs", "--no-eval", "--no-mount", "hostfs,cwd"]
        argv += [*self.mount(job), "--pwd", job.cwd, *["--net", "--network", "none"] * (not settings.network)]
        for name in environment.for_container(job.environ, job.config):
            job.environ[f"SINGULARITYENV_{name}"] = job.environ[f"APPTAINERENV_{name}"] = job.environ[name]
        for name in ("APPTAINER_BIND", "APPTAINER_BINDPATH", "APPTAINER_MOUNT"):  # no checkpoint would cover these
            job.environ.pop(name, None)
            job.environ.pop(name.replace("APPTAINER", "SINGULARITY"), None)
        return [*argv, *settings.singularity.options, image, *(job.plan.argv or _SHELL)]
