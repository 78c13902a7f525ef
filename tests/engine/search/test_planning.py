"""From options to a plan, with no store."""

import pytest

from ctxstream.engine.search.planning import plan_search, possible_passage_ids, selecting_passages
from ctxstream.errors import CtxstreamError
from ctxstream.model.passage import PassageId
from ctxstream.ranking.filters import HasId, HasRole
from ctxstream.request.options import SEARCH_OPTION_PURPOSES, SearchOptions


def planned(model=SearchOptions, **options):
    return plan_search(["s"], model(**options), max_query_chars=20)


def test_every_search_option_says_what_it_affects():
    assert SEARCH_OPTION_PURPOSES.keys() == SearchOptions.model_fields.keys()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, True),
        ({"k": 3, "k1": 2, "b": 0, "title_weight": 0, "mode": "narrow"}, True),
        ({"document": "a", "role": "user", "kind": "chat", "meta": {"a": 1}}, True),
        ({"max_chars": 9, "snippet_chars": 9, "related": "tree"}, True),
        ({"order": "newest"}, True),
        ({"expand": False, "under": [], "descendants": False}, True),
        ({"order": "newest", "q": None}, False),
        ({"order": "meta.n"}, False),
        ({"state": "complete"}, False),
        ({"under": "a"}, False),
        ({"passage_id": "1.2"}, False),
        ({"context_ref": "r"}, False),
        ({"cursor": "p0"}, False),
        ({"expand": True}, False),
        ({"rerank": True}, False),
        ({"blend": True}, False),
        ({"all_sessions": True}, False),
    ],
)
def test_a_search_rolls_only_if_new_passages_alone_decide_it(options, expected):
    assert planned(**{"q": "walrus"} | options).can_roll == expected


def test_an_option_that_is_not_in_the_table_does_not_roll():
    class Extended(SearchOptions):
        novel: bool = False

    assert planned(Extended, q="walrus").can_roll
    assert not planned(Extended, q="walrus", novel=True).can_roll


@pytest.mark.parametrize(
    "options",
    [
        {"under": "a"},
        {"passage_id": "1.2"},
        {"context_ref": "r"},
        {"order": "newest"},
        {"role": "user"},
        {"where": "a=1"},
        {"by": "pattern"},
    ],
)
def test_a_filter_an_order_or_patterns_need_no_query(options):
    assert planned(**options).plan.query is None


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({}, "bad_parameter", "q is missing"),
        ({"k": 5, "by": "auto"}, "bad_parameter", "q is missing"),
        ({"under": "a", "expand": True}, "bad_parameter", "expand needs it"),
        ({"q": "a", "rerank": True, "order": "newest"}, "bad_parameter", "order=score"),
        ({"q": "a", "blend": True, "kind": "chat"}, "bad_parameter", "Leave out kind"),
        ({"q": "a" * 21}, "query_too_long", "20 characters"),
        ({"q": "a", "cursor": "x"}, "bad_cursor", "next_cursor"),
        ({"q": "a", "context_ref": "x"}, "bad_context_ref", "earlier answer"),
    ],
)
def test_options_that_make_no_search_are_refused(options, code, words):
    with pytest.raises(CtxstreamError, match=words) as refusal:
        planned(**options)

    assert refusal.value.code == code


def test_under_may_name_passages_but_not_together_with_nodes():
    search = planned(under="1.2,1.3", role="user")
    passages = possible_passage_ids(search.plan)

    assert passages == HasId({PassageId(1, 2), PassageId(1, 3)})
    assert selecting_passages(search, passages).plan.filters == (HasRole("user"), passages)
    assert possible_passage_ids(planned(under="1:2").plan) is None
    with pytest.raises(CtxstreamError, match="not both"):
        selecting_passages(planned(under=["1.2", "frame"]), passages)
