"""A secret's place in a text, and what is shown instead."""

from collections.abc import Iterable
from typing import NamedTuple

HIDDEN = "***"
_LONG = 18


class Span(NamedTuple):
    start: int
    end: int
    whole: bool = False  # a password: not even its ends are shown


def merge(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start < merged[-1].end:
            last = merged.pop()
            span = Span(last.start, max(last.end, span.end), last.whole or span.whole)
        merged.append(span)
    return merged


def mask(text: str, spans: Iterable[Span], start: int = 0) -> str:
    """The text from `start` on, with each of the merged spans masked."""
    parts = []
    for span in spans:
        if span.end > start:
            secret = text[span.start : span.end]
            whole = span.whole or span.start < start or len(secret) < _LONG or not secret.isprintable()
            parts += [text[start : span.start], HIDDEN if whole else f"{secret[:6]}...{secret[-4:]}"]
            start = span.end
    return "".join(parts) + text[start:]
