from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING

import click

import shellguard
from shellguard.text import one_line, visible

if TYPE_CHECKING:
    from shellguard.policy.verdict import Verdict

_STATUS = {"allow": 0, "block": 1, "ask": 2}
_COLOUR = {"allow": "green", "block": "red", "ask": "yellow"}
_MOST_STEPS = 40


@click.command("check", context_settings={"allow_interspersed_args": True})
@click.argument("line", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
@click.option("--jsonl", is_flag=True, help='Read {"command": ..., "cwd": ...} lines, and print a verdict for each.')
@click.option("--mode", type=click.Choice(["smart", "manual", "off"]), help="Judge in this mode, not the config's.")
@click.option("--cwd", type=click.Path(exists=True, file_okay=False), help="Judge as if run in this folder.")
def command(line: str | None, as_json: bool, jsonl: bool, mode: str | None, cwd: str | None) -> None:
    """Explain the verdict on a command line, and run nothing.

    Exits with 0 for allow, 1 for block and 2 for ask.
    """
    if jsonl == (line is not None):
        raise click.UsageError("give one quoted command line, or --jsonl")
    if line is None:
        sys.exit(_each_line(cwd, mode))
    verdict = shellguard.check(line, cwd, mode)
    click.echo(json.dumps(verdict.as_json()) if as_json else _explanation(verdict))
    sys.exit(_STATUS[verdict.decision])


def _each_line(cwd: str | None, mode: str | None) -> int:
    status = 0
    for number, text in enumerate(sys.stdin.buffer, 1):
        if not text.strip():
            continue
        try:
            request = json.loads(text)
            if not isinstance(request, dict) or not isinstance(request.get("command"), str):
                raise ValueError('it needs a "command" that is a string')
            if not isinstance(request.get("cwd") or "", str):
                raise ValueError('its "cwd" must be a string')
            reply = shellguard.check(request["command"], request.get("cwd") or cwd, mode).as_json()
        except ValueError as error:
            # Answering keeps the replies in step with the requests.
            reply = {"decision": "block", "parsed": False, "findings": [], "error": f"line {number}: {error}"}
            click.echo(f"shellguard: {reply['error']}", err=True)
            status = click.UsageError.exit_code
        print(json.dumps(reply), flush=True)
    return status


def _explanation(verdict: Verdict) -> str:
    lines = [click.style(verdict.decision, fg=_COLOUR[verdict.decision], bold=True)]
    for finding in verdict.findings:
        waived = f" (waived: {finding.waived})" if finding.waived else ""
        lines.append(f"  {finding.rule.name} [{finding.rule.id}]{waived}: it {visible(finding.reason)}")
    lines += [f"  Instead: {visible(finding.safer)}" for finding in verdict.decisive[:1]]
    lines += [f"  {visible(warning)}" for warning in verdict.warnings]
    steps = _trace(verdict)
    if steps:
        lines += ["", "Read as:", *steps[:_MOST_STEPS]]
    if len(steps) > _MOST_STEPS:
        lines.append(f"  ... and {len(steps) - _MOST_STEPS:,} more")
    return "\n".join(lines)


def _trace(verdict: Verdict) -> list[str]:
    import shlex

    from shellguard.disk.paths import shorten
    from shellguard.effects.model import Fetch, FileChange, shown
    from shellguard.policy.writes import VERBS

    effects: dict[int, list[str]] = {}
    for effect in verdict.reading.effects:
        if isinstance(effect, FileChange):
            text = f"{VERBS[effect.action]} {shorten(effect.path, effect.command.cwd)}"
        elif isinstance(effect, Fetch):
            text = f"{'runs code from' if effect.executed else 'contacts'} {effect.url}"
        else:
            continue
        effects.setdefault(id(effect.command), []).append(f"      {one_line(shown(text))}")
    steps = []
    for step in verdict.reading.commands:
        where = f"  (on {step.remote})" if step.remote else ""
        steps += [f"  {one_line(shown((shlex.join(step.argv) or step.text) + where))}", *effects.get(id(step), ())]
    return steps
