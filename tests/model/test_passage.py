"""The stored form of a passage."""

from dataclasses import fields

import orjson
import pytest

from ctxstream.model.passage import Passage, dump_details, load_passage


@pytest.mark.parametrize("field", fields(Passage)[1:], ids=lambda field: field.name)
def test_each_field_is_stored_unless_it_has_its_default(field):
    value = "x" if field.default == "" else 0
    passage = Passage("text", **{field.name: value})

    assert orjson.loads(dump_details(passage)) == {field.name: value}
    assert load_passage("text", dump_details(passage)) == passage
