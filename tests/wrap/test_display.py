import os
import termios

import pyte
import pytest

from shellguard.wrap.display import Display
from shellguard.wrap.terminal import Terminal
from tests.support.waiting import eventually


@pytest.fixture
def display():
    fds = [*os.openpty(), *os.openpty()]
    display = Display(Terminal(fds[1]), fds[2])
    assert display.terminal.take()
    termios.tcsetwinsize(fds[1], (5, 20))
    display.terminal.copy_size(display.pty)
    display.emulator = fds[0]
    yield display
    for fd in fds:
        os.close(fd)


def test_progress_notes_replace_each_other_and_leave_nothing(display):
    display.output(b"first\r\n")
    for note in ("saving: 1 MB", "saving: 2 MB of a great many more than fit"):
        display.progress(note)
    display.output(b"second")
    written = bytearray()
    eventually(lambda: written.extend(os.read(display.emulator, 999)) or written.endswith(b"second"))
    screen = pyte.Screen(20, 5)
    pyte.ByteStream(screen).feed(bytes(written))
    assert b"saving: 2 MB" in written and "".join(screen.display).split() == ["first", "second"]


@pytest.mark.parametrize("output", [b"\x1b[?1049h", b"\x1b[3", "é".encode()[:1]])
def test_a_notice_waits_where_it_would_do_harm(display, output):
    assert display.notice("now")
    display.output(output)
    assert not display.notice("later")
