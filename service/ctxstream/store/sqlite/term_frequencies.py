"""How many passages have each of many terms, of which few occur."""

from collections import Counter
from collections.abc import Collection, Sequence

from ctxstream.ranking.plan import Plan
from ctxstream.store.sqlite.database import Db
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.search import Searcher
from ctxstream.store.sqlite.view_cache import ViewCache
from ctxstream.store.sqlite.vocabulary import Vocabularies
from ctxstream.text.query import Query, in_both_fields


class TermCounter:
    """Its method runs on several threads."""

    def __init__(self, views: ViewCache, vocabularies: Vocabularies, searcher: Searcher) -> None:
        self._views = views
        self._vocabularies = vocabularies
        self._searcher = searcher

    def frequencies(
        self, db: Db, sessions: Sequence[str], terms: Collection[bytes], deadline: Deadline
    ) -> dict[bytes, int]:
        counts: Counter[bytes] = Counter()
        views = filter(None, (self._views.of(db, session, deadline) for session in sessions))
        for view, possible in self._vocabularies.possible(db, views, list(terms), deadline):
            if possible:
                # A query that only excludes has statistics, and nothing to score or to fetch.
                query = Query("", 1, excluded=in_both_fields(possible))
                ranked = self._searcher.rank(db, Plan((view.session,), query, limit=1), deadline)
                for feature, count in ranked.statistics.frequencies.items():
                    counts[feature.terms[0]] += count
        return counts
