"""Programs that send signals, and the lookups that feed them process ids."""

import os
import pwd
import re
import signal
from collections.abc import Sequence

from shellguard.effects.model import Command, Risk, Signal, Stream, Walk, known, shown, stream_of
from shellguard.effects.options import parse
from shellguard.effects.registry import reads
from shellguard.text import listing

_PGREP = (
    "-d -F -g -G -P -s -t -u -U -r -O --delimiter --euid --group --older --parent --pgroup --pidfile --session"
    " --signal --terminal --uid"
)
_NARROWING = ("-F", "-g", "-P", "-s", "-t", "--pidfile", "--pgroup", "--parent", "--session", "--terminal")
_HARMLESS = ("0", "CONT", "WINCH", "CHLD", "URG", "INFO")
_RELOADING = ("HUP", "USR1", "USR2")
# A pattern that finds all of these finds anything.
_ASSORTED = ("bash", "init", "sshd", "Xorg", "node", "vim")


@reads("kill")
def kill(command: Command, walk: Walk) -> None:
    words, name = list(command.argv[1:]), "TERM"
    if not words or words[0] in ("-l", "-L", "--list", "--table", "--help"):
        return
    if words[0] in ("-s", "-n", "--signal"):
        name, words = "".join(words[1:2]), words[2:]
    elif words[0].startswith("-") and words[0] != "--":
        name = words.pop(0).lstrip("-").removeprefix("signal=")
    name = _signal_name(name)
    if name in _HARMLESS:
        return
    pids = tuple(int(word) for word in words if re.fullmatch(r"\s*[-+]?[0-9]{1,10}\s*", word))
    if pids:
        walk.emit(Signal(command, pids))
    if -1 in pids:
        walk.emit(Risk(command, "process.kill_all"))
    elif 1 in pids and name not in _RELOADING:
        walk.emit(Risk(command, "system.stop_service", "signals the first process, on which all others depend"))
    for stream in filter(None, map(stream_of, words)):
        _looked_up(command, walk, stream, name)


@reads("pkill")
def pkill(command: Command, walk: Walk) -> None:
    name, words = _take_signal(command.argv[1:], "--signal")
    if name not in _HARMLESS:
        _pgrep(command, walk, words, name)


@reads("killall")
def killall(command: Command, walk: Walk) -> None:
    name, words = _take_signal(command.argv[1:], "-s", "--signal")
    options = parse(words, "-s -u -o -y -n -t -c --signal --user --older-than --younger-than")
    if name in _HARMLESS or options.has("-l", "--list", "-V", "--version", "--help"):
        return
    if options.has("-r", "--regexp", "-m"):
        _by_name(command, walk, options.operands, name)
    elif options.operands:
        _by_name(command, walk, _exactly(options.operands), name, options.operands)
    elif users := options.values("-u", "--user"):
        _by_user(command, walk, users)


@reads("killall5")
def killall5(command: Command, walk: Walk) -> None:
    if "--help" not in command.argv:
        walk.emit(Risk(command, "process.kill_all"))


@reads("fuser")
def fuser(command: Command, walk: Walk) -> None:
    options = parse(_take_signal(command.argv[1:])[1], "-n --namespace")
    if options.has("-k", "--kill") and options.operands:
        walk.emit(Signal(command))
        if options.has("-m", "--mount") and "/" in options.operands:
            walk.emit(Risk(command, "process.kill_all"))
        elif options.has("-n", "--namespace") or all(word.endswith(("/tcp", "/udp")) for word in options.operands):
            walk.emit(Risk(command, "process.kill_by_port"))
        else:
            walk.emit(Risk(command, "process.kill_by_name", "kills every process that uses those files"))


def _looked_up(command: Command, walk: Walk, stream: Stream, name: str) -> None:
    """The ids come from other commands: judge the search that they make."""
    for at, source in enumerate(stream.producers):
        words = source.argv[1:]
        if source.program == "pgrep":
            _pgrep(command, walk, words, name, filtered=any(_filters(stream.producers[at + 1 :])))
        elif source.program == "pidof":
            names = parse(words, "-o -S").operands
            _by_name(command, walk, _exactly(names), name, names)
        elif source.program == "ps":
            _ps(command, walk, words, stream.producers[at + 1 :], name)
        elif source.program in ("lsof", "fuser", "ss", "netstat"):
            port = any(re.search(r":[0-9\0]|/tcp", word) for each in stream.producers for word in each.argv)
            walk.emit(Risk(command, "process.kill_by_port" if port else "process.kill_by_name"))


