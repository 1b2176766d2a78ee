"""shellguard redact"""

import select
import sys
from io import BufferedReader

import click

from shellguard.redact import Filter

_PAUSE = 1.0


@click.command()
@click.argument("files", nargs=-1, type=click.File("rb"))
def command(files: tuple[BufferedReader, ...]) -> None:
    """Mask the secrets in a stream.

    Copies FILES, or standard input, to standard output. All other bytes pass unchanged.
    """
    output = sys.stdout.buffer
    for file in files or (click.open_file("-", "rb"),):
        masker = Filter()
        while data := file.read1(1 << 16):  # type: ignore[union-attr]
            output.write(masker.feed(data))
            output.flush()
            # Somebody may be waiting at a prompt. In a pipeline, an unfinished line can wait for its end.
            if masker.pending and output.isatty() and not select.select([file], [], [], _PAUSE)[0]:
                output.write(masker.flush())
                output.flush()
        output.write(masker.flush())
    output.flush()
