"""Applies a plan's filters to a view's rows.

What a filter means is in ranking/filters.py. Here the flags and SQL narrow down the rows for the
filters that this store knows. Unless that is exact, the filter's own `admits` decides the rest.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import orjson

from ctxstream.ranking.filters import (
    DecidedByDocument,
    DocumentState,
    Filter,
    HasId,
    HasKind,
    HasMeta,
    HasRole,
    InDocuments,
    IsComplete,
    Node,
    PassageFilter,
    TreeFilter,
    Under,
    all_admit,
    covers,
    overlaps_any,
    pointers_held,
)
from ctxstream.store.sqlite.columns import (
    HAS_POINTER,
    KIND_FLAGS,
    KIND_MASK,
    ROLE_FLAGS,
    ROLE_MASK,
)
from ctxstream.store.sqlite.database import Db, as_json, scalar
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.meta_columns import MetaColumns
from ctxstream.store.sqlite.views import Rows, View

_DETAILS_A_STATEMENT = 1000
_PASSAGES_A_STATEMENT = 256
_CACHED_LINKS = 4096
_NAMES_AT_ONCE = 256


class Narrowed(NamedTuple):
    rows: Rows
    """They include every row that the filter admits."""
    is_exact: bool
    """Whether they include no other."""


def admitted(
    db: Db, view: View, rows: Rows, filters: Sequence[Filter], meta: MetaColumns, deadline: Deadline
) -> Rows:
    """Those of the rows that every filter admits."""
    undecided: list[PassageFilter | TreeFilter] = []
    # The two narrowings that may read rows' details go last, when the fewest rows are left.
    for rule in sorted(filters, key=lambda rule: isinstance(rule, Under | HasMeta)):
        if isinstance(rule, DecidedByDocument):
            rows = rows[np.isin(view["version"][rows], _covered_versions(db, view, rule, deadline))]
            continue
        if isinstance(rule, HasMeta):
            rows = meta.admitted(db, view, rows, rule, deadline)
            continue
        rows, is_exact = _narrow(db, view, rows, rule)
        if not is_exact:
            undecided.append(rule)
    return _decide(db, view, rows, undecided, deadline) if undecided else rows


def _narrow(db: Db, view: View, rows: Rows, rule: PassageFilter | TreeFilter) -> Narrowed:
    match rule:
        case HasRole(role):
            return Narrowed(rows[view["flags"][rows] & ROLE_MASK == ROLE_FLAGS[role]], True)
        case HasKind(kind):
            return Narrowed(rows[view["flags"][rows] & KIND_MASK == KIND_FLAGS[kind]], True)
        case HasId(ids):
            return Narrowed(rows[np.isin(rows, view.rows_named(ids))], True)
        case Under():
            nodes = _under_nodes(db, view, rows, rule)
            if rule.passages:
                nodes = np.union1d(nodes, rows[np.isin(rows, view.rows_named(rule.passages))])
            return Narrowed(np.union1d(nodes, _under_pointers(db, view, rows, rule)), True)
    return Narrowed(rows, False)


def _decide(
    db: Db, view: View, rows: Rows, filters: list[PassageFilter | TreeFilter], deadline: Deadline
) -> Rows:
    """Read the rows' passages, a few at a time, and keep the rows that the filters admit."""

    @lru_cache(_CACHED_LINKS)
    def nodes_at(version: int, link: str) -> list[Node]:
        deadline.check()
        sql = """SELECT DISTINCT node_id, link, parent_link FROM links
                 WHERE version = ? AND link = ? AND id >> 32 = ?"""
        return [Node(*row) for row in db.execute(sql, (version, link, view.session_id)).fetchall()]

    is_admitted = np.zeros(len(rows), bool)
    for start in range(0, len(rows), _PASSAGES_A_STATEMENT):
        some = rows[start : start + _PASSAGES_A_STATEMENT]
        for index, stored in enumerate(view.read(db, some, as_hits=True), start):
            deadline.check()
            is_admitted[index] = all_admit(filters, stored, nodes_at)
    return rows[is_admitted]


# Documents.


