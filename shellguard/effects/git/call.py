"""One git command, with the repository that it runs in."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

from shellguard.disk import repos
from shellguard.disk.paths import lineage, within
from shellguard.effects.model import Action, Command, FileChange, GitLoss, Opaque, Walk, known
from shellguard.effects.options import Options
from shellguard.effects.programs._files import is_folder

if TYPE_CHECKING:
    import pygit2

# Pathspecs, the folder that they are relative to, and whether untracked files are included.
Selection = tuple[list[str], str, bool]


class CannotTell(Exception):
    """The command may discard work, and there is no looking at it. The argument says why."""


@dataclass(slots=True)
class Earlier:
    """What earlier commands of the line did to one repository."""

    head: str | None = None  # the ref that was checked out
    refs: dict[str, pygit2.Oid | None] = field(default_factory=dict)  # made, moved, or (None) deleted
    added: list[Selection] = field(default_factory=list)
    intended: list[Selection] = field(default_factory=list)  # by `add -N`: tracked, with nothing staged
    committed: list[Selection] = field(default_factory=list)
    stashed: list[Selection] = field(default_factory=list)
    unwound: pygit2.Commit | None = None  # where the branch was before a reset that kept the files
    kept: list[str] = field(default_factory=list)  # revisions that were merged or pushed
    applied: set[int] = field(default_factory=set)  # stashes whose content is in the work tree
    dropped: list[int] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)


class Call:
    def __init__(self, command: Command, walk: Walk, options: Options) -> None:
        self.command, self.walk, self.options = command, walk, options
        self.here = command  # the same, in the folder that -C names
        for folder in filter(None, options.values("-C")):
            self.here = replace(self.here, cwd=self.here.path(folder, follow=True))
        self.cwd = self.here.cwd

    def _place(self, option: str, variable: str) -> str | None:
        inherited = self.walk.variable(variable)
        word = self.options.value(option) or self.command.env.get(variable)
        word = word or (inherited if inherited and known(inherited) else None)
        return self.here.path(word, follow=True) if word else None

    @cached_property
    def _places(self) -> tuple[str | None, str | None]:
        """The work tree, and the repository's folder unless that is the tree's own `.git`."""
        tree, records = self._place("--work-tree", "GIT_WORK_TREE"), self._place("--git-dir", "GIT_DIR")
        if self.command.remote:
            raise CannotTell(f"it runs on {self.command.remote}")
        if not known(f"{self.cwd}{tree}{records}"):
            raise CannotTell("its folder cannot be resolved")
        if records:
            return tree or self.cwd, records
        if not os.path.isdir(self.cwd) and self._was_moved_here():
            raise CannotTell("its folder is moved there by the same line")
        if not is_folder(self.command, self.walk, self.cwd):
            return None, None
        for folder in lineage(self.cwd):
            if folder in self.fresh:
                break
            if os.access(folder + "/.git", os.F_OK):
                return (tree, folder + "/.git") if tree else (folder, None)
            if os.access(folder + "/HEAD", os.F_OK) and os.path.isdir(folder + "/objects"):
                return tree, folder
        return None, None

    def _was_moved_here(self) -> bool:
        effects = (effect for effect in self.walk.reading.effects if isinstance(effect, FileChange))
        return any(effect.destination and within(self.cwd, effect.destination) for effect in effects)

    @property
    def fresh(self) -> set[str]:
        """The repositories that the line itself makes."""
        return cast(set[str], self.walk.notes.setdefault("git.fresh", set()))

    @property
    def tree(self) -> str | None:
        return self._places[0]

    @cached_property
    def exists(self) -> bool:
        tree, records = self._places
        return os.path.exists(records) if records else tree is not None

    @cached_property
    def is_local(self) -> bool:
        """As `exists`, for commands that lose nothing: it does not raise."""
        try:
            return self.exists
        except CannotTell:
            return False

    @cached_property
    def is_visible(self) -> bool:
        """Whether there is a repository, and it can be read."""
        try:
            return self.exists and self.repo is not None
        except CannotTell:
            return False

    def keeps(self, revisions: Iterable[str]) -> None:
        """Note that these commits get another home: they are merged or pushed."""
        if self.is_local:
            self.earlier.kept += [self.earlier.head or name if name == "HEAD" else name for name in revisions]

    @cached_property
    def repo(self) -> pygit2.Repository:
        import pygit2

        tree, records = self._places
        repo = pygit2.Repository(records) if records else repos.open_repo(tree or "")
        if repo is None:
            raise CannotTell("its repository cannot be read")
        if records and tree:
            repo.workdir = tree
        return repo

    @property
    def earlier(self) -> Earlier:
        return cast(Earlier, self.walk.notes.setdefault(f"git {self._places}", Earlier()))

    def setting(self, name: str) -> str | None:
        """A value of git's configuration."""
        import pygit2

        for given in reversed(self.options.values("-c")):
            key, equals, value = given.partition("=")
            if key.lower() == name.lower():
                return value if equals else "true"
        if self.command.remote:
            return None
        layers: list[pygit2.Config] = []
        if known(self.cwd) and self.exists:
            if name in self.earlier.settings:
                return self.earlier.settings[name]
            layers.append(self.repo.config)
        home = os.path.expanduser("~")
        shared = os.environ.get("XDG_CONFIG_HOME") or home + "/.config"
        layers += [
            pygit2.Config(path) for path in (home + "/.gitconfig", shared + "/git/config") if os.path.isfile(path)
        ]
        return next((layer[name] or "true" for layer in layers if name in layer), None)

    def own(self, *names: str) -> list[str]:
        """Paths among the records that each work tree has to itself."""
        return [os.path.realpath(self.repo.path + name) for name in names]

    def shared(self, *names: str) -> list[str]:
        """Paths among the records that linked work trees share."""
        folder = self.repo.path
        if os.path.exists(folder + "commondir"):
            with open(folder + "commondir", "rb") as file:
                folder = os.path.join(folder, os.fsdecode(file.read().strip()), "")
        return [os.path.realpath(folder + name) for name in names]

    def loses(self, rule: str, lost: Iterable[str] = (), save: Iterable[str] = ()) -> None:
        self.walk.emit(GitLoss(self.command, rule, tuple(lost), tuple(dict.fromkeys(save))))

    def changes(self, action: Action, path: str, *, recursive: bool = False, rule: str | None = None) -> None:
        """With a rule, what the file holds now is being discarded."""
        self.walk.emit(FileChange(self.command, action, path, recursive, bulk=rule is not None, rule=rule))

    def opaque(self) -> None:
        self.walk.emit(Opaque(self.command))
