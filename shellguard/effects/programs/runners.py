"""Package managers and version managers that start another program: npx, uv run, bundle exec."""

import json
import os
import re
from dataclasses import replace

from shellguard.disk.paths import lineage
from shellguard.effects.model import Command, Fetch, Opaque, Risk, Stream, Walk, known
from shellguard.effects.options import Options, parse
from shellguard.effects.programs._files import read_start
from shellguard.effects.programs._transfer import withheld
from shellguard.effects.registry import reads
from shellguard.rules.tools import FAMILY_OF

_NODE = "-c -C -F -p --call --cwd --dir --filter --package --prefix --registry --workspace"
_UV = (
    "-p -w --directory --env-file --extra --extra-index-url --from --group --index --index-url --no-group --only-group"
    " --package --project --python --spec --with --with-editable --with-requirements"
)
_CONDA = "-n -p --cwd --name --prefix"
# Program -> the subcommand that runs its arguments, and the options that take a value.
_RUNNERS = {
    "poetry": ("run", "-C -P --directory --project"),
    "pipenv": ("run", "--python"),
    "pdm": ("run", "-p --project --venv"),
    "hatch": ("run", "-e --env"),
    "rye": ("run", ""),
    "pixi": ("run", "-e --environment --manifest-path"),
    "conda": ("run", _CONDA),
    "mamba": ("run", _CONDA),
    "micromamba": ("run", _CONDA),
    "bundle": ("exec", "--gemfile"),
    "composer": ("exec", ""),
    "rbenv": ("exec", ""),
    "pyenv": ("exec", ""),
    "asdf": ("exec", ""),
    "volta": ("run", "--node --npm --yarn"),
    "railway": ("run", "-s -e --service --environment"),
}
# These run what follows `--`.
_AFTER_DASHES = ("mise", "dotenv", "dotenvx", "doppler", "op", "infisical", "aws-vault", "devbox", "fnm")
# Packages whose program has another name, beyond a "-cli" or "/cli" at the end.
_PROGRAMS = {"aws-cdk": "cdk", "firebase-tools": "firebase", "changesets": "changeset", "awscli": "aws"}
_DEEPEST_SCRIPT = 4


@reads(*_RUNNERS)
def runner(command: Command, walk: Walk) -> Stream | None:
    walk.emit(Opaque(command))
    subcommand, valued = _RUNNERS[command.program]
    verb, options = _subcommand(command.argv[1:], valued)
    return _start(command, walk, options, options.operands) if verb == subcommand else None


@reads(*_AFTER_DASHES)
def after_dashes(command: Command, walk: Walk) -> Stream | None:
    walk.emit(Opaque(command))
    words = command.argv[1:]
    if "--" not in words or command.program == "mise" and words[0] not in ("exec", "x"):
        return None
    return _start(command, walk, Options(), list(words[words.index("--") + 1 :]))


@reads("dotnet")
def dotnet(command: Command, walk: Walk) -> Stream | None:
    walk.emit(Opaque(command))
    return _start(command, walk, Options(), ["dotnet-ef", *command.argv[2:]]) if command.argv[1:2] == ("ef",) else None


@reads("uv", "uvx", "pipx")
def uv(command: Command, walk: Walk) -> Stream | None:
    walk.emit(Opaque(command))
    words = command.argv[1:]
    if command.program == "uvx":
        words = ("tool", "run", *words)
    verb, options = _subcommand(words[words[:1] == ("tool",) :], _UV)
    argv = options.operands
    if verb != "run" or not argv:
        return None
    if argv[0].startswith(("http://", "https://")):
        walk.emit(Fetch(command, argv[0], executed=True))
        return None
    if options.has("-m", "--module"):
        argv = ["python", "-m", *argv]
    elif argv[0] == "-" or argv[0].endswith(".py"):
        argv = ["python", *argv]
    elif words[0] == "tool" or command.program == "pipx":
        argv = [_program_in(argv[0]), *argv[1:]]
    return _start(command, walk, options, argv)


