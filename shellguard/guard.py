"""The one path for every command: read, judge, ask, checkpoint, log.

And the one failure policy: whatever goes wrong on that path becomes an ask, never a quiet allow.
"""

import os
import shlex
import threading
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast, get_args

from shellguard import config, log, places, rules
from shellguard.approvals.asking import Reply, settle
from shellguard.approvals.caller import Caller
from shellguard.approvals.refusal import refusal
from shellguard.config.schema import Config, Mode
from shellguard.disk.project import project_root
from shellguard.effects.model import Action, FileChange, Reading, Shell
from shellguard.effects.walk import read, read_argv
from shellguard.errors import ConfigError, ShellguardError
from shellguard.policy import file_calls
from shellguard.policy.judge import add, judge, whole_line
from shellguard.policy.scene import Scene
from shellguard.policy.tampering import own_arguments
from shellguard.policy.unsaved import unsaved
from shellguard.policy.verdict import Finding, Verdict
from shellguard.policy.writes import VERBS
from shellguard.run import Run
from shellguard.session import Session
from shellguard.text import visible

__all__ = ["Caller", "Guard", "Outcome", "Request", "Run", "check"]

_NOBODY = Caller()
_MOST_TALLIED = 100_000
_COVERED = "approved for this line"


@dataclass(slots=True)
class Request:
    """A line, one program start, or the files that an agent's tool will change (`line` then names the tool)."""

    shell: Shell
    line: str = ""
    argv: Sequence[str] = ()
    changes: Sequence[tuple[Action, str]] = ()
    source: str = "hook"
    private: bool = False  # the user keeps this line out of history, so we keep it out of logs and labels


@dataclass(slots=True)
class Outcome:
    allowed: bool
    message: str = ""  # for the command's stderr: the refusal, or warnings
    run: Run | None = None  # when allowed
    question: str = ""  # for a caller that asks itself: what to put to its user before it runs the command


@dataclass
class Tally:
    commands: int = 0
    refused: int = 0
    pending: list[str] = field(default_factory=list)  # ids of asks that can still be approved
    files: set[str] = field(default_factory=set)


def check(line: str, cwd: str | os.PathLike[str] | None = None, mode: str | None = None) -> Verdict:
    """The verdict that an agent would get, with this process's environment as its shell's."""
    if mode not in (None, *get_args(Mode)):
        raise ValueError(f"mode must be smart, manual or off, not {mode!r}")
    folder = os.path.realpath(os.path.expanduser(cwd or "."))
    session = Session.start("check", os.environ)
    session.mode, session.own_pids = cast(Mode | None, mode), set()
    variables = {"HOME": places.home(), **os.environ, "PWD": folder}
    return Guard(session).judge(Request(Shell(folder, variables), line, source="check"))[0]


