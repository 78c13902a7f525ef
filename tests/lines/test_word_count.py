"""Counting a plain word's entries without the analyzer."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxstream.lines.word_count import count_word, plain_word
from ctxstream.text.analysis import terms_of
from ctxstream.text.query_parsing import parse_query


@pytest.mark.parametrize(
    ("q", "word"),
    [("Disk", b"disk"), ('+"disks"', b"disks"), ("404", b"404")]
    + [(q, None) for q in ("disk full", "disk*", "diskFull", "12px", "dísk", "c++", "-disk", "")],
)
def test_only_one_word_with_one_term_is_plain(q, word):
    assert plain_word(parse_query(q)) == word


PARTS = ["tax2", "TAX2", "Tax2", "tax\x12", "s", "n", "é", "\u0301", "税", *" '\n\\._-"]


@settings(max_examples=400)
@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=9).map("".join), min_size=1, max_size=4))
def test_a_count_that_agrees_with_the_index_is_the_true_one(blocks):
    blocks = ["> " + block.replace("\n", "\n> ") for block in blocks]
    sizes = np.array([len(block.encode()) + 1 for block in blocks])
    text = "\n".join([*blocks, ""]).encode()
    found = count_word(text, np.cumsum(sizes) - sizes, "text", b"tax2")
    for block, places, entries in zip(blocks, *found, strict=True):
        counts = [terms_of(line)[0].split().count(b"tax2") for line in block.split("\n")]
        assert places <= sum(counts)
        assert places < sum(counts) or entries == np.count_nonzero(counts)
