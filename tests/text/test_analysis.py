from hypothesis import example, given, settings
from hypothesis import strategies as st

from ctxstream.text.analysis import terms_of, token_terms
from ctxstream.text.words import words_of

PIECES = [
    *"aB1 \n.-_'+#/:=@\\(’，é锁서ภ",
    "++",
    "3fed",
    "20",
    "face",
    "px",
    "Running",
    "ｶﾞ",
    "😀",
    "\xad",
    "\u0308",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
@example("3fed-4abe-10:1 20face-1 added-1 3FED-1")
def test_the_short_cuts_give_the_terms_of_the_plain_way(text):
    sequence, parts, joints = token_terms(words_of(text))

    terms, length = terms_of(text)

    found = terms.decode().split()
    assert (found[:length], length) == (sequence, len(sequence))
    assert sorted(found[length + 1 :]) == sorted(parts + joints)


def test_terms_stay_as_they_are_stored():
    """If this must change, so must ANALYZER_VERSION."""
    terms, length = terms_of("Retrying foo.barBaz in C++ after 12ms: Zürich's 数据库")

    assert length == 11
    assert terms.decode() == (
        " retri foo barbaz in c after 12ms zurich 数 据 库 . bar baz foo.barbaz c++ 12 数据 据库"
    )


def test_a_word_of_any_length_is_one_short_term():
    assert terms_of("a" + "'s" * 5000)[1] == 1
    assert len(terms_of("aB" * 4000)[0]) < 200
