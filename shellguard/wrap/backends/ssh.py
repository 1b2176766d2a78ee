"""Another host, guarded by the shellguard there."""

import shlex
from pathlib import Path

from shellguard.config.terminal import Terminal
from shellguard.wrap.backends.base import Backend, Job, find_program, required

ARRIVED = "SHELLGUARD_OVER_SSH"  # set by remote.sh


class Ssh(Backend):
    def describe(self, settings: Terminal) -> str:
        return f"{settings.ssh.host or 'no host is set'}: guarded by the shellguard there, and undo runs there"

    def command(self, job: Job) -> list[str]:
        settings, plan = job.config.terminal.ssh, job.plan
        host = required(settings.host, "ssh.host")
        flags = [f"--{plan.attendance.replace('_', '-')}"] * (plan.attendance != "attended")
        flags += ["--yolo"] * plan.yolo + ["--no-gate"] * (not plan.gate)
        flags += ["--mode", plan.mode] if plan.mode else []
        script = Path(__file__).with_name("remote.sh").read_text()
        remote = ["sh", "-c", script, "sh", settings.cwd, settings.shellguard, *flags, "--", *plan.argv]
        # A remote terminal would merge stdout with stderr and alter both.
        terminal = "-T" if plan.piped else "-t"
        return [find_program("ssh"), terminal, "-e", "none", *settings.options, "--", host, shlex.join(remote)]
