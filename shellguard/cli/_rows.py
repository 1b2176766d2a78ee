"""The rows that `status` and `doctor` print."""

import shutil
import sys
import textwrap

import click

from shellguard.text import visible


def row(head: str, text: str, colour: str | None = None) -> None:
    """On a terminal the text wraps beside its head. In a pipe it stays on one line, for grep."""
    text = visible(text).replace("\n", " ")
    lines = [text]
    if sys.stdout.isatty():
        width = max(30, shutil.get_terminal_size().columns - len(head) - 2)
        lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    click.echo(f"{click.style(head, colour)} " + f"\n{' ' * len(head)} ".join(lines))
