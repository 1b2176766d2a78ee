import json
import time
from typing import Any

import click

from shellguard import config, places
from shellguard.disk.paths import shorten
from shellguard.errors import ShellguardError
from shellguard.redact import redact
from shellguard.text import count, one_line

_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("approvals", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """See what is waiting for approval, and tend what is approved for good."""
    if context.invoked_subcommand is None:
        context.invoke(pending)


@command.command()
@_json
def pending(as_json: bool) -> None:
    """List the asks that `approve ID` and `deny ID` can answer."""
    from shellguard.approvals import queue

    asks = [ask.as_json() for ask in queue.pending()]
    if as_json:
        return click.echo(json.dumps(asks))
    for ask in asks:
        when = time.strftime("%a %H:%M", time.localtime(ask["created"]))
        click.echo(f"{click.style(ask['id'], bold=True)}  {when}  {ask['agent'] or 'a shell'} in {ask['cwd']}")
        click.echo("    " + ask["command"].replace("\n", "\n    "))
        for concern in ask["concerns"]:
            click.echo(f"  {concern['name']}: {concern['reason']}")
        click.echo(f"  {ask['outlook']}\n")
    return click.echo("Answer with `shellguard approve ID` or `shellguard deny ID`." if asks else "Nothing is pending.")


@command.command("list")
@_json
def list_(as_json: bool) -> None:
    """List what is allowed for good."""
    from shellguard.approvals.standing import standing

    entries = standing(config.load(places.profile()))
    if as_json:
        rows = [{"number": n, "key": entry.key, "text": entry.text} for n, entry in enumerate(entries, 1)]
        return click.echo(json.dumps(rows))
    lines = [f"{number:>3}  {one_line(entry.text, 300)}" for number, entry in enumerate(entries, 1)]
    return click.echo("\n".join(lines) or "Nothing is allowed for good.")


@command.command()
@click.argument("which", nargs=-1, metavar="NUMBER|TEXT...")
@click.option("--all", "everything", is_flag=True, help="Revoke every entry, and every session's approvals.")
@click.option("--sessions", is_flag=True, help="Revoke what was approved for a session, in every open one.")
def revoke(which: tuple[str, ...], everything: bool, sessions: bool) -> None:
    """Take back approvals, by their number in `approvals list` or their text. It holds from the next command."""
    from shellguard.approvals.standing import standing
    from shellguard.config import edit
    from shellguard.policy.user import revoke_grants

    if not (which or everything or sessions):
        raise click.UsageError("name an entry of `shellguard approvals list`, or give --all or --sessions")
    entries = standing(config.load(places.profile()))
    chosen = list(entries) if everything else []
    for word in which:
        named = [entry for number, entry in enumerate(entries, 1) if word in (str(number), entry.name)]
        if not named:
            raise ShellguardError(f"nothing in `shellguard approvals list` is {word!r}")
        chosen += named
    for entry in chosen:
        if edit.remove(places.profile(), entry.key, entry.item):
            click.echo(f"Revoked {one_line(entry.text, 300)}")
    if everything or sessions:
        revoke_grants()
        click.echo("Revoked every session's approvals.")


@command.command()
@click.option("--apply", is_flag=True, help="Add the proposals to the allowlist.")
@click.option("--min-count", default=2, show_default=True, type=click.IntRange(1), help="Approvals that it takes.")
@_json
def suggest(apply: bool, min_count: int, as_json: bool) -> None:
    """Propose allowlist entries for what you keep approving. Nothing destructive is ever proposed."""
    from shellguard import log
    from shellguard.approvals.suggest import suggestions
    from shellguard.config import edit

    found: list[dict[str, Any]] = suggestions(log.entries("decisions"), config.load(places.profile()), min_count)
    for entry in found if apply else ():
        edit.append(places.profile(), "command_allowlist", {"line": entry["line"], "project": entry["project"]})
    if as_json:
        return click.echo(json.dumps(found))
    for entry in found:
        where = one_line(shorten(entry["project"], "/"))
        click.echo(
            f"{one_line(redact(entry['line']), 300)}    (in {where}; approved {count(entry['approved'], 'time')})"
        )
    ending = "Added to command_allowlist." if apply else "Nothing was changed. Add these with --apply."
    return click.echo(ending if found else "Nothing to propose.")
