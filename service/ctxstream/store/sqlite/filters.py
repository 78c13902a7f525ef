"""Which of a view's rows pass a filter."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson

from ctxstream.ranking.plan import Filter, has_meta, overlaps, pointers_held
from ctxstream.store.sqlite.columns import (
    HAS_META,
    HAS_POINTER,
    KIND_FLAGS,
    KIND_MASK,
    ROLE_FLAGS,
    ROLE_MASK,
)
from ctxstream.store.sqlite.database import Db, as_json, scalar
from ctxstream.store.sqlite.views import Rows, View

_DETAILS_A_STATEMENT = 1000

_NAMED_NODES = """
    SELECT id, links.version, link FROM documents
    CROSS JOIN links ON links.version = documents.version
    WHERE session = ?1 AND {column} IN (SELECT value FROM json_each(?2))"""

# Children are looked up by name too, since an exporter need not have sent their parent.
_SUBTREES = f"""
    WITH RECURSIVE below (id, version, link) AS (
        {_NAMED_NODES.format(column="node_id")}
        UNION {_NAMED_NODES.format(column="parent_link")}
        UNION SELECT links.id, links.version, links.link FROM below
        CROSS JOIN links ON links.version = below.version AND links.parent_link = below.link)
    SELECT json_group_array(id) FROM below"""
_NODES = f"SELECT json_group_array(id) FROM ({_NAMED_NODES.format(column='node_id')})"


def passing(db: Db, view: View, rows: Rows, wanted: Filter) -> Rows:
    """The cheap tests come first, since the last ones read each passage's details."""
    if wanted.role:
        rows = rows[view["flags"][rows] & ROLE_MASK == ROLE_FLAGS[wanted.role]]
    if wanted.kind:
        rows = rows[view["flags"][rows] & KIND_MASK == KIND_FLAGS[wanted.kind]]
    if wanted.documents or wanted.complete_only:
        rows = rows[np.isin(view["version"][rows], _versions(db, view, wanted))]
    if wanted.ids is not None:
        rows = rows[np.isin(rows, view.rows_named(wanted.ids))]
    if wanted.under:
        rows = np.union1d(
            _under_nodes(db, view, rows, wanted), _under_pointers(db, view, rows, wanted)
        )
    if wanted.meta:
        rows = rows[[has_meta(meta, wanted.meta) for meta in metas(db, view, rows)]]
    return rows


def metas(db: Db, view: View, rows: Rows) -> Iterator[dict[str, Any] | None]:
    has_one = view["flags"][rows] & HAS_META > 0
    found = _details(db, view, rows[has_one], "details -> '$.meta'")
    for has in has_one.tolist():
        yield next(found) if has else None
    next(found, None)  # a statement that is left half read would hold its snapshot


def is_complete(db: Db, view: View, wanted: Filter) -> bool:
    sql = "SELECT 1 FROM documents WHERE session = ? AND NOT is_complete"
    if wanted.complete_only:
        return True
    if wanted.documents:
        sql += " AND name IN (SELECT value FROM json_each(?)) LIMIT 1"
        return not scalar(db, sql, view.session_id, as_json(wanted.documents))
    return not scalar(db, f"{sql} LIMIT 1", view.session_id)


def _versions(db: Db, view: View, wanted: Filter) -> list[int]:
    sql = "SELECT json_group_array(version) FROM documents WHERE session = ? AND is_complete >= ?"
    parameters: list[object] = [view.session_id, wanted.complete_only]
    if wanted.documents:
        sql += " AND name IN (SELECT value FROM json_each(?))"
        parameters.append(as_json(wanted.documents))
    versions: list[int] = orjson.loads(scalar(db, sql, *parameters))
    return versions


def _under_nodes(db: Db, view: View, rows: Rows, wanted: Filter) -> Rows:
    sql = _SUBTREES if wanted.descendants else _NODES
    ids = orjson.loads(scalar(db, sql, view.session_id, as_json(wanted.under)))
    return rows[np.isin(rows, view.rows_of(ids))]


def _under_pointers(db: Db, view: View, rows: Rows, wanted: Filter) -> Rows:
    pointers = [pointer for pointer in wanted.under if pointer.startswith("/")]
    if not pointers:
        return rows[:0]
    rows = rows[view["flags"][rows] & HAS_POINTER > 0]
    places = _details(db, view, rows, "json_extract(details, '$.pointer', '$.members')")
    is_under = [
        any(overlaps(held, pointer) for held in pointers_held(*place) for pointer in pointers)
        for place in places
    ]
    return np.asarray(rows[is_under])


def _details(db: Db, view: View, rows: Rows, expression: str) -> Iterator[Any]:
    sql = f"""SELECT {expression} FROM json_each(?) AS wanted
              CROSS JOIN passages ON passages.id = wanted.value"""
    for start in range(0, len(rows), _DETAILS_A_STATEMENT):
        ids = view.ids_of(rows[start : start + _DETAILS_A_STATEMENT])
        yield from (orjson.loads(text) for (text,) in db.execute(sql, (as_json(ids),)))
