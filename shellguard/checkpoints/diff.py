"""What a restore would do to each file, as text that is safe to show."""

import re
import stat
from collections.abc import Iterator

from shellguard import text
from shellguard.checkpoints import history
from shellguard.checkpoints.entries import Entry, Unsaved, is_dir, is_file
from shellguard.checkpoints.objects import CHUNK, Objects
from shellguard.checkpoints.plan import Plan, Step, content, make_plan
from shellguard.checkpoints.store import Store
from shellguard.disk.paths import shorten
from shellguard.errors import ShellguardError
from shellguard.redact import redact

_SECRET_FILE = re.compile(
    r"/(\.env[^/]*|[^/]*\.env|\.(netrc|npmrc|pypirc|pgpass)|[^/]*(credentials|secrets?)(\.(?:json|ya?ml|toml|ini))?"
    r"|id_[a-z0-9_]+|[^/]*\.(pem|key|tfvars))$"
)
# A name keeps a line recognisable. Base64 may end in `=`, so a name must be followed by a value.
_NAME = re.compile(r"\s*(?:export\s+)?\"?[A-Za-z_][\w.-]{0,60}\"?\s*[=:]\s*(?=[^=\s])")


def checkpoint_diff(store: Store, id: str) -> Iterator[str]:
    """The lines of `diff_lines` for undoing one checkpoint."""
    if id not in history.ids(store.objects):
        raise ShellguardError("there is no such checkpoint")
    checkpoint = history.read(store.objects, id)
    return diff_lines(store.objects, make_plan(store.objects, [checkpoint]), checkpoint.project)


def diff_lines(objects: Objects, plan: Plan, cwd: str) -> Iterator[str]:
    """A unified diff from the files as they are to the files as restored, with secrets masked. No line ends."""
    moved = {step.target.at for step in plan.steps if step.target}
    for step in plan.steps:
        if step.target or step.path not in moved:
            try:
                yield from map(text.visible, _step(objects, plan, step, cwd))
            except Unsaved as reason:
                yield f"{text.one_line(shorten(step.path, cwd), 4096)}: {reason}"
    for word, paths in (("skipped", plan.notes), ("kept", plan.kept), ("cannot be restored", plan.missing)):
        yield from (text.one_line(f"{shorten(path, cwd)}: {word} ({why})", 8192) for path, why in sorted(paths.items()))


def _step(objects: Objects, plan: Plan, step: Step, cwd: str) -> Iterator[str]:
    path, now, target = step
    name = text.one_line(shorten(path, cwd), 4096)
    if now and target and now.kind == target.kind and now.mode != target.mode:
        yield f"{name}: mode {stat.S_IMODE(now.mode):o} -> {stat.S_IMODE(target.mode):o}"
    if target and target.at:
        if target.at != path:
            yield f"{name}: moves back from {text.one_line(shorten(target.at, cwd), 4096)}"
        return
    if is_dir(now) and is_dir(target):
        return
    sides = [
        b"".join(content(objects, plan, path, entry)) if entry else b""
        for entry in (now, target)
        if entry is None or (is_file(entry) and entry.size <= CHUNK)
    ]
    if len(sides) < 2 or not any(sides) or any(b"\0" in side for side in sides) or "/.git/objects/" in path:
        yield f"{name}: {_what(now)} -> {_what(target)}"
        return
    yield f"--- {name} ({'now' if now else 'absent now'})"
    yield f"+++ {name} ({'restored' if target else 'removed'})"
    yield from _hunks(path, *sides)


def _what(entry: Entry | None) -> str:
    if entry is None:
        return "absent"
    if stat.S_ISLNK(entry.mode):
        return f"link to {text.one_line(redact(entry.data or ''))}"
    return "folder" if is_dir(entry) else f"file of {text.size(entry.size)}" if is_file(entry) else "special file"


def _hunks(path: str, old: bytes, new: bytes) -> Iterator[str]:
    """Compare the real text, and show the masked text, so that a changed secret still shows as a change."""
    import pygit2

    shown = [_masked(path, side) for side in (old, new)]
    if None in shown:  # masking joined lines, as it does for a key: compare what may be shown
        old, new = (redact(side.decode(errors="replace")).encode() for side in (old, new))
        shown = [side.decode().split("\n") for side in (old, new)]
    before, after = (lines or [] for lines in shown)
    for hunk in pygit2.Patch.create_from(old, new, flag=pygit2.enums.DiffOption.FORCE_TEXT).hunks:
        yield f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@"
        for line in hunk.lines:
            if line.origin in " +-":
                yield line.origin + (after[line.new_lineno - 1] if line.origin == "+" else before[line.old_lineno - 1])


def _masked(path: str, data: bytes) -> list[str] | None:
    # The whole file is masked at once, because a hunk may start in the middle of a key.
    source = data.decode(errors="replace")
    if _SECRET_FILE.search(path):
        return [(name[0] if (name := _NAME.match(line)) else "") + "***" * bool(line) for line in source.split("\n")]
    lines = redact(source).split("\n")
    return lines if len(lines) == source.count("\n") + 1 else None
