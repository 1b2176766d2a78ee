"""What a refused command is told: what, why, and a safer way."""

from shellguard.approvals.asking import Reply
from shellguard.policy.verdict import Verdict
from shellguard.text import one_line, visible

_MOST_SHOWN = 3
_HOW = {
    "unattended": "needs approval, and nobody is here to ask",
    "timeout": "needs approval, and no answer came in time",
    "reviewer": "denied by the reviewing model",
}


def refusal(verdict: Verdict, reply: Reply | None, to_person: bool) -> str:
    if reply and reply.by == "person" and to_person:
        return "shellguard: not run"
    findings = verdict.decisive[:_MOST_SHOWN]
    how = "blocked" if reply is None else _HOW.get(reply.by, "denied by the person")
    lines = [f"shellguard: {how}: {one_line(findings[0].command.text)}"]
    lines += dict.fromkeys(f"  Why: it {visible(finding.reason)} [{finding.rule.id}]" for finding in findings)
    if reply and reply.note:
        lines.append(f"  Reviewer: {one_line(reply.note, 200)}")
    lines.append(f"  Instead: {visible(findings[0].safer)}")
    if reply and reply.pending:
        lines.append(f"  The person can allow one retry, from their own terminal: shellguard approve {reply.pending}")
    return "\n".join(lines)
