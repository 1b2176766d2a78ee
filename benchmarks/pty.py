"""Output through `wrap`'s PTY beside a bare PTY."""

import os
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ptyprocess import PtyProcess

from benchmarks.harness import Row, scratch_home

WRAP = ["shellguard", "wrap", "--"]
PEER = [sys.executable, "-c", "import pexpect, sys; pexpect.spawn(sys.argv[1], sys.argv[2:]).interact()"]
LINES = {
    "short": b"1234567\n",
    "long": b"compiling src/module/file.c -> build/module/file.o with the usual flags and no warning\n",
    "coloured": b"\x1b[32m\x1b[1m   Compiling\x1b[0m package v1.2.3 (\x1b[36msrc/module/file.rs\x1b[0m) in 0.1 s\n",
}
SIZE = 8 << 20
ROUNDS = 21


def throughput(prefix: list[str], file: Path) -> float:
    """MB a second, from the first byte of the file to its last, as a terminal that reads at once receives it."""
    process = PtyProcess.spawn([*prefix, "cat", str(file)], cwd=str(file.parent))
    received, start, end = 0, 0.0, 0.0
    with suppress(OSError):
        while data := os.read(process.fd, 1 << 16):
            received += len(data)
            if not start and received > 4096:  # past the banner
                start = time.perf_counter()
            if not end and received >= SIZE:
                end = time.perf_counter()
    process.wait()
    if not end:
        raise RuntimeError(f"only {received} bytes arrived")
    return SIZE / (1 << 20) / (end - start)


def rows() -> Iterator[Row]:
    with scratch_home() as home:
        project = home / "app"
        project.mkdir()
        for name, line in LINES.items():
            (project / name).write_bytes(line * (SIZE // len(line) + 1))
            rounds = [[throughput(prefix, project / name) for prefix in ([], WRAP, PEER)] for _ in range(ROUNDS)]
            bare, ours, peer = map(statistics.median, zip(*rounds, strict=True))
            baseline = f"bare PTY: {bare:.0f} MB/s; pexpect.interact: {peer / bare:.2f}x"
            yield Row(f"PTY output, {name} lines", ours / bare, "x", at_least=0.9, baseline=baseline)
