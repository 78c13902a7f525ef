"""Layers of format 1, which have only their text, give their type and their component's name."""

import pytest

from ctxstream.lines.fields.layers import components_in, names_of_component, type_of
from ctxstream.model.passage import Passage, PassageId, StoredPassage


@pytest.mark.parametrize(
    ("contents", "type"),
    [
        (["canvas"], "CANVAS"),
        (["component set; hidden"], "COMPONENT_SET"),
        (["walrus\ntext"], "TEXT"),
        (["frame; width: 1px\nsticky\ntext; width: 2px; height: 3px\na long name"], "TEXT"),
        (["many words", "more words\ntext; width: 2px"], "TEXT"),
        (["Only its words."], None),
    ],
)
def test_the_type_is_read_from_the_description(contents, type):
    assert type_of([Passage(content) for content in contents]) == type


def test_a_component_is_named_by_its_layer_or_by_the_library():
    passages = [
        Passage("component 1:1", "Card (large) (component)", node_id="1:1"),
        Passage("component", "Icon", node_id="1:2", link="#3"),
    ]

    found = components_in(StoredPassage(PassageId(1, 0), "s", "d", 0, each) for each in passages)

    assert names_of_component("1:1", found) == ["Card (large)", "1:1"]
    assert names_of_component("1:2", found) == ["Icon", "1:2"]
    assert names_of_component("1:3", found) == ["1:3"]
