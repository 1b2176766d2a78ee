"""`wrap` on a terminal, where nothing is asked."""

import hashlib
import os
import signal
import threading

import pytest

from tests.support.waiting import eventually, is_running
from tests.support.world import put

WRAP = ("shellguard", "wrap", "--")
FULL_SCREEN = r"tty.setraw(0); os.write(1, b'\x1b[?1049h\x1b[?1003h\x1b[?2004h\x1b[>1u\x1b[?25l')" + "\n"


@pytest.fixture
def shell(console, project):
    shell = console("bash", "--norc", "--noediting", "-i")
    shell.expect("$ ")
    return shell


def test_banner_summary_and_status(console, project):
    term = console(*WRAP, "bash", "-c", "printf hello; exit 3")
    assert term.status() == 3 and term.is_cooked
    lines = term.text.splitlines()
    assert "local (this machine" in lines[0]
    assert lines[-2:] == ["hello", "shellguard: 1 command, 0 refused, 0 files changed"]


def test_size_and_resize(console, project, script):
    code = "show = lambda *_: os.write(1, b'size %d %d' % termios.tcgetwinsize(0))\n"
    term = console(*WRAP, *script(code + "signal.signal(signal.SIGWINCH, show); show(); input()"), rows=31, columns=99)
    term.expect("size 31 99")
    term.process.setwinsize(40, 70)
    term.expect("size 40 70")


def test_ctrl_c_stops_the_script_around_it_too(console, project):
    term = console("bash", "-c", "shellguard wrap -- sh -c 'echo ready; exec cat'; echo went on")
    term.expect("ready")
    term.type("\x03")
    assert term.status() == -signal.SIGINT and "went on" not in term.text


def test_ctrl_z_and_fg(shell, script):
    agent = script("print('ready'); print(input().upper())")
    shell.type(f"shellguard wrap -- {' '.join(agent)}\n")
    shell.expect("ready")
    shell.type("\x1a")
    shell.expect("Stopped")
    assert shell.is_cooked
    shell.type("fg\n")
    shell.until(lambda: not shell.is_cooked)
    shell.type("again\n")
    shell.expect("AGAIN")


def test_a_background_job_leaves_the_keyboard_alone_until_fg(shell, script):
    agent = script("print('ready'); print(input().upper())")
    shell.type(f"shellguard wrap -- {' '.join(agent)} &\n")
    shell.expect("ready")
    shell.type("echo $((6 * 7)); fg\n")
    shell.expect("42")
    shell.until(lambda: not shell.is_cooked)
    shell.type("mine\n")
    shell.expect("MINE")


def test_a_large_paste_that_is_echoed_does_not_deadlock(console, project, script):
    paste = bytes(range(256)) * 4096
    code = f"""import hashlib
tty.setraw(0); print('ready'); data = b''
while len(data) < {len(paste)}:
    more = os.read(0, 999); data += more; sys.stdout.buffer.write(bytes(len(more)))
print(hashlib.sha1(data).hexdigest())"""
    term = console(*WRAP, *script(code))
    term.expect("ready")
    threading.Thread(target=term.process.write, args=(paste,), daemon=True).start()
    term.expect(hashlib.sha1(paste).hexdigest())


def test_output_is_exact_to_the_last_byte(console, project, script):
    term = console(*WRAP, *script("tty.setraw(1); sys.stdout.buffer.write(b'<' + b'a\\n\\xff\\r\\n' * 5000 + b'>')"))
    assert term.status() == 0 and b"<" + b"a\n\xff\r\n" * 5000 + b">" in term.output


@pytest.mark.parametrize("victim", ["agent", "supervisor", "front"])
def test_the_terminal_is_restored_after_a_crash(console, project, script, victim):
    agent = script(FULL_SCREEN + "print('pids', os.getpid(), os.getppid(), 'end'); time.sleep(100)")
    term = console("sh", "-c", f"exec 3<&0; shellguard wrap -- {' '.join(agent)} <&3 & echo $! > front; sleep 100")
    term.expect(" end")
    pids = [*map(int, term.output.split(b"pids")[1].split()[:2]), int((project / "front").read_text())]
    term.type("x")
    os.kill(pids[["agent", "supervisor", "front"].index(victim)], signal.SIGKILL)
    for escape in (b"\x1b[?1003l", b"\x1b[?2004l", b"\x1b[<1u", b"\x1b[?1049l"):
        term.expect(escape)
    term.until(lambda: term.is_cooked and not term.screen.cursor.hidden)
    eventually(lambda: not any(map(is_running, pids)))


def test_closing_the_terminal_ends_everything(console, project):
    term = console(*WRAP, "sh", "-c", "echo pids $$ $PPID end; exec sleep 100")
    term.expect(" end")
    pids = list(map(int, term.output.split(b"pids")[1].split()[:2]))
    term.process.fileobj.close()
    eventually(lambda: not any(map(is_running, [*pids, term.process.pid])))


@pytest.mark.parametrize("piped", ["0", "1", "2", "01", "02", "12"])
def test_any_mix_of_terminal_and_files(console, project, script, piped):
    put(project / "0", "")
    agent = script("for fd in 1, 2: os.write(fd, b'%d:%r\\n' % (fd, [os.isatty(n) for n in range(3)]))")
    redirections = " ".join(f"{fd}{'<' if fd == '0' else '>'}{fd}" for fd in piped)
    term = console("sh", "-c", f"shellguard wrap -- {' '.join(agent)} {redirections}")
    assert term.status() == 0 and "boundary: local" in term.text
    for fd in "12":
        line = f"{fd}:{[n not in piped for n in '012']}"
        assert (project / fd).read_bytes() == f"{line}\n".encode() if fd in piped else line in term.text.splitlines()


def test_a_pager_in_the_pipeline_keeps_the_keyboard(console, project, script):
    pager = script("""keys = os.open('/dev/tty', os.O_RDWR); tty.setcbreak(keys)
open('started', 'w'); input(); print('paging')
typed = b''
while len(typed) < 20: typed += os.read(keys, 1); time.sleep(0.01)
print('got', typed.decode())""")
    source = "(until [ -e started ]; do sleep 0.05; done; shellguard wrap -- yes)"
    term = console("sh", "-c", f"{source} | {' '.join(pager)}")
    term.expect("paging")
    term.type("abcdefghijklmnopqrst")
    term.expect("got abcdefghijklmnopqrst")


def test_a_background_child_can_print_after_wrap_has_ended(console, project, home):
    later = "while [ ! -e go ]; do sleep 0.05; done; seq 100000 && touch finished"
    term = console(*WRAP, "sh", put(home / "start.sh", f"({later}) &\n"))
    assert term.status() == 0
    put(project / "go")
    eventually((project / "finished").exists)
