"""Masking secrets in whatever is stored about a command or sent anywhere."""

import re
import shlex
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from shellguard.redact import commands, fields, keys, tokens
from shellguard.redact.names import is_secret_name
from shellguard.redact.span import HIDDEN, Span, mask, merge

__all__ = ["Filter", "is_secret_name", "redact", "redact_words"]

_COLOUR = r"\x1b\[[\d;:]*[mK]"
_MOVEMENT = r"\x1b\[[\d;?]*[A-Za-z]"
_LONGEST_LINE = 1 << 20
_CONTEXT = 2048


def redact(text: str) -> str:
    spans = _find(text)
    return mask(text, spans) if spans else text


def redact_words(words: Sequence[str]) -> list[str]:
    """For a program's arguments, where one word tells that the next is a secret."""
    quoted = [shlex.quote(word) for word in words]
    spans, at, shown = _find(" ".join(quoted)), 0, []
    for word, spelt in zip(words, quoted, strict=True):
        alone, end = redact(word), at + len(spelt)
        by_place = alone == word and any(span.start < end and at < span.end for span in spans)
        shown.append(HIDDEN if by_place else alone)
        at = end + 1
    return shown


def _find(text: str) -> list[Span]:
    if "\x1b" in text:
        return _find_in_colour(text)
    lower = text.lower()
    return merge([span for finder in (tokens, fields, commands, keys) for span in finder.find(text, lower)])


def _find_in_colour(text: str) -> list[Span]:
    """Search what a terminal would show: `grep --color` puts escapes in the middle of a secret."""
    cuts, removed = [], [0]
    for escape in re.finditer(_COLOUR, text):
        cuts.append(escape.start() - removed[-1])
        removed.append(removed[-1] + len(escape[0]))
    shown = re.sub(_MOVEMENT, lambda move: "\n" * len(move[0]), re.sub(_COLOUR, "", text)).replace("\x1b", "\n")
    return [
        Span(start + removed[bisect_right(cuts, start)], end + removed[bisect_left(cuts, end)], whole)
        for start, end, whole in _find(shown)
    ]


class Filter:
    """Redacts a stream. Every byte that is not part of a secret comes out as it went in."""

    def __init__(self) -> None:
        self._held = bytearray()
        self._context = ""  # already given out, and still needed to understand what follows

    @property
    def pending(self) -> bool:
        return bool(self._held)

    def feed(self, data: bytes) -> bytes:
        """The lines that are now complete. An unfinished one is held, since it may end in half a secret."""
        self._held += data
        last = max(data.rfind(b"\n"), data.rfind(b"\r"))
        if last >= 0:
            return self._release(len(self._held) - len(data) + last + 1)
        if len(self._held) > _LONGEST_LINE:
            return self._release(self._held.rfind(b" ", -_CONTEXT) + 1 or len(self._held))
        return b""

    def flush(self) -> bytes:
        """What is held. Call it at the end, and whenever interactive output pauses, so that a prompt appears.

        If the pause came in the middle of a secret, the rest of that secret is still masked.
        """
        return self._release(len(self._held))

    def _release(self, size: int) -> bytes:
        text = self._context + self._held[:size].decode("utf-8", "surrogateescape")
        del self._held[:size]
        shown = mask(text, _find(text), len(self._context))
        line_start = max(text.rfind("\n"), text.rfind("\r")) + 1
        header = keys.read(re.sub(_COLOUR, "", text[:line_start]))[1] if "PRIVATE KEY" in text else ""
        self._context = (header and header + "\n") + text[line_start:][-_CONTEXT:]
        return shown.encode("utf-8", "surrogateescape")
