"""How scores of different kinds are put on one scale and mixed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ctxstream.model.replies import Weights
from ctxstream.ranking.plan import Ranked, Scored
from ctxstream.request.options import MAX_K

RERANKED_HITS = 50
RECENT_EVENTS = 10
MAX_BLENDED_HITS = MAX_K
"""How far the pages of a blend go, since each page needs all the hits before it."""

_SHORT_QUERY_CHARS = 10
_FRESH_S = 5.0
_HALF_LIFE_S = 30.0
_TURNS_FOR_HALF_WEIGHT = 10


@dataclass(slots=True)
class Blended(Ranked):
    weights: Weights = field(kw_only=True)
    as_of_us: int = field(kw_only=True)
    """The time at which the weights were computed. They depend on the last event's age."""


def with_similarity(
    hits: Sequence[Scored], similarities: Sequence[float], best: float
) -> list[Scored]:
    """Rescore hits as the mean of score / `best` and similarity / the highest similarity.

    Hits beyond the end of `similarities` get a similarity of 0, and so stay below the others.
    """
    shares = _shares(similarities) + [0.0] * (len(hits) - len(similarities))
    mixed = [
        Scored((score / (best or 1) + share) / 2, stored)
        for (score, stored), share in zip(hits, shares, strict=True)
    ]
    return sorted(mixed, key=lambda hit: -hit.score)


def adaptive_weights(query: str, event_age_s: float | None, turns: int) -> Weights:
    """The weights of documents (alpha), events (beta) and chat (gamma) in a blend.

    `event_age_s` is the age of the last event, if there is one. `turns` counts chat passages.
    """
    beta = 0.0
    if event_age_s is not None:
        beta = 0.9 * 0.5 ** (max(event_age_s - _FRESH_S, 0) / _HALF_LIFE_S)
    return {
        "alpha": 0.8 if len(query) < _SHORT_QUERY_CHARS else 0.3,
        "beta": beta,
        "gamma": turns / (turns + _TURNS_FOR_HALF_WEIGHT),
    }


def blend(
    weights: Weights, documents: Sequence[Scored], events: Sequence[Scored], chat: Sequence[Scored]
) -> list[Scored]:
    """Merge three lists, each sorted best first. An event scores by its recency rank alone."""
    recent = [Scored(RECENT_EVENTS - place, hit.stored) for place, hit in enumerate(events)]
    lists = (weights["alpha"], documents), (weights["beta"], recent), (weights["gamma"], chat)
    mixed = [
        Scored(weight * share, hit.stored)
        for weight, hits in lists
        for hit, share in zip(hits, _shares([hit.score for hit in hits]), strict=True)
    ]
    return sorted(mixed, key=lambda hit: -hit.score)


def _shares(values: Sequence[float]) -> list[float]:
    """Each value divided by the highest. Negative values become 0."""
    highest = max(values, default=0.0)
    return [value / highest if value > 0 else 0.0 for value in values]
