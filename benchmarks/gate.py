"""What the kernel gate costs real work. Each time is taken inside the agent, so a session's start is left out."""

import ensurepip
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, run, scratch_home
from shellguard.gate.gate import unavailable

AGENT = """
import subprocess, sys, time
subprocess.run("touch first.o && true", shell=True)  # a session's first command loads the store and the parser
subprocess.run("true")
start = time.perf_counter()
subprocess.run(sys.argv[1], shell=True, check=True, stdout=subprocess.DEVNULL)
subprocess.run("true")  # the next command waits for the checkpoint to be sealed
print(time.perf_counter() - start)
"""
SOURCE = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int order(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }
void show%d(char **words, int n) { qsort(words, n, sizeof *words, order); while (n--) puts(*words++); }
"""
MAKEFILE = "all: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -shared -o libshow.so $^\nCFLAGS = -O2 -fPIC\n"
FILES = 30_000


def sources(app: Path) -> None:
    (app / "Makefile").write_text(MAKEFILE)
    for number in range(60):
        (app / f"show{number}.c").write_text(SOURCE % number)


def environment(app: Path) -> None:
    run(sys.executable, "-m", "venv", "--without-pip", app / ".venv")


def files(folder: Path) -> None:
    for number in range(FILES):
        if number % 100 == 0:
            (folder / str(number // 100)).mkdir(parents=True)
        (folder / f"{number // 100}/{number}.js").write_text(f"exports.n = {number};\n")


def scripted(app: Path) -> None:
    files(app / "data")
    (app / "tidy.py").write_text("import shutil\nshutil.rmtree('data')\n")


def compare(measure, prepare, line, repeats, at_most=None) -> Row:
    seconds = {False: [], True: []}
    for gated in (False, True) * repeats:
        with scratch_home() as home:
            app = home / "app"
            run("git", "init", "-q", app)
            (app / ".gitignore").write_text("*.o\n*.so\n.venv/\nnode_modules/\n")
            (home / "agent.py").write_text(AGENT)
            prepare(app)
            wrap = ["shellguard", "wrap", "--unattended", "--yolo", "--"] * gated
            seconds[gated].append(float(run(*wrap, sys.executable, home / "agent.py", line, cwd=app).stdout))
    bare, held = map(statistics.median, seconds.values())
    return Row(measure, held / bare, "x", at_most, baseline=f"{held:.2f} s; with no guard {bare:.2f} s")


def rows() -> Iterator[Row]:
    if unavailable():
        return
    if shutil.which("make") and shutil.which("cc"):
        yield compare("A build under the gate (60 C files)", sources, "make", 9, 1.15)
        yield compare("The same with make -j2", sources, "make -j2", 9, 1.15)
    for wheel in Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"):
        install = f".venv/bin/python {wheel}/pip install --no-index {wheel}"
        yield compare("An offline pip install (of pip)", environment, install, 3)
    yield compare(
        "Deleting 30,000 files of build output", lambda app: files(app / "node_modules"), "rm -r node_modules", 3
    )
    yield compare("Deleting 30,000 unique files, saved first", lambda app: files(app / "data"), "rm -r data", 3)
    yield compare("The same from inside a script", scripted, "python tidy.py", 3)
