"""What a command line is read with, and what reading it yields.

Words are plain strings. A part that cannot be known without running something is the character UNKNOWN,
which no real argument can hold, so it survives slicing and joining.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, Protocol

UNKNOWN = "\0"
REMOTE_HOME = "/home/~"  # stands for the home on another machine
# A command that would be given nothing is read all the same, with this name of a file that is absent.
NO_MATCH = "(no match)"


def known(text: str) -> bool:
    return UNKNOWN not in text


def shown(text: str) -> str:
    return text.replace(UNKNOWN, "…")


@dataclass(slots=True)
class Shell:
    """The live shell that is about to run a line."""

    cwd: str
    variables: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    functions: Mapping[str, str] = field(default_factory=dict)  # name -> the whole definition
    arguments: Sequence[str] = ()  # $0, $1, ...
    dialect: Literal["bash", "zsh", "sh"] = "bash"
    options: frozenset[str] = frozenset()  # those that are on, by their bash names: dotglob, nullglob, noglob, ...
    complete: bool = True  # a name missing from `variables` is unset; otherwise it is unknown


@dataclass(frozen=True, slots=True)
class Stream:
    """What flows through a pipe, a heredoc or a substitution, as far as it can be told."""

    text: str | None = None  # the content, which may hold UNKNOWN; None if there is no telling
    paths: tuple[str, ...] | None = None  # the content is a list of these file names, as printed
    files: tuple[str, ...] = ()  # absolute paths of the files whose content is in it
    urls: tuple[str, ...] = ()  # it was downloaded from these
    decoded: bool = False  # it went through base64 -d or the like
    producers: tuple["Command", ...] = ()  # the commands that it passed through, first to last


class Word(str):
    """An argument that remembers where it came from. Most arguments are bare `str`."""

    bulk: bool = False  # one of the matches of a glob or of `find`
    stream: Stream | None = None  # the output of `$(...)`, or the content behind `<(...)`


def is_bulk(word: str) -> bool:
    return isinstance(word, Word) and word.bulk


def stream_of(word: str) -> Stream | None:
    return word.stream if isinstance(word, Word) else None


@dataclass(slots=True)
class Command:
    """One program start, fully expanded. A bare redirection has an empty `argv`."""

    argv: tuple[str, ...]
    cwd: str  # symlinks resolved; may hold UNKNOWN
    text: str  # its source, redirections included
    line: str  # the innermost line around it: the text given to `eval` or `sh -c`, else the whole line
    stdin: Stream | None = None
    env: Mapping[str, str] = field(default_factory=dict)  # assignments before it, or given to `env`
    remote: str | None = None  # the host or container in which it runs, where local files say nothing
    sudo: bool = False
    inherits: bool = True  # it gets the shell's exported variables, which `sudo` and `env -i` withhold

    @property
    def program(self) -> str:
        return self.argv[0].rpartition("/")[2] if self.argv else ""

    def path(self, word: str, follow: bool = False) -> str:
        """The absolute path that an argument names. A final symlink is followed only if told, or before a slash."""
        path = word if word.startswith(("/", UNKNOWN)) else f"{self.cwd}/{word}"
        if not known(path):
            head, _, tail = path.partition(UNKNOWN)
            folder, slash, name = head.rpartition("/")
            return f"{self.path(folder + slash).rstrip('/')}/{name}{UNKNOWN}{tail}" if slash else path
        if self.remote:
            return "/" + os.path.normpath(path).lstrip("/")
        if path.startswith(_PER_PROCESS):
            return path
        folder, _, name = path.rpartition("/")
        if follow or name in ("", ".", ".."):
            return os.path.realpath(path)
        return f"{os.path.realpath(folder or '/').rstrip('/')}/{name}"


# Resolved here, these would name the guard's own descriptors.
_PER_PROCESS = ("/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/fd/", "/proc/self/")


class Action(Enum):
    DELETE = "delete"
    REPLACE = "replace"  # the old content is thrown away; an absent file is made
    EDIT = "edit"  # appended to or changed in place; an absent file is made
    CREATE = "create"  # made if absent, and otherwise its content stays: mkdir, touch, git clone
    MOVE = "move"  # it leaves for `destination`; what that overwrites is a REPLACE of its own
    MODE = "mode"  # permissions or owner
    SCATTER = "scatter"  # files that cannot be listed beforehand are written somewhere below this folder


@dataclass(slots=True)
class Effect:
    command: Command


@dataclass(slots=True)
class FileChange(Effect):
    action: Action
    path: str  # from Command.path; may hold UNKNOWN
    recursive: bool = False  # a folder goes with everything below it
    bulk: bool = False  # not named singly: it matched a glob, came from `find`, or git discards it
    destination: str | None = None
    rule: str | None = None  # the rule to name if this loses work, where a more telling one than the files.* exists


@dataclass(slots=True)
class GitLoss(Effect):
    """A change to a repository's own records. Discarded work-tree files are FileChanges."""

    rule: str
    lost: tuple[str, ...]  # what would then exist nowhere else, in words: "2 commits on spike"; may be empty
    save: tuple[str, ...]  # the files and folders that undo needs


