"""The terms of the commonest kinds of token, in a fraction of the time that tokens.py takes.

Learning new tokens is half of the analysis of a session's first megabytes. Tests hold each short
cut to the rules.
"""

from itertools import pairwise

from ctxstream.text.numbers import SPELLING_MARK
from ctxstream.text.other_spellings import MAX_UNHYPHENATED_WORDS
from ctxstream.text.reference import EncodedTerms
from ctxstream.text.words import ENGLISH, MAX_TERM_CHARS

_MARK = SPELLING_MARK.encode()
_DIGITS = b"0123456789"


def common_terms(token: bytes) -> EncodedTerms | None:
    """For such as `Word`, `'word'`, `Ada's`, `arm64` and `Wi-Fi`; else None.

    It uses no regular expression, since one match would take longer than all the rest.
    """
    if len(token) > MAX_TERM_CHARS:
        return None
    bare = token if token.isalnum() else token.lstrip(b"#+'").rstrip(b"'")
    if _has_no_parts(bare.removesuffix(b"'s")):
        return b" " + ENGLISH.stemWord(bare.lower()), b"", b""
    name = bare.rstrip(_DIGITS)
    if _has_no_parts(name) and name[:1] != b"g":  # which `git describe` puts before a hash
        name, number = name.lower(), bare[len(name) :]
        extras = b" " + ENGLISH.stemWord(name) + _MARK if len(name) > 1 else b""
        return b" " + name + number, extras + (b" " + number + _MARK) * (len(number) > 1), b""
    # A compound of hexadecimal digits alone may be no name.
    if b"-" in token and all(map(_has_no_parts, token.split(b"-"))) and token.strip(b"-abcdef"):
        return _hyphenated_terms(token.lower())
    return None


def _has_no_parts(word: bytes) -> bool:
    return word.isalpha() and (word.islower() or word.istitle() or word.isupper())


def _hyphenated_terms(token: bytes) -> EncodedTerms:
    words = token.split(b"-")
    closed, joined = list(map(b"".join, pairwise(words))), b" " + token + _MARK
    if len(words) > 2:
        closed += [b"".join(words)] * (len(words) <= MAX_UNHYPHENATED_WORDS)
        joined = b" " + b" ".join(map(b"-".join, pairwise(words))) + joined
    spellings = b" " + (_MARK + b" ").join(ENGLISH.stemWords(closed)) + _MARK
    return b" " + b" ".join(ENGLISH.stemWords(words)), spellings, joined
