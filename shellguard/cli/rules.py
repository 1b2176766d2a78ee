"""`shellguard rules`."""

import json
from fnmatch import fnmatchcase

import click

from shellguard import rules
from shellguard.errors import ShellguardError
from shellguard.rules.page import as_json, markdown
from shellguard.rules.rule import MEANING, Rule
from shellguard.text import one_line


@click.command()
@click.argument("which", required=False, metavar="[RULE]")
@click.option("--json", "in_json", is_flag=True, help="Print JSON, with the examples.")
@click.option("--markdown", "in_markdown", is_flag=True, help="Print the page docs/rules.md.")
def command(which: str | None, in_json: bool, in_markdown: bool) -> None:
    """List the built-in rules, or explain one.

    RULE is an id (database.drop), a name, a family (database) or a glob over ids.
    """
    chosen = rules.every() if which is None else _find(which)
    if in_json:
        click.echo(json.dumps([as_json(rule) for rule in chosen], indent=2))
    elif in_markdown:
        click.echo(markdown(chosen), nl=False)
    elif len(chosen) == 1:
        _explain(chosen[0])
    else:
        width = max(len(rule.id) for rule in chosen)
        for rule in chosen:
            click.echo(f"{rule.id:{width}}  {rule.level.value:8}  {rule.name}")


def _find(which: str) -> list[Rule]:
    from difflib import get_close_matches

    every, wanted = rules.every(), which.lower()
    found = [rule for rule in every if wanted in (rule.family, rule.name.lower()) or fnmatchcase(rule.id, wanted)]
    if not found:
        close = get_close_matches(wanted, [name for rule in every for name in (rule.id, rule.family)], 1)
        hint = f"did you mean {close[0]}?" if close else "`shellguard rules` lists them"
        raise ShellguardError(f"no rule is called {which!r}; {hint}")
    return found


def _explain(rule: Rule) -> None:
    click.echo(f"{click.style(rule.id, bold=True)}: {rule.name}\n")
    click.echo(f"The command {rule.reason}.\nLevel: {rule.level.value} ({MEANING[rule.level]})")
    click.echo(
        f"Undo: {'a checkpoint reverts it' if rule.undoable else 'no checkpoint reverts it'}\nSafer: {rule.safer}"
    )
    for heading, lines in (
        ("With", rule.config.splitlines()),
        ("Matches", rule.matches),
        ("Does not match", rule.passes),
    ):
        if lines:
            click.echo(f"\n{heading}:")
            for line in lines:
                click.echo(f"  {one_line(line, 200)}")
