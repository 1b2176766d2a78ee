"""shellguard's own secrets, kept apart from the config so that the config can be shared."""

import os
import re

from shellguard import places
from shellguard.config import files
from shellguard.errors import ConfigError

_LINE = r"""\s*(?:export\s+)?(\w+)\s*=\s*(?:"(.*)"|'(.*)'|(.*?))(?:\s+#.*)?\s*"""


def _lines() -> list[str]:
    return files.read(places.secrets_file()).decode("utf-8-sig", "surrogateescape").splitlines()


def _parse(line: str) -> tuple[str, str]:
    found = re.fullmatch(_LINE, line)
    return (found[1], found[2] or found[3] or found[4] or "") if found else ("", "")


def get(name: str) -> str | None:
    """From the secrets file, else from the environment."""
    return dict(map(_parse, _lines())).get(name) or os.environ.get(name) or None


def put(name: str, value: str) -> None:
    line = f"{name}={value}" if re.fullmatch(r"[\w.:/+=@,-]*", value) else f"{name}='{value}'"
    if len(line.splitlines()) > 1 or _parse(line) != (name, value):
        raise ConfigError("a secret needs a name of letters, digits and _, and a value on one line")
    with files.locked():
        lines = [line if _parse(old)[0] == name else old for old in _lines()]
        text = "\n".join(lines if line in lines else [*lines, line]) + "\n"
        files.write(places.secrets_file(), text.encode("utf-8", "surrogateescape"), 0o600)
