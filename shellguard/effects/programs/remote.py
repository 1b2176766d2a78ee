"""Logins and copies to other machines."""

import re
from dataclasses import replace

from shellguard.effects.model import UNKNOWN, Action, Command, Fetch, Opaque, Risk, Stream, Walk, stream_of
from shellguard.effects.network import host_of
from shellguard.effects.options import parse
from shellguard.effects.programs._files import arguments, change, is_folder
from shellguard.effects.programs._transfer import elsewhere, upload
from shellguard.effects.registry import reads
from shellguard.effects.streams import derived

_SSH = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w --ssh --port"
_RCLONE = (
    "--config --include --exclude --filter --files-from --include-from --exclude-from --filter-from --transfers"
    " --checkers --bwlimit --max-age --min-age --max-size --min-size --max-depth --log-file --log-level --backup-dir"
    " --suffix --retries --stats --max-delete"
)


def is_remote(word: str) -> bool:
    """Whether an operand of scp or rclone names another machine."""
    return re.match(r"[^/]*:", word) is not None


@reads("ssh", "autossh", "mosh")
def ssh(command: Command, walk: Walk) -> Stream | None:
    valued = f"{_SSH} -M" if command.program == "autossh" else _SSH
    before = parse(command.argv[1:], valued, stop=True)
    if not before.operands:
        return None
    target = before.operands[0]
    after = parse(before.operands[1:], valued, stop=True)  # options may follow the host too
    if before.has("-G", "-O", "-Q", "-V"):
        return None
    url = _url(target)
    walk.emit(Fetch(command, url))
    upload(command, walk, url, [command.stdin, *map(stream_of, after.operands)])
    there = elsewhere(command, host_of(url))
    if not after.operands:
        return walk.run(replace(there, argv=("sh",))) if command.stdin else None
    return walk.run_text(derived(" ".join(after.operands), *after.operands), there)


@reads("sshpass")
def sshpass(command: Command, walk: Walk) -> Stream | None:
    inner = parse(command.argv[1:], "-p -f -d -P", stop=True).operands
    return walk.run(replace(command, argv=tuple(inner))) if inner else None


@reads("ansible")
def ansible(command: Command, walk: Walk) -> None:
    options = arguments(
        command, "-a -m -i -u -e -f -l --args --module-name --inventory --user --limit", dry="-C --check"
    )
    module = (options.value("-m", "--module-name") or "command").rpartition(".")[2]
    if (text := options.value("-a", "--args")) and module in ("command", "shell", "raw") and options.operands:
        walk.run_text(text, elsewhere(command, options.operands[0]))
    walk.emit(Opaque(command))


@reads("scp")
def scp(command: Command, walk: Walk) -> None:
    options = arguments(command, "-c -D -F -i -J -l -o -P -S -X")
    if len(options.operands) < 2:
        return
    *sources, target = options.operands
    for word in filter(is_remote, options.operands):
        walk.emit(Fetch(command, _url(word)))
    if is_remote(target):
        _send(command, walk, sources, _url(target))
    else:
        receive(command, walk, sources, target, options.has("-r"))


@reads("sftp", "lftp", "ftp")
def sftp(command: Command, walk: Walk) -> None:
    options = arguments(command, "-B -b -c -D -e -F -i -J -l -o -P -R -S -s -u -X")
    url = _url(options.operands[-1]) if options.operands else UNKNOWN
    walk.emit(Fetch(command, url))
    batch = walk.content(options.value("-b") or "-", command)
    script = options.values("-e", "-c") if command.program == "lftp" else []
    for line in re.split("[\n;]", "\n".join([*script, batch.text or ""])):
        verb, *rest = line.strip().lstrip("-@").split() or [""]
        words = [word.strip("\"'") for word in parse(rest).operands]
        if verb in ("rm", "mrm", "delete", "mdelete") or verb == "mirror" and "--delete" in rest:
            walk.emit(Risk(command, "remote.delete"))
        elif verb in ("put", "mput", "reput"):
            _send(command, walk, words if verb == "mput" else words[:1], url)
        elif verb in ("get", "reget") and words:
            receive(command, walk, words[:1], words[1] if words[1:] else ".", "-r" in rest)
    if command.program == "sftp" and len(options.operands) == 2:
        receive(command, walk, options.operands[:1], options.operands[1], options.has("-r"))
    walk.emit(Opaque(command))


@reads("rclone")
def rclone(command: Command, walk: Walk) -> None:
    verb, *paths = arguments(command, _RCLONE, dry="-n --dry-run").operands or [""]
    if not paths:
        return
    lost = []
    if verb in ("delete", "deletefile", "purge", "cleanup", "dedupe"):
        lost = paths[-1:]
    elif verb == "rcat":
        _send(command, walk, ["-"], paths[0])
    elif verb in ("copy", "copyto", "move", "moveto", "sync", "bisync") and len(paths) > 1:
        source, target = paths[:2]
        lost = [target] if verb == "sync" else [source] if verb.startswith("move") else []
        if is_remote(target):
            _send(command, walk, [source], target)
        else:
            change(command, walk, Action.REPLACE if verb.endswith("to") else Action.SCATTER, [target])
    for word in lost:
        if is_remote(word):
            walk.emit(Risk(command, "storage.delete"))
        else:
            change(command, walk, Action.DELETE, [word], recursive=True)


def receive(command: Command, walk: Walk, sources: list[str], target: str, recursive: bool) -> None:
    """Files from elsewhere land at `target`, as they would with cp."""
    into = target.endswith("/") or is_folder(command, walk, command.path(target, follow=True))
    for source in sources:
        name = re.split("[:/]", source.rstrip("/"))[-1]
        if into and (not name or re.search(rf"[*?\[{{{UNKNOWN}]", name)):
            change(command, walk, Action.SCATTER, [target])
            continue
        word = f"{target}/{name}" if into else target
        merges = recursive and is_folder(command, walk, command.path(word, follow=True))
        change(command, walk, Action.SCATTER if merges else Action.REPLACE, [word])


def _send(command: Command, walk: Walk, sources: list[str], url: str) -> None:
    upload(command, walk, url, (walk.content(word, command) for word in sources if not is_remote(word)))
    walk.emit(Risk(command, "remote.write"))


def _url(target: str) -> str:
    return target if "://" in target else f"ssh://{target}"
