"""Linked work trees and submodules."""

import os
from dataclasses import replace

import pygit2

from shellguard.disk import repos
from shellguard.effects.git import checkout, history, records
from shellguard.effects.git.call import Call, CannotTell
from shellguard.effects.git.files import Files
from shellguard.effects.model import Action, known
from shellguard.effects.options import parse
from shellguard.effects.programs._files import make_folder, note_gone
from shellguard.effects.programs.copying import move

RULE = "git.worktree_remove"


def worktree(call: Call, words: list[str]) -> None:
    options = parse(words[1:], "-b -B --reason --expire", long="--force")
    verb, names = words[0] if words else "", options.operands
    if verb == "add" and names:
        path = call.here.path(names[0], follow=True)
        make_folder(call.command, call.walk, path)
        call.fresh.add(path)
        if branch := options.value("-B"):
            records.branch(call, ["-f", branch, *names[1:2]])
    elif verb == "move" and len(names) == 2:
        move(call.here, call.walk, names[0], call.here.path(names[1]))
    elif verb == "remove" and names:
        forced = options.has("-f", "--force")
        if call.exists if forced else call.is_visible:
            _remove(call, names[0], forced)


def _remove(call: Call, word: str, forced: bool) -> None:
    if not known(word):
        if forced:
            raise CannotTell("the work tree cannot be resolved")
        return
    linked = {os.path.realpath(call.repo.lookup_worktree(name).path): name for name in call.repo.list_worktrees()}
    path = call.here.path(word, follow=True)
    if path in call.fresh:
        call.changes(Action.DELETE, path, recursive=True, rule=RULE)
        return
    # The end of a path is enough to name a work tree.
    path = path if path in linked else next((place for place in linked if place.endswith("/" + word)), "")
    repo = repos.open_repo(path) if path else None
    # Unforced, it refuses if there are changes, but ignored files go all the same.
    if repo is None or (not forced and repo.status(untracked_files="normal")):
        return
    call.changes(Action.DELETE, path, recursive=True, rule=RULE)
    note_gone(call.command, call.walk, path)
    tips = [repo.head.peel(pygit2.Commit).id] if repo.head_is_detached else []
    lost = history.describe(history.stranded(call, tips, {}), "on its detached HEAD")
    call.loses(RULE, lost, call.shared(f"worktrees/{linked[path]}"))


def submodule(call: Call, words: list[str]) -> None:
    verb, *words = parse(words, stop=True).operands or ["status"]
    options = parse(words, "-b -j --branch --jobs --depth --reference --name", long="--force", stop=verb == "foreach")
    if verb in ("status", "summary"):
        return
    call.opaque()
    if verb == "foreach" and options.operands:
        for folder in checkout.submodules(call) if call.is_visible else [call.cwd]:
            inside = replace(call.command, cwd=folder)
            if options.operands[1:]:
                call.walk.run(replace(inside, argv=tuple(options.operands)))
            else:
                call.walk.run_text(options.operands[0], inside)
    elif verb in ("update", "deinit") and options.has("-f", "--force") and call.exists:
        files = Files(call)
        spec = files.spec(options.operands or [":/"])
        for folder in checkout.submodules(call):
            if folder[len(files.tree) + 1 :] not in spec:
                continue
            if verb == "update":
                call.walk.run(replace(call.command, argv=("git", "checkout", "--force"), cwd=folder))
            else:
                call.changes(Action.DELETE, folder, recursive=True, rule=RULE)
                call.loses(RULE, (), call.shared("config"))