class Guard:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.running: dict[int, Run] = {}  # a process and its descendants belong to this run
        self.tally = Tally()
        self._told: set[str] = set()
        self._lock = threading.Lock()

    def judge(self, request: Request, parent: Run | None = None, caller: Caller = _NOBODY) -> tuple[Verdict, Scene]:
        line = request.line or shlex.join(request.argv)
        scene, trouble = self._scene(request.shell.cwd, parent)
        try:
            verdict = judge(line, _read(request), scene, is_inner=parent is not None)
            if scene.config.security.tirith_enabled and not (parent or request.changes or verdict.decision == "block"):
                from shellguard.policy import tirith

                caller.wait("")
                tirith.consult(scene, verdict)
        except Exception as error:
            verdict = Verdict(Reading(line, parsed=False), scene.project)
            verdict.findings.append(self._failure(error, line, scene))
        if trouble and not parent and not (self.session.person and _tends_config(verdict.reading)):
            detail = f"cannot be checked against a broken config: {trouble}"
            verdict.findings.append(Finding(rules.get("guard.broken_config"), whole_line(line, scene.cwd), detail))
        for finding in verdict.findings if parent else ():
            if not finding.waived and parent and parent.approved.covers(finding):
                finding.waived = _COVERED
        return verdict, scene

    def admit(self, request: Request, caller: Caller = _NOBODY, parent: Run | None = None) -> Outcome:
        """Decide whether a command runs. If it does, its checkpoint has been taken."""
        parent = None if parent and parent.ended else parent
        verdict, scene = self.judge(request, parent, caller)
        run = parent or self._begin("(private)" if request.private else verdict.reading.subject, scene)
        reply = self._ask(verdict, scene, caller, run)
        if verdict.decision == "allow":
            self._save(verdict, scene, caller, run)
            reply = self._ask(verdict, scene, caller, run) or reply
        is_counted = parent is None and not _is_our_hook(verdict)
        outcome = self._conclude(verdict, reply, run, request.source, request.private, quiet=not is_counted)
        self.tally.commands += is_counted
        if parent is None and not outcome.allowed:
            self.finish(run)
        if caller.asks_itself and outcome.allowed and reply and reply.by == "agent's prompt":
            outcome.question = "shellguard: this command " + "; ".join(f.reason for f in verdict.findings)
        return outcome

    def open_run(self, label: str, cwd: str) -> Run:
        """Start a checkpoint for changes that belong to no command line."""
        return self._begin(label, self._scene(cwd, None)[0])

    def save_project(self, run: Run, caller: Caller = _NOBODY) -> Outcome:
        """Save the run's whole project, before work that the guard cannot see."""
        verdict = Verdict(Reading(run.label), run.scene.project)
        verdict.changes.append(FileChange(whole_line(run.label, run.scene.cwd), Action.SCATTER, run.scene.project))
        self._save(verdict, run.scene, caller, run)
        return self._conclude(verdict, self._ask(verdict, run.scene, caller, run), run, "wrap")

    def admit_change(
        self,
        run: Run,
        action: Action,
        path: str,
        destination: str | None = None,
        programs: tuple[str, ...] = (),
        caller: Caller = _NOBODY,
        named: str = "",
    ) -> Outcome:
        """Decide one file call of a running program, and save what it changes. `named` is the path as it was given."""
        scene = run.scene
        label = f"{programs[0] if programs else 'a program'} {VERBS[action]} {named or path}"
        change = FileChange(whole_line(label, scene.cwd), action, path, destination=destination)
        verdict = Verdict(Reading(run.label), scene.project)
        try:
            touched = [change, FileChange(change.command, Action.REPLACE, destination)] if destination else [change]
            for one in touched:
                if finding := file_calls.objection(one, scene, programs, run.folders):
                    add(finding, scene, verdict)
        except Exception as error:
            verdict.findings.append(self._failure(error, label, scene))
        reply = self._ask(verdict, scene, caller, run)
        if verdict.decision == "allow" and not all(scene.scratch.is_bookkeeping(one.path) for one in touched):
            verdict.changes.append(change)
            if action is Action.DELETE and "git" not in programs:  # what git discards is read from its arguments
                run.weigh(path)
            self._save(verdict, scene, caller, run)
            reply = self._ask(verdict, scene, caller, run) or reply
        return self._conclude(verdict, reply, run, "gate", quiet=True)

    def finish(self, run: Run) -> str:
        """End a run. Gives a line for the person if it destroyed unique work, or if its checkpoint failed."""
        with self._lock:
            if run.ended:
                return ""
            run.ended = True
            self.session.made.work_ends()
        try:
            touched, notice = run.seal()
        except Exception as error:
            self._log_error(error)
            return f"shellguard: the checkpoint could not be completed: {visible(str(error))}"
        if len(self.tally.files) < _MOST_TALLIED and not self.session.person:
            self.tally.files.update(touched)
        return notice

    def _scene(self, cwd: str, parent: Run | None) -> tuple[Scene, str]:
        project = parent.scene.project if parent else project_root(cwd)
        self.session.project = self.session.project or project
        try:
            return Scene(self.session, config.load(self.session.profile, project), cwd, project), ""
        except ConfigError as error:
            return Scene(self.session, Config(), cwd, project), str(error)

    def _begin(self, label: str, scene: Scene) -> Run:
        with self._lock:
            self.session.made.work_starts()
        return Run(label, scene)

    def _ask(self, verdict: Verdict, scene: Scene, caller: Caller, run: Run) -> Reply | None:
        if not verdict.findings:
            return None
        reply = None
        if verdict.decision == "ask":
            try:
                reply = settle(verdict, scene, caller)
            except Exception as error:
                self._log_error(error)
                verdict.warnings.append(f"the ask could not be put to anyone: {error}")
                reply = Reply(False, "unattended")
            for finding in verdict.decisive if reply.approved else ():
                finding.waived = reply.by
        if verdict.decision == "allow" and (reply or not scene.never_asks):
            run.approved.add(verdict.findings)
        return reply

    def _save(self, verdict: Verdict, scene: Scene, caller: Caller, run: Run) -> None:
        """Take the checkpoint. What it cannot cover becomes a finding, or a warning that is given once."""
        if not verdict.changes and not verdict.reading.effects:
            return
        whole = whole_line(verdict.reading.subject, scene.cwd)
        try:
            finding, notes = unsaved(*run.save(verdict, scene, caller.wait), whole, scene)
        except Exception as error:
            self._log_error(error)
            detail = f"would run with no checkpoint, which failed: {error}"
            finding, notes = Finding(rules.get("files.unsaved"), whole, detail), []
        if finding and not run.approved.accepts_gaps(finding):
            add(finding, scene, verdict)
        verdict.warnings += notes

    def _conclude(
        self, verdict: Verdict, reply: Reply | None, run: Run, source: str, private: bool = False, quiet: bool = False
    ) -> Outcome:
        """Log the decision and word it. With `quiet`, an uneventful one is not logged: a build starts thousands."""
        allowed = verdict.decision == "allow"
        if quiet and not verdict.warnings and all(finding.waived == _COVERED for finding in verdict.findings):
            return Outcome(True, "", run)
        if reply and reply.approved and reply.note and reply.by != "reviewer":
            verdict.warnings.append(reply.note)
        lines = [f"shellguard: {visible(warning)}" for warning in verdict.warnings if self._is_news(warning, run)]
        if not allowed:
            lines.append(refusal(verdict, reply if verdict.decision == "ask" else None, self.session.person))
            self.tally.refused += 1
            if reply and reply.pending and reply.pending not in self.tally.pending:
                self.tally.pending = [*self.tally.pending[-99:], reply.pending]
        log.record(
            "decisions",
            "info" if allowed else "warning",
            redacted=self.session.redact,
            session=self.session.id,
            source=source,
            cwd=run.scene.cwd,
            project=verdict.project,
            command="(private)" if private else verdict.reading.subject,
            decision="ask" if reply else verdict.decision,
            outcome="ran" if allowed else "refused",
            by=reply.by if reply else next((f.waived for f in verdict.findings if allowed), "policy"),
            rules=list(dict.fromkeys(finding.rule.id for finding in verdict.findings)),
            ask=reply.pending if reply else "",
        )
        return Outcome(allowed, "\n".join(lines), run if allowed else None)

    def _is_news(self, warning: str, run: Run) -> bool:
        """A warning about one command is given once for it; any other, once in a session."""
        key = run.id + warning if warning.startswith("warning:") else warning
        if key in self._told:
            return False
        self._told = {key, *self._told} if len(self._told) < 1000 else {key}
        return True

    def _failure(self, error: Exception, line: str, scene: Scene) -> Finding:
        self._log_error(error)
        detail = f"could not be checked: {type(error).__name__}: {error}"
        return Finding(rules.get("guard.failure"), whole_line(line, scene.cwd), detail)

    def _log_error(self, error: Exception) -> None:
        trace = "" if isinstance(error, ShellguardError) else "".join(traceback.format_exception(error, limit=-8))
        log.record("errors", "error", session=self.session.id, message=f"{type(error).__name__}: {error}", trace=trace)


def _read(request: Request) -> Reading:
    if not request.changes:
        return read_argv(request.argv, request.shell) if request.argv else read(request.line, request.shell)
    tool = whole_line(request.line, request.shell.cwd)
    follows = (Action.REPLACE, Action.EDIT)
    changes = [FileChange(tool, action, tool.path(path, action in follows)) for action, path in request.changes]
    return Reading(request.line, effects=[*changes])


def _is_our_hook(verdict: Verdict) -> bool:
    """A connected agent under `wrap` runs its hook as a command, twice for each of its own."""
    sourced = (
        command.argv[1] for command in verdict.reading.commands if command.argv[:1] == (".",) and command.argv[1:]
    )
    return not verdict.changes and any(path.endswith("/hooks/agent.bash") for path in sourced)


def _tends_config(reading: Reading) -> bool:
    """A person must be able to mend a broken config without being asked about that."""
    return bool(reading.commands) and all(own_arguments(command) is not None for command in reading.commands)
