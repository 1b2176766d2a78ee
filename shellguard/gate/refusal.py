"""Telling a stopped process why, and making a refused program start look like a command that failed."""

import ctypes
import os
import select
import signal
import struct
import time
from contextlib import suppress

from shellguard.gate.abi import Machine
from shellguard.gate.process import Process
from shellguard.gate.seccomp import Call, Listener
from shellguard.kernel import libc, pidfd_open

REFUSED = 126
_PIDFD_GETFD = 438
_DETACH, _GETREGSET, _SETREGSET, _SEIZE, _INTERRUPT = 17, 0x4204, 0x4205, 0x4206, 0x4207
_NT_PRSTATUS = 1
_PATIENCE = 10  # seconds


def _stderr(process: Process) -> int:
    pidfd = pidfd_open(process.pid)
    try:
        # A copy shares the file's offset, and works for a socket, which is what Node gives its children.
        return libc("syscall", _PIDFD_GETFD, pidfd, 2, 0)
    except OSError:  # container runtimes often forbid that call
        return os.open(process.proc + "/fd/2", os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK | os.O_NOCTTY)
    finally:
        os.close(pidfd)


def tell(process: Process, message: str) -> bool:
    """Write to the process's stderr. False if that is closed, or nobody reads it."""
    rest = os.fsencode(message.rstrip("\n") + "\n")
    try:
        fd = _stderr(process)
    except OSError:
        return False
    poll = select.poll()
    poll.register(fd, select.POLLOUT)
    with suppress(OSError):
        while rest and poll.poll(_PATIENCE * 1000):
            rest = rest[os.write(fd, rest[: select.PIPE_BUF]) :]
    os.close(fd)
    return not rest


def end(listener: Listener, call: Call, machine: Machine) -> None:
    """Make the process exit with status 126, in place of starting its program.

    An error from execve would surface as an exception in the parent's spawn call. After vfork the memory is the
    parent's, so only registers are changed. Where ptrace is refused, as under a debugger, the process is killed.
    """
    if not listener.waiting(call):
        return
    if call.word != 8 or not _exit_instead(listener, call, machine):
        with suppress(ProcessLookupError):
            os.kill(call.thread, signal.SIGKILL)


def _exit_instead(listener: Listener, call: Call, machine: Machine) -> bool:
    registers = (ctypes.c_long * 64)()
    vector = ctypes.create_string_buffer(struct.pack("PN", ctypes.addressof(registers), ctypes.sizeof(registers)))

    def ptrace(request: int, address: int = 0, data: int = 0) -> bool:
        try:
            libc("ptrace", request, call.thread, address, data)
        except OSError:
            return False
        return True

    if not (ptrace(_SEIZE) and ptrace(_INTERRUPT)):
        return False
    listener.answer(call, 1)  # never seen: the thread stops on its way back
    # Polled, because the supervisor's own waitpid(-1) may take the news of the stop.
    deadline = time.monotonic() + _PATIENCE
    while not ptrace(_GETREGSET, _NT_PRSTATUS, ctypes.addressof(vector)):
        if not ptrace(_INTERRUPT):
            return True  # it has died by itself
        if time.monotonic() > deadline:
            return False
        time.sleep(0.0005)
    registers[machine.counter] = call.counter - machine.call_size
    registers[machine.number] = machine.exit_group
    registers[machine.argument] = REFUSED
    if machine.restart is not None:
        registers[machine.restart] = -1
    return ptrace(_SETREGSET, _NT_PRSTATUS, ctypes.addressof(vector)) and ptrace(_DETACH)
