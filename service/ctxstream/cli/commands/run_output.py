"""A command's output as the lines that a terminal would be left showing. No I/O."""

import codecs
from collections import deque

from ctxstream.text.escapes import without_terminal_codes
from ctxstream.tools.rows import without_middle

_MAX_HELD_CHARS = 2**16
"""A line that grows longer is passed on in parts, so a carriage return no longer erases it."""
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Output:
    """Turns any bytes into text without terminal codes, counts its lines and keeps the last."""

    def __init__(self, tail_lines: int) -> None:
        self.lines = 0
        self.tail: deque[str] = deque(maxlen=tail_lines)
        """Long lines are shortened."""
        self._tail_lines = tail_lines
        self._head = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._held = ""
        self._begun = ""
        """The part of the last line that was passed on already, shortened."""

    def feed(self, data: bytes) -> str:
        """The text that these bytes complete."""
        whole, line_end, self._held = (self._held + self._decoded(data)).rpartition("\n")
        text = _as_shown(whole + line_end)
        if len(self._held) > _MAX_HELD_CHARS:  # a progress bar shrinks to its last state
            self._held = _as_shown(self._held) + "\r" * self._held.endswith("\r")
        if len(self._held) > _MAX_HELD_CHARS // 2 and "\r" not in self._held:
            text, self._held = text + _as_shown(self._held), ""
        return self._counted(text)

    def close(self) -> str:
        """The last line, if it had no end."""
        rest = _as_shown(self._held + self._decoded(b"", is_final=True))
        return self._counted(f"{rest}\n") if rest or self._begun else ""

    def _decoded(self, data: bytes, is_final: bool = False) -> str:
        if self._decoder is None:
            data = self._head = self._head + data
            if data in (b"", b"\xfe", b"\xff") and not is_final:
                return ""
            encoding = "utf-16" if data.startswith(_UTF16_MARKS) else "utf-8-sig"
            self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        return self._decoder.decode(data, is_final)

    def _counted(self, text: str) -> str:
        self.lines += text.count("\n")
        *ended, begun = (self._begun + text).rsplit("\n", self._tail_lines + 1)
        self.tail.extend(map(without_middle, ended))
        self._begun = without_middle(begun)
        return text


def _as_shown(text: str) -> str:
    text = without_terminal_codes(text).replace("\0", " ")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    return "\n".join(map(_last_state, text.split("\n"))) if "\r" in text else text


def _last_state(line: str) -> str:
    return line.rstrip("\r").rpartition("\r")[2]
