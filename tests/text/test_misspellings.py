"""The rules of corrections, and the filter that rules out most of a word's neighbours."""

import random
from types import SimpleNamespace

import pytest

from ctxstream.model.passage import Passage
from ctxstream.text import reference, reference_filter, scanning
from ctxstream.text.misspellings import MAX_NEIGHBOURS, Misspelling, misspellings_of
from ctxstream.text.query_parsing import parse_query
from ctxstream.text.typed_words import MAX_WORDS, respelled, unknown_words
from ctxstream.text.words import stem
from tests.text.filter_checks import check_filter

WORDS = [
    *("generalization", "happiness", "naïvely", "соединений", "новый", "київський"),
    *("καλημέρες", "والمكتبات", "أحمدان", "ירושלים", "विद्यालयों", "საქართველო", "ուսանող"),
]


def edits(word, rng):
    for at in range(len(word)):
        head, rest, letter = word[:at], word[at:], rng.choice(word)
        yield from (head + rest[1:], head + letter + rest, head + letter + rest[1:])
        yield head + rest[1::-1] + rest[2:]


@pytest.mark.parametrize("word", WORDS)
def test_a_word_is_found_from_any_one_edit(word):
    term, passages = stem(word).encode(), [Passage(f"some {word}, as it is written")]
    for typed in edits(word, random.Random(1)):
        misspelling = Misspelling(typed)
        if misspelling.own_term != term:
            assert misspelling.likeliest_terms({term: 1}) == [term], typed
            assert misspelling.nearest_word(term, passages).text == word, typed


def test_a_slip_is_likelier_than_a_wrong_letter_unless_that_word_is_far_commoner():
    misspelling = Misspelling("wold")
    assert misspelling.likeliest_terms({b"world": 1, b"gold": 3}) == [b"world", b"gold"]
    assert misspelling.likeliest_terms({b"world": 1, b"gold": 50}) == [b"gold", b"world"]


def test_a_word_that_the_text_escapes_is_suggested_as_it_reads():
    passages = [Passage(r"\u001b[31mcaf\u00e9s%20open")]
    assert Misspelling("cafse").nearest_word(stem("cafés").encode(), passages).text == "cafés"


def test_only_the_first_unknown_words_are_corrected():
    typed = [f"word{letter}x" for letter in "abcdefghijklmnopqrst"]
    found = unknown_words(parse_query(" ".join([*typed, typed[0]])), {})
    assert found == typed[:MAX_WORDS]


def test_long_words_of_a_large_alphabet_are_bounded_together():
    words = ["".join(random.Random(n).choices("ሀለሐመሠረሰሸቀበ", k=32)) for n in range(MAX_WORDS)]
    found = misspellings_of(words)
    assert words[0] in found
    assert sum(len(each.odds) for each in found.values()) < 2 * MAX_NEIGHBOURS


def test_any_query_keeps_all_but_its_corrected_words():
    rng = random.Random(1)
    pieces = [
        "wrold",
        "Wrold",
        "ｗｒｏｌｄ",
        "мрии",
        "東京",
        "e\u0301",
        "%20",
        "\\u0041",
        "\xad",
        "😀",
    ]
    pieces += [*" +-\"“*()'.\n", "  ", "12", "AND"]
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=rng.randrange(1, 9)))
        assert all(word in text.lower() for word in unknown_words(parse_query(text), {})), text
        swapped = respelled(text, {"wrold": "world"})
        assert swapped.replace("orld", "rold") == text


IN_PYTHON = SimpleNamespace(TermFilter=reference_filter.TermFilter, Segment=reference.Segment)


@pytest.mark.parametrize("module", [scanning, IN_PYTHON], ids=["in use", "in Python"])
def test_a_filter_has_all_that_was_added_and_little_else(module):
    for seed in range(30):
        check_filter(module, seed)
