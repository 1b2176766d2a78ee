"""What a shell and its server say to each other. hooks/transport.bash and transport.zsh are the other side.

A server's folder holds the FIFO `bell` and, for each slot NN, the FIFO `rNN`. A client claims a slot by creating
the file `qNN`, opens `rNN`, writes its request into the file, and writes the byte 0xNN to the bell.

A request is `key=value` fields, each closed by NUL, the last being `end=`. A reply is a line: `NONCE VERB TEXT`.
"""

import os
import re

VERSION = "1"
SLOTS = tuple(map(str, range(10, 100)))
MOST_BYTES = 32 * 2**20
END = b"end=\0"
# A reply must fit in an empty FIFO, which holds 8 KB on macOS.
_MOST_REPLY = 6000
_NONCE = re.compile(r"[\w.]{1,40}", re.ASCII)


class Message:
    def __init__(self, data: bytes) -> None:
        self._fields: dict[str, list[str]] = {}
        for field in os.fsdecode(data).split("\0"):
            key, _, value = field.partition("=")
            self._fields.setdefault(key, []).append(value)
        self.nonce = self["nonce"] if _NONCE.fullmatch(self["nonce"]) else "?"

    def __contains__(self, key: str) -> bool:
        return key in self._fields

    def __getitem__(self, key: str) -> str:
        """The field's first value, or "" if it was not sent."""
        return self._fields[key][0] if key in self._fields else ""

    def every(self, key: str) -> list[str]:
        return self._fields.get(key, [])

    def number(self, key: str) -> int:
        text = self[key].strip()
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def request(nonce: str, kind: str, **fields: str) -> bytes:
    pairs = {"version": VERSION, "nonce": nonce, "kind": kind, **fields}
    return os.fsencode("".join(f"{key}={value}\0" for key, value in pairs.items())) + END


def reply(nonce: str, verb: str, text: str = "") -> bytes:
    """The text is escaped for `printf %b`."""
    data = text.replace("\0", "").encode(errors="backslashreplace")
    if len(data) > _MOST_REPLY // 2:
        data = data[: _MOST_REPLY // 2].decode(errors="ignore").encode() + b"..."
    return f"{nonce} {verb} ".encode() + data.replace(b"\\", b"\\\\").replace(b"\n", b"\\n") + b"\n"


def read_reply(line: bytes) -> tuple[str, str, str]:
    nonce, verb, text = line.decode().removesuffix("\n").split(" ", 2)
    return nonce, verb, re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], text)
