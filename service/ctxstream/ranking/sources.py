"""A ranking's `sources`: the files and documents that its hits come from."""

from collections.abc import Iterable

from ctxstream.model.replies import Hit, Source


def aggregate(hits: Iterable[Hit]) -> list[Source]:
    """A source's score is that of its best hit, plus half its second, and so on by halves."""
    scores: dict[str, list[float]] = {}
    for hit in hits:
        scores.setdefault(hit.get("file_path") or hit["document"], []).append(hit["score"])
    sources = [
        Source(source=name, score=_diminishing_sum(each), hits=len(each))
        for name, each in scores.items()
    ]
    return sorted(sources, key=lambda source: -source["score"])


def _diminishing_sum(scores: list[float]) -> float:
    return sum(score * 0.5**rank for rank, score in enumerate(sorted(scores, reverse=True)))
