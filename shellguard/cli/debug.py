"""shellguard debug"""

import json

import click


@click.group()
def command() -> None:
    """Gather facts for a bug report."""


@command.command()
@click.option("-n", "--lines", type=click.IntRange(0), default=30, show_default=True, help="Entries from each log.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def report(lines: int, as_json: bool) -> None:
    """Print versions, settings and recent log entries, redacted. Nothing is uploaded.

    It shows commands that you ran, so read it before you share it.
    """
    from shellguard.config.splice import block
    from shellguard.upkeep.report import collect

    facts = collect(lines)
    click.echo(json.dumps(facts) if as_json else "\n".join(block(facts)))
