"""Telling programs apart by their names and arguments."""

import re
from collections.abc import Sequence

AGENTS = frozenset(
    "aider amp auggie claude claude-code cline codex copilot crush cursor-agent droid gemini gemini-cli goose hermes "
    "kimi mini mini-swe-agent minisweagent opencode openhands qwen sweagent".split()
)
# Programs whose job is to start another one.
LAUNCHERS = frozenset(
    "asdf bunx bwrap conda direnv doppler dotenv env firejail hatch ionice mamba micromamba mise nice nix nix-shell "
    "nohup npm npm-cli npx npx-cli pdm pipenv pipx pixi pnpm pnpx poetry script setsid stdbuf strace taskset time "
    "timeout tsx unshare uv uvx volta yarn".split()
)
# Programs whose children are steps of one command.
BUILDERS = frozenset("bazel cargo cmake gmake go gradle just make meson mvn ninja nox pip pytest rake tox".split())
# What agents put between themselves and each command.
SANDBOXES = frozenset(("bwrap", "codex-linux-sandbox"))
# These may hide their memory from other processes, and so from the gate.
KEY_HOLDERS = ("ssh", "sftp-server", "gpg", "scdaemon", "pinentry", "keepassxc", "gnome-keyring", "rbw-agent")

_INTERPRETER = re.compile(r"(?:python|pypy|node|nodejs|bun|deno|ruby|perl|php|java|(?:ba|da|z|k)?sh)[\d.]*t?")
_INLINE = frozenset(("-c", "-e", "-p", "-", "--eval", "--print"))
_WITH_VALUE = frozenset(("-W", "-X", "-r", "-o", "-O", "-cp", "--require", "--import", "--loader", "--rcfile"))
_ENDING = re.compile(r"\.(?:py|[cm]?[jt]s|rb|pl|php|sh|jar|exe)$")


def base_name(path: str) -> str:
    return _ENDING.sub("", path.rpartition("/")[2].removeprefix("-"))


def is_interpreter(name: str) -> bool:
    return _INTERPRETER.fullmatch(name) is not None


def script_name(argv: Sequence[str]) -> str | None:
    """The script or package that an interpreter's arguments name."""
    words = iter(argv[1:])
    for word in words:
        if word in _INLINE:
            return None
        if word == "-m":
            return next(words, "").partition(".")[0] or None
        if word in _WITH_VALUE:
            next(words, None)
        elif not word.startswith("-") and word != "run":
            return base_name(word)
    return None


def program_names(executable: str, argv: Sequence[str]) -> tuple[str, ...]:
    """What a running program goes by, the most telling name first."""
    name = base_name(executable)
    # A program may have rewritten its arguments into a title, as npm does.
    called = base_name(argv[0] if argv[1:] else argv[0].partition(" ")[0])
    script = script_name(argv) if is_interpreter(name) else None
    return tuple(dict.fromkeys(filter(None, (script, called, name))))
