"""Programs that change who may do what with a file."""

import re
import stat
from typing import cast

from shellguard.effects.model import Action, Command, Risk, Walk
from shellguard.effects.programs._files import arguments, change
from shellguard.effects.registry import reads

_CLAUSE = re.compile(r"([ugoa]*)((?:[-+=][rwxXstugo0-7]*)+)")
_STEP = re.compile(r"([-+=])([^-+=]*)")
_NOT_A_MODE = re.compile(r"--.*|-[RcfvhHLP]+")
_RUNNABLE = "permissions.runnable"


def granted(mode: str) -> int:
    """The bits that a mode may turn on, among world-writable, setuid, setgid, sticky and executable."""
    if re.fullmatch("[0-7]+", mode):
        return int(mode, 8)
    bits = 0
    for clause in filter(None, map(_CLAUSE.fullmatch, mode.split(","))):
        who = clause[1].replace("a", "ugo")
        # With no letter for whom, the umask applies, and it keeps others from writing.
        reach = 0o1100 | (stat.S_IWOTH if "o" in who else 0) | (stat.S_ISUID if "u" in who or not who else 0)
        reach |= stat.S_ISGID if "g" in who or not who else 0
        for sign, letters in _STEP.findall(clause[2]):
            if letters.isdigit():
                reach, named = 0o7777, int(letters, 8)
            else:
                values = {"w": stat.S_IWOTH, "u": stat.S_IWOTH, "x": 0o100, "s": 0o6000, "t": stat.S_ISVTX}
                named = sum({values.get(letter, 0) for letter in letters})
            if sign == "=":
                bits &= ~(reach & ~0o1100)
            bits = bits & ~(named & reach) if sign == "-" else bits | named & reach
    return bits


def judge_mode(command: Command, walk: Walk, mode: str) -> None:
    bits = granted(mode)
    if bits & stat.S_IWOTH:
        walk.emit(Risk(command, "permissions.world_writable"))
    if bits & stat.S_ISUID:
        walk.emit(Risk(command, "permissions.setuid"))


def _runnable(walk: Walk) -> set[str]:
    return cast(set[str], walk.notes.setdefault(_RUNNABLE, set()))


def started(command: Command, walk: Walk) -> None:
    """For a program that is started by its path."""
    if _RUNNABLE in walk.notes and command.path(command.argv[0], follow=True) in _runnable(walk):
        walk.emit(Risk(command, "permissions.make_and_run"))


@reads("chmod", "gchmod")
def chmod(command: Command, walk: Walk) -> None:
    flags, words, rest = [], [], False
    for word in command.argv[1:]:
        # `-x` and `-w` are modes, not options.
        if not rest and _NOT_A_MODE.fullmatch(word):
            flags.append(word)
            rest = word == "--"
        else:
            words.append(word)
    if "--help" in flags or "--version" in flags or not words:
        return
    if "--reference" in flags:
        del words[0]
    elif not any(flag.startswith("--ref") for flag in flags):
        mode = words.pop(0)
        if words:
            judge_mode(command, walk, mode)
        if granted(mode) & 0o111:
            _runnable(walk).update(command.path(word, follow=True) for word in words)
    recursive = any(flag.startswith("--rec") or (flag[1] != "-" and "R" in flag) for flag in flags)
    change(command, walk, Action.MODE, words, recursive=recursive)


@reads("chown", "chgrp", "gchown", "gchgrp")
def chown(command: Command, walk: Walk) -> None:
    options = arguments(command, "--from --reference", long="--recursive --reference --no-dereference")
    words, recursive = options.operands, options.has("-R", "--recursive")
    if words and not options.has("--reference"):
        owner, *words = words
        if recursive and words and command.program.endswith("chown") and re.match(r"(root|\+?0+)($|[:.])", owner):
            walk.emit(Risk(command, "permissions.chown_root"))
    change(command, walk, Action.MODE, words, recursive=recursive, follow=not options.has("-h", "--no-dereference"))


@reads("chattr", "chflags")
def chattr(command: Command, walk: Walk) -> None:
    words = [word for word in command.argv[1:] if not word.startswith(("-", "+", "="))]
    skip = command.program == "chflags"  # its flags are a bare word
    change(command, walk, Action.MODE, words[skip:], recursive="-R" in command.argv)


@reads("setfacl")
def setfacl(command: Command, walk: Walk) -> None:
    valued = "-m -M -x -X --modify --modify-file --remove --remove-file --set --set-file --restore"
    options = arguments(command, valued, dry="-h -v --test")
    entries = ",".join(options.values("-m", "--modify", "--set")).split(",")
    if any(re.fullmatch(r"(d(efault)?:)?o(ther)?::?([-rxX]*w.*|[2367])", entry) for entry in entries):
        walk.emit(Risk(command, "permissions.world_writable"))
    change(command, walk, Action.MODE, options.operands, recursive=options.has("-R", "--recursive"))
