"""Asks and notices on the person's terminal."""

import os
import shutil
import subprocess

import pytest

from shellguard.approvals import queue
from tests.support.console import MENU
from tests.support.waiting import eventually
from tests.support.world import put

WRAP = ("shellguard", "wrap", "--")
# Under the gate a spawn returns only once the ask is answered, so it gets a thread, and a fork rather than a vfork.
DETACHED = """
from concurrent.futures import ThreadPoolExecutor
def start(line):
    quiet = dict.fromkeys(('stdin', 'stdout', 'stderr'), subprocess.DEVNULL)
    return ThreadPoolExecutor().submit(subprocess.call, ['bash', '-c', line], preexec_fn=os.setsid, **quiet)
"""


@pytest.mark.parametrize("flags", [[], ["--no-gate"]], ids=["gate", "hooks"])
@pytest.mark.parametrize(("key", "status"), [("o", 0), ("d", 126), ("\x03", 126)])
def test_the_person_answers_for_a_detached_shell(console, world, script, flags, key, status):
    term = console("shellguard", "wrap", *flags, *script(DETACHED + "sys.exit(start('rm -rf notes').result())"))
    term.answer(key)
    assert term.status() == status and os.path.exists("notes") == bool(status)
    assert "rm -rf notes" in term.text and "ideas.md" in term.text


def test_unattended_never_prompts(console, world):
    term = console("shellguard", "wrap", "--unattended", "bash", "-c", "rm -rf notes")
    assert term.status() == 126 and MENU not in term.text


def test_a_shell_under_wrap_is_guarded_with_no_rc_file(console, world, monkeypatch):
    monkeypatch.setenv("SHELL", shutil.which("bash"))
    term = console("shellguard", "wrap")
    term.type("echo $((6 * 7))\n")
    term.expect("42")
    term.type("rm -rf notes\n")
    term.answer("d")
    term.expect("denied by the person")
    term.type("exit 5\n")
    assert term.status() == 5 and os.path.exists("notes/ideas.md")


def test_a_shell_hears_of_a_deletion_before_its_next_prompt(console, world):
    term = console(*WRAP, "bash", "--norc")
    term.type("rm notes/todo.md\n")
    term.expect("shellguard: deleted notes/todo.md")
    term.type("exit\n")
    assert term.status() == 0 and term.text.index("shellguard: deleted") < term.text.index("exit")


def test_what_the_agent_prints_is_no_answer_and_is_not_held_up(console, world, script):
    code = """command = start('rm -rf notes')
while not os.path.exists('go'): time.sleep(0.02)
print('o\\n' * 3, '\\0' * 300_000, 'printed'); open('done', 'w').close(); sys.exit(command.result())"""
    term = console(*WRAP, *script(DETACHED + code))
    term.expect(MENU)
    open("go", "w").close()
    term.until(lambda: os.path.exists("done"))
    assert b"printed" not in term.output
    term.type("d")
    assert term.status() == 126 and "printed" in term.text


def test_parallel_asks_take_turns(console, world, script):
    term = console(
        *WRAP, *script(DETACHED + "for each in [start('rm -rf notes'), start('rm -rf data')]: each.result()")
    )
    term.until(lambda: len(queue.pending()) == 2)
    term.expect(MENU)
    first, second = ("notes", "data") if "rm -rf notes" in term.text else ("data", "notes")
    assert f"rm -rf {second}" not in term.text
    term.type("o")
    term.answer("d")
    assert term.status() == 0 and not os.path.exists(first) and os.path.exists(second)


def test_an_answer_from_elsewhere_takes_the_prompt_down(console, world):
    term = console(*WRAP, "bash", "-c", "rm -rf notes")
    term.expect(MENU)
    subprocess.run(["shellguard", "approve", queue.pending()[0].id], check=True)
    assert term.status() == 0 and not os.path.exists("notes")


def test_an_agent_that_ends_during_a_prompt_leaves_a_pending_ask(console, world, script):
    code = "start('rm -rf notes')\nwhile not os.path.exists('go'): time.sleep(0.02)\nos._exit(0)"
    term = console(*WRAP, *script(DETACHED + code))
    term.expect(MENU)
    open("go", "w").close()
    assert term.status() == 0 and term.is_cooked and os.path.exists("notes")
    assert [ask.is_waiting for ask in queue.pending()] == [False]


def test_a_full_screen_program_that_never_repaints_gets_its_screen_back(console, world, script):
    code = r"""tty.setraw(0)
os.write(1, b'\x1b[?1049h\x1b[2J\x1b[?1003h\x1b[?2004h\x1b[c\x1b[3;5HEDITOR\x1b[9;1H\x1b[3')
start('rm -rf notes').result()
os.write(1, b'1mred'); os.read(0, 1); os.write(1, b'\x1b[?1049l')"""
    term = console(*WRAP, *script(DETACHED + code))
    term.expect(MENU)
    modes = {1003 << 5, 2004 << 5}
    assert "EDITOR" not in term.text and not modes & term.screen.mode
    term.type("o")
    term.until(lambda: term.text == "\n\n    EDITOR" + "\n" * 6 + "red")
    assert term.screen.buffer[8][0].fg == "red" and modes <= term.screen.mode
    assert term.output.count(b"\x1b[c") == 1
    # The notice of the deletion waits until the program has left the screen.
    term.type("q")
    assert term.status() == 0 and term.output.index(b"shellguard: deleted") > term.output.index(b"\x1b[?1049l")


@pytest.mark.skipif(not (shutil.which("tmux") and shutil.which("vim")), reason="needs tmux and vim")
def test_over_vim_in_tmux(world, home, tmp_path_factory):
    socket = tmp_path_factory.mktemp("t") / "s"

    def tmux(*words):
        return subprocess.run(["tmux", "-S", socket, *words], check=True, capture_output=True, text=True).stdout

    def screen():
        return tmux("capture-pane", "-p")

    put(home / "poem", "first line\nsecond line\n")
    tmux("-f", os.devnull, "new", "-d", "-x100", "-y20", *WRAP, "vim", "-u", "NONE", "-i", "NONE", "-n", home / "poem")
    try:
        eventually(lambda: "second line" in screen())
        tmux("send-keys", ":call system('bash -c \"rm -rf notes\"')", "Enter")
        eventually(lambda: MENU in screen())
        assert "second line" not in screen()
        tmux("send-keys", "o")
        eventually(lambda: screen().startswith("first line\nsecond line\n~") and not os.path.exists("notes"))
    finally:
        tmux("kill-server")


def test_a_screen_too_long_to_replay_is_repainted_by_a_change_of_size(console, world, script):
    code = r"""tty.setraw(0)
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b'width %d;' % termios.tcgetwinsize(0)[1]))
sys.stdout.buffer.write(b'\x1b[?1049h' + (b'\x1b]0;' + b'x' * 99 + b'\a') * 21000)
start('rm -rf notes').result(); os.read(0, 1)"""
    term = console(*WRAP, *script(DETACHED + code))
    term.answer("d")
    term.expect("width 120;")
