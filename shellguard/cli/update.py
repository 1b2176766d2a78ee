"""shellguard update"""

import json

import click

from shellguard import __version__
from shellguard.redact import redact
from shellguard.text import count, visible
from shellguard.upkeep.source import Source
from shellguard.upkeep.update import Update, receipt_file


@click.command()
@click.option("--check", is_flag=True, help="Only say whether there is an update.")
@click.option("--plan", is_flag=True, help="Only say what would be done.")
@click.option("--backup", is_flag=True, help="Back up checkpoints and logs first, as well as the config.")
@click.option("--from", "place", metavar="SOURCE", help="Another checkout, wheel or git+ URL, from now on.")
@click.option("--force", is_flag=True, help="Install even if nothing is new.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON: the answer, the plan or the receipt.")
def command(check: bool, plan: bool, backup: bool, place: str | None, force: bool, as_json: bool) -> None:
    """Update from the checkout, wheel or git URL that shellguard was installed from.

    If any step fails, the present version stays in use.
    """
    source = Source.named(place) if place else Source.recorded()
    behind = source.commits_behind()
    available = bool(behind) or source.differs()
    wanted = available or force or bool(place)
    update, shown = Update(source, behind, backup), redact(source.place)
    steps = [what for what, _ in update.steps()] if plan and wanted else []
    if check or plan or not wanted:
        if as_json:
            click.echo(json.dumps({"version": __version__, "source": shown, "available": available, "plan": steps}))
            return
        news = f" ({count(behind, 'new commit')})" if behind else ""
        click.echo(
            visible(
                f"There is an update from {shown}{news}." if available else f"{__version__} is up to date with {shown}."
            )
        )
        for number, what in enumerate(steps, 1):
            click.echo(f"{number}. {visible(what)}")
        return
    update.apply(lambda what: click.echo(f"- {visible(what)}", err=True))
    done = f"Updated from {__version__} to {update.receipt['to']}. The receipt is {receipt_file()}"
    click.echo(json.dumps(update.receipt) if as_json else done)
