import pytest

from tests.text.scanner_checks import check

extension = pytest.importorskip("ctxstream.text.compiled.extension", reason="it was not built")


@pytest.mark.parametrize("first_seed", range(0, 200, 50))
def test_it_agrees_with_the_reference(first_seed):
    for seed in range(first_seed, first_seed + 50):
        check(extension, seed)


def test_a_term_that_occurs_far_apart_is_counted_in_the_right_texts():
    """Distances between places that take one, two, three and four bytes."""
    texts = [b" rare" + b" x" * count for count in (0, 126, 127, 2**14, 2**21, 0)]

    counts = extension.count_in([extension.Segment(texts)], (b"rare", b"x"), False)

    assert memoryview(counts).cast("I").tolist() == [1, 1, 2, 1, 3, 1, 4, 1]


@pytest.mark.parametrize("texts", [["text"], [None], [bytearray(b"a")], None])
def test_anything_but_a_list_of_bytes_is_refused(texts):
    with pytest.raises(TypeError):
        extension.Segment(texts)
    with pytest.raises(TypeError):
        extension.Scanner(lambda _: (b"", b"", b""), 0).terms_of(texts)
