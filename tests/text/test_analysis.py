from itertools import product

from hypothesis import example, given, settings
from hypothesis import strategies as st

from ctxstream.model.passage import Passage
from ctxstream.text.analysis import analyze, scannable, terms_of
from ctxstream.text.escapes import readable, words_as_written
from ctxstream.text.numbers import grouped_numbers
from ctxstream.text.reference import spaced
from ctxstream.text.short_cuts import common_terms
from ctxstream.text.tokens import token_terms
from ctxstream.text.words import stem, words_of

PIECES = [
    *"aB1 \n.-_'+#/:=@\\(’，é锁서ภ%\0",
    "++",
    "3fed",
    "v2",
    "350",
    "T",
    "Z",
    ",",
    "a-b",
    "20",
    "face",
    "px",
    "Running",
    "ｶﾞ",
    "😀",
    "\xad",
    "\u0308",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=500)
@given(TEXTS)
@example("3fed-4abe-10:1 20face-1 added-1 3FED-1")
def test_the_short_cuts_give_the_terms_of_the_plain_way(text):
    sequence, parts, joined_pairs = token_terms(words_of(readable(text)))
    parts += grouped_numbers(scannable(readable(text)))
    parts += [stem(word[0]) + "=" for word in words_as_written(text)]

    terms, length = terms_of(text)

    found = terms.decode().split()
    assert (found[:length], length) == (sequence, len(sequence))
    assert sorted(term for term in found[length:] if term != ".") == sorted(parts + joined_pairs)


def test_each_common_token_has_the_terms_that_the_rules_give():
    words = [
        "a",
        "G",
        "g",
        "s",
        "ab",
        "Ab",
        "AB",
        "aB",
        "ABs",
        "Dying",
        "ING",
        "20",
        "7",
        "1234567",
    ]
    edges = ["", "'", "#", "+", "'s", "'S", "-"]
    bodies = [*map("".join, product(words, ["", *words]))]
    bodies += ["-".join(each) for size in (2, 3) for each in product(words, repeat=size)]
    bodies += ["-".join([word] * size) for word in words for size in (4, 5, 70)]
    for before, body, after in product(edges[:4], bodies, edges):
        if terms := common_terms((token := before + body + after).encode()):
            assert (token, terms) == (token, tuple(map(spaced, token_terms(words_of(token)))))


def test_a_word_of_any_length_is_one_short_term():
    assert terms_of("a" + "'s" * 5000)[1] == 1
    assert len(terms_of("aB" * 4000)[0]) < 200


@settings(max_examples=200)
@given(st.lists(TEXTS, min_size=1, max_size=8))
@example(["a.b" + "c" * 125, "a.b" + "c" * 126, "a---b a----b a-,-b a.", ".b", "100%s 50%"])
@example(["fifteen_letters abcdefghijklmno abcdefghijklmnop abcdefghijklmnopq", "", "锁", "ﾞ"])
@example(["3fed-4abe-10:1 20face-1 20fa added 3FED 0123456789abcde 0123456789abcdefs"])
def test_a_passage_has_the_same_terms_alone_and_among_many(texts):
    passages = [Passage(text, title=text[:5], keywords=text[5:]) for text in texts]
    alone = [terms for passage in passages for terms in analyze([passage])]
    filler = Passage("word " * 6000)

    for _ in range(2):  # the second time, from the lexicon's table
        assert analyze([*passages, filler, *passages]) == [*alone, *analyze([filler]), *alone]


def test_words_that_share_a_slot_of_the_lexicon_keep_their_own_terms():
    as_letters = str.maketrans("0123456789", "bfghjkmnpq")
    words = [f"{n}z".translate(as_letters) for n in range(130_000)]
    passages = [Passage(" ".join(words[n : n + 999])) for n in range(0, len(words), 999)]

    for _ in range(2):
        assert b"".join(terms.content for terms in analyze(passages)).decode().split() == words


def test_terminal_codes_in_a_chunk_are_no_part_of_its_words():
    assert terms_of("\x1b[2K\x1b[1;31merror\x1b[0m 42") == (b" error 42", 2)
