"""A string that is too long for one passage."""

from collections.abc import Iterator

from ctxstream.formats.strings import without_surrogates
from ctxstream.formats.text.parser import TextParser
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Passage
from ctxstream.text.words import without_terminal_codes

_STEP_CHARS = 64 * 1024


def split_text(text: str) -> Iterator[Passage]:
    """Cut `text` as a text file is cut, with lines counted from 1. Blank text gives nothing."""
    parser = TextParser()
    for start in range(0, len(text), _STEP_CHARS):
        yield from parser.feed(without_surrogates(text[start : start + _STEP_CHARS]).encode())
    yield from parser.close()


def fitting_pieces(text: str) -> list[str]:
    """`text` as the content of passages: whole if it is short, and nothing if it is blank."""
    if len(text) * 4 > MAX_PASSAGE_BYTES:
        return [passage.content for passage in split_text(text)]
    text = without_terminal_codes(text)
    return [without_surrogates(text)] if text.strip() else []
