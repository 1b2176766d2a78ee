"""The lines that hook a shell, and the marked block that holds them in .bashrc and .zshrc."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from shellguard import installation, places
from shellguard.config.files import write
from shellguard.errors import ShellguardError

SHELLS = ("bash", "zsh")
_LOGIN_FILES = (".bash_profile", ".bash_login", ".profile")
BEGIN, END = "# >>> shellguard >>>", "# <<< shellguard <<<"
# Noted in the block, so that removing it leaves the file as it was.
_NEW_FILE = b"# This file was made for this block.\n"
_NEW_LINE = b"# The line above this block had no line end.\n"
_BLOCK = re.compile(rf"^{BEGIN}\r?\n(?:(?!{BEGIN}).*\n)*?{END}\r?(?:\n|\Z)".encode(), re.M)


def init_lines(shell: str) -> str:
    """They start no Python, and do nothing once the program is gone."""
    values = {
        "version": f"{shell.upper()}_VERSION",
        "hook": shlex.quote(str(installation.hook(f"init.{shell}"))),
        "python": shlex.quote(str(installation.python())),
        "key": installation.key(),
    }
    return re.sub(r"@(\w+)", lambda found: values[found[1]], (places.hooks_dir() / "rc-lines.template").read_text())


def files() -> list[Path]:
    """The rc files that hold the block."""
    paths = (*(Path(places.home(), name) for name in (*_LOGIN_FILES, ".zshrc")), *map(file_of, SHELLS))
    found = {path.resolve(): path for path in paths}
    return sorted(path for path in found.values() if path.is_file() and _BLOCK.search(path.read_bytes()))


def file_of(shell: str) -> Path:
    return Path(_zdotdir() if shell == "zsh" else places.home(), f".{shell}rc")


def login_file() -> Path:
    """What a login bash reads in place of .bashrc."""
    paths = [Path(places.home(), name) for name in _LOGIN_FILES]
    return next((path for path in paths if path.exists()), paths[-1])


def login_skips_bashrc() -> bool:
    path = login_file()
    text = path.read_bytes() if path.exists() else b""
    if re.search(rb"^[^#\n]*/\.profile\b", text, re.M) and (profile := path.with_name(".profile")).exists():
        text += b"\n" + profile.read_bytes()
    return not re.search(rb"^[^#\n]*(?<!etc)/\.?bashrc\b|^[^#\n]*\s\.bashrc\b", text, re.M)


def add(shell: str) -> Path:
    """Put the block at the end of the shell's rc file, or renew it where it is."""
    path = file_of(shell)
    return _add(path, [name for name in SHELLS if file_of(name).resolve() == path.resolve()])


def add_login() -> Path:
    return _add(login_file(), ["bash"])


def _add(path: Path, shells: list[str]) -> Path:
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


def main() -> int:
    """The last step of install.sh."""
    status = 0
    jobs = [(shell, partial(add, shell)) for shell in SHELLS]
    if login_skips_bashrc():
        jobs.append(("bash", partial(add_login)))
    for shell, job in jobs:
        try:
            print(f"Hooked {shell} in {job()}")
        except ShellguardError as error:
            print(f"{error}. To hook {shell}, add these lines at its end:\n\n{init_lines(shell)}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
