"""Each feature through the command, on an input and on one ten times as large. Linear cost gives at most 10."""

import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import lines
from benchmarks.harness import Row, run, scratch_home
from shellguard import log
from tests.support.world import configure, make_project, put

Call = tuple[list[str], str]  # the arguments, and what goes to stdin


def judged(*commands: str) -> Call:
    return ["check", "--jsonl"], "".join(json.dumps({"command": command}) + "\n" for command in commands)


def tree(app: Path, files: int) -> None:
    for number in range(files):
        put(app / f"work/{number // 50}/{number}.txt", f"{number}\n")


def heredoc(app: Path, size: int) -> Call:
    return judged("cat > out.txt <<END\n" + 'some "text" for $HOME, in a row of forty\n' * (size // 41) + "END")


def chain(app: Path, commands: int) -> Call:
    return judged(" && ".join(f"cp src/main.py copy{number}.py" for number in range(commands)))


def script(app: Path, rows: int) -> Call:
    return judged("python3 - <<'END'\nimport os\n" + "".join(f"os.remove('f{n}')\n" for n in range(rows)) + "END")


def sql(app: Path, rows: int) -> Call:
    return judged("psql <<END\n" + "".join(f"DELETE FROM t WHERE id = {n};\n" for n in range(rows)) + "END")


def counted(app: Path, files: int) -> Call:
    tree(app, files)
    return judged("find work -name '*.txt' | xargs rm")


def allowlist(app: Path, entries: int) -> Call:
    configure(app.parent, "command_allowlist:\n" + "".join(f"  - tool{n} run *\n" for n in range(entries)))
    return judged(*(f"pkill server{number}" for number in range(100)))


def deleted(app: Path, files: int) -> Call:
    tree(app, files)
    return ["wrap", "--yolo", "--", "bash", "-c", "rm -r work"], ""


def undone(app: Path, files: int) -> Call:
    run("shellguard", *deleted(app, files)[0], cwd=app)
    return ["undo", "--yes"], ""


def large_file(app: Path, megabytes: int) -> Call:
    with open(app / "video.mp4", "wb") as file:
        for _ in range(megabytes):
            file.write(os.urandom(1 << 20))
    return ["wrap", "--", "bash", "-c", "rm video.mp4"], ""


def history(app: Path, checkpoints: int) -> Call:
    agent = f"import os\nfor n in range({checkpoints}): os.system(f'echo {{n}} > notes.txt')"
    run("shellguard", "wrap", "--", "python", put(app.parent / "agent.py", agent), cwd=app)
    return ["rollback", str(checkpoints), "--yes"], ""


def redacted(app: Path, rows: int) -> Call:
    return ["redact"], "\n".join(lines.made_up(rows))


def scanned(app: Path, files: int) -> Call:
    for number in range(files):
        put(app / f"part{number}/AGENTS.md", f"# Part {number}\n" + "Run `make test` before you commit.\n" * 100)
    return ["scan"], ""


def logged(app: Path, entries: int) -> Call:
    for line in lines.made_up(entries):
        log.record("decisions", "info", command=line, decision="allow", outcome="ran", by="policy")
    return ["logs", "--since", "1h"], ""


CASES: dict[str, tuple[Callable[[Path, int], Call], int]] = {
    "check: a heredoc of {:,} bytes": (heredoc, 1_000_000),
    "check: a line of {:,} commands": (chain, 1000),
    "check: inline Python of {:,} deletions": (script, 1000),
    "check: {:,} SQL statements": (sql, 1000),
    "check: find and xargs over {:,} files": (counted, 1500),
    "check: 100 asks, an allowlist of {:,}": (allowlist, 200),
    "wrap: deleting {:,} unique files": (deleted, 3000),
    "undo of {:,} deleted files": (undone, 3000),
    "wrap: deleting a file of {:,} MB": (large_file, 50),
    "rollback over {:,} checkpoints": (history, 200),
    "redact: {:,} lines": (redacted, 20_000),
    "scan: {:,} instruction files": (scanned, 100),
    "logs: {:,} entries": (logged, 5000),
}


def seconds(prepare: Callable[[Path, int], Call], size: int) -> float:
    with scratch_home() as home:
        app = make_project(home)
        arguments, given = prepare(app, size)
        start = time.perf_counter()
        run("shellguard", *arguments, cwd=app, input=given.encode(), stdin=None)
        return time.perf_counter() - start


def rows() -> Iterator[Row]:
    for measure, (prepare, size) in CASES.items():
        small, large = seconds(prepare, size), seconds(prepare, size * 10)
        yield Row(measure.format(size), large / small, "x", baseline=f"{small:.2f} s; ten times as much: {large:.2f} s")
