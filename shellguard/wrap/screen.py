"""What the agent's output has done to the terminal, so that a prompt can interrupt it and leave no trace."""

import re

_MAYBE_SWITCH = re.compile(rb"\x1b\[?+[?<=>c]")  # passes over colours four times as fast
_SWITCH = re.compile(rb"\x1b(?:\[\?([\d;]{1,99})([hl])|\[([<=>])(\d{0,9})(?:;\d{0,9})?u|\[>4(?:;(\d?))?m|([=>c]))")
_HALF_SEQUENCE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x18]*|[ -/]*)")
_HALF_CHARACTER = re.compile(rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")
# Queries, titles, the clipboard, bells and mode switches must not happen twice.
_NOT_DRAWING = re.compile(
    rb"\x1b[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b\[(?!\?[67][hl])[<=>?][0-?]*[ -/]*[@-~]"
    rb"|\x1b\[[0-?]*[ -/]*[cnptx]|\x1bZ|[\x05\x07]"
)
_LINE_START = re.compile(rb"\n(?:\r|\x1b\[\??[\d;]*[hlmK])*\Z")

_ALTERNATE = (47, 1047, 1049)
_ON_AT_FIRST = (7, 25)  # wrapping and the cursor
# Cursor keys, the mouse, focus, bracketed paste, synchronized output, theme and size reports.
_OFF_AT_FIRST = (1, 9, 1000, 1002, 1003, 1004, 1005, 1006, 1015, 1016, 2004, 2026, 2031, 2048)
_EVERY_FRAME = (25, 2026)
_CLEAR = b"\x1b[r\x1b[m\x1b(B\x1b[H\x1b[2J"
_JOURNAL_LIMIT = 2 << 20
_STRING_LIMIT = 1 << 16
_TAIL = 64


def _mode(number: int, on: bool) -> bytes:
    return b"\x1b[?%d%s" % (number, b"h" if on else b"l")


class Screen:
    def __init__(self) -> None:
        self.switched = False  # `reset` has changed; the reader clears this
        self._half = b""  # an escape sequence that has begun and not ended
        self._tail = b"\n"
        self._start_over()

    def _start_over(self) -> None:
        self.alternate = 0  # the mode that chose the alternate screen
        self.replayable = True  # the journal holds all that is on the alternate screen
        self._journal = bytearray()
        self._modes: dict[int, bool] = {}  # those that are not as at first
        self._kitty: tuple[list[int], list[int]] = ([0], [0])  # each screen has a stack of keyboard flags
        self._other_keys = 0
        self._keypad = False

    def feed(self, data: bytes) -> None:
        self._tail = (self._tail + data[-_TAIL:])[-_TAIL:]
        if self.alternate:
            self._record(data)
        data = self._half + data
        last = data.rfind(b"\x1b")
        if last < 0:
            return
        entered = None
        for found in filter(None, (_SWITCH.match(data, at.start()) for at in _MAYBE_SWITCH.finditer(data))):
            before = self.alternate
            self._switch(*found.groups())
            if self.alternate and not before:
                entered = found.end()
        if entered is not None:
            self._journal, self.replayable = bytearray(data[entered:]), True
        self._half = data[last:] if _HALF_SEQUENCE.fullmatch(data, last) else b""
        if len(self._half) > _STRING_LIMIT:
            self._half = b"\x1b_"  # if it is cut, terminals skip the rest of a string that starts so

    def _record(self, data: bytes) -> None:
        self._journal += data
        if len(self._journal) > _JOURNAL_LIMIT:
            half = _JOURNAL_LIMIT // 2
            cleared = self._journal.rfind(b"\x1b[2J", half)
            self.replayable = cleared >= 0
            del self._journal[: cleared if self.replayable else max(half, self._journal.find(b"\x1b", half))]

    def _switch(self, *groups: bytes | None) -> None:
        numbers, state, kitty, flags, other_keys, single = groups
        if numbers:
            for number in map(int, filter(None, numbers.split(b";"))):
                on = state == b"h"
                if number in _ALTERNATE:
                    self.alternate = number if on else 0
                elif number in (_OFF_AT_FIRST if on else _ON_AT_FIRST):
                    self._modes[number] = on
                else:
                    self._modes.pop(number, None)
                self.switched |= number not in _EVERY_FRAME
            return
        self.switched = True
        stack = self._kitty[bool(self.alternate)]
        if kitty == b">":
            stack[:] = [*stack[-63:], int(flags or 0)]
        elif kitty == b"<":
            stack[:] = stack[: -(int(flags or 0) or 1)] or [0]
        elif kitty:
            stack[-1] = int(flags or 0)
        elif single == b"c":
            self._start_over()
        elif single:
            self._keypad = single == b"="
        else:
            self._other_keys = int(other_keys or 0)

    def unfinished(self) -> bytes:
        """The start of a sequence or character that the terminal is in the middle of."""
        found = _HALF_CHARACTER.search(self._tail)
        return self._half or (found[0] if found else b"")

    def _cancel(self) -> bytes:
        return b"\x18\x1b\\" if self.unfinished() else b""

    def _set_modes(self, agents: bool) -> bytes:
        """Switch to the agent's modes, or from them to the plain ones."""
        escapes = b"".join(_mode(number, on == agents) for number, on in self._modes.items())
        if self._other_keys:
            escapes += b"\x1b[>4;%dm" % (self._other_keys if agents else 0)
        if self._keypad:
            escapes += b"\x1b=" if agents else b"\x1b>"
        return escapes

    @property
    def at_line_start(self) -> bool:
        return _LINE_START.search(self._tail) is not None

    def line(self, text: str) -> bytes:
        """One of our own lines, at the left edge."""
        start = b"" if self.at_line_start else b"\r\n"
        self._tail = b"\n"
        return start + text.replace("\n", "\r\n").encode(errors="replace") + b"\r\n"

    def cover(self, whole: bool) -> tuple[bytes, bytes]:
        """What to write before a prompt, and what after it. `whole` gives it a screen of its own."""
        kitty = bool(self._kitty[bool(self.alternate)][-1])
        unfinished = self.unfinished()
        before, after = self._cancel() + self._set_modes(False), b""
        if self.alternate:
            drawn = self._journal.removesuffix(unfinished)
            before, after = before + _CLEAR, _CLEAR + _NOT_DRAWING.sub(b"", drawn)
        elif whole:
            before, after = before + b"\x1b[?1049h\x1b[m\x1b[H\x1b[2J", b"\x1b[H\x1b[2J\x1b[?1049l"
        elif not self.at_line_start:
            before += b"\r\n"
        if kitty:
            before, after = before + b"\x1b[>0u", b"\x1b[<u" + after
        return before, after + self._set_modes(True) + unfinished

    def reset(self) -> bytes:
        """What takes back every mode that the agent has left on."""

        def keyboard(stack: list[int]) -> bytes:
            return (b"\x1b[<%du" % (len(stack) - 1) if stack[1:] else b"") + (b"\x1b[=0u" if stack[0] else b"")

        escapes = self._set_modes(False)
        if self.alternate:
            escapes += keyboard(self._kitty[1]) + b"\x1b[r\x1b[m" + _mode(self.alternate, False)
        return escapes + keyboard(self._kitty[0])

    def finish(self) -> bytes:
        """`reset`, for when the agent has ended."""
        escapes = self.reset()
        return self._cancel() + escapes if escapes else b""
