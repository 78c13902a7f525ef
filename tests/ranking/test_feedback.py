import pytest

from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.feedback import frequent_terms, with_feedback
from ctxstream.ranking.plan import Scored
from ctxstream.text.query import Feature
from ctxstream.text.query_parsing import parse_query


def hit(score, content):
    return Scored(score, StoredPassage(PassageId(1, 0), "s", "doc", 0, Passage(content)))


def test_stop_words_are_no_feedback_and_better_hits_count_for_more():
    shares = frequent_terms([hit(3, "the engine"), hit(2, "the wheel"), hit(1, "")])
    assert list(shares) == [b"engin", b"wheel"]
    assert shares[b"engin"] > shares[b"wheel"]


def test_chinese_is_fed_back_in_pairs_of_characters():
    assert set(frequent_terms([hit(1, "数据库")])) == {"数据".encode(), "据库".encode()}


def test_twenty_shared_terms_join_at_half_the_weight_of_the_query():
    query = parse_query("red car")
    shares = {b"term%d" % n: 1 / (n + 1) for n in range(30)}
    features = [Feature("content", (term,)) for term in shares]
    frequencies = dict.fromkeys(features, 5) | {features[0]: 1}
    wider = with_feedback(query, shares, Statistics(100, frequencies=frequencies))
    added = [feature for feature in wider.scored if feature not in query.scored]
    assert added == features[1:21]
    assert sum(wider.scored[feature] for feature in added) == pytest.approx(1.0)
