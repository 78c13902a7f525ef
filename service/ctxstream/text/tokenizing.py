"""Which bytes make up a token."""

import re

from ctxstream.text.words import CONNECTORS, MAX_TERM_CHARS

TERM_PUNCTUATION = CONNECTORS + "'"
"""All the ASCII punctuation that a term may hold."""

JOINERS = b"._-/:@="
"""The connectors that only join words. `+`, `#` and `\\` have rules of their own too."""
OTHER_TOKEN_BYTES = TERM_PUNCTUATION.encode().translate(None, JOINERS) + bytes(range(128, 256))
"""What else a token may hold, beside ASCII letters and digits."""

PLAIN_TOKEN = re.compile(rb"[A-Za-z0-9%s]{1,%d}" % (re.escape(JOINERS), MAX_TERM_CHARS))
"""A token of ASCII words and `JOINERS` alone, which the compiled scanner splits by itself."""

_SEPARATE = bytes(
    byte if bytes([byte]).isalnum() or byte in JOINERS + OTHER_TOKEN_BYTES else ord(" ")
    for byte in range(256)
)


def split_tokens(text: bytes) -> list[bytes]:
    """Split at white space, and at any ASCII punctuation that no term holds."""
    return text.translate(_SEPARATE).split()
