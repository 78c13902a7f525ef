"""English stop words and suffixes, for parsing queries."""

from ctxstream.text.words import stem

# Words that questions are phrased with. Most pronouns are not listed, since they matter in quotes.
_STOP_WORDS = """
    a about am an and are as at be been being but by can could did do does for from had has have
    how i if in into is it its no not of on or should so such than that the their then there these
    they this those to was we were what when where which who whom why will with would you
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

_SUFFIXES = """
    ing ings ingly ed edly es ies ied ly er ers al ally ance ence ant ent able ible ably ate ation
    ational ator ity ility ive iveness ize izer ization ous ously ism ist ment ement ness ful ion
    ic ical
"""
_ENDINGS = {suffix[cut:] for suffix in _SUFFIXES.split() for cut in range(len(suffix) + 1)}


def is_stop_word(word: str) -> bool:
    """An acronym such as `WHO` is not a stop word, but the operators `AND`, `OR` and `NOT` are."""
    acronym = len(word) > 1 and word.isupper() and word not in ("AND", "OR", "NOT")
    return not acronym and word.lower() in STOP_WORDS


def stems_cut_short(prefix: str) -> list[str]:
    """The stems of words that start with `prefix`, where the stem itself does not.

    The index holds `configur` for "configuration", which `configurat*` must still find.
    """
    endings = _ENDINGS if len(prefix) > 3 else [""]
    stems = {stem(prefix + ending) for ending in endings}
    return sorted(term for term in stems if not term.startswith(prefix))
