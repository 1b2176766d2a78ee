"""What a stopped execve is about to run, and the request that the guard gets for it."""

import os
import stat
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from shellguard.config.schema import Config
from shellguard.effects.inert import INERT
from shellguard.effects.model import Shell
from shellguard.gate.changes import AT_EMPTY_PATH, descriptor
from shellguard.gate.names import base_name, is_interpreter, script_name
from shellguard.gate.paths import AT_FDCWD, folder_of, locate
from shellguard.gate.process import Memory, Process
from shellguard.gate.seccomp import Call
from shellguard.guard import Request

SHELLS: dict[str, Literal["bash", "zsh", "sh"]] = {"bash": "bash", "zsh": "zsh", "sh": "sh", "dash": "sh"}
SHELLS |= {"ash": "sh", "ksh": "bash", "mksh": "bash"}
_NAMED_BY_ARGV = ("", "exe", "busybox", "toybox", "coreutils")
# Filters and compilers: all that they can harm is files, and each file call is judged.
_STEPS = frozenset(
    "ar as basename c++ cat cc cc1 cc1plus clang clang++ collect2 cut date diff dirname echo egrep fgrep g++ gcc grep "
    "head ld ld.lld ls lto1 m4 printf ranlib readlink realpath rustc tail tr".split()
)
_OPTION_LETTERS = {"e": "errexit", "f": "noglob", "u": "nounset", "C": "noclobber"}


@dataclass(slots=True)
class ShellCall:
    """A shell's arguments."""

    letters: str
    options: frozenset[str]
    operands: list[str]

    @property
    def text(self) -> str | None:
        return self.operands[0] if "c" in self.letters and self.operands else None

    @property
    def reads_input(self) -> bool:
        """Whether its commands will come from its standard input."""
        return "c" not in self.letters and (not self.operands or "s" in self.letters)


def shell_call(argv: list[str]) -> ShellCall:
    letters, options, words = "", set(), iter(argv[1:])
    operands = []
    for word in words:
        if word in ("-", "--") or not word.startswith(("-", "+")):
            operands = [*words] if word in ("-", "--") else [word, *words]
        elif word in ("--rcfile", "--init-file", "--emulate"):
            next(words, None)
        elif not word.startswith("--"):
            named = {next(words, "") for letter in word if letter in "oO"}
            if word[0] == "-":
                letters += word[1:]
                options |= named
    # To zsh, -f means "no startup files".
    flags = letters.replace("f", "") if base_name(argv[0]) == "zsh" else letters
    options.update(name for letter, name in _OPTION_LETTERS.items() if letter in flags)
    return ShellCall(letters, frozenset(options), operands)


@dataclass
class Start:
    path: str  # of the executable, with links followed
    route: str
    info: os.stat_result
    argv: list[str]
    process: Process
    envp: tuple[int, int]  # its address, and the size of a pointer

    def __post_init__(self) -> None:
        self.name = base_name(self.argv[0])
        self.shell = shell_call(self.argv) if self.name in SHELLS else None

    @cached_property
    def environ(self) -> dict[str, str]:
        with Memory(self.process.thread) as memory:
            return {key: value for key, _, value in (pair.partition("=") for pair in memory.strings(*self.envp))}

    @cached_property
    def cwd(self) -> str:
        return folder_of(self.process.proc)

    def is_harmless(self, config: Config) -> bool:
        """Whether the guard can have nothing to say of it as a step of a line. A build starts thousands of these."""
        has_own_rules = config.approvals.deny or config.approvals.rules or config.tools.disabled
        return not has_own_rules and (self.name in _STEPS or self.name in INERT)

    @property
    def is_plain_rm(self) -> bool:
        """Whether it deletes what its arguments name and nothing else, so that its calls need no second look."""
        return self.name == "rm" and self.path in ("/usr/bin/rm", "/bin/rm") and self.process.shares_our_root

    @property
    def identity(self) -> str | None:
        """Its name or, for an interpreter, its script's."""
        return script_name(self.argv) if is_interpreter(self.name) else self.name

    @cached_property
    def interpreter(self) -> str | None:
        """The program that its #! line names."""
        try:
            with open(self.route, "rb") as file:
                line = os.fsdecode(file.readline(256))
        except OSError:
            return None
        names = (base_name(word) for word in line[2:].split() if word[0] != "-")
        return next((name for name in names if name != "env"), None) if line.startswith("#!") else None

    @property
    def is_shell_code(self) -> bool:
        return self.shell is not None or self.interpreter in SHELLS

    @property
    def needs_privileges(self) -> bool:
        return bool(self.info.st_mode & stat.S_ISUID) and os.geteuid() not in (0, self.info.st_uid)

    def request(self) -> Request:
        variables = self.environ | {"PWD": self.cwd}
        if self.shell is None or self.shell.text is None or "n" in self.shell.letters:
            return Request(Shell(self.cwd, variables), argv=self.argv, source="gate")
        # Bash hands exported functions on in variables.
        functions = {
            name[10:-2]: f"{name[10:-2]} {body}" for name, body in variables.items() if name.startswith("BASH_FUNC_")
        }
        arguments = self.shell.operands[1:] or self.argv[:1]
        shell = Shell(self.cwd, variables, {}, functions, arguments, SHELLS[self.name], self.shell.options)
        return Request(shell, line=self.shell.text, source="gate")


def read_start(call: Call, process: Process, memory: Memory) -> Start | None:
    """None if there is nothing to run, as in most steps of a search along PATH."""
    if call.name == "execve":
        base, (address, arguments, environment), flags = AT_FDCWD, call.arguments[:3], 0
    else:
        base, address, arguments, environment, flags = call.arguments[:5]
    name = memory.path(address)
    is_plain = name.startswith("/") and not name.startswith(("/proc/", "/dev/"))
    if is_plain and not os.access(name, os.F_OK) and process.shares_our_root:
        return None
    place = locate(process.proc, descriptor(base), name, True) if name or flags & AT_EMPTY_PATH else None
    if not (place and place.info and stat.S_ISREG(place.info.st_mode) and place.info.st_mode & 0o111):
        return None
    argv = memory.strings(arguments, call.word) or [name]
    # The caller chooses argv[0] freely, and only a few programs go by it.
    called = name.rpartition("/")[2]
    if called not in _NAMED_BY_ARGV and called != argv[0].rpartition("/")[2]:
        argv[0] = name
    return Start(place.path or name, place.route, place.info, argv, process, (environment, call.word))
