import random

import pyte
import pytest

from shellguard.wrap.screen import Screen

PIECES = [
    *(b"text ", "é漢".encode(), b"\r\n", b"\x1b[31m", b"\x1b[m", b"\x1b[4;9H", b"\x1b[K", b"\x1b[2J", b"\x1b[2;6r"),
    *(b"\x1b[?1000;1006h", b"\x1b[?1000l", b"\x1b[?25l", b"\x1b[?25h", b"\x1b[?2004h", b"\x1b[6n", b"\x1b[?7l"),
]


def fed(*chunks):
    screen = Screen()
    for chunk in chunks:
        screen.feed(chunk)
    return screen


def shown(data):
    screen = pyte.Screen(30, 8)
    pyte.ByteStream(screen).feed(data)
    cells = {(y, x): cell for y, row in screen.buffer.items() for x, cell in row.items() if cell.data != " "}
    return cells, screen.mode, screen.cursor.x, screen.cursor.y, screen.cursor.attrs


@pytest.mark.parametrize("seed", range(60))
def test_a_prompt_at_any_byte_leaves_no_trace(seed):
    rng = random.Random(seed)
    body = b"".join(rng.choices(PIECES, k=40))
    cut = rng.randrange(len(body))
    head, tail = b"\x1b[?1049h" + body[:cut], body[cut:]
    step = rng.randint(1, 9)
    before, after = fed(*(head[at : at + step] for at in range(0, len(head), step))).cover(whole=True)
    assert shown(head + before + b"a prompt\r\n" + after + tail) == shown(head + tail)


def test_a_program_that_draws_on_the_main_screen_is_covered_by_the_alternate_one():
    before, after = fed(b"\x1b[>5u\x1b[>4;2m\x1b=> ").cover(whole=True)
    assert before.startswith(b"\x1b[>4;0m\x1b>\x1b[?1049h") and before.endswith(b"\x1b[>0u")
    assert after.startswith(b"\x1b[<u") and after.endswith(b"\x1b[?1049l\x1b[>4;2m\x1b=")


def test_a_program_that_prints_lines_gets_a_prompt_among_them():
    assert fed(b"done\r\n\x1b[?2004l\r").cover(whole=False) == (b"", b"")
    assert fed(b"50%").cover(whole=False) == (b"\r\n", b"")


def test_nothing_is_reset_after_a_program_that_tidied_up():
    assert fed(b"\x1b[?1049h\x1b[>1u\x1b[?1;25l\x1b=", b"\x1b>\x1b[<u\x1b[?25h\x1b[?1049l").finish() == b""
    assert fed(b"\x1b[?1049h\x1b[?1003h\x1bc").finish() == b""


def test_what_is_kept_is_bounded():
    screen = fed(b"\x1b[?1049h", *[b"\x1b[Hframe" * 8000] * 100, b"\x1b]52;", *[b"A" * 60000] * 10)
    assert not screen.replayable and len(screen.cover(whole=True)[1]) < 3 << 20 and len(screen.unfinished()) < 1 << 17
