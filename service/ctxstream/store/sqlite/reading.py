"""Reading passages by their place or their node, with no query."""

from collections.abc import Collection

import numpy as np
import orjson

from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.store.protocol import LinkField
from ctxstream.store.sqlite.columns import HAS_POINTER
from ctxstream.store.sqlite.database import Db, as_json, scalar
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.view_cache import ViewCache
from ctxstream.store.sqlite.views import View

_CURRENT_LINKS = """
    FROM documents CROSS JOIN links ON links.version = documents.version
    WHERE session = ? AND {column} IN (SELECT value FROM json_each(?))"""


class PassageReader:
    """The `Store` protocol explains its methods. They run on several threads."""

    def __init__(self, views: ViewCache, timeout_s: float) -> None:
        self._views = views
        self._timeout_s = timeout_s

    def around(
        self, db: Db, session: str, passage: PassageId, before: int, after: int
    ) -> list[StoredPassage]:
        if (view := self._view(db, session)) is None:
            return []
        earlier, later = view.divide_at(passage)
        later = view.first_by_id(later, after + 1)
        if view.passage_ids(later[:1]) != [passage]:
            return []
        return view.fetch(db, np.concatenate([view.first_by_id(earlier, before, -1)[::-1], later]))

    def onward(
        self, db: Db, session: str, start: PassageId, limit: int, only_pointers: bool
    ) -> list[StoredPassage]:
        if (view := self._view(db, session)) is None:
            return []
        _, rows = view.divide_at(start)
        if only_pointers:
            rows = rows[view["flags"][rows] & HAS_POINTER > 0]
        return view.fetch(db, view.first_by_id(rows, limit), as_hits=True)

    def linked(
        self,
        db: Db,
        session: str,
        start: PassageId,
        sign: int,
        by: LinkField,
        values: Collection[str],
        limit: int,
        with_unlisted: bool,
    ) -> list[StoredPassage]:
        if (view := self._view(db, session)) is None:
            return []
        sql = f"""SELECT json_group_array(id) {_CURRENT_LINKS.format(column=by)}
                  AND documents.version = ?"""
        ids = orjson.loads(scalar(db, sql, view.session_id, as_json(list(values)), start.version))
        rows = view.all_rows_of(ids) if with_unlisted else view.rows_of(ids)
        rows = view.first_by_id(rows[sign * view["place"][rows] >= sign * start.place], limit, sign)
        return view.fetch(db, rows, as_hits=with_unlisted)

    def named(
        self, db: Db, session: str, node_ids: Collection[str], limit: int
    ) -> list[StoredPassage]:
        if (view := self._view(db, session)) is None:
            return []
        sql = f"SELECT id {_CURRENT_LINKS.format(column='node_id')} LIMIT ?"
        found = db.execute(sql, (view.session_id, as_json(list(node_ids)), limit)).fetchall()
        return view.fetch(db, view.all_rows_of([rowid for (rowid,) in found]), as_hits=True)

    def _view(self, db: Db, session: str) -> View | None:
        return self._views.for_reading(db, session, Deadline(self._timeout_s))
