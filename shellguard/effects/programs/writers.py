"""Programs that make or overwrite the files that they are given."""

from shellguard.effects.model import Action, Command, Stream, Walk, stream_of
from shellguard.effects.programs._files import arguments, change, exists, make_folder, note_folder
from shellguard.effects.programs.permissions import judge_mode
from shellguard.effects.registry import reads
from shellguard.effects.streams import joined, traced


@reads("mkdir", "gmkdir")
def mkdir(command: Command, walk: Walk) -> None:
    options = arguments(command, "-m --mode", long="--mode")
    for word in filter(None, options.operands):
        path = command.path(word)
        make_folder(command, walk, path)
        note_folder(command, walk, path)
    judge_mode(command, walk, options.value("-m", "--mode") or "")


@reads("touch", "gtouch", "mkfifo")
def touch(command: Command, walk: Walk) -> None:
    valued = "-m --mode" if command.program == "mkfifo" else "-d -t -r -A --date --reference --time"
    options = arguments(command, valued, dry="-c --no-create")
    change(command, walk, Action.CREATE, (word for word in options.operands if word != "-"), follow=True)


def store(command: Command, walk: Walk, word: str, content: Stream | None, append: bool = False) -> None:
    """The command writes `content` to the file that `word` names."""
    # `tee >(filter)` writes to a pipe.
    if not word or (word.startswith("/dev/fd/") and stream_of(word)):
        return
    path = command.path(word, follow=True)
    content = content or Stream()
    if append and exists(command, walk, path):
        content = joined([walk.content(path, command), content]) or content
    change(command, walk, Action.EDIT if append else Action.REPLACE, [word])
    walk.write(path, content)


@reads("tee", "gtee")
def tee(command: Command, walk: Walk) -> Stream | None:
    options = arguments(command, long="--append")
    for word in options.operands:
        store(command, walk, word, command.stdin, options.has("-a", "--append"))
    return command.stdin


@reads("sponge")
def sponge(command: Command, walk: Walk) -> Stream | None:
    options = arguments(command)
    if not options.operands:
        return command.stdin
    store(command, walk, options.operands[0], command.stdin, options.has("-a"))
    return Stream(text="")


@reads("truncate", "gtruncate")
def truncate(command: Command, walk: Walk) -> None:
    options = arguments(command, "-s -r --size --reference", long="--size --reference --no-create")
    size = options.value("-s", "--size") or ""
    empties = size.lstrip("<").rstrip("KMGTPkmgiB").strip("0") == "" and size != ""
    change(command, walk, Action.REPLACE if empties else Action.EDIT, options.operands)


@reads("dd", "gdd", "dcfldd", "dc3dd")
def dd(command: Command, walk: Walk) -> Stream | None:
    settings = dict(word.split("=", 1) for word in arguments(command).operands if "=" in word)
    content = walk.content(settings.get("if") or "-", command)
    if settings.keys() & {"count", "skip", "conv"}:
        content = traced(None, [content])
    if "of" not in settings:
        return content
    store(command, walk, settings["of"], content, append="notrunc" in settings.get("conv", "") or "seek" in settings)
    return Stream(text="")
