"""Private keys. Their body is masked line by line, so a diff or a numbered listing keeps its shape."""

import re
from collections.abc import Iterator

from shellguard.redact.span import Span

_BEGIN = r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_LINE = r"(?s)(.*?)(?:(-{4,5} ?(?:END|BEGIN) )|[\r\n]|\\{1,4}[rn]|\Z)"
_RUN = r"(?!^\+)[A-Za-z0-9+/=]+"
_FILLER = r"[\W\d]*|.*(?:Proc-Type|DEK-Info|Version|Comment): .*"
_SHORT_LINE = r"(?:\S*\d[:-]|[^A-Za-z]*[^\w+/=]|\+)?([A-Za-z0-9+/=]+)[^\w+/=]*"


def _body(line: re.Match[str]) -> list[Span] | None:
    """What to mask in a line after the header. None if the line is not part of a key."""
    text, at = line[1], line.start()
    short = len(text) < 200
    if short and re.fullmatch(_FILLER, text):
        return []
    runs = [run.span() for run in re.finditer(_RUN, text) if len(run[0]) >= (40 if run[0].isalpha() else 16)]
    if runs and line[2]:  # a key on one line, whose last piece may be short
        runs = [(runs[0][0], len(text.rstrip()))]
    elif not runs and short and (last := re.fullmatch(_SHORT_LINE, text)) and not re.fullmatch("[a-z]+", last[1]):
        runs = [last.span(1)]
    return [Span(at + start, at + end, True) for start, end in runs] or None


def read(text: str) -> tuple[list[Span], str]:
    """The keys' bodies, and the header of a key that is still open where the text ends."""
    spans: list[Span] = []
    at = 0
    while header := re.compile(_BEGIN).search(text, at):
        at = header.end()
        for line in re.compile(_LINE).finditer(text, at):
            body = _body(line)
            spans += body or ()
            at = line.end(1)
            if body is None or line[2]:
                break
        else:
            return spans, header[0]
    return spans, ""


def find(text: str, lower: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from read(text)[0]