def _pgrep(command: Command, walk: Walk, words: Sequence[str], name: str, filtered: bool = False) -> None:
    options = parse(words, _PGREP)
    users = options.values("-u", "-U", "-G", "--euid", "--uid", "--group")
    if options.has("-h", "--help", "-V", "--version", *_NARROWING):
        return
    if filtered or options.has("-n", "-o", "--newest", "--oldest") and not options.operands:
        walk.emit(Risk(command, "process.kill_by_name"))
    elif options.has("-v", "--inverse"):
        walk.emit(Risk(command, "process.kill_all"))
    elif options.operands:
        form = "^(?:{})$" if options.has("-x", "--exact") else "{}"
        form = f"(?i){form}" if options.has("-i", "--ignore-case") else form
        patterns = [form.format(word) for word in options.operands]
        _by_name(command, walk, patterns, name, options.operands, whole=options.has("-f", "--full"))
    elif users:
        _by_user(command, walk, users)


def _ps(command: Command, walk: Walk, words: Sequence[str], later: Sequence[Command], name: str) -> None:
    options = parse(words, "-C -o -p -q -t -g -s --pid --ppid --sort --format")
    patterns = [pattern for pattern in _filters(later) if pattern] + _exactly(options.values("-C"))
    if patterns:
        _by_name(command, walk, patterns, name, whole=not options.has("-C"))
    elif not options.has("-p", "-q", "-t", "-g", "-s", "--pid", "--ppid"):
        everything = options.has("-e", "-A", "-x", "-u", "-U") or any("x" in word for word in options.operands)
        narrowed = any(each.program in ("head", "fzf", "sed") or re.search("==|[~<>]", each.text) for each in later)
        walk.emit(Risk(command, "process.kill_all" if everything and not narrowed else "process.kill_by_name"))


def _filters(commands: Sequence[Command]) -> list[str]:
    """The patterns by which these commands choose lines."""
    patterns = []
    for each in commands:
        options = parse(each.argv[1:], "-e -m -F" if each.program.endswith("awk") else "-e -m")
        if each.program in ("grep", "egrep", "fgrep", "rg") and not options.has("-v", "--invert-match"):
            patterns += options.values("-e") or options.operands[:1]
        elif each.program.endswith("awk"):
            patterns += re.findall(r"(?<!!)/([^/]+)/", "".join(options.operands[:1]))[:1]
    return patterns


def _by_name(
    command: Command, walk: Walk, patterns: list[str], name: str, typed: Sequence[str] = (), whole: bool = False
) -> None:
    if not patterns:
        return
    walk.emit(Signal(command, patterns=tuple(patterns), whole_command=whole))
    if all(map(_finds_anything, patterns)):
        walk.emit(Risk(command, "process.kill_all"))
    elif name not in _RELOADING:
        names = listing([shown(word) for word in typed or patterns])
        walk.emit(
            Risk(command, "process.kill_by_name", f"kills every process that matches {names}, whoever started it")
        )


def _by_user(command: Command, walk: Walk, users: list[str]) -> None:
    """All the processes of a service's account are that service. All those of a person or of root are everything."""
    try:
        ids = [int(user) if user.isdecimal() else pwd.getpwnam(user).pw_uid for user in ",".join(users).split(",")]
    except (KeyError, ValueError):
        ids = [0]
    service = all(0 < uid < 500 and uid != os.getuid() for uid in ids)
    walk.emit(Risk(command, "process.kill_by_name" if service else "process.kill_all"))


def _finds_anything(pattern: str) -> bool:
    try:
        return known(pattern) and "[[" not in pattern and all(re.search(pattern, name) for name in _ASSORTED)
    except (re.error, RecursionError, OverflowError):
        return False


def _exactly(names: Sequence[str]) -> list[str]:
    return [f"^{re.escape(name.rpartition('/')[2])}$" for name in names]


def _take_signal(words: Sequence[str], *options: str) -> tuple[str, list[str]]:
    """The signal, and the words without its short form, which would read as a cluster of options."""
    name, rest = parse(words, " ".join(options)).value(*options) or "TERM", []
    for word in words:
        if re.fullmatch(r"-[0-9]+", word) or word[:1] == "-" and hasattr(signal, "SIG" + _signal_name(word[1:])):
            name = word[1:]
        else:
            rest.append(word)
    return _signal_name(name), rest


def _signal_name(word: str) -> str:
    return "HUP" if word == "1" else word.upper().removeprefix("SIG")
