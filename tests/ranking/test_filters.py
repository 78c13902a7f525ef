"""What each filter means. tests/store/test_filters.py holds the stores to these rules."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.errors import BadRequest
from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.ranking.filters import (
    DocumentState,
    Glob,
    HasId,
    HasKind,
    HasMeta,
    HasRole,
    InDocuments,
    IsComplete,
    Node,
    Under,
    all_admit,
    covers,
    filters_of,
)
from ctxstream.request.options import SEARCH_OPTION_PURPOSES, SearchOptions

ID = PassageId(1, 2)
TREE = [
    Node("page", "#1", "unsent"),
    Node("frame", "#2", "#1"),
    Node("twin", "#2", None),
    Node("ring", "#3", "#4"),
    Node("round", "#4", "#3"),
]


def nodes_at(version, link):
    return [node for node in TREE if node.link == link and version == ID.version]


@pytest.mark.parametrize(
    ("rule", "fields", "expected"),
    [
        (HasRole("user"), {"role": "user"}, True),
        (HasRole("user"), {"role": "system"}, False),
        (HasRole("user"), {}, False),
        (HasKind("document"), {}, True),
        (HasKind("chat"), {"role": "user"}, True),
        (HasKind("chat"), {"role": "user", "meta": {"kind": "event"}}, False),
        (HasKind("event"), {"meta": {"kind": "event"}}, True),
        (HasId({ID}), {}, True),
        (HasId({ID._replace(part=1), ID._replace(version=2)}), {}, False),
        (HasId(set()), {}, False),
        (InDocuments({"doc", "other"}), {}, True),
        (InDocuments({"other"}), {}, False),
        (HasMeta({"a": 1}), {"meta": {"a": 1.0, "b": 2}}, True),
        (HasMeta({"a": 1, "b": 3}), {"meta": {"a": 1, "b": 2}}, False),
        (HasMeta({"a": 1}), {"meta": {"a": True}}, False),
        (HasMeta({"a": 1}), {"meta": {"a": "1"}}, False),
        (HasMeta({"a": 1}), {}, False),
        (HasMeta({"a": None}), {}, True),
        (HasMeta({"a": None}), {"meta": {"a": None}}, True),
        (HasMeta({"a": None}), {"meta": {"a": False}}, False),
        (HasMeta({"a": {"x": [1], "y": 2}}), {"meta": {"a": {"y": 2, "x": [1.0]}}}, True),
        (HasMeta({"a": {"x": [1]}}), {"meta": {"a": {"x": [True]}}}, False),
        (HasMeta({"a": [1]}), {"meta": {"a": [1, 2]}}, False),
        (Under({"text"}), {"node_id": "text"}, True),
        (Under({"text"}, descendants=False), {"node_id": "text"}, True),
        (Under({"frame"}), {"parent_link": "#2"}, True),
        (Under({"frame"}, descendants=False), {"parent_link": "#2"}, False),
        (Under({"twin"}), {"parent_link": "#2"}, True),
        (Under({"page"}), {"parent_link": "#2"}, True),
        (Under({"unsent"}), {"parent_link": "#2"}, True),
        (Under({"unsent"}), {"parent_link": "unsent"}, True),
        (Under({"frame"}), {"parent_link": "#1"}, False),
        (Under({"round"}), {"parent_link": "#3"}, True),
        (Under({"page"}), {"parent_link": "#3"}, False),
        (Under({"/a"}), {"pointer": "/a"}, True),
        (Under({"/a"}, descendants=False), {"pointer": "/a/0"}, True),
        (Under({"/a/0/b"}), {"pointer": "/a"}, True),
        (Under({"/a"}), {"pointer": "/ab"}, False),
        (Under({"/a/y/z"}), {"pointer": "/a", "members": ["x", "y"]}, True),
        (Under({"/a/z"}), {"pointer": "/a", "members": ["x", "y"]}, False),
        (Under({"a"}), {"pointer": ""}, False),
    ],
)
def test_a_filter_admits_the_passages_that_it_names(rule, fields, expected):
    stored = StoredPassage(ID, "s", "doc", 0, Passage("text", **fields))

    assert all_admit([rule], stored, nodes_at) == expected


@pytest.mark.parametrize(
    ("filters", "is_complete", "expected"),
    [
        ([], False, True),
        ([HasRole("user")], False, True),
        ([IsComplete()], True, True),
        ([IsComplete()], False, False),
        ([InDocuments({"doc"})], False, True),
        ([InDocuments({"other"}), IsComplete()], True, False),
    ],
)
def test_a_search_covers_the_documents_that_its_filters_leave(filters, is_complete, expected):
    assert covers(filters, DocumentState("doc", is_complete)) == expected


OPTIONS = [
    ({}, []),
    ({"role": "user", "kind": "chat"}, [HasRole("user"), HasKind("chat")]),
    ({"document": "a", "state": "complete"}, [InDocuments({"a"}), IsComplete()]),
    ({"meta": {"a": None}}, [HasMeta({"a": None})]),
    ({"passage_id": ["1.2"]}, [HasId({ID})]),
    ({"under": "/a,1-2"}, [Under({"/a,1-2"})]),
    ({"under": "a, 1-2", "descendants": False}, [Under({"a, 1-2", "a", "1-2", "1:2"}, False)]),
]


@pytest.mark.parametrize(("options", "expected"), OPTIONS)
def test_options_become_filters(options, expected):
    assert list(filters_of(SearchOptions(**options))) == expected


def test_every_filter_option_is_in_that_table():
    wanted = {name for name, effect in SEARCH_OPTION_PURPOSES.items() if effect == "filter"}

    assert wanted <= {name for options, _ in OPTIONS for name in options}


def test_a_reference_to_no_hits_admits_nothing():
    assert list(filters_of(SearchOptions(), referenced=())) == [HasId(set())]


def test_a_malformed_passage_id_is_refused():
    with pytest.raises(BadRequest, match="passage_id"):
        list(filters_of(SearchOptions(passage_id=["1.2", "x"])))


@given(st.lists(st.text("a/?", max_size=2), min_size=2, max_size=4), st.lists(st.text("a/?\n")))
def test_in_a_glob_only_the_star_is_special(parts, names):
    pattern = re.compile(".*".join(map(re.escape, parts)), re.DOTALL)

    for name in [*names, *parts, "".join(parts), "/".join(parts)]:
        assert Glob("*".join(parts)).matches(name) == bool(pattern.fullmatch(name))


def test_a_glob_with_many_stars_does_not_backtrack():
    assert not Glob("*a" * 200 + "*b*").matches("a" * 1000)


def test_a_glob_covers_documents_as_a_name_does():
    rule = InDocuments(frozenset(["notes"]), (Glob("*.log"),))
    names = ["notes", "a/b.log", "b.log.1"]

    assert [covers([rule], DocumentState(name, True)) for name in names] == [True, True, False]
