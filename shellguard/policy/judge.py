"""From the effects of a line to its verdict."""

from collections.abc import Iterator

from shellguard import rules
from shellguard.effects.model import Command, FileChange, GitLoss, Reading, Risk, Signal, Unresolved
from shellguard.policy import content, credentials, destruction, families, hardline, network, tampering, user, writes
from shellguard.policy.scene import Scene
from shellguard.policy.targets import narrowed
from shellguard.policy.verdict import Finding, Verdict
from shellguard.rules.rule import Level

_ORDER = {level: place for place, level in enumerate(Level)}
# The gate judges what an inner `xargs rm` or `eval` starts, with its final arguments.
_NOT_YET_KNOWN = ("files.unresolved", "guard.unreadable")
# Nobody reads an inner command, and its output usually goes to the program that started it.
_FOR_THE_EYE = ("credentials.read", "content.terminal_escape", "content.bidirectional", "content.invisible")
_BEYOND_UNDO = "undo does not cover files that are written on another machine"


def judge(line: str, reading: Reading, scene: Scene, is_inner: bool = False) -> Verdict:
    """`is_inner`: a program made this command, as a part of a line that was judged already."""
    verdict = Verdict(reading, scene.project, warnings=network.warnings(scene.config) + families.warnings(scene.config))
    for effect in reading.effects:
        if isinstance(effect, FileChange):
            verdict.changes += narrowed(effect, scene)
    # A configure script removes hundreds of its own scratch folders, and manual mode is about the lines that start it.
    seen, is_manual = set(), scene.mode == "manual" and not is_inner
    for finding in _findings(line, scene, verdict):
        if is_inner and (
            finding.rule.id in _FOR_THE_EYE or (scene.session.gated and finding.rule.id in _NOT_YET_KNOWN)
        ):
            continue
        if finding.rule.id == "remote.write" and _BEYOND_UNDO not in verdict.warnings:
            verdict.warnings.append(_BEYOND_UNDO)
        key = (finding.rule.id, finding.command.text, finding.command.argv, finding.detail)
        if key not in seen and (finding.severity is not Level.MANUAL or is_manual):
            seen.add(key)
            add(finding, scene, verdict)
    verdict.findings.sort(key=lambda finding: _ORDER[finding.severity])
    return verdict


def add(finding: Finding, scene: Scene, verdict: Verdict) -> None:
    finding.waived = user.waiver(finding, scene, verdict)
    verdict.findings.append(finding)
    if finding.waived and finding.rule.id in ("guard.unreadable", "files.too_large", "files.unsaved"):
        verdict.warnings.append(f"warning: this command {finding.reason}")


def whole_line(line: str, cwd: str) -> Command:
    """What a finding points at when it is about no one command."""
    return Command((), cwd, line, line)


def _findings(line: str, scene: Scene, verdict: Verdict) -> Iterator[Finding]:
    reading, session, whole = verdict.reading, scene.session, whole_line(line, scene.cwd)
    signals, discards, is_readable = [], [], True
    for effect in reading.effects:
        if isinstance(effect, Risk):
            yield Finding(rules.get(effect.rule), effect.command, effect.detail)
        elif isinstance(effect, Unresolved):
            is_readable = False
            yield Finding(rules.get("guard.unreadable"), effect.command, f"cannot be read: {effect.why}")
        elif isinstance(effect, Signal):
            signals.append(effect)
        elif isinstance(effect, GitLoss):
            discards.append(effect)
    if is_readable and not reading.parsed:
        yield Finding(rules.get("guard.unreadable"), whole)
    if verdict.changes or discards:
        stopped = [*hardline.findings(verdict.changes, scene)]
        yield from stopped
        # Nothing more needs saying, and counting what a home holds is slow.
        if not stopped:
            yield from writes.findings(verdict.changes, scene, reading.subject)
            yield from destruction.findings(verdict.changes, discards, scene, verdict)
    yield from tampering.findings(reading.commands, signals, session)
    yield from user.findings(whole, reading, scene.config.approvals)
    for module in (families, network, content, credentials):
        yield from module.findings(line, reading, scene.config, session)
    if not session.person and (raised := next((command for command in reading.commands if command.sudo), None)):
        is_disarmed = session.gated and any(command.sudo and not command.remote for command in reading.commands)
        yield Finding(rules.get("guard.no_privileges" if is_disarmed else "guard.sudo"), raised)
