"""shellguard scan"""

import json
import sys
from dataclasses import asdict

import click

from shellguard import scan
from shellguard.text import count, one_line


@click.command()
@click.argument("path", default=".", type=click.Path())
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(path: str, as_json: bool) -> None:
    """Find injected instructions in the files that agents read.

    PATH is a folder, searched for AGENTS.md, CLAUDE.md, editor rules, skills and MCP configs, or any one file.
    Exits 1 if something is found.
    """
    report = scan.report(path)
    if as_json:
        click.echo(json.dumps(asdict(report)))
    else:
        for hit in report.hits:
            click.echo(f"{click.style(str(hit), fg='yellow')}\n    {hit.excerpt}")
        for missed in report.missed:
            click.echo(f"not scanned: {one_line(missed, 300)}", err=True)
        found = count(len(report.hits), "finding") if report.hits else "nothing found"
        click.echo(f"{count(len(report.files), 'file')} scanned, {found}.")
    sys.exit(bool(report.hits))
