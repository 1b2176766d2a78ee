"""Each subcommand from a cold start, beside a bare start of Python."""

import sys
from collections.abc import Iterator

from benchmarks.harness import Row, median_ms, run, scratch_home
from tests.support.world import make_project, make_world

CALLS = (
    ("--version",),
    ("init", "bash"),
    ("check", "ls"),
    ("check", "cd src && ls | wc -l"),
    ("check", "git reset --hard"),
    ("wrap", "--", "true"),
    ("undo", "--dry-run"),
    ("rollback",),
    ("rollback", "diff", "1"),
    ("checkpoints",),
    ("status",),
    ("logs",),
    ("approvals", "pending"),
    ("config", "get", "approvals.mode"),
    ("config", "check"),
    ("rules",),
    ("tools", "list"),
    ("scan",),
    ("redact", "README.md"),
    ("connect",),
    ("backup", "--config-only"),
    ("debug", "report"),
    ("--help",),
)


def rows() -> Iterator[Row]:
    with scratch_home() as home:
        project = make_world(home, make_project(home))
        run("shellguard", "wrap", "--", "bash", "-c", "rm notes/todo.md", cwd=project)
        yield Row("python -c pass", median_ms(lambda: run(sys.executable, "-c", "pass"), 9), "ms")
        for call in CALLS:
            took = median_ms(lambda: run("shellguard", *call, cwd=project, check=False), 9)  # noqa: B023
            yield Row(f"shellguard {' '.join(call)}", took, "ms")
