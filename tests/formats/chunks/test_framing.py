import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.formats.chunks.framing import MAX_SKIPPED_BYTES, LineFramer, ValueFramer

objects = st.lists(
    st.dictionaries(
        st.text('{}[]"\\,\né', max_size=4),
        st.recursive(st.text('{}[]"\\\n', max_size=30), st.lists, max_leaves=4),
        max_size=3,
    ),
    max_size=5,
)


def frames_of(framer, data, cuts):
    edges = sorted({0, len(data), *(cut % (len(data) + 1) for cut in cuts)})
    fed = (frame for a, b in itertools.pairwise(edges) for frame in framer.feed(data[a:b]))
    frames = [*fed, *framer.close()]
    return [
        (f.line, json.loads(f.data) if isinstance(f.data, bytes) else f.data.code) for f in frames
    ]


@given(objects, st.lists(st.integers(0, 999)), st.sampled_from(["\n", "\r\n"]))
def test_cuts_do_not_change_lines(values, cuts, end):
    texts = [json.dumps(value) for value in values]
    expected = [
        (line, value if len(text) <= 40 else "chunk_too_large")
        for line, (value, text) in enumerate(zip(values, texts, strict=True), 1)
    ]

    assert frames_of(LineFramer(40), end.join(texts).encode(), cuts) == expected


@given(objects, st.lists(st.integers(0, 999)), st.booleans(), st.sampled_from([None, 1]))
def test_cuts_do_not_change_values(values, cuts, as_array, indent):
    text = "".join(json.dumps(each, indent=indent) for each in ([values] if as_array else values))
    data = text.encode("utf-8-sig")

    frames = frames_of(ValueFramer(10_000, 50), data, cuts)

    assert [value for _, value in frames] == values
    assert frames == frames_of(ValueFramer(10_000, 50), data, [])


@pytest.mark.parametrize("framer", [LineFramer(1000), ValueFramer(1000, 50)])
def test_an_endless_chunk_is_refused_without_being_held(framer):
    frames = list(framer.feed(b'{"content": "'))
    for _ in range(MAX_SKIPPED_BYTES // 65536 + 2):
        if frames := list(framer.feed(b"x" * 65536)):
            break
        assert framer.held_bytes <= 1001

    assert [(frame.data.code, frame.is_fatal) for frame in frames] == [("chunk_too_large", True)]
