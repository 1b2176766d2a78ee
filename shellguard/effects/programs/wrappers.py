"""Programs that run another command on this machine."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from shellguard.effects.model import UNKNOWN, Action, Command, FileChange, Opaque, Risk, Stream, Walk
from shellguard.effects.options import Options, parse
from shellguard.effects.registry import reads
from shellguard.effects.streams import derived

# The options that take a value, and how many operands come before the command.
_PLAIN = {
    **dict.fromkeys(("timeout", "gtimeout"), ("-s -k --signal --kill-after", 1)),
    **dict.fromkeys(("nice", "gnice"), ("-n --adjustment", 0)),
    **dict.fromkeys(("stdbuf", "gstdbuf"), ("-i -o -e --input --output --error", 0)),
    **dict.fromkeys(("time", "gtime"), ("-f -o --format --output", 0)),
    **dict.fromkeys(("strace", "ltrace"), ("-e -o -p -s -u -E -P -a -b -I -S -X", 0)),
    **dict.fromkeys(("proxychains", "proxychains4"), ("-f", 0)),
    **dict.fromkeys(
        "nohup setsid busybox toybox unbuffer chronic ifne eatmydata fakeroot valgrind torsocks prlimit command "
        "catchsegv nocache dbus-run-session systemd-inhibit xcrun".split(),
        ("", 0),
    ),
    "ionice": ("-c -n -p --class --classdata", 0),
    "chrt": ("-T -P -D", 1),
    "taskset": ("", 1),
    "numactl": ("-N -m -C -i", 0),
    "caffeinate": ("-t -w", 0),
    "cpulimit": ("-l -p -e", 0),
    "faketime": ("", 1),
    "rlwrap": ("-f -H -P -s -S -C -z", 0),
    "xvfb-run": ("-n -s -f -e -p -w --server-args --server-num", 0),
    "unshare": ("-S -G -w --setuid --setgid --wd", 0),
    "setpriv": ("--reuid --regid --groups", 0),
    "systemd-run": ("-u -p -E -M --unit --property --setenv --description --slice --uid --gid", 0),
    "sandbox-exec": ("-f -n -p -D", 0),
    "arch": ("-arch -e -d", 0),
    "entr": ("", 0),
}
_SUDO = (
    "-u -g -h -p -C -D -R -T -U -r -t -a --user --group --host --prompt --close-from --chdir --chroot --role --type "
    "--command-timeout --other-user"
)


def _run(command: Command, walk: Walk, argv: Sequence[str]) -> Stream | None:
    return walk.run(replace(command, argv=tuple(argv))) if argv else None


def _text(command: Command, walk: Walk, words: Sequence[str]) -> Stream | None:
    return walk.run_text(derived(" ".join(words), *words), command) if words else None


def _with_assignments(command: Command, words: Sequence[str], folder: str | None) -> tuple[Command, Sequence[str]]:
    count = next((at for at, word in enumerate(words) if not re.match(r"[^=/]+=", word)), len(words))
    pairs = ((word.partition("="), word) for word in words[:count])
    env = {**command.env, **{name: derived(value, word) for (name, _, value), word in pairs}}
    return replace(command, env=env, cwd=command.path(folder, follow=True) if folder else command.cwd), words[count:]


def _output_file(command: Command, walk: Walk, options: Options) -> None:
    if name := options.value("-o", "--output"):
        action = Action.EDIT if options.has("-a", "-A", "--append") else Action.REPLACE
        walk.emit(FileChange(command, action, command.path(name, follow=True)))


@reads(*_PLAIN)
def plain(command: Command, walk: Walk) -> Stream | None:
    valued, before = _PLAIN.get(command.program, ("", 0))
    options = parse(command.argv[1:], valued, stop=True)
    if command.program in ("time", "gtime", "strace", "ltrace"):
        _output_file(command, walk, options)
    if options.has("--help", "--version") or (command.program == "command" and options.has("-v", "-V")):
        return None
    inner = options.operands[before:]
    return _run(command, walk, inner[inner[:1] == ["--"] :])


@reads("env", "genv")
def env(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], "-u -C -S -a -P --unset --chdir --split-string --argv0", stop=True)
    words: Sequence[str] = options.operands
    if options.has("-i", "--ignore-environment") or words[:1] == ["-"]:
        command, words = replace(command, env={}, inherits=False), words[words[:1] == ["-"] :]
    emptied = [f"{name}=" for name in options.values("-u", "--unset")]
    inner, words = _with_assignments(command, [*emptied, *words], options.value("-C", "--chdir"))
    if text := options.value("-S", "--split-string"):
        return _text(inner, walk, ["env", text, shlex.join(words)])
    return _run(inner, walk, words)


@reads("sudo", "sudo-rs", "doas", "pkexec", "run0", "gosu", "su-exec")
def sudo(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], _SUDO, stop=True)
    if options.has("-l", "--list", "-V", "--version", "--help", "-K") or (options.has("-k") and not options.operands):
        return None
    command.sudo = True
    keeps = command.inherits and options.has("-E", "--preserve-env")
    raised = replace(command, env=command.env if keeps else {}, inherits=keeps)
    words: Sequence[str] = options.operands[command.program in ("gosu", "su-exec") :]
    folder = UNKNOWN if options.has("-i", "--login") else options.value("-D", "--chdir")
    inner, words = _with_assignments(raised, words, folder)
    if options.has("-e", "--edit"):
        return _run(inner, walk, ["sudoedit", *words])
    return _run(inner, walk, words or (["sh"] if options.has("-s", "-i", "--shell", "--login") else []))


@reads("su", "runuser")
def su(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], "-c -s -g -G -u -w --command --session-command --shell --group --user")
    command.sudo = True
    login = options.has("-l", "--login") or "-" in options.operands
    inner = replace(command, cwd=UNKNOWN, env={}, inherits=False) if login else command
    if text := options.value("-c", "--command", "--session-command"):
        return _text(inner, walk, [text])
    if options.has("-u", "--user"):
        return _run(inner, walk, parse(command.argv[1:], "-u -g -G --user --group", stop=True).operands)
    return _run(inner, walk, ["sh", *[word for word in options.operands if word != "-"][1:]])


@reads("chroot", "nsenter")
def chroot(command: Command, walk: Walk) -> Stream | None:
    words = parse(command.argv[1:], "-t -S -G --target --userspec --groups", stop=True).operands
    root = words.pop(0) if command.program == "chroot" and words else "another namespace"
    return _run(replace(command, cwd="/", remote=command.remote if root == "/" else root), walk, words or ["sh"])


@reads("watch")
def watch(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], "-n -q --interval --equexit", stop=True)
    return (_run if options.has("-x", "--exec") else _text)(command, walk, options.operands)


@reads("flock")
def flock(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], "-w -E -c --timeout --wait --conflict-exit-code --command", stop=True)
    words = options.operands[1:]
    if words[:1] in (["-c"], ["--command"]) or options.has("-c", "--command"):
        return _text(command, walk, options.values("-c", "--command") or words[1:2])
    return _run(command, walk, words)


@reads("script")
def script(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], "-c -E -I -O -B -T -m --command")
    action = Action.EDIT if options.has("-a", "--append") else Action.REPLACE
    walk.emit(FileChange(command, action, command.path((options.operands or ["typescript"])[0], follow=True)))
    if text := options.value("-c", "--command"):
        return _text(command, walk, [text])
    return _run(command, walk, parse(command.argv[1:], stop=True).operands[1:] or ["sh"])


@reads("sg", "hyperfine", "nix-shell", "at", "batch")
def takes_text(command: Command, walk: Walk) -> None:
    if command.program in ("at", "batch"):
        _run(command, walk, ["sh"])
        return
    options = parse(
        command.argv[1:], "-c -p -s -w -r -m -M -n -S --prepare --setup --cleanup --run --command --warmup --runs"
    )
    texts = options.values("-c", "--run", "--command", "--prepare", "--setup", "--cleanup")
    if command.program == "hyperfine":
        texts += [*options.values("-p", "-s"), *options.operands]
    walk.emit(Opaque(command))
    for text in texts or options.operands[1 : 2 * (command.program == "sg")]:
        walk.run_text(text, command)


@reads("tmux", "screen")
def multiplexer(command: Command, walk: Walk) -> None:
    """The command that a new window runs. Keys sent to an old one may be for any program, so they are not read."""
    walk.emit(Opaque(command))
    words = parse(command.argv[1:], "-L -S -f -c -T -t -p -e -h -r -x", stop=True)
    if command.program == "screen":
        if not words.has("-X"):
            _run(command, walk, words.operands)
    elif words.operands[:1] == ["kill-server"] and not words.has("-L", "-S"):
        walk.emit(Risk(command, "process.kill_sessions"))
    elif words.operands and re.fullmatch(r"new(-session|-window|w)?|split(-window|w)|run(-shell)?", words.operands[0]):
        options = parse(words.operands[1:], "-s -n -c -t -x -y -e -F -l -p -f", stop=True)
        inner = replace(command, cwd=command.path(options.value("-c") or ".", follow=True))
        operands = options.operands[: options.operands.index(";") if ";" in options.operands else None]
        (_run if len(operands) > 1 else _text)(inner, walk, operands)
