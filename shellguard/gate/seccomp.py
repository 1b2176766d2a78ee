"""The seccomp filter, and the descriptor on which stopped calls arrive.

pyseccomp would need a recent libseccomp on the user's machine, and has neither of the flags used here.
"""

import ctypes
import errno
import fcntl
import os
import select
import struct
from contextlib import suppress
from typing import NamedTuple

from shellguard.gate.abi import Abi, Machine
from shellguard.kernel import libc

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 4, 38

ALLOW, NOTIFY, NO_SUCH_CALL = 0x7FFF0000, 0x7FC00000, 0x50000 | errno.ENOSYS
_LOAD, _IF_EQUAL, _IF_ANY, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCH, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_X32 = 0x40000000
# Calls that stop only if an argument passes a test: (argument, test, value).
_ONLY_IF = {"open": (1, _IF_ANY, WRITING), "openat": (2, _IF_ANY, WRITING), "prctl": (0, _IF_EQUAL, PR_SET_DUMPABLE)}

_SET_MODE_FILTER = 1
_SPEC_ALLOW, _NEW_LISTENER, _WAIT_KILLABLE_RECV = 4, 8, 32
_RECEIVE, _SEND, _ID_VALID, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x80082102, 0x40082104
_CONTINUE = _SYNC_WAKE_UP = 1
_NOTIFICATION, _RESPONSE = struct.Struct("QI4xiIQ6Q"), struct.Struct("QqiI")


def _step(code: int, value: int, yes: int = 0, no: int = 0) -> bytes:
    return struct.pack("HBBI", code, yes, no, value)


def _branch(test: int, value: int, body: list[bytes]) -> list[bytes]:
    return [_step(test, value, 0, len(body)), *body]


def _section(abi: Abi) -> list[bytes]:
    steps = [_step(_LOAD, _NUMBER), *_branch(_IF_ANY, _X32, [_step(_RETURN, NO_SUCH_CALL)])]
    for number, name in abi.names.items():
        # A ring would change files unseen. Its users, Node among them, fall back on ordinary calls.
        body = [_step(_RETURN, NO_SUCH_CALL if name == "io_uring_setup" else NOTIFY)]
        if name in _ONLY_IF:
            argument, test, value = _ONLY_IF[name]
            body = [_step(_LOAD, _ARGUMENTS + 8 * argument), *_branch(test, value, body), _step(_RETURN, ALLOW)]
        steps += _branch(_IF_EQUAL, number, body)
    return [*steps, _step(_RETURN, ALLOW)]


def program(machine: Machine) -> bytes:
    """The filter, as classic BPF."""
    steps = [_step(_LOAD, _ARCH)]
    for abi in machine.abis:
        steps += _branch(_IF_EQUAL, abi.audit, _section(abi))
    return b"".join([*steps, _step(_RETURN, NO_SUCH_CALL)])


def install(machine: Machine) -> int:
    """Put this thread, and all that it starts, under the filter for good. Gives the listening descriptor."""
    code = program(machine)
    steps = ctypes.create_string_buffer(code)
    header = ctypes.create_string_buffer(struct.pack("HP", len(code) // 8, ctypes.addressof(steps)))
    libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)

    def load(flags: int) -> int:
        return libc("syscall", machine.seccomp, _SET_MODE_FILTER, flags, ctypes.addressof(header))

    try:
        # Once we have received a call, only a fatal signal interrupts it. Since Linux 5.19.
        return load(_SPEC_ALLOW | _NEW_LISTENER | _WAIT_KILLABLE_RECV)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return load(_SPEC_ALLOW | _NEW_LISTENER)


class Call(NamedTuple):
    id: int
    thread: int
    name: str
    arguments: list[int]
    word: int  # bytes in the caller's pointers
    counter: int  # the address after the instruction that made the call


class Listener:
    def __init__(self, fd: int, machine: Machine) -> None:
        self._fd = fd
        self._abis = {abi.audit: abi for abi in machine.abis}
        # The caller and we take turns on one CPU, which saves a wake-up each way. Since Linux 6.6.
        with suppress(OSError):
            fcntl.ioctl(fd, _SET_FLAGS, _SYNC_WAKE_UP)

    def receive(self) -> Call | None:
        """The next stopped call, or None once no process is left."""
        while True:
            raw = bytearray(_NOTIFICATION.size)
            try:
                fcntl.ioctl(self._fd, _RECEIVE, raw)
            except (FileNotFoundError, InterruptedError):  # a signal reached the caller first, or reached us
                if self.deserted(0):
                    return None
                continue
            id, thread, number, audit, counter, *arguments = _NOTIFICATION.unpack(raw)
            abi = self._abis[audit]
            if abi.word == 4:
                arguments = [argument & 0xFFFFFFFF for argument in arguments]
            return Call(id, thread, abi.names[number], arguments, abi.word, counter)

    def proceed(self, call: Call) -> None:
        self._send(_RESPONSE.pack(call.id, 0, 0, _CONTINUE))

    def answer(self, call: Call, error: int) -> None:
        """End the call without running it. An error of 0 looks like success."""
        self._send(_RESPONSE.pack(call.id, 0, -error, 0))

    def _send(self, response: bytes) -> None:
        while True:
            try:
                fcntl.ioctl(self._fd, _SEND, response)
            except InterruptedError:
                continue
            except OSError as error:
                if error.errno not in (errno.ENOENT, errno.EINPROGRESS):  # the caller is gone, or has its answer
                    raise
            return

    def waiting(self, call: Call) -> bool:
        try:
            fcntl.ioctl(self._fd, _ID_VALID, struct.pack("Q", call.id))
        except OSError as error:
            return error.errno != errno.ENOENT
        return True

    def deserted(self, milliseconds: int | None) -> bool:
        """Whether every process under the filter has ended and been reaped, waiting that long for it."""
        poll = select.poll()
        poll.register(self._fd, select.POLLHUP)
        return any(events & select.POLLHUP for _, events in poll.poll(milliseconds))