@dataclass(slots=True)
class Risk(Effect):
    """A rule matched. The rule's level says what follows."""

    rule: str
    detail: str = ""  # replaces the rule's reason where it can say more: "drops the table users"


@dataclass(slots=True)
class Fetch(Effect):
    url: str
    executed: bool = False  # what comes back is run as code
    piped_to_shell: bool = False  # and by a shell, unseen


@dataclass(slots=True)
class Signal(Effect):
    """Processes are stopped or killed."""

    pids: tuple[int, ...] = ()
    patterns: tuple[str, ...] = ()  # regular expressions, as pkill takes them
    whole_command: bool = False  # the patterns are for whole command lines, not for names


@dataclass(slots=True)
class Printed(Effect):
    """The content of files reaches the line's own output."""

    stream: Stream


@dataclass(slots=True)
class Opaque(Effect):
    """A program that is not known to leave files alone, and whose writes cannot be read off the line."""


@dataclass(slots=True)
class Unresolved(Effect):
    """A part of the line cannot be read, so it may do anything."""

    why: str


@dataclass(slots=True)
class Reading:
    subject: str  # the line, less the wrapping that agents put around `eval 'command'`
    commands: list[Command] = field(default_factory=list)  # wrappers and the commands inside them alike
    effects: list[Effect] = field(default_factory=list)  # in the order in which they would happen
    parsed: bool = True


class Walk(Protocol):
    """What the walk of a line offers to the reader of one program."""

    reading: Reading
    notes: dict[str, object]  # for a reader to remember what an earlier command of this line did

    @property
    def dialect(self) -> str:
        """That of the shell which starts this command."""

    def emit(self, effect: Effect) -> None: ...

    def run(self, command: Command) -> Stream | None:
        """Read a command that this one starts, and give its output."""

    def run_text(self, text: str, by: Command, arguments: Sequence[str] = ()) -> Stream | None:
        """Read shell text that runs in a new shell with the folder, input, host and privileges of `by`."""

    def variable(self, name: str) -> str | None:
        """Its value at this point of the line: None if unset, and UNKNOWN if there is no telling."""

    def is_dir(self, path: str) -> bool:
        """Whether it is a folder now, or an earlier command of the line makes it one."""

    def content(self, name: str, command: Command) -> Stream:
        """What `command` gets from a file that it is told to read: also `-`, `<(...)`, and one written earlier."""

    def script(self, name: str, command: Command) -> str | None:
        """The text, for `run_text`, of a file that `command` runs as shell code; None if it was on disk already."""

    def written(self, path: str) -> Stream | None:
        """What an earlier command of the line wrote to this file."""

    def write(self, path: str, content: Stream) -> None:
        """Note what this command puts in a file, for `written`. It emits nothing."""

    def make_link(self, path: str, target: str) -> None:
        """Note that this command makes a symbolic link, so that later changes are also seen behind it."""

    def make_dir(self, path: str) -> None:
        """Note that this command makes a folder, for `is_dir`. It emits nothing."""
