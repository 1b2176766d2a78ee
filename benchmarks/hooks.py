"""What the hooks add to an agent's `bash -c`, to a typed line and to shell start, and the resident process's cost."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from benchmarks.harness import Row, run, scratch_home, timings
from shellguard.gate.gate import unavailable
from tests.support.shells import PROGRAMS, Terminal, resident_pids, stop_residents, write_rc

# Builtins only, so that the bare shell's time is its start. No line comes twice.
LINES = (
    "cd . && echo step {0}",
    "test -f notes{0}.txt || echo $HOME/missing",
    "printf '%s\\n' a{0} b >/dev/null 2>&1; true",
    'for name in a b{0}; do echo "$name"; done',
    "export LEVEL={0} && pwd",
)
_numbers = count()


def fresh_line() -> str:
    number = next(_numbers)
    return LINES[number % len(LINES)].format(number)


def in_turns(one: Callable[[], object], other: Callable[[], object], repeats: int) -> tuple[float, float]:
    """Median milliseconds of each, taken in turns so that a busy machine slows both."""
    pairs = [(timings(one, 1)[0], timings(other, 1)[0]) for _ in range(repeats)]
    return statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] for pair in pairs)


def agent() -> None:
    """Runs below `wrap`, and prints the times of hooked and bare calls."""
    hooked = dict(os.environ)
    bare = {name: value for name, value in hooked.items() if name not in ("BASH_ENV", "ZDOTDIR")}
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1)]

    def call(program: str, env: dict[str, str]) -> None:
        pid = os.posix_spawnp(program, [program, "-c", fresh_line()], env, file_actions=quiet)
        assert os.waitpid(pid, 0)[1] == 0

    print(*in_turns(lambda: call(sys.argv[1], hooked), lambda: call(sys.argv[2], bare), 400))


def agent_rows() -> Iterator[Row]:
    """The bare calls are timed with no gate, since no program can leave it."""
    bash, zsh = PROGRAMS["bash"], PROGRAMS["zsh"]
    root = str(Path(__file__).parents[1])
    code = f"import sys; sys.path.insert(0, {root!r}); import benchmarks.hooks as h; h.agent()"

    def times(flags: list[str], *programs: str) -> list[float]:
        return [
            *map(float, run("shellguard", "wrap", *flags, "--", sys.executable, "-c", code, *programs).stdout.split())
        ]

    for case, program, plain in (
        ("bash -c", bash, bash),
        ("bash -c by way of the PATH shim", "bash", bash),
        ("zsh -c", zsh, zsh),
    ):
        hooked, bare = times(["--no-gate"], program, plain)
        yield Row(f"Agent's {case}, no gate", hooked / bare, "x", 3, baseline=f"{hooked:.2f} ms; bare {bare:.2f} ms")
        if program != "bash" and not unavailable():
            gated = times([], program, plain)[0]
            yield Row(f"Agent's {case}, under the gate", gated / bare, "x", 3, baseline=f"{gated:.2f} ms")


def shell_rows(name: str, home: Path) -> Iterator[Row]:
    settings = "HISTCONTROL=ignoreboth" if name == "bash" else ""
    write_rc(name, settings, hooked=False)
    (plain := home / "plain").mkdir(exist_ok=True)
    (home / f".{name}rc").rename(plain / f".{name}rc")
    write_rc(name, settings)
    with Terminal(name) as hooked, Terminal(name, env={"HOME": str(plain)}) as bare:
        for _ in range(20):
            hooked.run(fresh_line())
        time.sleep(1)  # the resident process warms up
        with_hook, without = in_turns(lambda: hooked.run(fresh_line()), lambda: bare.run(fresh_line()), 300)
    yield Row(f"Added to a typed line, {name}", with_hook - without, "ms", 3, baseline=f"bare {without:.2f} ms")

    def start(folder: Path) -> None:
        run(PROGRAMS[name], "-i", env={**os.environ, "HOME": str(folder)}, start_new_session=True)

    with_hook, without = in_turns(lambda: start(home), lambda: start(plain), 100)
    yield Row(f"Added to shell start, {name}", with_hook - without, "ms", 5, baseline=f"bare {without:.2f} ms")


def memory_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def cpu_ms(pid: int) -> float:
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6


def rows() -> Iterator[Row]:
    with scratch_home() as home:
        os.chdir(home)
        try:
            yield from agent_rows()
            for name in ("bash", "zsh"):
                yield from shell_rows(name, home)
            [pid] = resident_pids()
            yield Row("Resident memory", memory_mb(pid), "MB", 60)
            if sys.platform == "linux":
                before = cpu_ms(pid)
                time.sleep(3)
                yield Row("Resident CPU in 3 idle seconds", cpu_ms(pid) - before, "ms", 0)
        finally:
            stop_residents()
            os.chdir("/")
