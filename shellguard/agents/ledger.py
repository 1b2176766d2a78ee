"""Where agents were connected, and how to put each file back byte for byte.

Settings hold keys, so it has no copy of a file: only the positions of our changes, and the little that they replaced.
"""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from shellguard import places
from shellguard.config import files
from shellguard.errors import ShellguardError
from shellguard.text import shared_start

_VERSION = 1


@dataclass
class Change:
    digest: str  # of the file as we left it
    back: list[tuple[int, int, str]]  # from, to, and what stood there
    made: list[str]  # the file and the folders above it, if they were not there

    @classmethod
    def between(cls, old: bytes, new: bytes, made: list[str]) -> "Change":
        before, after = (re.findall(r"\w+|\s+|.", data.decode()) for data in (old, new))
        same = shared_start([before, after])
        steps = SequenceMatcher(None, after[same:], before[same:]).get_opcodes()
        back = []
        for verb, start, end, first, last in steps:
            if verb != "equal":
                start, end = (len("".join(after[: same + place])) for place in (start, end))
                back.append((start, end, "".join(before[same + first : same + last])))
        return cls(_digest(new), back, made)

    def undone(self, data: bytes) -> bytes | None:
        """None if the file has changed since."""
        if _digest(data) != self.digest:
            return None
        text = data.decode()
        for start, end, old in reversed(self.back):
            text = text[:start] + old + text[end:]
        return text.encode()


@dataclass
class Ledger:
    folders: dict[str, list[str]] = field(default_factory=dict)  # by agent
    changes: dict[str, Change] = field(default_factory=dict)  # by file

    @classmethod
    def load(cls) -> "Ledger":
        if not (data := files.read(_path())):
            return cls()
        try:
            stored = json.loads(data)
            if stored["version"] > _VERSION:
                raise ShellguardError(f"{_path()} is from a newer shellguard; update this one")
            return cls(stored["folders"], {path: Change(**one) for path, one in stored["changes"].items()})
        except (ValueError, KeyError, TypeError) as error:
            raise ShellguardError(f"{_path()} is damaged ({error}); delete it and try again") from None

    def save(self) -> None:
        if self.folders or self.changes:
            files.write(_path(), json.dumps({"version": _VERSION, **asdict(self)}).encode())
        else:
            _path().unlink(missing_ok=True)


def _path() -> Path:
    return places.state_dir() / "connected.json"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
