"""A launcher of the user's choice, and presets for hosted sandboxes."""

import re
import shlex
from collections.abc import Sequence

from shellguard.config.terminal import Hosted, Terminal
from shellguard.errors import ShellguardError
from shellguard.text import one_line
from shellguard.wrap.backends.base import Backend, Job, find_program, required


def launch(template: Sequence[str], job: Job) -> list[str]:
    """Fill in a launcher's words. If none of them places the command, it goes last."""
    argv = job.plan.argv or ("/bin/sh",)
    values = {"line": shlex.join(argv), "project": job.project, "cwd": job.cwd}
    if not any(word == "{command}" or "{line}" in word for word in template):
        template = [*template, "{command}"]
    words = [find_program(template[0])]
    for word in template[1:]:
        words += argv if word == "{command}" else [re.sub(r"\{(line|project|cwd)\}", lambda at: values[at[1]], word)]
    return words


class Custom(Backend):
    guards = "project"  # the launcher may mount it
    filters_environ = True  # or run the command on this machine

    def describe(self, settings: Terminal) -> str:
        return f"{one_line(' '.join(settings.custom.command[:1])) or 'no launcher is set'} is the boundary, no prompts"

    def command(self, job: Job) -> list[str]:
        if not job.config.terminal.custom.command:
            raise ShellguardError("this backend needs a launcher: set terminal.custom.command")
        return launch(job.config.terminal.custom.command, job)


class Preset(Backend):
    def __init__(self, start: str, end: str, on_terminal: str = "") -> None:
        self.start, self.end, self.on_terminal = start.split(), end.split(), on_terminal.split()

    def describe(self, settings: Terminal) -> str:
        return f"{getattr(settings, settings.backend).sandbox or 'no sandbox is set'}: hosted, no prompts and no undo"

    def command(self, job: Job) -> list[str]:
        name = job.config.terminal.backend
        settings: Hosted = getattr(job.config.terminal, name)
        sandbox = required(settings.sandbox, f"{name}.sandbox")
        terminal = [] if job.plan.piped else self.on_terminal
        return launch([*self.start, *terminal, *settings.options, sandbox, *self.end], job)
