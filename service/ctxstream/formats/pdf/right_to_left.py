"""Puts Hebrew and Arabic lines into the order in which they are typed.

A PDF has only the order in which they are shown. PDFium's own reversal goes wrong where a line has
both directions, and in ligatures.
"""

import re

from ctxstream.formats.pdf.characters import Characters

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_LETTER = re.compile(f"[{_LETTERS}]")
_OTHER = rf"[^\W\d_{_LETTERS}]"
_OTHER_LETTER = re.compile(_OTHER)
_NUMBER = r"\d+(?:[.,:/-]\d+)*"
_WORD = rf"(?:{_OTHER}|\d)"
_LEFT_TO_RIGHT_RUN = re.compile(rf"\d*{_OTHER}(?:[^{_LETTERS}]*{_WORD})?|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = re.compile(f"[{_LETTERS}](?:(?:(?!{_OTHER}).)*[{_LETTERS}])?")
_ALEFS = "اأإآ"


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _LETTER.search(text) is not None


def is_right_to_left(text: str) -> bool:
    """Whether most of its letters are."""
    return has_right_to_left(text) and (
        len(_LETTER.findall(text)) >= len(_OTHER_LETTER.findall(text))
    )


def from_left_to_right(characters: Characters, text: str, line: range) -> list[int]:
    """The indexes of a line's characters as they are shown, with a space's between the words."""
    boxes = dict(zip(line, characters.boxes(line), strict=True))

    def position(index: int) -> tuple[float, bool]:
        """The letters of a ligature share a box, and lam with alef is always the lam first."""
        return boxes[index][0] + boxes[index][2], text[index] not in _ALEFS

    spans = [word.span() for word in re.compile("[^ ]+").finditer(text, line.start, line.stop)]
    words = [sorted(range(*span), key=position) for span in spans]
    words.sort(key=lambda word: position(word[0]))
    return [index for word in words for index in (spans[0][1], *word)][1:]


def as_typed(shown: str) -> str:
    """`shown` runs from left to right."""
    if is_right_to_left(shown):
        return _reversed(shown)
    return _RIGHT_TO_LEFT_RUN.sub(lambda run: _reversed(run[0]), shown)


def _reversed(shown: str) -> str:
    """Numbers and runs of other scripts keep their direction."""
    return _LEFT_TO_RIGHT_RUN.sub(lambda run: run[0][::-1], shown)[::-1]
