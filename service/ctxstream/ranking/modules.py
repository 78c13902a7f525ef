"""For a query such as `strings.Index`: which of a name's definitions is in that module.

The index knows nothing of a passage's file, so this reorders hits.
"""

from collections.abc import Sequence
from pathlib import PurePosixPath

from ctxstream.model.passage import StoredPassage
from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.plan import Scored
from ctxstream.text.definitions import Asked, is_outermost
from ctxstream.text.query import Feature

_MAX_NAMESAKES = 500


def namesakes(asked: Asked, statistics: Statistics) -> int:
    """How many of the best hits may be the definition that is meant."""
    terms = (asked.term("exact"), asked.term("owned"))
    counts = (statistics.frequencies.get(Feature("title", (term,)), 0) for term in terms)
    return min(sum(counts), _MAX_NAMESAKES)


def with_module_first(hits: Sequence[Scored], asked: Asked) -> list[Scored]:
    """`hits` are the best ones, in order."""
    raised = [
        Scored(score + hits[0].score * _nearness(stored, asked), stored) for score, stored in hits
    ]
    return sorted(raised, key=lambda hit: -hit.score)


def _nearness(stored: StoredPassage, asked: Asked) -> int:
    """2 if the file or its folder has the module's name, and 1 if a folder further up does."""
    passage = stored.passage
    if not is_outermost(asked.name, passage):
        return 0
    path = PurePosixPath(passage.member or stored.document)
    names = [name.replace("-", "_") for name in (*path.parent.parts, path.stem)]
    return (asked.owner in names) + (asked.owner in names[-2:])