@reads("npx", "pnpx", "bunx", "npm", "pnpm", "yarn")
def node(command: Command, walk: Walk) -> Stream | None:
    walk.emit(Opaque(command))
    words = ("exec", *command.argv[1:]) if command.program.endswith("x") else command.argv[1:]
    if command.program == "yarn" and words[:1] == ("workspace",):
        words = words[2:]
    verb, options = _subcommand(words, f"{_NODE} -w" if command.program in ("npm", "npx") else _NODE)
    argv = options.operands
    if verb in ("exec", "x", "dlx"):
        if text := options.value("-c", "--call"):
            return walk.run_text(" ".join([text, *argv]), command)
        if argv[1:2] == ["--"]:
            del argv[1]
        return _start(command, walk, options, [_program_in(argv[0]), *argv[1:]]) if argv else None
    if verb not in ("run", "run-script"):
        if command.program == "npm" and verb not in ("start", "test"):
            return None
        argv = list(words[words.index(verb) :]) if verb else []
    if not argv or _script(command, walk, options, argv):
        return None
    # pnpm and yarn also run installed programs. Their own subcommands, such as `rm`, are not those of the shell.
    installed = FAMILY_OF.get(argv[0]) in ("framework", "infrastructure", "hosting") or argv[0] == "rimraf"
    return _start(command, walk, options, argv) if installed else None


def _script(command: Command, walk: Walk, options: Options, argv: list[str]) -> bool:
    """Look into a script of package.json for what no checkpoint reverts. Its file changes are those of any build."""
    start = _folder(command, options)
    if command.remote or not known(start):
        return False
    folder = next((place for place in lineage(start) if os.path.isfile(f"{place}/package.json")), start)
    try:
        text = json.loads((read_start(command, walk, f"{folder}/package.json") or "").lstrip("\ufeff"))["scripts"][
            argv[0]
        ]
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
    running = walk.notes.get("scripts", ())
    if isinstance(text, str) and isinstance(running, tuple) and text not in running and len(running) < _DEEPEST_SCRIPT:
        rest = [word for word in argv[1:] if word != "--"]
        commands, parsed = len(walk.reading.commands), walk.reading.parsed
        walk.notes["scripts"] = (*running, text)
        with withheld(walk) as effects:
            walk.run_text(f'{text} "$@"' if rest else text, replace(command, cwd=folder), ["sh", *rest])
        walk.notes["scripts"], walk.reading.parsed = running, parsed
        del walk.reading.commands[commands:]
        for effect in effects:
            if isinstance(effect, Risk) and effect.rule.partition(".")[0] in FAMILY_OF.values():
                walk.emit(effect)
    return True


def _subcommand(words: tuple[str, ...], valued: str) -> tuple[str, Options]:
    """The subcommand, with the options from both sides of it."""
    before = parse(words, valued, stop=True)
    after = parse(before.operands[1:], valued, stop=True)
    after.given[:0] = before.given
    return "" if after.has("--help", "-h") else "".join(before.operands[:1]), after


def _folder(command: Command, options: Options) -> str:
    prefix = ("--prefix",) if command.program == "npm" else ()
    word = options.value("-C", "--cwd", "--dir", "--directory", *prefix)
    return command.path(word, follow=True) if word else command.cwd


def _start(command: Command, walk: Walk, options: Options, argv: list[str]) -> Stream | None:
    return walk.run(replace(command, argv=tuple(argv), cwd=_folder(command, options))) if argv else None


def _program_in(package: str) -> str:
    """prisma@5, @railway/cli and netlify-cli hold prisma, railway and netlify."""
    if package.startswith((".", "/")) or not known(package):
        return package
    name = re.split(r"(?<=.)[@=\[]", package)[0].removeprefix("@").removesuffix("/cli").rpartition("/")[2]
    return _PROGRAMS.get(name) or (name[:-4] if name.endswith("-cli") and name[:-4] in FAMILY_OF else name)
