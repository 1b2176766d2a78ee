"""git. Commands that only look are settled here; the rest load `effects.git`."""

from shellguard.effects.model import Action, Command, Stream, Walk
from shellguard.effects.options import Options, parse
from shellguard.effects.programs._files import change
from shellguard.effects.registry import reads
from shellguard.effects.streams import lazy

_VALUED = "-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source"
_ONLY_LOOK = frozenset(
    "annotate blame cat-file check-attr check-ignore check-mailmap check-ref-format cherry count-objects describe "
    "diff diff-files diff-index diff-tree for-each-ref fsck grep hash-object help log ls-files ls-tree merge-base "
    "merge-tree name-rev patch-id range-diff rev-list rev-parse shortlog show show-branch show-ref status var "
    "verify-commit verify-pack verify-tag version whatchanged write-tree commit-tree mktree".split()
)
_NAME_FILES = frozenset(("--show-toplevel", "--name-only", "ls-files"))


@reads("git")
def git(command: Command, walk: Walk) -> Stream | None:
    options = parse(command.argv[1:], _VALUED, stop=True)
    if not options.operands or options.has("--help", "-h", "--version", "-v"):
        return None
    name, *words = options.operands
    if name in _ONLY_LOOK:
        if any(word.startswith("--output") for word in words):
            folder = "".join(f"{part}/" for part in options.values("-C"))
            outputs = parse(words, "--output").values("--output")
            change(command, walk, Action.REPLACE, (word if word[:1] == "/" else folder + word for word in outputs))
        if _NAME_FILES.isdisjoint(options.operands):
            return None
        return lazy(lambda: ((output := _read(command, walk, options) or Stream()).text, output.paths))
    return _read(command, walk, options)


def _read(command: Command, walk: Walk, options: Options) -> Stream | None:
    from shellguard.effects.git import dispatch

    return dispatch.read(command, walk, options)
