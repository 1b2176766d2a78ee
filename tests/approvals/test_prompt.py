"""The prompt, on a real terminal."""

import termios
import time

import pexpect
import pytest

from shellguard.approvals import queue
from shellguard.approvals.queue import Ask, Concern

MENU = r"\[d\]eny"


def start(command="rm -rf notes", choices=("once", "session", "always", "deny"), wait=60):

    concern = Concern("files.recursive_delete", "recursive delete", "deletes 2 files", "Commit first.", True)
    ask = Ask(command, "/work", [concern], list(choices), "f", deadline=time.time() + wait)
    queue.post(ask)
    return ask, pexpect.spawn("shellguard", ["prompt", ask.id], encoding="utf-8", timeout=30)


def answered(ask, terminal):
    terminal.expect(pexpect.EOF)
    return getattr(queue.answer_to(ask.id), "choice", None)


@pytest.mark.parametrize(
    ("keys", "choice"),
    [("o", "once"), ("s\r", "session"), ("always\r", "always"), ("d", "deny"), ("\r", "deny"), ("\x03", "deny")],
)
def test_keys(keys, choice):
    ask, terminal = start()
    terminal.expect(MENU)
    assert "recursive delete" in terminal.before and "deletes 2 files" in terminal.before
    terminal.send(keys)
    assert answered(ask, terminal) == choice


def test_type_ahead_pastes_and_choices_not_offered_answer_nothing():
    ask, terminal = start(choices=("once", "deny"))
    terminal.send("o")
    terminal.expect(MENU)
    for keys in ("a", "\x1b[200~ok then\x1b[201~", "\x1bOA", "v"):
        terminal.send(keys)
    terminal.expect(MENU)
    assert queue.answer_to(ask.id) is None
    terminal.send("d")
    assert answered(ask, terminal) == "deny"


def test_hidden_characters_are_shown_and_a_long_command_can_be_viewed():
    ask, terminal = start("echo \x1b[2K\r\u202e" + "\nline" * 20 + "\nthe-end")
    terminal.expect(r"\[v\]iew")
    assert r"echo \x1b[2K\r\u202e" in terminal.before and "the-end" not in terminal.before
    terminal.send("v")
    terminal.expect("the-end")
    terminal.close()


def test_an_answer_from_elsewhere_ends_it_and_the_terminal_is_restored():
    ask, terminal = start()
    terminal.expect(MENU)
    queue.answer(ask.id, "once", "page")
    terminal.expect("answered elsewhere")
    terminal.expect(pexpect.EOF)
    assert termios.tcgetattr(terminal.child_fd)[3] & termios.ICANON
