"""Searches passages by the terms that the index would have for them."""

from ctxstream.text.analysis import analyze
from ctxstream.text.query_parsing import parse_query


def pages_with(passages, phrase):
    """The pages that a search for `phrase` in quotes finds."""
    [(feature, *_)] = parse_query(f'"{phrase}"').required
    needle = b" " + b" ".join(feature.terms) + b" "
    pairs = zip(passages, analyze(passages), strict=True)
    return sorted({passage.page for passage, terms in pairs if needle in terms.content + b" "})


def words_in(passages):
    return " ".join(passage.content for passage in passages).split()
