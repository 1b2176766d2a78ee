"""git clean: which untracked files go."""

import os
from fnmatch import fnmatchcase

from shellguard.disk.output import is_output
from shellguard.effects.git.call import Call
from shellguard.effects.git.files import Files
from shellguard.effects.model import Action
from shellguard.effects.options import Options, parse

RULE = "git.clean"
# Past this many untracked entries, a folder is taken to go whole.
_MOST_LOOKED_AT = 20_000


def clean(call: Call, words: list[str]) -> None:
    options = parse(words, "-e --exclude", long="--force --dry-run --exclude --interactive --quiet")
    if options.has("-n", "--dry-run"):
        return
    forced = options.has("-f", "--force", "-i", "--interactive")
    if not forced and (call.setting("clean.requireForce") or "").lower() not in ("false", "no", "off", "0"):
        return
    if call.exists:
        sweep = _Sweep(Files(call), options)
        for name, folder in sweep.doomed():
            rule = None if sweep.saved(name + "/" * folder) and not options.has("-x", "-X") else RULE
            action = Action.DELETE if rule or not folder else Action.SCATTER
            call.changes(action, sweep.files.path(name), recursive=folder and bool(rule), rule=rule)
    call.loses(RULE)


class _Sweep:
    def __init__(self, files: Files, options: Options) -> None:
        self.files, self.spec, self.saved = files, files.spec(options.operands), files.saved_earlier()
        self.tracked = {name for root in set(self.spec.roots) for name in files.below(root.partition("/")[0])}
        self.parents = {""}
        for name in self.tracked:
            while (name := name.rpartition("/")[0]) not in self.parents:
                self.parents.add(name)
        self.excluded = options.values("-e", "--exclude")
        self.only_ignored, self.ignored_too = options.has("-X"), options.has("-x")
        self.folders = options.has("-d") or bool(options.operands)
        self.repositories = sum(name in ("-f", "--force") for name, _ in options.given) > 1
        self.start = files.spec(["."]).roots[0]
        self.budget = _MOST_LOOKED_AT

    def doomed(self) -> list[tuple[str, bool]]:
        """The top-most entries that go, each with whether it is a folder."""
        return self._inside("", False, False)[0]

    def _is_ignored(self, name: str, folder: bool) -> bool:
        for pattern in reversed(self.excluded):
            bare = pattern.removeprefix("!")
            subject = name if "/" in bare.rstrip("/") else name.rpartition("/")[2]
            if fnmatchcase(subject, bare.strip("/")) and (folder or not bare.endswith("/")):
                return bare == pattern
        text = name.encode(errors="replace").decode() + "/" * folder
        return not self.ignored_too and bool(self.files.call.repo.path_is_ignored(text))

    def _inside(self, parent: str, ignored: bool, named: bool) -> tuple[list[tuple[str, bool]], bool]:
        """What goes below a folder, and whether that is all it holds."""
        found, whole = [], True
        try:
            entries = sorted(os.scandir(self.files.path(parent)), key=lambda entry: entry.name)
        except OSError:
            return [], False
        for entry in entries:
            name = f"{parent}/{entry.name}".lstrip("/")
            folder = entry.is_dir(follow_symlinks=False)
            gone = [] if name in self.tracked or name == ".git" else self._entry(name, folder, ignored, named)
            found += gone
            whole = whole and gone == [(name, folder)]
        return found, whole

    def _entry(self, name: str, folder: bool, ignored: bool, named: bool) -> list[tuple[str, bool]]:
        # Once an untracked folder matches, git no longer asks the pathspec about what it holds.
        # Nor does it then see that a file which the pathspec leaves out is ignored.
        unseen = named and name not in self.spec
        named = named or name in self.spec
        if not named and not (folder and self.spec.reaches_into(name)):
            return []
        ignored = ignored or (not unseen and self._is_ignored(name, folder))
        if name in self.parents or f"{self.start}/".startswith(name + "/"):
            return self._inside(name, ignored, False)[0]
        self.budget -= 1
        # An ignored folder goes whole even if the pathspec names only something inside it.
        named = named or (ignored and self.only_ignored)
        wanted = named and ignored == self.only_ignored
        if not folder:
            return [(name, False)] if wanted else []
        path = self.files.path(name)
        if (ignored and not self.only_ignored) or (not self.folders and (ignored or not self.only_ignored)):
            return []
        if os.path.lexists(path + "/.git"):
            return [(name, True)] if wanted and self.repositories else []
        if self.budget < 0 or (wanted and ignored | self.ignored_too and not self.excluded and is_output(path, True)):
            return [(name, True)]
        found, whole = self._inside(name, ignored, named)
        if whole and (wanted or (found and named)):
            return [(name, True)] if self.folders else []
        return found
