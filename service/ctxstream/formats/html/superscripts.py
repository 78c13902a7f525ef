"""What stands between a superscript or subscript and its neighbours, once the tags are gone.

A mark must not join its word: `Lisbon^a`, `10^6`. But `1st` and `H2O` are typed as one word.
"""

import re

CONTEXT_CHARS = 8
"""How much of the text on either side decides."""

_ORDINAL = re.compile(
    r"(?:(?:\d|\b[ikn])\^(?:st|nd|rd|th)"
    r"|\b(?:\d{1,2}|[IVX]+)\^(?:[eoºª]|er|re|ère|[eè]me|nde?)s?"
    r"|\b(?:M\^(?:me|lle|r)s?|[DS]\^r|S\^te?))(?!\w)"
)
_WORD_OR_NUMBER_AT_END = re.compile(r"(?:[^\W_A-Z]{3}|\d)\Z")


def separator(tag: str, before: str, after: str) -> str:
    """What to put in place of `tag`, which is `sup`, `sub`, `/sup` or `/sub`."""
    before, after = before[-CONTEXT_CHARS:], after[:CONTEXT_CHARS]
    if not before[-1:].strip() or not (after[:1].isalnum() or after.startswith(("-", "\u2212"))):
        return ""
    if tag == "sup":
        return "" if _ORDINAL.search(f"{before}^{after}") else "^"
    if tag == "sub":
        return "_" if _WORD_OR_NUMBER_AT_END.search(before) else ""
    return " " if tag == "/sup" and after[0].isalnum() else ""
