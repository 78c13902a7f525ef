"""A page's characters as PDFium finds them, and where each one is."""

import ctypes
import math
import re
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from statistics import mode

from pypdfium2 import raw as pdfium

from ctxstream.formats.pdf.document import Handle
from ctxstream.formats.pdf.geometry import Box, turned

BREAKING_HYPHEN = "\ufffe"
"""PDFium puts this in place of both a hyphen after a letter and the line break that follows it."""
NOTHING = "\0"
"""Stands for a character that is left out, so that the others keep their indexes."""

_VISIBLE = re.compile(r"\S")
_ANGLE_SAMPLES = 15
_get_box = ctypes.cast(pdfium.FPDFText_GetLooseCharBox, ctypes.CFUNCTYPE(ctypes.c_int))
"""Without the checks on its arguments, which take two thirds of a call's time."""
_box_from = struct.Struct("4f").unpack


class Characters:
    def __init__(self, page: Handle, turns: int) -> None:
        self.turns = turns
        """The clockwise quarter turns that make the text upright."""
        self._handle = pdfium.FPDFText_LoadPage(page)
        self.text = self._text()
        """Indexed as PDFium's characters are, so an astral one may be two surrogates."""

    def boxes(self, indexes: Iterable[int]) -> list[Box]:
        """Each is as wide as the character's advance, and as high as its font."""
        rect = pdfium.FS_RECTF()
        handle, pointer = ctypes.byref(self._handle.contents), ctypes.byref(rect)
        boxes: list[Box] = []
        for index in indexes:
            _get_box(handle, index, pointer)
            boxes.append(_box_from(rect))
        return [turned(box, self.turns) for box in boxes] if self.turns else boxes

    def is_inferred(self, index: int) -> bool:
        """Whether this is a space or line break that PDFium has put in for a gap."""
        return bool(pdfium.FPDFText_IsGenerated(self._handle, index) == 1)

    def usual_turns(self) -> int:
        """What `turns` should be, going by most of the text."""
        if self._turns_near(len(self.text) // 2) in (self.turns, None):
            return self.turns
        starts = range(0, len(self.text), len(self.text) // _ANGLE_SAMPLES + 1)
        return mode([each for each in map(self._turns_near, starts) if each is not None])

    def close(self) -> None:
        pdfium.FPDFText_ClosePage(self._handle)

    def _turns_near(self, start: int) -> int | None:
        if not (found := _VISIBLE.search(self.text, start)):
            return None
        angle: float = pdfium.FPDFText_GetCharAngle(self._handle, found.start())
        is_inverted: bool = pdfium.FPDFText_GetFontSize(self._handle, found.start()) < 0
        return (2 * is_inverted - round(angle / (math.pi / 2))) % 4 if angle >= 0 else None

    def _text(self) -> str:
        count = max(0, pdfium.FPDFText_CountChars(self._handle))
        buffer = bytearray(4 * count + 2)
        start = ctypes.c_ushort.from_buffer(buffer)
        units = max(0, pdfium.FPDFText_GetText(self._handle, 0, count, start) - 1)
        text = buffer[: 2 * units].decode("utf-16-le", "replace")
        if units == len(text) == count:
            return text
        return "".join(map(self._character, range(count)))

    def _character(self, index: int) -> str:
        code = pdfium.FPDFText_GetUnicode(self._handle, index)
        if code == 2 and pdfium.FPDFText_IsHyphen(self._handle, index) == 1:
            return BREAKING_HYPHEN
        return NOTHING if code == ord(BREAKING_HYPHEN) or code > sys.maxunicode else chr(code)


@contextmanager
def characters_of(page: Handle) -> Iterator[Characters]:
    """PDFium orders each line's words as they are displayed, so the page is turned upright."""
    characters = Characters(page, pdfium.FPDFPage_GetRotation(page))
    try:
        if (turns := characters.usual_turns()) != characters.turns:
            pdfium.FPDFPage_SetRotation(page, turns)
            sideways, characters = characters, Characters(page, turns)
            sideways.close()
        yield characters
    finally:
        characters.close()
