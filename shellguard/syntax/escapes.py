"""Backslash escapes, as in $'...', `printf` and `echo -e`."""

import os
import re

_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_REST = r"|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|(.))"
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})" + _REST, re.S)
_ECHO_ESCAPE = re.compile(r"\\(?:(0[0-7]{0,3}|[1-7][0-7]{0,2})" + _REST, re.S)


def _character(found: re.Match[str]) -> str:
    octal, byte, short, long, letter = found.groups()
    if letter:
        return _LETTERS.get(letter, found[0])
    if octal or byte:
        return os.fsdecode(bytes([(int(octal, 8) if octal else int(byte, 16)) & 0xFF]))
    point = int(short or long, 16)
    return chr(point) if point < 0xD800 or 0xDFFF < point < 0x110000 else "\ufffd"


def unescape(text: str, echo: bool = False) -> str:
    text = (_ECHO_ESCAPE if echo else _ESCAPE).sub(_character, text)
    # Escaped bytes may add up to one character.
    return text if text.isascii() else os.fsdecode(os.fsencode(text))
