"""Reading documents' records, their digests and pieces, and sessions' totals."""

from collections.abc import Collection
from contextlib import closing

import orjson

from ctxstream.model.chunk import Piece
from ctxstream.model.document import Address, Document, load_document
from ctxstream.model.replies import SessionTotals
from ctxstream.store.sqlite.database import Db, as_json, scalar

_DOCUMENTS = """
    SELECT sessions.name, documents.name, record
    FROM sessions JOIN documents ON documents.session = sessions.id"""

_TOTALS = """
    SELECT chosen.name, count(version), coalesce(sum(passages), 0), coalesce(sum(bytes), 0),
           coalesce(min(is_complete), 1)
    FROM ({sessions}) AS chosen LEFT JOIN documents ON documents.session = chosen.id
    GROUP BY chosen.name ORDER BY chosen.name"""

_MAX_LISTED = 256
_MAX_PIECES = 1024


def documents(db: Db, addresses: Collection[Address]) -> list[Document]:
    sql = """SELECT sessions.name, documents.name, record FROM json_each(?)
             CROSS JOIN sessions ON sessions.name = value ->> 0
             CROSS JOIN documents ON session = sessions.id AND documents.name = value ->> 1"""
    return _documents(db, sql, as_json([tuple(address) for address in addresses]))


def list_documents(db: Db, session: str, after: str, limit: int) -> list[Document]:
    sql = f"{_DOCUMENTS} WHERE sessions.name = ? AND documents.name > ? ORDER BY 2 LIMIT ?"
    return _documents(db, sql, session, after, limit)


def open_documents(db: Db, before_us: int) -> list[Document]:
    sql = f"{_DOCUMENTS} WHERE open_since_us < ? AND sessions.name IS NOT NULL LIMIT {_MAX_LISTED}"
    return _documents(db, sql, before_us)


def digests(db: Db, version: int, ids: Collection[int]) -> dict[int, int]:
    sql = """SELECT json_group_array(json_array(id, digest)) FROM chunks
             WHERE version = ? AND id IN (SELECT value FROM json_each(?))"""
    return dict(orjson.loads(scalar(db, sql, version, as_json(list(ids)))))


def pieces(db: Db, version: int, first_id: int, min_bytes: int) -> list[Piece]:
    found = []
    sql = "SELECT id, data, is_text FROM pieces WHERE version = ? AND id >= ? ORDER BY id LIMIT ?"
    with closing(db.execute(sql, (version, first_id, _MAX_PIECES))) as rows:
        for piece_id, data, is_text in rows:
            found.append(Piece(piece_id, data, bool(is_text)))
            if (min_bytes := min_bytes - len(data)) <= 0:
                break
    return found


def spool_bytes(db: Db) -> int:
    sql = """SELECT coalesce(sum(spool_bytes), 0) FROM documents CROSS JOIN sessions
             ON sessions.id = session WHERE spool_bytes > 0 AND sessions.name IS NOT NULL"""
    return int(scalar(db, sql))


def list_sessions(db: Db, after: str, limit: int, patterns: Collection[str]) -> list[SessionTotals]:
    sessions = """SELECT id, name FROM sessions WHERE name > ? AND EXISTS
                  (SELECT 1 FROM json_each(?) WHERE name GLOB value) ORDER BY name LIMIT ?"""
    return _totals(db, sessions, after, as_json(list(patterns)), limit)


def session(db: Db, name: str) -> SessionTotals | None:
    return next(iter(_totals(db, "SELECT id, name FROM sessions WHERE name = ?", name)), None)


def idle_sessions(db: Db, before_us: int) -> list[str]:
    sql = f"SELECT name FROM sessions WHERE updated_us < ? AND name IS NOT NULL LIMIT {_MAX_LISTED}"
    return [name for (name,) in db.execute(sql, (before_us,)).fetchall()]


def _documents(db: Db, sql: str, *parameters: object) -> list[Document]:
    """The query's rows come as one, because each result row must wait for the GIL."""
    as_one = f"""WITH found (session, name, record) AS ({sql})
                 SELECT json_group_array(json_array(session, name, record)) FROM found"""
    rows = sorted(orjson.loads(scalar(db, as_one, *parameters)))
    return [load_document(Address(session, name), record) for session, name, record in rows]


def _totals(db: Db, sessions: str, *parameters: object) -> list[SessionTotals]:
    rows = db.execute(_TOTALS.format(sessions=sessions), parameters).fetchall()
    return [
        SessionTotals(
            session=name, documents=count, passages=passages, bytes=size, complete=bool(complete)
        )
        for name, count, passages, size, complete in rows
    ]
