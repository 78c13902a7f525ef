import json

from hypothesis import given
from hypothesis import strategies as st

from ctxstream.formats.chunks.labels import is_label, labels_in

SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.just(1.5e30) | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))


@given(st.dictionaries(st.text(max_size=20), VALUES, max_size=6), st.sampled_from([None, 1]))
def test_labels_are_those_that_parsing_gives(fields, indent):
    data = json.dumps(fields, indent=indent).encode()

    assert labels_in(data) == {key: value for key, value in fields.items() if is_label(value)}
