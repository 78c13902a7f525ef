import random
import string
from array import array

import numpy as np
import pytest

from ctxstream.lines.entries import Entries
from ctxstream.lines.patterns import masking
from ctxstream.lines.patterns.mining import mine
from ctxstream.lines.patterns.shapes import Shapes
from tests.lines.patterns.shape_checks import check_shapes


@pytest.fixture
def compiled():
    return pytest.importorskip("ctxstream.text.compiled.extension")


def test_compiled_shapes_equal_the_reference(compiled):
    for seed in range(400):
        check_shapes(compiled, seed)


@pytest.mark.parametrize("span", [(-1, 2), (2, 1), (0, 4)])
def test_an_entry_outside_its_text_is_refused(compiled, span):
    for module in (compiled, masking):
        with pytest.raises(ValueError, match="outside its text"):
            module.ShapeTable().number(b"abc", array("q", span).tobytes(), 9, False, 9, 99)


@pytest.mark.parametrize(
    "texts",
    [
        ("took 5 ms", "took -12.5 ms"),
        ("Mon Jul  1 09:00:55 up", "Fri Dec 29 23:59:01 up"),
        ("from 5c:50:15:36:1c:03", "from ab:cd:ef:01:fe:dc"),
        ("mask ffffffff", "mask 0x10"),
        ("read /etc/hosts", "read /var/lib/x?a=(b),c"),
        ("\x1b[31mERROR\x1b[0m disk", "ERROR   disk\r"),
        ("耗时5毫秒", "耗时120毫秒"),
        ("drop " + "b-1 " * 20, "drop " + "b-2 " * 900),
    ],
)
def test_entries_that_differ_in_values_have_one_shape(texts):
    assert Shapes().number(Entries.of(texts)).tolist() == [0, 0]


def test_numbers_last_from_batch_to_batch():
    shapes = Shapes()
    assert shapes.number(Entries.of(["a 1", "b 1", "a 2"])).tolist() == [0, 1, 0]
    assert shapes.number(Entries.of([])).tolist() == []
    assert shapes.number(Entries.of(["b 7", "x", "c"]).only(np.array([0, 2]))).tolist() == [1, 2]
    assert (len(shapes), shapes.is_coarse) == (3, False)


def _word(dice):
    return "".join(dice.choices(string.ascii_lowercase, k=9))


def test_past_the_bound_rare_words_are_masked_and_an_odd_line_still_stands_out():
    dice, shapes = random.Random(0), Shapes(max_shapes=80)
    lines = [f"Invalid user {_word(dice)} from 10.0.0.1" for _ in range(1000)]
    counts = np.bincount(shapes.number(Entries.of([*lines, "Disk is on fire"])))
    assert shapes.is_coarse
    assert {pattern.text: counts[pattern.shapes].sum() for pattern in mine(shapes, counts)} == {
        "Invalid user <*> from 10.0.0.1": 1000,
        "Disk is on fire": 1,
    }


def test_shapes_stay_few_however_the_entries_differ_and_are_batched():
    dice = random.Random(0)
    words = [_word(dice) for _ in range(20)]
    lines = [" ".join(dice.choices(words, k=dice.randint(1, 12))) for _ in range(3000)]
    whole, parted = Shapes(max_shapes=80), Shapes(max_shapes=80)
    at_once = whole.number(Entries.of(lines))
    in_parts = np.concatenate([parted.number(Entries.of([line])) for line in lines])
    assert len(whole) <= 80 + 3 * 10 + 2
    assert [whole.row(n) for n in at_once] == [parted.row(n) for n in in_parts]
