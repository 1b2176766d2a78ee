"""Looking into a stopped process."""

import errno
import io
import os
import struct
from collections.abc import Iterator
from functools import cached_property
from typing import Self

from shellguard.gate.names import program_names

_PAGE = 4096
# The kernel's own limits, past which it fails the call.
_LONGEST_PATH, _LONGEST_STRING, _MOST_STRINGS = 4096, 1 << 21, 1 << 20
_OUR_MOUNTS = os.path.realpath("/proc/self/ns/mnt").rpartition("/")[2]


class BadArgument(Exception):
    """The kernel is going to reject the call too."""


def read(path: str) -> bytes:
    with io.FileIO(path) as file:
        return file.readall()


class Memory:
    """A process's memory, for the length of one call."""

    def __init__(self, thread: int) -> None:
        self._fd = os.open(f"/proc/{thread}/mem", os.O_RDONLY)
        self._pages: dict[int, bytes] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._fd)

    def _page(self, address: int) -> bytes:
        number = (address & 0x00FF_FFFF_FFFF_FFFF) // _PAGE  # arm64 lets a pointer carry a tag in its top byte
        page = self._pages.get(number)
        if page is None:
            try:
                page = self._pages[number] = os.pread(self._fd, _PAGE, number * _PAGE)
            except OSError as error:
                if error.errno != errno.EIO:
                    raise
                raise BadArgument from None
            if not page:
                raise ProcessLookupError
        return page

    def _bytes(self, address: int, longest: int) -> bytes:
        text, start = self._page(address), address % _PAGE
        while (end := text.find(0, start)) < 0:
            if len(text) - start > longest:
                raise BadArgument
            text += self._page(address - start + len(text))
        return text[start:end]

    def path(self, address: int) -> str:
        return os.fsdecode(self._bytes(address, _LONGEST_PATH))

    def words(self, address: int, size: int) -> Iterator[int]:
        rest = b""
        while True:
            chunk = self._page(address)[address % _PAGE :]
            address += len(chunk)
            chunk = rest + chunk
            whole = len(chunk) - len(chunk) % size
            rest = chunk[whole:]
            for (word,) in struct.iter_unpack("Q" if size == 8 else "I", chunk[:whole]):
                yield word

    def strings(self, address: int, size: int) -> list[str]:
        """An argv or an envp."""
        found: list[bytes] = []
        for pointer in self.words(address, size) if address else ():
            if not pointer:
                break
            if len(found) > _MOST_STRINGS:
                raise BadArgument
            found.append(self._bytes(pointer, _LONGEST_STRING))
        return os.fsdecode(b"\0".join(found)).split("\0") if found else []


class Process:
    """The process that a thread belongs to. What it remembers holds until the process starts another program."""

    def __init__(self, thread: int) -> None:
        self.thread = thread
        self.proc = f"/proc/{thread}"

    def _status(self, field: bytes) -> int:
        return int(read(self.proc + "/status").partition(b"\n%b:" % field)[2].split(None, 1)[0])

    @cached_property
    def pid(self) -> int:
        return self._status(b"Tgid")

    @cached_property
    def argv(self) -> list[str]:
        return os.fsdecode(read(self.proc + "/cmdline")).rstrip("\0").split("\0")

    @cached_property
    def executable(self) -> str:
        return os.readlink(self.proc + "/exe").removesuffix(" (deleted)")

    @cached_property
    def programs(self) -> tuple[str, ...]:
        return program_names(self.executable, self.argv)

    @cached_property
    def shares_our_root(self) -> bool:
        """Whether an absolute path means to it what it means to us, /proc/self aside."""
        return os.readlink(self.proc + "/ns/mnt") == _OUR_MOUNTS and os.readlink(self.proc + "/root") == "/"

    def name(self) -> str:
        """The kernel's short name for it, which can be read even where nothing else can."""
        return os.fsdecode(read(self.proc + "/comm")).strip()

    def reads_terminal(self) -> bool:
        try:
            return os.readlink(self.proc + "/fd/0").startswith(("/dev/pts/", "/dev/tty"))
        except FileNotFoundError:
            return False

    def lineage(self) -> Iterator[int]:
        """Its pid, then those of its ancestors, as far as the supervisor."""
        pid, process = self.pid, self
        while pid > 1 and pid != os.getpid():
            yield pid
            try:
                pid = process._status(b"PPid")
            except (FileNotFoundError, ProcessLookupError):
                return
            process = Process(pid)
