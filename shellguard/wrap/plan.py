"""What the command line asks `wrap` to do."""

from typing import Literal, NamedTuple

FAILED = 125  # the exit status when `wrap` itself fails, as with env and timeout


class Plan(NamedTuple):
    argv: tuple[str, ...] = ()  # empty for a shell
    attendance: Literal["attended", "unattended", "cron", "single_query"] = "attended"
    yolo: bool = False
    mode: Literal["smart", "manual", "off"] | None = None
    gate: bool = True
    backend: str | None = None
    network: bool = True
    redact_output: bool = False
    terminal: bool = False  # the agent runs on a PTY
    piped: bool = False  # stdin, stdout or stderr is something else
