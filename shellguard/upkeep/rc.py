"""The lines that hook a shell, and the marked block that holds them in .bashrc and .zshrc."""

import os
import re
import shlex
import subprocess
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from shellguard import places
from shellguard.config.files import write
from shellguard.errors import ShellguardError

SHELLS = ("bash", "zsh")
BEGIN, END = "# >>> shellguard >>>", "# <<< shellguard <<<"
# Noted in the block, so that removing it leaves the file as it was.
_NEW_FILE = b"# This file was made for this block.\n"
_NEW_LINE = b"# The line above this block had no line end.\n"
_BLOCK = re.compile(rf"^{BEGIN}\r?\n(?:(?!{BEGIN}).*\n)*?{END}\r?(?:\n|\Z)".encode(), re.M)


def init_lines(shell: str) -> str:
    """They start no Python, and do nothing once the program is gone."""
    python, hook = _lasting(Path(sys.executable)), _lasting(places.hooks_dir() / f"init.{shell}")
    values = {
        "version": f"{shell.upper()}_VERSION",
        "hook": shlex.quote(str(hook)),
        "python": shlex.quote(str(python)),
        # Each installation has a resident process of its own.
        "key": f"{zlib.crc32(os.fsencode(python.parent)):08x}",
    }
    return re.sub(r"@(\w+)", lambda found: values[found[1]], (places.hooks_dir() / "rc-lines.template").read_text())


def files() -> list[Path]:
    """The rc files that hold the block."""
    found = {path.resolve(): path for path in (Path(places.home(), ".zshrc"), *map(file_of, SHELLS))}
    return sorted(path for path in found.values() if path.is_file() and _BLOCK.search(path.read_bytes()))


def file_of(shell: str) -> Path:
    return Path(_zdotdir() if shell == "zsh" else places.home(), f".{shell}rc")


def add(shell: str) -> Path:
    """Put the block at the end of the shell's rc file, or renew it where it is."""
    path = file_of(shell)
    shells = [name for name in SHELLS if file_of(name).resolve() == path.resolve()]
    body = (places.hooks_dir() / "rc-path.template").read_text() + "".join(map(init_lines, shells))
    old = path.read_bytes() if path.exists() else None
    before, notes, after = old or b"", b"", b""
    if found := _BLOCK.search(before):
        notes = b"".join(note for note in (_NEW_FILE, _NEW_LINE) if note in found[0])
        before, after = before[: found.start()], _BLOCK.sub(b"", before[found.end() :])
    elif old is None:
        notes = _NEW_FILE
    elif old and not old.endswith(b"\n"):
        before, notes = old + b"\n", _NEW_LINE
    new = before + f"{BEGIN}\n".encode() + notes + os.fsencode(f"{body}{END}\n") + after
    if new != old:
        _save(path, new)
    return path


def remove(path: Path | None = None) -> list[Path]:
    """Take the block out of one file, or out of all. Gives the files that changed."""
    changed = []
    for file in [path] if path else files():
        old = file.read_bytes()
        if not (found := _BLOCK.search(old)):
            continue
        new = _BLOCK.sub(b"", old)
        if _NEW_LINE in found[0] and len(new) == found.start():
            new = new.removesuffix(b"\n")
        if _NEW_FILE in found[0] and not new:
            file.resolve().unlink()
        else:
            _save(file, new)
        changed.append(file)
    return changed


def _save(path: Path, data: bytes) -> None:
    try:
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError("it is read-only")
        write(path, data, None if path.exists() else 0o644)
    except OSError as error:
        raise ShellguardError(f"{path} cannot be changed: {error.strerror or error}") from None


def _zdotdir() -> str:
    """ZDOTDIR is often set in ~/.zshenv and not exported, so zsh is asked."""
    environ = dict(os.environ)
    if environ.get("ZDOTDIR") == str(places.hooks_dir() / "zdotdir"):  # below `wrap`
        environ["ZDOTDIR"] = environ.get("SHELLGUARD_ZDOTDIR", places.home())
    folder = environ.get("ZDOTDIR") or places.home()
    if os.path.exists(f"{folder}/.zshenv"):
        with suppress(OSError, subprocess.SubprocessError):
            argv = ("zsh", places.hooks_dir() / "zdotdir.zsh")
            said = subprocess.run(argv, env=environ, stdin=subprocess.DEVNULL, capture_output=True, timeout=10).stdout
            folder = os.fsdecode(said.rpartition(b"\0")[2]) if b"\0/" in said else folder
    return folder


def _lasting(path: Path) -> Path:
    """The path by way of the `current` link, which an update moves."""
    current, folder = places.install_dir() / "current", path.parent.resolve()
    if not folder.is_relative_to(current.resolve()):
        return path
    return current / folder.relative_to(current.resolve()) / path.name


def main() -> int:
    """The last step of install.sh."""
    status = 0
    for shell in SHELLS:
        try:
            print(f"Hooked {shell} in {add(shell)}")
        except ShellguardError as error:
            print(f"{error}. To hook {shell}, add these lines at its end:\n\n{init_lines(shell)}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
