"""The output of the git commands that are used to name files for another command."""

import os

from shellguard.effects.git.call import Call
from shellguard.effects.model import Stream
from shellguard.effects.options import Options, parse
from shellguard.effects.programs._files import MOST_FILES


def rev_parse(call: Call, words: list[str]) -> Stream | None:
    return Stream(text=f"{call.tree}\n") if words == ["--show-toplevel"] and call.exists and call.tree else None


def _listing(names: list[str], options: Options) -> Stream | None:
    if len(names) > MOST_FILES:
        return None
    return Stream(text=None if options.has("-z") else "".join(f"{name}\n" for name in names), paths=tuple(names))


def _only(options: Options, names: str) -> bool:
    return {name for name, _ in options.given} <= {"-z", *names.split()}


def ls_files(call: Call, words: list[str]) -> Stream | None:
    options = parse(words)
    if not _only(options, "-c --cached -m --modified -d --deleted -o --others --exclude-standard") or not call.exists:
        return None
    from pygit2.enums import FileStatus

    from shellguard.effects.git.files import UNSTAGED, Files

    files, names = Files(call), set()
    spec, others = files.spec(options.operands), options.has("-o", "--others")
    if others and not options.has("--exclude-standard"):
        return None
    wanted = UNSTAGED * options.has("-m", "--modified") | FileStatus.WT_DELETED * options.has("-d", "--deleted")
    if others:
        names |= {name for name, flags in call.repo.status().items() if flags & FileStatus.WT_NEW and name in spec}
    if wanted:
        names |= {name for name, flags in files.status(spec).items() if flags & wanted}
    if options.has("-c", "--cached") or not (others or wanted):
        names.update(files.tracked(spec))
    return _listing([os.path.relpath(files.path(name), call.cwd) for name in sorted(names)], options)


def diff(call: Call, words: list[str]) -> Stream | None:
    options = parse(words)
    split = len(options.operands) if options.after_dashes is None else options.after_dashes
    revisions = options.operands[:split]
    if not _only(options, "--name-only --cached --staged") or revisions not in ([], ["HEAD"]) or not call.exists:
        return None
    from shellguard.effects.git.files import STAGED, UNSTAGED, Files

    files = Files(call)
    wanted = STAGED if options.has("--cached", "--staged") else STAGED | UNSTAGED if revisions else UNSTAGED
    status = files.status(files.spec(options.operands[split:] or [":/"]))
    return _listing(sorted(name for name, flags in status.items() if flags & wanted), options)
