"""Applying a diff."""

import re
from dataclasses import replace

from shellguard.effects.model import Action, Command, Walk, known
from shellguard.effects.programs._files import arguments, change, exists, read_start
from shellguard.effects.registry import reads

_NAME = r"(\"[^\n]*\"|[^\t\r\n]+)[^\n]*"
_HEADER = re.compile(
    rf"^(?:--- |\*\*\* (?!\d+(?:,\d+)? \*)){_NAME}\n(?:\+\+\+|---) {_NAME}\n(?=@@|\*\*\*)"
    r"|^(?:rename|copy) from ([^\n]+)\n(?:rename|copy) to ([^\n]+)"
    r"|^diff --git (a/(\S+)) b/\6\n",
    re.M,
)
_TOOL_HEADER = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): ([^\r\n]+)", re.M)


def _stripped(name: str, strip: str | None) -> str:
    if name.startswith('"'):
        name = name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="surrogateescape")
    parts = re.split("/+", name)
    return parts[-1] if strip is None or not strip.isdigit() else "/".join(parts[int(strip) :])


def apply_patch(command: Command, walk: Walk, source: str, strip: str | None, backup: str | None = None) -> None:
    """Emit the changes of the diff in the file `source`, or on the input for "-". `strip` is the value of -p."""
    text, stdin = None, command.stdin
    if source != "-":
        text = read_start(command, walk, source)
    elif stdin:
        is_whole_file = len(stdin.files) == 1 and all(part.program == "cat" for part in stdin.producers)
        text = stdin.text if stdin.text is not None or not is_whole_file else read_start(command, walk, stdin.files[0])
    names: list[str] = []
    for old, new, moved, moved_to, whole, _ in _HEADER.findall(text or ""):
        pair = [_stripped(name, strip) for name in (old, new, whole) if name and name != "/dev/null"]
        present = [name for name in pair if name and exists(command, walk, command.path(name))]
        names += [*(present or pair[-1:]), moved, moved_to]
    names = list(dict.fromkeys(filter(None, names)))
    if not names or not known("".join(names)):
        change(command, walk, Action.SCATTER, ["."])
        return
    change(command, walk, Action.EDIT, names)
    if backup:
        change(command, walk, Action.REPLACE, (name + backup for name in names))


@reads("patch", "gpatch")
def patch(command: Command, walk: Walk) -> None:
    valued = "-p -i -o -d -r -z -B -D -F -V -Y -g --strip --input --output --directory --reject-file --suffix --fuzz"
    options = arguments(command, valued, long="--dry-run")
    if options.has("--dry-run", "-C", "--check", "-v") or not {"--help", "--version"}.isdisjoint(command.argv):
        return
    if folder := options.value("-d", "--directory"):
        command = replace(command, cwd=command.path(folder, follow=True))
    backup = (options.value("-z", "--suffix") or ".orig") if options.has("-b", "--backup") else None
    if output := options.value("-o", "--output"):
        change(command, walk, Action.REPLACE, [output] if output != "-" else [])
    elif options.operands:
        change(command, walk, Action.EDIT, options.operands[:1])
        change(command, walk, Action.REPLACE, [options.operands[0] + backup] if backup else [])
    else:
        source = options.value("-i", "--input") or "-"
        path = source if source == "-" else command.path(source, follow=True)
        apply_patch(command, walk, path, options.value("-p", "--strip"), backup)


@reads("apply_patch", "applypatch")
def agent_patch(command: Command, walk: Walk) -> None:
    """The patch tool that Codex and other agents run through the shell."""
    text = command.argv[1] if command.argv[1:] else command.stdin and command.stdin.text
    headers = _TOOL_HEADER.findall(text or "")
    for kind, name in headers:
        change(command, walk, Action.DELETE if kind == "Delete File" else Action.EDIT, [name.strip()])
    if not headers:
        change(command, walk, Action.SCATTER, ["."])
