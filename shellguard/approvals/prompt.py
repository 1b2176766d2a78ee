"""Putting an ask to the person on a terminal."""

import os
import select
import termios
import textwrap
import time
import tty
from contextlib import suppress

from shellguard.approvals import queue
from shellguard.approvals.queue import Ask, Choice
from shellguard.disk.paths import shorten
from shellguard.errors import ShellguardError
from shellguard.text import visible

# Keys count only after the keyboard has been quiet this long, so typing that was meant for the program cannot answer.
_QUIET = 0.25
_POLL = 0.1
_SHORT_LINES, _SHORT_CHARACTERS = 6, 400
_CANCEL = (b"\x03", b"\x04", b"\x1c")
_KEYS: dict[bytes, Choice] = {b"o": "once", b"y": "once", b"s": "session", b"a": "always", b"d": "deny", b"n": "deny"}
_KEYS |= dict.fromkeys((b"\r", b"\n", b"\x1b"), "deny")


def prompt(fd: int, ask: Ask) -> None:
    """Show the ask on the terminal `fd`, and put the answer in the queue. Returns early if one comes from elsewhere."""
    modes = termios.tcgetattr(fd)
    try:
        tty.setraw(fd, termios.TCSAFLUSH)
        _write(fd, _question(ask, termios.tcgetwinsize(fd)[1] or 80))
        choice = _read_choice(fd, ask)
        with suppress(ShellguardError):  # another answer came first
            if choice:
                queue.answer(ask.id, choice, "person")
        _write(fd, f"{choice or ('answered elsewhere' if ask.is_waiting else 'no answer in time')}\n")
        # The Enter that people type after the letter must not reach the program.
        _is_cancelled_before_quiet(fd, 0.05)
    finally:
        termios.tcsetattr(fd, termios.TCSAFLUSH, modes)


def _read_choice(fd: int, ask: Ask) -> Choice | None:
    if _is_cancelled_before_quiet(fd, _QUIET, ask.deadline):
        return "deny"
    _write(fd, _menu(ask))
    while queue.is_open(ask.id):
        if not select.select([fd], [], [], _POLL)[0]:
            continue
        typed = os.read(fd, 4096).lower()
        if not typed or any(key in typed for key in _CANCEL):
            return "deny"
        # One key, or one word with its Enter. A paste or an escape sequence answers nothing.
        word = typed.strip() or typed[:1]
        word = word[:1] if word.decode(errors="replace") in (*ask.choices, "view", "yes", "no") else word
        if word == b"v":
            _write(fd, f"view\n{_indent(ask.command)}\n{_menu(ask)}")
        elif (choice := _KEYS.get(word)) in ask.choices:
            return choice
    return None


def _is_cancelled_before_quiet(fd: int, quiet: float, deadline: float = 0) -> bool:
    deadline = deadline or time.time() + 1
    last_key = time.monotonic()
    while time.time() < deadline and select.select([fd], [], [], max(0, last_key + quiet - time.monotonic()))[0]:
        typed = os.read(fd, 4096)
        if not typed or b"\x03" in typed:
            return True
        if not typed.startswith(b"\x1b"):  # a moving mouse is no typing
            last_key = time.monotonic()
    return False


def _paint(text: str, style: str) -> str:
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if is_plain else f"\x1b[{style}m{text}\x1b[0m"


def _indent(text: str) -> str:
    return "    " + visible(text).replace("\n", "\n    ")


def _shortened(command: str) -> str:
    return "\n".join(command[:_SHORT_CHARACTERS].split("\n")[:_SHORT_LINES])


def _question(ask: Ask, width: int) -> str:
    short = _shortened(ask.command)
    more = f"\n    ... {len(ask.command) - len(short):,} more characters" if short != ask.command else ""
    who = f"{ask.agent} wants to run" if ask.agent else "about to run"
    lines = [
        _paint("shellguard: ", "1;33") + visible(f"{who}, in {shorten(ask.cwd, '/')}:").replace("\n", "\\n"),
        _paint(_indent(short), "1") + more,
    ]
    for concern in ask.concerns:
        lines.append(f"  {_paint(concern.name, '31')} ({concern.rule}):")
        lines += (
            "    " + row for row in textwrap.wrap(visible(concern.reason), max(width - 5, 20), break_on_hyphens=False)
        )
    return "\n".join([*lines, f"  {ask.undo_outlook}\n"])


def _menu(ask: Ask) -> str:
    names = [*ask.choices, *(["view"] if len(ask.command) > 70 or _shortened(ask.command) != ask.command else [])]
    return "  " + "  ".join(f"[{name[0]}]{name[1:]}" for name in names) + "  > "


def _write(fd: int, text: str) -> None:
    data = text.replace("\n", "\r\n").encode()
    while data:
        select.select([], [fd], [])
        data = data[os.write(fd, data) :]
