import pytest

from ctxstream.ranking.blending import adaptive_weights, with_similarity
from ctxstream.ranking.plan import Scored


def test_alpha_is_high_for_a_query_under_ten_characters():
    assert [adaptive_weights("x" * n, None, 0)["alpha"] for n in (9, 10)] == [0.8, 0.3]


def test_beta_holds_for_five_seconds_and_then_halves_every_thirty():
    betas = [adaptive_weights("q", age_s, 0)["beta"] for age_s in (-1, 0, 4.9, 35, 65, 1e12, None)]
    assert betas == pytest.approx([0.9, 0.9, 0.9, 0.45, 0.225, 0, 0])


def test_gamma_grows_with_the_turns_and_stays_below_one():
    gammas = [adaptive_weights("q", None, turns)["gamma"] for turns in (0, 10, 90)]
    assert gammas == pytest.approx([0, 0.5, 0.9])


def test_similarity_is_half_of_a_score_and_hits_without_one_stay_last():
    hits = [Scored(10, "a"), Scored(8, "b"), Scored(6, "c"), Scored(6, "d")]
    mixed = with_similarity(hits, [0.2, 0.8, -0.1], best=10)
    assert [hit.stored for hit in mixed] == ["b", "a", "c", "d"]
    assert [hit.score for hit in mixed] == pytest.approx([0.9, 0.625, 0.3, 0.3])
