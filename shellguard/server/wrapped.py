"""The environment in which the shells below `wrap` load the hooks, with no rc file of ours."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence

from shellguard import places
from shellguard.session import Session

# Of the hooked shell from which `wrap` was started, or of a `wrap` further out.
_STALE = ("SHELLGUARD_RUN", "SHELLGUARD_SERVER", "SHELLGUARD_GATED")


def environ(base: Mapping[str, str], folder: str, session: Session, withheld: Iterable[str]) -> dict[str, str]:
    hooks = places.hooks_dir()
    made = {name: value for name, value in base.items() if name not in _STALE}
    # Bash expands BASH_ENV as if it stood in double quotes.
    ours = {"BASH_ENV": re.sub(r"[$`\\]", r"\\\g<0>", str(hooks / "env.bash")), "ZDOTDIR": str(hooks / "zdotdir")}
    for name, value in ours.items():
        if base.get(name, value) != value:
            made[f"SHELLGUARD_{name}"] = base[name]
    # An interactive bash ignores BASH_ENV, but runs this before its first prompt.
    boot = shlex.join([".", str(hooks / "boot.bash")])
    if not base.get("PROMPT_COMMAND", "").endswith(boot):
        made["PROMPT_COMMAND"] = f"{base.get('PROMPT_COMMAND', '')}\n{boot}".lstrip()
    made |= ours | {
        # At level 0, bash takes a socket on stdin for a remote login and skips BASH_ENV.
        "SHLVL": base["SHLVL"] if re.fullmatch(r"[1-9]\d{0,2}", base.get("SHLVL", "")) else "1",
        "SHELLGUARD_WRAP": folder,
        "SHELLGUARD_WRAP_PID": str(os.getpid()),
        "SHELLGUARD_SESSION": session.id,
        "SHELLGUARD_STATUS": "yolo" if session.yolo else "on",
        "SHELLGUARD_WITHHELD": " ".join(name for name in withheld if name.isascii() and name.isidentifier()),
    }
    if session.gated:
        return made | {"SHELLGUARD_GATED": "1"}
    if shim := _shim(folder, shutil.which("bash", path=base.get("PATH")), "bin"):
        made["PATH"] = os.path.dirname(shim) + os.pathsep + base.get("PATH", os.defpath)
    if shim := _shim(folder, base.get("SHELL"), "shell"):
        made["SHELL"] = shim
    return made


def command(argv: Sequence[str], folder: str, path: str | None = None) -> list[str]:
    """The command of `wrap` itself. If it is bash, it is hooked whatever its options and its rc files say."""
    return [_shim(folder, shutil.which(argv[0], path=path), "command") or argv[0], *argv[1:]]


def _shim(folder: str, bash: str | None, name: str) -> str | None:
    """A program named `bash` that starts this bash with the hooks loaded."""
    if not bash or os.path.basename(bash) != "bash" or not os.path.isabs(bash) or re.search(r"\s", bash):
        return None
    place = os.path.join(folder, name)
    os.makedirs(place, 0o700, exist_ok=True)
    shim = os.path.join(place, "bash")
    if not os.path.exists(shim):
        os.symlink(places.hooks_dir(), os.path.join(place, "hooks"))
        with open(shim, "wb", opener=lambda path, flags: os.open(path, flags, 0o700)) as file:
            file.write(os.fsencode(f"#!{_behind(bash)} --norc\n") + (places.hooks_dir() / "shim.bash").read_bytes())
    return shim if os.access(shim, os.X_OK) else None


def _behind(bash: str) -> str:
    """The real bash, where this one is the shim of a `wrap` further out."""
    with open(bash, "rb") as file:
        first = re.match(rb"#!(\S+) --norc\n", file.read(512))
    return os.fsdecode(first[1]) if first else bash
