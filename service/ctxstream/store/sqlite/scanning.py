"""What a scan needs of this store: its candidates, and passages by their ids."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ctxstream.errors import TooLarge
from ctxstream.model.document import Address, load_document
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.settings import Settings
from ctxstream.store.candidates import CANDIDATE, UNCOUNTED, Candidates, Seen, Wanted
from ctxstream.store.sqlite.database import Db, as_json, scalar
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.entry_counts import COUNTED_FORMATS, EntryCounts
from ctxstream.store.sqlite.reading_order import ReadingOrders
from ctxstream.store.sqlite.search import Matching, Searcher
from ctxstream.store.sqlite.view_cache import ViewCache
from ctxstream.store.sqlite.views import Rows, View
from ctxstream.text.query import Feature
from ctxstream.text.words import stem

_FEW_ROWS = 64
"""So many are read in less time than counting them, or a change of threads, would save."""

_OF_VERSIONS = "FROM json_each(?) AS wanted CROSS JOIN documents ON version = wanted.value"


class ScanReader:
    """The `Store` protocol explains its methods. They run on several threads."""

    def __init__(self, settings: Settings, views: ViewCache, searcher: Searcher) -> None:
        self._views = views
        self._searcher = searcher
        self._orders = ReadingOrders(settings.store.cache_bytes // 8)
        self._counts = EntryCounts(settings.store.cache_bytes // 8)

    def candidates(self, db: Db, wanted: Wanted, deadline: Deadline) -> Candidates:
        ranked, found = self._searcher.all_matching(db, wanted, deadline)
        candidates = Candidates(np.empty(0, CANDIDATE), {}, ranked)
        parts = [candidates.rows]
        for matching in found:
            view, rows = matching.view, matching.rows
            if wanted.unseen_at is not None:
                rows, candidates.seen = _unseen(view, rows, wanted.unseen_at), _seen(db, view)
            part = np.empty(len(rows), CANDIDATE)
            part["entries"] = UNCOUNTED
            for name in (*PassageId._fields, "arrived_us"):
                part[name] = view[name][rows]
            versions = np.unique(part["version"][np.diff(part["version"], prepend=-1) != 0])
            candidates.addresses |= _addresses(db, view, versions.tolist())
            if wanted.word and len(rows) > _FEW_ROWS:
                part["entries"] = self._entries(db, matching, rows, wanted.word, deadline)
            parts.append(part)
        listed = np.concatenate(parts)
        is_sorted = (np.diff(listed["arrived_us"]) > 0).all()
        candidates.rows = listed if is_sorted else listed[np.argsort(listed["arrived_us"])]
        return candidates

    def candidates_if_quick(self, db: Db, wanted: Wanted) -> Candidates | None:
        """For the event loop, as `Searcher.rank_if_quick` is."""
        is_quick = self._searcher.has_few_cached_matches(db, wanted.plan, _FEW_ROWS)
        return (
            self.candidates(db, wanted, Deadline()) if is_quick and not wanted.unseen_at else None
        )

    def with_ids_if_quick(
        self, db: Db, session: str, ids: Collection[PassageId]
    ) -> list[StoredPassage] | None:
        view = self._views.cached(db, session) if len(ids) <= _FEW_ROWS else None
        if view and (order := self._orders.cached(view)):
            with suppress(TooLarge):
                return view.fetch(db, order.rows_of(ids), as_hits=True, max_large_bytes=-1)
        return None

    def with_ids(
        self, db: Db, session: str, ids: Collection[PassageId], deadline: Deadline
    ) -> list[StoredPassage]:
        if (view := self._views.for_reading(db, session, deadline)) is None:
            return []
        return list(view.read(db, self._orders.of(view).rows_of(ids), as_hits=True))

    def _entries(
        self, db: Db, matching: Matching, rows: Rows, word: bytes, deadline: Deadline
    ) -> NDArray[Any]:
        view = matching.view
        counts = np.full(len(rows), UNCOUNTED, np.int16)
        occurrences = np.zeros(view.size, np.uint16)
        has_other_spelling = np.zeros(view.size, bool)
        as_typed = Feature("content", (stem(word.decode()).encode(),))
        for feature, postings in matching.postings.items():
            if feature == as_typed:
                occurrences[postings.rows] = postings.counts
            elif feature.field == "content":
                has_other_spelling[postings.rows] = True
        is_countable = (occurrences[rows] > 0) & ~has_other_spelling[rows]
        versions, sizes = np.unique(view["version"][rows], return_counts=True)
        formats = _formats(db, view, versions[sizes > _FEW_ROWS].tolist())
        for format, syntax in COUNTED_FORMATS.items():
            if its_versions := [version for version, each in formats.items() if each == format]:
                which = np.flatnonzero(np.isin(view["version"][rows], its_versions) & is_countable)
                order = self._orders.of(view)
                which = which[self._counts.stand_alone(db, view, order, rows[which], deadline)]
                counts[which] = self._counts.count(
                    db, view, rows[which], occurrences, syntax, word, deadline
                )
        return counts


def _addresses(db: Db, view: View, versions: list[int]) -> dict[int, Address]:
    sql = f"SELECT json_group_array(json_array(version, name)) {_OF_VERSIONS}"
    found = orjson.loads(scalar(db, sql, as_json(versions)))
    return {version: Address(view.session, name) for version, name in found}


def _formats(db: Db, view: View, versions: list[int]) -> dict[int, str | None]:
    found = db.execute(f"SELECT name, record {_OF_VERSIONS}", (as_json(versions),)).fetchall()
    documents = (load_document(Address(view.session, name), record) for name, record in found)
    return {document.current.key: document.current.format for document in documents}


def _seen(db: Db, view: View) -> Seen:
    sql = "SELECT json_group_array(version) FROM documents WHERE session = ?"
    return Seen(frozenset(orjson.loads(scalar(db, sql, view.session_id))), view.next_position)


def _unseen(view: View, rows: Rows, seen: Seen) -> Rows:
    """A staged version's passages are new when it becomes current, whatever their positions."""
    is_known = np.isin(view["version"][rows], np.fromiter(seen.versions, np.int64))
    return rows[~(is_known & (view["position"][rows] < (seen.extent or 0)))]
