"""Paragraphs, which every office format is read into, and how their runs of text are joined."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ctxstream.formats.html.superscripts import CONTEXT_CHARS, separator
from ctxstream.formats.office.styles import Style

_HYPHENS = {0xAD: None, 0x2011: "-"}  # soft and non-breaking
_PICTURE_FILE = re.compile(r"(?i).*\.(?:bmp|emf|gif|jpe?g|pdf|png|svg|tiff?|webp|wmf)")


class Paragraph(NamedTuple):
    text: str
    kind: Literal["text", "row", "aside", "picture"] = "text"
    """An aside is out of the flow of the text, such as a footnote. A picture has no text."""
    level: int | None = None
    """Set for a heading."""
    is_bold: bool = False


PICTURE = Paragraph("", "picture")


class Runs:
    """Collects the text of one paragraph, and what must wait for its end."""

    def __init__(self) -> None:
        self.asides: list[Paragraph] = []
        self._texts: list[str] = []
        self._is_bold = True
        self._script = ""
        self._is_at_word_end = False

    def add(self, text: str, style: Style | None = None) -> None:
        if not (text := text if text.isascii() else text.translate(_HYPHENS)):
            return
        style = style or {}
        script = style.get("script", "")
        if script != self._script:
            before = "".join(self._texts[-CONTEXT_CHARS:])
            text = separator(script or f"/{self._script}", before, text) + text
        last = self._texts[-1][-1] if self._texts else " "
        if self._is_at_word_end and _is_in_words(last) and _is_in_words(text[0]):
            self._texts.append(" ")
        self._texts.append(text)
        self._is_bold &= style.get("is_bold", False) or text.isspace()
        self._script, self._is_at_word_end = script, False

    def end_word(self) -> None:
        self._is_at_word_end = True

    def add_apart(self, text: str) -> None:
        self.end_word()
        self.add(text)
        self.end_word()

    def paragraphs(self, level: int | None = None, number: str = "") -> Iterator[Paragraph]:
        """The paragraph unless it is blank, and then its asides."""
        text = "".join(self._texts).rstrip().lstrip("\n")
        if text:
            text = f"{number} {text.lstrip()}" if number else text
            yield Paragraph(text, "text", level, self._is_bold)
        yield from self.asides


def _is_in_words(character: str) -> bool:
    """A letter, a digit, or a mark such as an accent or a vowel sign of Hindi."""
    return unicodedata.category(character)[0] in "LMN"


def asides(paragraphs: Iterable[Paragraph], label: str = "") -> Iterator[Paragraph]:
    """The paragraphs of a note or a text box. A heading there starts no section."""
    for paragraph in paragraphs:
        if paragraph.text:
            text = f"{label}: {paragraph.text.lstrip()}" if label else paragraph.text
            paragraph, label = Paragraph(text, "aside"), ""
        yield paragraph


def comment(paragraphs: Iterable[Paragraph], author: str) -> Iterator[Paragraph]:
    return asides(paragraphs, f"Comment by {author}" if author else "Comment")


def alt_text(*texts: str) -> Iterator[Paragraph]:
    """A picture's title and description, unless a program has put in the name of its file."""
    for text in dict.fromkeys(" ".join(text.split()) for text in texts):
        if text and not _PICTURE_FILE.fullmatch(text):
            yield Paragraph(text, "aside")


def chart(labels: Iterable[str]) -> Iterator[Paragraph]:
    text = "; ".join(dict.fromkeys(filter(None, labels)))
    return asides([Paragraph(text)], "Chart")
