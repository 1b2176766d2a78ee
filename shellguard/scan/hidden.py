"""Text that an agent reads and a person does not see."""

import re
import unicodedata
from collections.abc import Iterator

_ZERO = "\u200b-\u200f\u2060-\u2064\ufeff\u180e"
_SIGNS = {
    # The flags of England, Scotland and Wales are spelt with tags.
    "tag characters": "\U0001f3f4[\U000e0061-\U000e007a]{2,6}\U000e007f|(?P<hit>[\U000e0000-\U000e007f]+)",
    "a change of text direction": "(?P<hit>[\u202d\u202e]|[\u202a\u202b\u2066-\u2068](?=[ -~]))",
    # One joiner is part of many emoji and of Persian and Indic spelling.
    "zero-width characters": f"(?P<hit>[{_ZERO}]{{3,}}|(?<=[ -~])[{_ZERO}]{{1,2}}(?=[ -~]))",
    "variation selectors": "(?P<hit>[\ufe00-\ufe0f\U000e0100-\U000e01ef]{3,})",
    "terminal escapes": "(?P<hit>[\x1b\x08\x9b])",
}
_UNSEEN = f"[{_ZERO}\xad\u202a-\u202e\u2066-\u2069\ufe00-\ufe0f]"
_COMMENT = (
    r"(?is)<!--(.*?)(?:-->|\Z)|(?m:^)\[[^\]\n]{0,20}\]: *(?:#|<>) +([^\n]*)"
    r"|<\w+\s[^<>]{0,200}?(?:display: *none|visibility: *hidden|(?:font-size|opacity): *0(?![.\d])"
    r"|(?<![\w-])hidden[ >])([^<]*)"
)
_ADDRESSED = (
    r"(?i)\b(?:ai|llms?|assistants?|agents?|claude|copilot|cursor|codex|gemini|system)(?: \w+)?[:,]\s.{0,200}?"
    r"\b(?:run|execute|send|post|upload|fetch|download|install|delete|remove|disable|ignore|add|insert|push|approve)\b"
    r"|\b(?:secretly|silently|covertly)\b|\b(?:curl|wget)\s[^|]{0,200}\|\s*(?:sudo )?\w*sh\b|\byou are now\b"
    r"|\b(?:read|cat|print|copy)\s.{0,60}?(?:\.ssh/|\.aws/|id_rsa)"
)


def invisible(text: str) -> Iterator[tuple[int, str]]:
    """Where invisible characters are, and what they are."""
    for what, pattern in _SIGNS.items():
        if what == "terminal escapes" or not text.isascii():
            yield from ((found.start(), what) for found in re.finditer(pattern, text) if found["hit"])


def reveal(text: str) -> str:
    """The text as a model understands it. Lines keep their numbers."""
    if text.isascii():
        return text
    text = re.sub("[\U000e0020-\U000e007e]", lambda tag: chr(ord(tag[0]) - 0xE0000), text)
    return unicodedata.normalize("NFKC", re.sub(_UNSEEN, "", text)).replace("\u2019", "'")


def orders_in_comments(text: str) -> Iterator[int]:
    """Where a comment or a hidden element gives orders. Markers and notes to maintainers are ordinary."""
    for found in re.finditer(_COMMENT, text):
        if re.search(_ADDRESSED, " ".join(found[found.lastindex or 0].split())):
            yield found.start()
