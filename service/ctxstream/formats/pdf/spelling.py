"""Spells a page's words as they would be typed, where the glyphs that draw them are different."""

import re
import unicodedata
from collections.abc import Iterator

from ctxstream.formats.pdf.characters import BREAKING_HYPHEN, NOTHING, Characters
from ctxstream.formats.pdf.geometry import Box

_HAN_OR_KANA = "[\u3005\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff]"

_Edits = Iterator[tuple[int, str]]
"""Each is an index, and the one character to put there."""

_COMBINING = {
    "`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˘": "\u0306",
    "˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327",
    "˛": "\u0328",
}  # fmt: skip
_MAX_ACCENT_DISTANCE = 120
"""In characters. PDFium can put a capital's accent at the end of its line."""
_NOTE_MARK = re.compile(r"[0-9](?<=[^\W\d_]{3}.)[0-9]{0,2}\b")
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SPACE_IN_CJK = re.compile(f" (?<={_HAN_OR_KANA} )(?={_HAN_OR_KANA})")
_WIDE = "[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\ufe10-\ufe4f\uff01-\uff60]"
_STACKED = re.compile(f"(?m)^(?:{_WIDE}\r\n){{2,}}{_WIDE}(?=\r|\\Z)")

_TEX_LIGATURES = {
    **dict(zip("\x0b\x0c\x0e\x0f", ("ff", "fi", "ffi", "ffl"), strict=True)),
    **dict(zip("\x1b\x1c\x1d\x1e\x1f", ("ff", "fi", "fl", "ffi", "ffl"), strict=True)),
}
"""TeX's bitmap fonts give their own codes, OT1's or T1's, in place of Unicode."""
_TEX_CODE = f"[{''.join(_TEX_LIGATURES)}]"
_TEX_LIGATURE = re.compile(f"{_TEX_CODE}(?:(?=[a-z])|(?<=[a-z].))")


def respelled(characters: Characters) -> str:
    """The page's text, with each character still at its index."""
    text = characters.text
    edits = [*_raised_digits(characters), *_joined_accents(characters)]
    if not text.isascii() and _has_wide_characters(text):
        edits += _narrow_spaces(characters)
        text = _STACKED.sub(lambda column: column[0].replace("\r\n", 2 * NOTHING), text)
    if not edits:
        return text
    letters = list(text)
    for index, letter in edits:
        letters[index] = letter
    return "".join(letters)


def plain(text: str) -> str:
    """Without PDFium's marks, and with surrogates paired. The indexes no longer hold."""
    text = text.replace(NOTHING, "").replace(BREAKING_HYPHEN, "-")
    if any(code in text for code in _TEX_LIGATURES):
        text = _TEX_LIGATURE.sub(lambda code: _TEX_LIGATURES[code[0]], text)
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _has_wide_characters(text: str) -> bool:
    """Whether any is in U+3000 to U+9FFF. This is many times faster than a regular expression."""
    encoded = text.encode("utf-8", "ignore")
    return any(first_byte in encoded for first_byte in range(0xE3, 0xEA))


def _raised_digits(characters: Characters) -> _Edits:
    """A footnote's number would otherwise be part of the word before it."""
    for mark in _NOTE_MARK.finditer(characters.text):
        (_, top, _, bottom), digit = characters.boxes((mark.start() - 1, mark.start()))
        rise, height = digit[3] - bottom, top - bottom
        if 0.2 * height < rise < height:
            yield from enumerate((_SUPERSCRIPTS[int(each)] for each in mark[0]), mark.start())


def _narrow_spaces(characters: Characters) -> _Edits:
    """Those that PDFium infers within a justified line of Chinese or Japanese."""
    for space in _SPACE_IN_CJK.finditer(characters.text):
        if characters.is_inferred(at := space.start()):
            before, after = characters.boxes((at - 1, at + 1))
            if abs(after[0] - before[2]) < 0.4 * (before[2] - before[0]):
                yield at, NOTHING


def _joined_accents(characters: Characters) -> _Edits:
    """TeX draws `é` as an accent and a letter in the same place."""
    text = characters.text
    for accent in [each for each in _COMBINING if each in text]:
        at = -1
        while (at := text.find(accent, at + 1)) >= 0:
            base = _letter_under(characters, at, 1 if accent == "`" else _MAX_ACCENT_DISTANCE)
            if base is None:
                continue
            letter = text[base].replace("ı", "i").replace("ȷ", "j") + _COMBINING[accent]
            yield base, unicodedata.normalize("NFC", letter)[0]
            yield at, NOTHING
            if base == at - 1 and text[at + 1 : at + 2] == " " and at + 2 < len(text):
                before, after = characters.boxes((base, at + 2))
                if abs(after[0] - before[2]) < 0.1 * (before[1] - before[3]):
                    yield at + 1, NOTHING


def _letter_under(characters: Characters, at: int, max_distance: int) -> int | None:
    text, [accent] = characters.text, characters.boxes([at])
    for index in (at + 1, *range(at - 1, at - 1 - max_distance, -1)):
        is_letter = 0 <= index < len(text) and text[index].isalpha()
        if is_letter and text[index] not in _COMBINING:
            [box] = characters.boxes([index])
            if _is_centred_on(accent, box):
                return index
    return None


def _is_centred_on(accent: Box, letter: Box) -> bool:
    left, top, right, bottom = letter
    x, y = (accent[0] + accent[2]) / 2, (accent[1] + accent[3]) / 2
    return left < x < right and bottom < y < top + (top - bottom) / 4
