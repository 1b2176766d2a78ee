"""`on`, `off` and `yolo` belong to a function of the hooked shell. The program only gets them where that is missing."""

import os

from shellguard.errors import ShellguardError


def not_here(name: str) -> ShellguardError:
    if os.environ.get("SHELLGUARD_SESSION"):
        return ShellguardError(
            f"`shellguard {name}` changes a hooked shell, so it works only when typed alone at that shell's prompt: "
            "not by its path, in a script, a pipeline or a subshell"
        )
    return ShellguardError(
        f"this shell is not hooked, so `shellguard {name}` has nothing to act on. Open a new shell if you have just "
        'installed, or run `eval "$(shellguard init bash)"` (or zsh)'
    )
