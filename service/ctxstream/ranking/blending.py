"""How scores of different kinds are put on one scale and mixed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ctxstream.model.replies import Weights
from ctxstream.ranking.plan import Ranked, Scored

RERANKED_HITS = 50
RECENT_EVENTS = 10

_SHORT_QUERY_CHARS = 10
_FRESH_S = 5.0
_HALF_LIFE_S = 30.0
_TURNS_FOR_HALF_WEIGHT = 10


@dataclass(slots=True)
class Blended(Ranked):
    weights: Weights = field(kw_only=True)
    as_of_us: int = field(kw_only=True)
    """The moment for which the weights hold."""


def with_similarity(
    hits: Sequence[Scored], similarities: Sequence[float], best: float
) -> list[Scored]:
    """Half of a score is its share of the `best` one, and half its share of the best similarity.

    Hits past the last similarity get the first half alone, and so stay below the others.
    """
    shares = _shares(similarities) + [0.0] * (len(hits) - len(similarities))
    mixed = [
        Scored((score / (best or 1) + share) / 2, stored)
        for (score, stored), share in zip(hits, shares, strict=True)
    ]
    return sorted(mixed, key=lambda hit: -hit.score)


def adaptive_weights(query: str, event_age_s: float | None, turns: int) -> Weights:
    """`event_age_s` is that of the last event, if there is one."""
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
    """One list from three, each of which comes best first. An event scores by its place."""
    recent = [Scored(RECENT_EVENTS - place, hit.stored) for place, hit in enumerate(events)]
    lists = (weights["alpha"], documents), (weights["beta"], recent), (weights["gamma"], chat)
    mixed = [
        Scored(weight * share, hit.stored)
        for weight, hits in lists
        for hit, share in zip(hits, _shares([hit.score for hit in hits]), strict=True)
    ]
    return sorted(mixed, key=lambda hit: -hit.score)


def _shares(values: Sequence[float]) -> list[float]:
    """On a scale from 0 to 1, where the highest is 1."""
    highest = max(values, default=0.0)
    return [value / highest if value > 0 else 0.0 for value in values]