def is_complete(db: Db, view: View, filters: Sequence[Filter]) -> bool:
    """Whether every document that the filters cover is complete."""
    where, parameters = _documents_where(view, filters)
    sql = f"SELECT name FROM documents WHERE {where} AND NOT is_complete"
    with closing(db.execute(sql, parameters)) as names:
        return not any(covers(filters, DocumentState(name, False)) for (name,) in names)


def _covered_versions(db: Db, view: View, rule: DecidedByDocument, deadline: Deadline) -> list[int]:
    where, parameters = _documents_where(view, [rule])
    if isinstance(rule, IsComplete) or (isinstance(rule, InDocuments) and not rule.globs):
        sql = f"SELECT json_group_array(version) FROM documents WHERE {where}"
        return list(orjson.loads(scalar(db, sql, *parameters)))
    # As one row, because each result row must wait for the GIL.
    sql = f"""SELECT json_group_array(json_array(version, name, is_complete))
              FROM documents WHERE {where}"""
    found, versions = orjson.loads(scalar(db, sql, *parameters)), []
    for start in range(0, len(found), _NAMES_AT_ONCE):
        deadline.check()
        some = found[start : start + _NAMES_AT_ONCE]
        if isinstance(rule, InDocuments):
            versions += [version for version, name, _ in some if rule.admits_name(name)]
        else:
            versions += [
                v for v, name, done in some if rule.admits(DocumentState(name, bool(done)))
            ]
    return versions


def _documents_where(view: View, filters: Sequence[Filter]) -> tuple[str, list[Any]]:
    """A condition on the `documents` table, exact for `IsComplete` and for plain names."""
    where = "session = ?"
    parameters: list[Any] = [view.session_id]
    for rule in filters:
        if isinstance(rule, InDocuments) and not rule.globs:
            where += " AND name IN (SELECT value FROM json_each(?))"
            parameters.append(as_json(list(rule.names)))
        elif isinstance(rule, InDocuments):  # the index of names alone rules most out
            parts = [max(glob.text.split("*"), key=len) for glob in rule.globs]
            having_part = " OR instr(name, ?)" * len(parts)
            where += f" AND (name IN (SELECT value FROM json_each(?)){having_part})"
            parameters += [as_json(list(rule.names)), *parts]
        elif isinstance(rule, IsComplete):
            where += " AND is_complete"
    return where, parameters


# Nodes and JSON pointers.

_NAMED_NODES = """
    SELECT id, links.version, link FROM documents
    CROSS JOIN links ON links.version = documents.version
    WHERE session = ?1 AND {column} IN (SELECT value FROM json_each(?2))"""
_NODES = f"SELECT json_group_array(id) FROM ({_NAMED_NODES.format(column='node_id')})"
_SUBTREES = f"""
    WITH RECURSIVE below (id, version, link) AS (
        {_NAMED_NODES.format(column="node_id")}
        UNION {_NAMED_NODES.format(column="parent_link")}
        UNION SELECT links.id, links.version, links.link FROM below
        CROSS JOIN links ON links.version = below.version AND links.parent_link = below.link)
    SELECT json_group_array(id) FROM below"""


def _under_nodes(db: Db, view: View, rows: Rows, rule: Under) -> Rows:
    sql = _SUBTREES if rule.descendants else _NODES
    ids = orjson.loads(scalar(db, sql, view.session_id, as_json(list(rule.names))))
    return rows[np.isin(rows, view.rows_of(ids))]


def _under_pointers(db: Db, view: View, rows: Rows, rule: Under) -> Rows:
    if not (pointers := rule.pointers):
        return rows[:0]
    rows = rows[view["flags"][rows] & HAS_POINTER > 0]
    found = _details(db, view, rows, "json_extract(details, '$.pointer', '$.members')")
    return np.asarray(rows[[overlaps_any(pointers_held(*each), pointers) for each in found]])


def _details(db: Db, view: View, rows: Rows, expression: str) -> Iterator[Any]:
    """For each row, the value of an SQL expression that gives JSON."""
    sql = f"""SELECT {expression} FROM json_each(?) AS wanted
              CROSS JOIN passages ON passages.id = wanted.value"""
    for start in range(0, len(rows), _DETAILS_A_STATEMENT):
        ids = view.ids_of(rows[start : start + _DETAILS_A_STATEMENT])
        yield from (orjson.loads(text) for (text,) in db.execute(sql, (as_json(ids),)))
