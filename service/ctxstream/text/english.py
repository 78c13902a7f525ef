"""What queries need to know of English."""

from ctxstream.text.words import stem

# The words that frame a question. Most pronouns stay out: they tell apart what people quote.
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
    """`who` is one and `WHO` is not. `AND`, `OR` and `NOT` come from other search tools."""
    acronym = len(word) > 1 and word.isupper() and word not in ("AND", "OR", "NOT")
    return not acronym and word.lower() in STOP_WORDS


def stems_cut_short(prefix: str) -> list[str]:
    """Terms for words that start with `prefix`, where stemming cut into the prefix itself.

    The index holds `configur` for "configuration", which `configurat*` must still find.
    """
    endings = _ENDINGS if len(prefix) > 3 else [""]
    stems = {stem(prefix + ending) for ending in endings}
    return sorted(term for term in stems if not term.startswith(prefix))
