"""Characters that make a line look like something it is not."""

import re
import unicodedata
from collections.abc import Iterator

from shellguard import rules
from shellguard.config.schema import Config
from shellguard.effects.model import Command, Reading
from shellguard.policy.verdict import Finding
from shellguard.session import Session

# A carriage return that ends a line hides nothing, nor do a bell, a tab or a form feed.
_CONTROL = re.compile("[\x08\x0e\x0f\x1b\x7f\x90\x98\x9b\x9d-\x9f]|\r(?![\r\n]|$)")
_REORDERING = "[\u202a-\u202e\u2066-\u2069]"
_INVISIBLE = (
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b-\u200f\u2028\u2029\u2060-\u2064\u206a-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)
# The flags of regions such as Scotland are spelled with tag characters.
_FLAG = "\U0001f3f4[\U000e0030-\U000e007a]{3,7}\U000e007f"


def findings(line: str, reading: Reading, config: Config, session: Session) -> Iterator[Finding]:
    found = {"terminal_escape": _first(_CONTROL.search(line))}
    if not line.isascii():
        found["bidirectional"] = _first(re.search(_REORDERING, line))
        found["invisible"] = _invisible(re.sub(_FLAG, "", line))
    for name, character in found.items():
        if character:
            rule = rules.get(f"content.{name}")
            whole = Command((), "/", line, line)
            command = next((command for command in reading.commands if character in command.text), whole)
            yield Finding(rule, command, f"{rule.reason} (U+{ord(character):04X})")


def _first(found: re.Match[str] | None) -> str:
    return found[0] if found else ""


def _invisible(line: str) -> str:
    """The first invisible character that no script or emoji next to it accounts for."""
    for found in re.finditer(_INVISIBLE, line):
        at, character = found.start(), found[0]
        before, after = line[at - 1 : at], line[at + 1 : at + 2]
        if character in "\u200e\u200f\u061c":  # direction marks
            needed = any(unicodedata.bidirectional(near) in ("R", "AL") for near in line[max(at - 40, 0) : at + 40])
        elif character in "\u200c\u200d":  # joiners
            needed = _is_joining(before) or before == "\ufe0f" and _is_joining(after)
        elif character in "\u200b\u180e":  # the word breaks of Thai, Khmer and Mongolian
            needed = _is_joining(before) and _is_joining(after)
        elif unicodedata.name(character, "").startswith("VARIATION SELECTOR"):
            needed = after == "\u20e3" or not before.isascii() and not re.match(_INVISIBLE, before)
        else:  # a byte order mark belongs at the start of a heredoc
            needed = character == "\ufeff" and before == "\n"
        if not needed:
            return character
    return ""


def _is_joining(character: str) -> bool:
    """Whether it is an emoji, or belongs to a script beyond Latin, Greek and Cyrillic."""
    return character >= "\u0590" and not re.match(_INVISIBLE, character)
