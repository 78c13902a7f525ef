"""Strings made fit for a passage."""

import re

MAX_TITLE_CHARS = 256
TRAIL_SEPARATOR = " > "

_SURROGATE = re.compile("[\ud800-\udfff]")


def without_surrogates(text: str) -> str:
    """Half an emoji, which JSON can spell and UTF-8 cannot, becomes U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def shortened(text: str, max_chars: int = MAX_TITLE_CHARS) -> str:
    """The start of `text`, ending at a space where one is near."""
    if len(text) <= max_chars:
        return text
    space = text.rfind(" ", max_chars // 2, max_chars)
    return text[: space if space > 0 else max_chars - 1] + "…"


def trail_title(names: list[str]) -> str:
    """Names from the outermost in. Where they do not all fit, the outermost go."""
    title = ""
    for name in filter(None, reversed(names)):
        longer = name + TRAIL_SEPARATOR + title if title else shortened(name)
        if len(longer) > MAX_TITLE_CHARS:
            break
        title = longer
    return title
