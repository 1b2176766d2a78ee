"""Many hooked shells at once, while the resident process is killed and stopped. It takes minutes.

STRESS_SHELLS and STRESS_COMMANDS make it smaller. The first half of the commands meet the signals; the second half
meet one resident process, whose memory and descriptors must then stay flat.
"""

import os
import random
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count

from benchmarks.harness import Row, scratch_home
from benchmarks.hooks import memory_mb
from shellguard import places
from tests.support.shells import Terminal, resident_pids, stop_residents, write_rc

SHELLS = int(os.environ.get("STRESS_SHELLS", 50))
COMMANDS = int(os.environ.get("STRESS_COMMANDS", 100_000))
_numbers = count()


def wrong_verdicts(shell: Terminal, commands: int) -> int:
    """Each line has a number of its own, so that another line's verdict shows."""
    wrong = 0
    for _ in range(commands):
        number = next(_numbers)
        if random.random() < 0.2:
            shown = shell.run(f"echo ran-$word {number}")
            is_right = (
                shell.status != 0 and f"blocked: echo ran-$word {number}\n" in shown and "ran-refused" not in shown
            )
        else:
            shown = shell.run(f"echo ran {number}")
            is_right = shell.status == 0 and shown == f"ran {number}\n"
        if not is_right:
            print(f"line {number}: {shown!r}")
            wrong += 1
    return wrong


def harass(done: threading.Event, sent: list[int]) -> None:
    while not done.wait(random.uniform(2, 6)):
        for pid in resident_pids():
            with suppress(ProcessLookupError):
                os.kill(pid, number := (signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM)[len(sent) % 3])
                sent.append(number)


def descriptors(pids: list[int]) -> int:
    time.sleep(0.5)
    return sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids) if os.path.isdir("/proc") else 0


def rows() -> Iterator[Row]:
    with scratch_home() as home, ExitStack() as stack, ThreadPoolExecutor(SHELLS) as pool:
        os.chdir(home)
        stack.callback(os.chdir, "/")
        stack.callback(stop_residents)
        places.config_dir().mkdir(parents=True)
        places.config_file(None).write_text("approvals:\n  deny: ['*-refus?d *']\n")
        for name in ("bash", "zsh"):
            write_rc(name, before="word=refused")
        shells = [stack.enter_context(Terminal(("bash", "zsh")[place % 2])) for place in range(SHELLS)]

        def drive(share: float) -> int:
            return sum(pool.map(lambda shell: wrong_verdicts(shell, max(1, int(COMMANDS * share / SHELLS))), shells))

        shell_pids = [shell.child.pid for shell in shells]
        in_shells = descriptors(shell_pids)
        done, sent = threading.Event(), list[int]()
        (killer := threading.Thread(target=harass, args=(done, sent))).start()
        try:
            wrong = drive(0.5)
        finally:
            done.set()
            killer.join()
        wrong += drive(0.1)
        [pid] = resident_pids()
        memory, in_resident = memory_mb(pid), descriptors([pid])
        wrong += drive(0.4)
        scale = f"{SHELLS} shells, {COMMANDS:,} commands, {len(sent)} signals"
        yield Row("Wrong or crossed verdicts under stress", wrong, "", 0, baseline=scale)
        yield Row("Descriptors leaked", descriptors([pid, *shell_pids]) - in_resident - in_shells, "", 0)
        yield Row("Resident memory after stress", memory_mb(pid), "MB", 60)
        yield Row("Its growth over the last 40% of the commands", memory_mb(pid) - memory, "MB", 2)
