"""Programs that derive the names of the files that they write."""

import os
import re

from shellguard.effects.model import Action, Command, Walk, known
from shellguard.effects.programs._files import arguments, change, exists, safe_regex
from shellguard.effects.programs.copying import move
from shellguard.effects.registry import reads

_SUBSTITUTION = re.compile(r"s([^\w\s])((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1([gi]*);?")


def _perl_renamed(expression: str, names: list[str]) -> list[str] | None:
    """The new names, if the expression is one plain substitution."""
    found = _SUBSTITUTION.fullmatch(expression)
    pattern = found and safe_regex(found[2], re.I * ("i" in found[4]))
    if not found or not pattern or re.search(r"\\[a-zA-Z]|[$@][^\d{]", found[3]):
        return None
    template = re.sub(r"\$\{?(\d)\}?|\\(\W)", lambda part: part[2] or rf"\g<{part[1]}>", found[3])
    try:
        return [pattern.sub(template, name, count="g" not in found[4]) for name in names]
    except (re.error, IndexError):
        return None


@reads("rename", "prename", "file-rename", "rename.ul", "perl-rename")
def rename(command: Command, walk: Walk) -> None:
    options = arguments(command, "-e -E", dry="-n --nono --no-act --dry-run --just-print -h -V")
    words = options.values("-e", "-E") + options.operands
    if not words:
        return
    # Two programs have this name. Perl's takes an expression, and overwrites only if forced.
    if re.match(r"(s|y|tr)[^\w\s.-]|.*\$_", words[0]) or options.has("-e", "-E"):
        names, keeps = words[1:] or list(command.stdin and command.stdin.paths or ()), not options.has("-f", "--force")
        renamed = _perl_renamed(words[0], names) if known("".join(words)) else None
    else:
        names, keeps = words[2:], options.has("-o", "--no-overwrite")
        renamed = [name.replace(words[0], words[1], -1 if options.has("-a", "--all") else 1) for name in names]
    if renamed is None or not names:
        change(command, walk, Action.SCATTER, dict.fromkeys(os.path.dirname(name) or "." for name in names or ["."]))
        return
    for name, new in zip(names, renamed, strict=True):
        if new and not (keeps and exists(command, walk, command.path(new))):
            move(command, walk, name, command.path(new))


@reads("split", "gsplit", "csplit")
def split(command: Command, walk: Walk) -> None:
    valued = "-a -b -C -l -n -t -f --suffix-length --bytes --lines --number --prefix --additional-suffix --filter"
    options = arguments(command, valued)
    if not options.operands and command.stdin is None:
        return
    prefix = (options.value("-f", "--prefix") if command.program == "csplit" else "".join(options.operands[1:2])) or ""
    change(command, walk, Action.SCATTER, [os.path.dirname(prefix) or "."])
