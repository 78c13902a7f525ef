"""Cutting text in which some ranges are tagged as data."""

import pytest

from ctxstream.formats.text.parser import TextParser
from ctxstream.formats.text.tagged import TAG, TaggedTextParser


@pytest.mark.parametrize("step", [1, 7, 1000, 10**6])
def test_a_range_at_a_passages_start_is_its_own_however_the_text_is_fed(step):
    tagged = (TAG + b"a; b" + TAG + b" " + b"x" * 700 + b"\n") * 20
    parser, passages = TaggedTextParser(TextParser()), []
    for start in range(0, len(tagged), step):
        passages += parser.feed(tagged[start : start + step])
    passages += parser.close()
    assert [passage.literals for passage in passages] == [[0, 4]] * 20
