"""Which passages a scan reads. Reading too few loses matches, and too many only time."""

import pytest

from ctxstream.lines.needed_words import needed_by_entries, with_words_of_phrases
from ctxstream.ranking.bm25 import Statistics
from ctxstream.text.boolean import parse_boolean
from ctxstream.text.query import Feature, Query

FREQUENCIES = {"ant": 1, "bee": 10, "cat": 100, "北": 5, "京": 2}


def feature(text):
    return Feature("content", tuple(text.rstrip("*").encode().split()), text.endswith("*"))


def needed(query, is_later_look=False):
    """Without the words' other spellings, which always go with them."""
    statistics = Statistics(frequencies={feature(word): n for word, n in FREQUENCIES.items()})
    found = needed_by_entries(with_words_of_phrases(query), statistics, is_later_look)
    return found and {each for each in found if not each.terms[0].endswith(b"=")}


@pytest.mark.parametrize(
    ("q", "first", "later"),
    [
        ("cat AND bee NOT ant", "bee", "bee cat"),
        ("(ant OR bee) AND cat", "ant bee", "ant bee cat"),
        ('"cat bee" OR ant', "ant bee", "ant bee cat"),
        ("cat AND (ant OR NOT bee)", "cat", "ant cat"),
        ("北京", "京", "北 京"),
        ("ant OR NOT bee", None, None),
    ],
)
def test_the_rarest_words_that_every_match_has_are_needed(q, first, later):
    for is_later_look, words in enumerate([first, later]):
        expected = words and set(map(feature, words.split()))
        assert needed(parse_boolean(q, title_weight=0), is_later_look) == expected


def test_each_spelling_in_a_group_needs_a_word_of_its_own():
    group = tuple(map(feature, ["beecat", "cat bee", "bc*"]))
    query = Query("", 0, dict.fromkeys(map(feature, ["bee", "cat", "dog"]), 1.0), [group])
    assert needed(query) == set(map(feature, ["beecat", "bee", "bc*"]))

    query.required[0] += (feature("the yak"),)  # whose words were not counted
    assert needed(query) == set(query.scored)
