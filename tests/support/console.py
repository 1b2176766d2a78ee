"""A terminal that a test sits at, and `shellguard wrap` with pipes."""

import os
import select
import subprocess
import termios
import time

import pyte
import pytest
from ptyprocess import PtyProcess

from tests.support.waiting import PATIENCE

MENU = "[d]eny"


def wrap(*arguments, **options):
    options = {"capture_output": True, "text": True, "timeout": PATIENCE} | options
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(["shellguard", "wrap", *arguments], **options)


def undo():
    subprocess.run(["shellguard", "undo", "--yes"], check=True, stdin=subprocess.DEVNULL)


class Console:
    def __init__(self, *argv, rows=30, columns=120):
        self._screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self._screen)
        self.output = b""
        self._seen = self._drawn = 0
        environ = os.environ | {"TERM": "xterm", "PS1": "$ "}
        self.process = PtyProcess.spawn(list(map(str, argv)), env=environ, dimensions=(rows, columns))
        self.process.delayafterclose = 0
        self.fd = self.process.fd

    def read(self, seconds=0.02):
        if not select.select([self.fd], [], [], seconds)[0]:
            return False
        try:
            data = os.read(self.fd, 65536)
        except OSError:
            data = b""
        self.output += data
        return bool(data)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"it never came true; the output ends {self.output[-1500:]!r}"
            self.read()

    def expect(self, text):
        """Wait for text that comes after whatever was expected last."""
        wanted = text.encode() if isinstance(text, str) else text
        self.until(lambda: wanted in self.output[self._seen :])
        self._seen = self.output.index(wanted, self._seen) + len(wanted)

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def answer(self, key):
        self.expect(MENU)
        self.type(key)

    @property
    def screen(self):
        self._stream.feed(self.output[self._drawn :])
        self._drawn = len(self.output)
        return self._screen

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    @property
    def is_cooked(self):
        modes, plain = termios.tcgetattr(self.fd), termios.ICANON | termios.ECHO | termios.ISIG
        return modes[3] & plain == plain and bool(modes[1] & termios.OPOST)

    def status(self):
        """Wait for the end. Negative for a signal."""
        self.until(lambda: not self.process.isalive())
        while self.read(0):
            pass
        return -self.process.signalstatus if self.process.signalstatus else self.process.exitstatus


@pytest.fixture
def console():
    opened = []

    def start(*argv, **size):
        opened.append(Console(*argv, **size))
        return opened[-1]

    yield start
    for each in opened:
        each.process.close(force=True)
