"""The filter and its tables, for both machines, whichever this one is."""

import ctypes
import ctypes.util
import os
import random
import re
import struct
from pathlib import Path

import pytest

import shellguard
from shellguard.gate import seccomp
from shellguard.gate.abi import MACHINES
from shellguard.gate.changes import CALLS


def decide(code, audit, number, arguments):
    data, steps = struct.pack("<IIQ6Q", number, audit, 0, *arguments), list(struct.iter_unpack("HBBI", code))
    at = value = 0
    while True:
        operation, yes, no, operand = steps[at]
        at += 1
        if operation == 0x06:
            return operand
        if operation == 0x20:
            (value,) = struct.unpack_from("<I", data, operand)
        else:
            at += yes if {0x15: value == operand, 0x45: value & operand}[operation] else no


@pytest.mark.parametrize("machine", MACHINES.values(), ids=MACHINES)
def test_only_starts_and_changes_stop(machine):
    code, chance = seccomp.program(machine), random.Random(5)
    for abi in machine.abis:
        for number in [*range(500), *list(abi.names) * 20]:
            arguments = [chance.choice([0, 1, 2, 4, os.O_CREAT, os.O_TRUNC, os.O_CLOEXEC]) for _ in range(6)]
            name = abi.names.get(number)
            stops = {
                None: False,
                "open": arguments[1] in (1, 2, os.O_CREAT, os.O_TRUNC),
                "openat": arguments[2] in (1, 2, os.O_CREAT, os.O_TRUNC),
                "prctl": arguments[0] == 4,
            }.get(name, True)
            expected = seccomp.NO_SUCH_CALL if name == "io_uring_setup" else seccomp.NOTIFY if stops else seccomp.ALLOW
            assert decide(code, abi.audit, number, arguments) == expected, name


def test_calls_that_we_have_no_table_for_do_not_exist():
    machine = MACHINES["x86_64"]
    code = seccomp.program(machine)
    assert decide(code, machine.abis[0].audit, 0x40000000 | 87, [0] * 6) == seccomp.NO_SUCH_CALL  # x32
    assert decide(code, 0x1234, 87, [0] * 6) == seccomp.NO_SUCH_CALL


def test_every_call_that_stops_has_a_reader():
    names = {name for machine in MACHINES.values() for abi in machine.abis for name in abi.names.values()}
    assert names - set(CALLS) == {"execve", "execveat", "prctl", "io_uring_setup"}


@pytest.mark.skipif(not ctypes.util.find_library("seccomp"), reason="needs libseccomp")
@pytest.mark.parametrize("machine", MACHINES.values(), ids=MACHINES)
def test_numbers_agree_with_libseccomp(machine):
    library = ctypes.CDLL(ctypes.util.find_library("seccomp"))

    def number(abi, name):
        return library.seccomp_syscall_resolve_name_arch(ctypes.c_uint32(abi.audit), name.encode())

    for abi in machine.abis:
        # fchmodat2 is newer than many copies of the library, and has one number everywhere.
        names = {*CALLS, "execve", "execveat", "prctl", "io_uring_setup"} - {"fchmodat2"}
        assert {number(abi, name): name for name in names if number(abi, name) >= 0} | {452: "fchmodat2"} == abi.names
    assert machine.seccomp == number(machine.abis[0], "seccomp")
    assert machine.exit_group == number(machine.abis[0], "exit_group")


def test_nothing_relies_on_a_call_that_conda_s_python_lacks():
    sources = Path(shellguard.__file__).parent.rglob("*.py")
    missing = re.compile(r"\b(os\.(pidfd_open|memfd_create)|signal\.pidfd_send_signal)\(|setsid=")
    assert [path.name for path in sources if missing.search(path.read_text())] == []
