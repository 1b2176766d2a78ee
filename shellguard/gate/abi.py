"""System call numbers and registers, for each kind of program that x86-64 and arm64 kernels run."""

from typing import NamedTuple

# fmt: off
_NUMBERS = {
    #                  x86-64 i386  arm64 arm
    "execve":         (59,    11,   221,  11),
    "execveat":       (322,   358,  281,  387),
    "open":           (2,     5,    None, 5),
    "openat":         (257,   295,  56,   322),
    "openat2":        (437,   437,  437,  437),
    "creat":          (85,    8,    None, 8),
    "truncate":       (76,    92,   45,   92),
    "truncate64":     (None,  193,  None, 193),
    "unlink":         (87,    10,   None, 10),
    "unlinkat":       (263,   301,  35,   328),
    "rmdir":          (84,    40,   None, 40),
    "rename":         (82,    38,   None, 38),
    "renameat":       (264,   302,  38,   329),
    "renameat2":      (316,   353,  276,  382),
    "mkdir":          (83,    39,   None, 39),
    "mkdirat":        (258,   296,  34,   323),
    "mknod":          (133,   14,   None, 14),
    "mknodat":        (259,   297,  33,   324),
    "link":           (86,    9,    None, 9),
    "linkat":         (265,   303,  37,   330),
    "symlink":        (88,    83,   None, 83),
    "symlinkat":      (266,   304,  36,   331),
    "chmod":          (90,    15,   None, 15),
    "fchmod":         (91,    94,   52,   94),
    "fchmodat":       (268,   306,  53,   333),
    "fchmodat2":      (452,   452,  452,  452),
    "chown":          (92,    182,  None, 182),
    "chown32":        (None,  212,  None, 212),
    "lchown":         (94,    16,   None, 16),
    "lchown32":       (None,  198,  None, 198),
    "fchown":         (93,    95,   55,   95),
    "fchown32":       (None,  207,  None, 207),
    "fchownat":       (260,   298,  54,   325),
    "prctl":          (157,   172,  167,  172),
    "io_uring_setup": (425,   425,  425,  425),
}
# fmt: on


class Abi(NamedTuple):
    audit: int  # the AUDIT_ARCH_* value that comes with each call
    word: int  # bytes in a pointer
    names: dict[int, str]


class Machine(NamedTuple):
    abis: tuple[Abi, Abi]  # its own, and the 32-bit one
    seccomp: int
    exit_group: int
    call_size: int  # bytes in the instruction that makes a call
    # Places in the NT_PRSTATUS register set.
    counter: int
    number: int
    argument: int
    restart: int | None  # the register that tells the kernel to run an interrupted call again


def _abi(audit: int, word: int, column: int) -> Abi:
    return Abi(audit, word, {number: name for name, row in _NUMBERS.items() if (number := row[column]) is not None})


MACHINES = {
    "x86_64": Machine((_abi(0xC000003E, 8, 0), _abi(0x40000003, 4, 1)), 317, 231, 2, 16, 10, 14, 15),
    "aarch64": Machine((_abi(0xC00000B7, 8, 2), _abi(0x40000028, 4, 3)), 277, 94, 4, 32, 8, 0, None),
}
