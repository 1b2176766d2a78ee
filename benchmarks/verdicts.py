"""One verdict in process, and how many commands are interrupted."""

import statistics
from collections.abc import Iterator

import shellguard
from benchmarks import lines, peers
from benchmarks.harness import Row, percentile, scratch_home, timings
from shellguard.effects.model import Action, FileChange, GitLoss
from shellguard.policy.verdict import Verdict
from tests.support.world import make_project


def rows() -> Iterator[Row]:
    real, hermes = lines.corpus(), peers.hermes_python()
    commands = real or lines.made_up(3000)
    kind = f"{len(commands):,} {'real' if real else 'made-up'} lines"
    with scratch_home() as home:
        project = make_project(home)
        for line in lines.made_up(50):
            shellguard.check(line + " # imports", project)
        waiting, decisions = iter(commands), []

        def judge() -> None:
            verdict = shellguard.check(next(waiting), project)
            decisions.append((verdict.decision, verdict.parsed, _is_bulk(verdict)))

        times = timings(judge, len(commands))
        theirs = peers.hermes_verdicts(hermes, commands) if hermes else None
    median, p99 = statistics.median(times), percentile(times, 0.99)
    beside = [f"Hermes {theirs[key]:.2f}" if theirs else "" for key in ("median", "p99", "share")]
    yield Row(f"One verdict, median ({kind})", median, "ms", at_most=0.8, baseline=beside[0])
    yield Row("One verdict, p99", p99, "ms", at_most=5, baseline=beside[1])
    if real:
        share = 100 / len(commands)
        stopped = [decision != "allow" for decision, _, _ in decisions]
        yield Row("Interrupted", sum(stopped) * share, "%", at_most=0.3, baseline=beside[2])
        worst = sum(was or bulk for was, (_, _, bulk) in zip(stopped, decisions, strict=True))
        yield Row("Interrupted if every target held unique work", worst * share, "%")
        yield Row("Parsed, invalid lines included", sum(parsed for _, parsed, _ in decisions) * share, "%")


def _is_bulk(verdict: Verdict) -> bool:
    """Whether the line would ask if the files that it names existed and were unique."""
    return any(
        isinstance(effect, GitLoss)
        or (
            isinstance(effect, FileChange)
            and effect.action in (Action.DELETE, Action.REPLACE)
            and (effect.recursive or effect.bulk)
        )
        for effect in verdict.reading.effects
    )
