"""Commands that talk to another repository. None of this opens the local one unless it must."""

import re

from shellguard.effects.git.call import Call
from shellguard.effects.model import Fetch, Risk, shown
from shellguard.effects.options import parse
from shellguard.effects.programs._files import exists, make_folder
from shellguard.text import listing

_FETCH_VALUED = (
    "-b -o -u -c -j -s -X --branch --origin --upload-pack --config --jobs --depth --deepen --reference --template "
    "--separate-git-dir --filter --shallow-since --shallow-exclude --server-option --strategy --strategy-option"
)
_SCP_LIKE = re.compile(r"([^/@:]+@[^/:]+):(.*)")


def _contacts(call: Call, words: list[str]) -> None:
    for word in words[:1]:
        if "://" in word and not word.startswith("file:"):
            call.walk.emit(Fetch(call.command, word))
        elif found := _SCP_LIKE.fullmatch(word):
            call.walk.emit(Fetch(call.command, f"ssh://{found[1]}/{found[2]}"))


def _new_repository(call: Call, word: str) -> None:
    path = call.here.path(word, follow=True)
    if not call.command.remote and not exists(call.command, call.walk, path + "/.git"):
        call.fresh.add(path)
    make_folder(call.command, call.walk, path)


def clone(call: Call, words: list[str]) -> None:
    options = parse(words, _FETCH_VALUED)
    if options.operands:
        source, *rest = options.operands
        _contacts(call, [source])
        name = re.split("[/:]", source.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
        _new_repository(call, rest[0] if rest else name + ".git" * options.has("--bare", "--mirror"))
        call.opaque()


def init(call: Call, words: list[str]) -> None:
    names = parse(words, "-b --initial-branch --template --separate-git-dir --object-format --ref-format").operands
    _new_repository(call, names[0] if names else ".")


def fetch(call: Call, words: list[str]) -> None:
    options = parse(words, _FETCH_VALUED, long="--force --dry-run")
    _contacts(call, options.operands)
    forced = options.has("-f", "--force")
    for refspec in () if options.has("--dry-run") else options.operands[1:]:
        source, _, target = refspec.partition(":")
        if (forced or source.startswith("+")) and target and not re.match("refs/(?!heads/)", target):
            from shellguard.effects.git import records

            # The remote's branch is taken to be where it was last seen.
            seen = f"refs/remotes/{options.operands[0]}/{source.lstrip('+').removeprefix('refs/heads/')}"
            records.branch(call, ["-f", target.removeprefix("refs/heads/"), seen])


def pull(call: Call, words: list[str]) -> None:
    fetch(call, words)
    call.opaque()


def push(call: Call, words: list[str]) -> None:
    valued = "-o --push-option --repo --receive-pack --exec"
    options = parse(words, valued, long="--force --force-with-lease --delete --mirror --prune --dry-run --no-verify")
    _contacts(call, options.operands)
    if options.has("-n", "--dry-run"):
        return
    refspecs = options.operands[1:]
    deleted = refspecs if options.has("-d", "--delete") else [spec[1:] for spec in refspecs if re.match(r"\+?:.", spec)]
    if deleted or options.has("--prune"):
        detail = f"deletes {shown(listing(deleted))} on the remote" if deleted else ""
        call.walk.emit(Risk(call.command, "git.remote_delete", detail))
    forced = False
    for name, _ in options.given:
        forced = name in ("-f", "--force", "--force-with-lease", "--mirror") or (forced and name != "--no-force")
    settings = " ".join(call.options.values("-c")).lower()
    if forced or any(re.match(r"\+[^:]", spec) for spec in refspecs) or re.search(r"\.(push=\+|mirror=true)", settings):
        call.walk.emit(Risk(call.command, "git.force_push"))
    elif not deleted:
        call.keeps([spec.partition(":")[0] for spec in refspecs] or ["HEAD"])
