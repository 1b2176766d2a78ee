"""The user's own rules: what to refuse, what to ask about, and what never to ask about."""

import os
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase

from shellguard import places, rules
from shellguard.config.schema import Allowed, Approvals
from shellguard.disk.paths import within
from shellguard.disk.project import project_root
from shellguard.effects.model import Command, FileChange, Reading, known
from shellguard.policy.scene import Scene
from shellguard.policy.verdict import Finding, Verdict
from shellguard.rules.rule import Level


def findings(whole: Command, reading: Reading, approvals: Approvals) -> Iterator[Finding]:
    wanted = [(glob, "user.deny", f"matches the deny rule {glob!r}") for glob in approvals.deny]
    wanted += [
        (rule.match, f"user.{rule.action}", f"matches the rule {rule.match!r}" + (rule.reason and f": {rule.reason}"))
        for rule in approvals.rules
    ]
    if not wanted:
        return
    texts = [(command, text.lower()) for command in reading.commands for text in {command.text, *_as_run(command)}]
    texts += [(whole, text.strip().lower()) for text in {whole.text, reading.subject}]
    for glob, rule, detail in wanted:
        matched = {id(command): command for command, text in texts if fnmatchcase(text, glob.lower())}
        if len(matched) > 1:
            matched.pop(id(whole), None)
        yield from (Finding(rules.get(rule), command, detail) for command in matched.values())


def _as_run(command: Command) -> set[str]:
    return {" ".join(command.argv), " ".join((command.program, *command.argv[1:]))}


def waiver(finding: Finding, scene: Scene, verdict: Verdict) -> str:
    """Why the user need not be asked about this, if there is a reason."""
    if finding.severity not in (Level.ASK, Level.CONTENT, Level.MANUAL):
        return ""
    if scene.never_asks:
        return scene.never_asks
    rule = finding.rule
    for entry in scene.config.approvals.permanent_allowlist:
        if entry.lower() in (rule.name.lower(), rule.family) or fnmatchcase(rule.id, entry):
            return "permanent allowlist"
    if any(_allows(entry, finding, scene, verdict.reading) for entry in scene.config.command_allowlist):
        return "allowlist"
    given = scene.session.grants.get(grant(finding, scene.project)) if scene.session.grants else None
    return "session" if given and given > _revoked_at() else ""


def revoke_grants() -> None:
    """Sessions live in other processes, so they learn of it through a file."""
    (places.private_dir(places.state_dir()) / "revoked").write_text(f"{time.time()}\n")


def _revoked_at() -> float:
    try:
        return float((places.state_dir() / "revoked").read_text() or "inf")
    except FileNotFoundError:
        return 0


def grant(finding: Finding, project: str) -> tuple[str, str]:
    """What a `session` answer covers: this rule, in the project whose files are at stake."""
    outside = next((path for path in finding.paths if not within(path, project)), None)
    rule = finding.rule.id + (f" {finding.detail}" if finding.rule.family == "user" else "")
    return rule, project if outside is None else project_root(outside)


def _allows(entry: Allowed, finding: Finding, scene: Scene, reading: Reading) -> bool:
    command = finding.command
    if entry.project and _full(entry.project, "/") != scene.project:
        return False
    if entry.line:
        # The same words mean other files after a `cd` out of the project.
        return entry.line == reading.subject.strip() or (
            entry.line in (command.line.strip(), command.text) and within(command.cwd, scene.project)
        )
    # A glob sees one command as it will run, so `*` cannot reach over `;` or into `$(...)`.
    if not any(command is other for other in reading.commands):
        return False
    if finding.paths and ">" in command.text and ">" not in entry.command:
        return False  # nor is `echo *` leave to write anywhere
    if entry.command != command.text and not any(fnmatchcase(text, entry.command) for text in _as_run(command)):
        return False
    if not entry.under:
        return True
    changes = (effect for effect in reading.effects if isinstance(effect, FileChange) and effect.command is command)
    paths = [*finding.paths, *(change.path for change in changes)] or [command.cwd]
    folder = _full(entry.under.removesuffix("/**").removesuffix("/*"), scene.project)
    return all(known(path) and within(path, folder) for path in paths)


def _full(path: str, start: str) -> str:
    return os.path.realpath(os.path.join(start, os.path.expanduser(path)))
