"""Getting an answer to an ask, from whoever is there, and remembering it."""

import hashlib
import time
from dataclasses import dataclass

from shellguard.approvals import queue
from shellguard.approvals.caller import Caller
from shellguard.approvals.queue import Answer, Ask, Choice, Concern
from shellguard.policy.scene import Scene
from shellguard.policy.user import grant
from shellguard.policy.verdict import Verdict
from shellguard.redact import redact
from shellguard.rules.rule import Level

_POLL = 0.02
_MOST_CONCERNS = 6
# What these lines do can differ from one run to the next.
_NEVER_ALWAYS = ("files.unresolved", "files.unsaved", "guard.unreadable")


@dataclass
class Reply:
    approved: bool
    by: str
    pending: str = ""  # the id under which it can still be approved
    note: str = ""


def settle(verdict: Verdict, scene: Scene, caller: Caller) -> Reply:
    """Decide a verdict of "ask"."""
    caller.wait("")
    approvals, session = scene.config.approvals, scene.session
    ask = _compose(verdict, scene)
    earlier = next((old for old in queue.every() if old.fingerprint == ask.fingerprint and not old.is_waiting), None)
    if earlier and (answer := queue.answer_to(earlier.id)):
        if queue.withdraw(earlier.id) and answer.choice != "deny":
            return _accept(answer, verdict, scene)
    elif earlier:
        ask.id = earlier.id
    if approvals.reviewer.base_url and (opinion := _second_opinion(ask, verdict, scene)):
        return opinion
    # An agent's own prompt can be set to accept anything, which must not loosen the guard.
    if caller.asks_itself and "session" in ask.choices:
        return Reply(True, "agent's prompt")
    ask.deadline = time.time() + approvals.timeout
    by = "timeout"
    if not _show(ask, scene, caller):
        policy = {"cron": approvals.cron_mode, "single_query": approvals.single_query_mode}
        unattended = policy.get(session.attendance, approvals.unattended_mode)
        if unattended == "approve" and "session" in ask.choices:
            queue.withdraw(ask.id)
            return Reply(True, "unattended_mode")
        if unattended != "wait" or not queue.is_served():
            ask.deadline, by = 0, "unattended"
        queue.post(ask)
    if approvals.notify and not (earlier and earlier.id == ask.id):
        from shellguard.approvals.notify import notify

        notify(approvals.notify, ask)
    return _await(ask, by, verdict, scene, caller)


def _show(ask: Ask, scene: Scene, caller: Caller) -> bool:
    if scene.session.attendance != "attended":
        return False
    queue.post(ask)
    return caller.show(ask)


def _await(ask: Ask, by: str, verdict: Verdict, scene: Scene, caller: Caller) -> Reply:
    while (answer := queue.answer_to(ask.id)) is None and ask.is_waiting and not caller.gone():
        time.sleep(_POLL)
    if answer is None:
        # The agent may have given up on the command, and still try it again once it is approved.
        ask.deadline = 0
        queue.post(ask)
        return Reply(False, by, ask.id)
    queue.withdraw(ask.id)
    return Reply(False, answer.by) if answer.choice == "deny" else _accept(answer, verdict, scene)


def _compose(verdict: Verdict, scene: Scene) -> Ask:
    findings, line = verdict.decisive, verdict.reading.subject.strip()
    masked, levels = redact(line), {finding.severity for finding in findings}
    choices: list[Choice] = ["once"]
    if Level.CONFIRM not in levels:
        choices.append("session")
        if Level.CONTENT not in levels and masked == line and not any(f.rule.id in _NEVER_ALWAYS for f in findings):
            choices.append("always")
    is_saved = scene.config.checkpoints.enabled
    concerns = {
        (f.rule.id, f.reason): Concern(f.rule.id, f.rule.name, redact(f.reason), f.safer, f.rule.undoable and is_saved)
        for f in findings
    }
    shown = list(concerns.values())
    if len(shown) > _MOST_CONCERNS:
        # Every rule is named, even where its cases are too many to list.
        firsts = {concern.rule: concern for concern in reversed(shown)}
        shown = [concern for place, concern in enumerate(shown) if place < 3 or firsts[concern.rule] is concern]
    identity = ascii((scene.cwd, line, sorted({(f.rule.id, f.command.argv, f.paths) for f in findings})))
    fingerprint = hashlib.sha256(identity.encode()).hexdigest()
    command = masked if scene.session.redact else line
    return Ask(command, scene.cwd, shown, [*choices, "deny"], fingerprint, scene.session.agent)


def _second_opinion(ask: Ask, verdict: Verdict, scene: Scene) -> Reply | None:
    if scene.mode != "smart" or any(f.severity is not Level.ASK or f.rule.family == "user" for f in verdict.decisive):
        return None
    from shellguard.approvals.reviewer import review

    opinion, why = review(scene.config.approvals.reviewer, ask)
    return None if opinion == "escalate" else Reply(opinion == "approve", "reviewer", note=why)


def _accept(answer: Answer, verdict: Verdict, scene: Scene) -> Reply:
    if answer.choice == "session":
        scene.session.grants.update((grant(finding, scene.project), time.time()) for finding in verdict.decisive)
    elif answer.choice == "always":
        from shellguard.config import edit
        from shellguard.errors import ShellguardError

        entry = {"line": verdict.reading.subject.strip(), "project": scene.project}
        try:
            edit.append(scene.session.profile, "command_allowlist", entry)
        except (ShellguardError, OSError) as error:
            return Reply(True, answer.by, note=f"approved once; it could not be saved: {error}")
    return Reply(True, answer.by)
