"""Turning a commit's changes into rows, and the other writes to sessions and documents."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import orjson

from ctxstream.errors import TooLarge
from ctxstream.model.document import Address, Document, dump_document, load_document
from ctxstream.model.passage import dump_details
from ctxstream.store.protocol import Addition, Change
from ctxstream.store.sqlite.columns import MAX_RUN_PASSAGES, index_text, pack
from ctxstream.store.sqlite.database import Db, as_json, insert_rows, scalar
from ctxstream.store.sqlite.schema import POSITION_BITS

Rows = defaultdict[str, list[tuple[Any, ...]]]
"""The rows to insert, by the start of their statement."""

INSERT_TERMS = "INSERT INTO terms (rowid, text)"
_INSERT_DOCUMENTS = "INSERT OR REPLACE INTO documents"


@dataclass(slots=True)
class _Session:
    id: int
    name: str
    next_position: int
    epoch: int
    updated_us: int


def commit(db: Db, changes: Sequence[Change]) -> None:
    """The number of statements does not grow with the passages, documents or sessions."""
    sessions = _sessions(db, {change.address.session for change in changes})
    rows: Rows = defaultdict(list)
    additions: list[tuple[_Session, Addition]] = []
    for change in changes:
        session = sessions[change.address.session]
        session.epoch += change.swaps_version
        rows["INSERT INTO dropped_versions"] += [(key,) for key in change.dropped_versions]
        if change.after is None:
            db.execute(
                "DELETE FROM documents WHERE session = ? AND name = ?",
                (session.id, change.address.document),
            )
            continue
        rows[_INSERT_DOCUMENTS].append(_document_row(session.id, change.after))
        session.updated_us = max(session.updated_us, change.after.newest.updated_us)
        additions += [(session, addition) for addition in change.additions]
    # Positions follow arrival, and uploads to several documents may be interleaved in a commit.
    for session, addition in sorted(additions, key=lambda pair: pair[1].arrived_us):
        _add(rows, session, addition)
    rows["INSERT OR REPLACE INTO sessions"] = [
        (s.id, s.name, s.next_position, s.epoch, s.updated_us) for s in sessions.values()
    ]
    rows[INSERT_TERMS].sort(key=itemgetter(0))  # FTS5 flushes whenever a rowid goes down
    for insert, some in rows.items():
        insert_rows(db, insert, some)


def interrupt_open_documents(db: Db) -> None:
    """At the start, mark each open version as partial: its uploads ended with the last server."""
    rows = []
    for session_id, name, record in db.execute(
        "SELECT session, name, record FROM documents WHERE open_since_us IS NOT NULL"
    ).fetchall():
        document = load_document(Address("", name), record)
        stopped = replace(document.newest, state="partial", reason="restart")
        rows.append(_document_row(session_id, document.with_version(stopped)))
    insert_rows(db, _INSERT_DOCUMENTS, rows)


def delete_session(db: Db, name: str) -> bool:
    """Hide the session by removing its name. maintenance.py clears its rows later."""
    db.execute("UPDATE sessions SET name = NULL WHERE name = ?", (name,))
    return bool(db.changes())


def _sessions(db: Db, names: set[str]) -> dict[str, _Session]:
    found = scalar(
        db,
        """SELECT json_group_array(json_array(id, name, next_position, epoch, updated_us))
           FROM sessions WHERE name IN (SELECT value FROM json_each(?))""",
        as_json(list(names)),
    )
    sessions = {row[1]: _Session(*row) for row in orjson.loads(found)}
    if new := sorted(names - sessions.keys()):
        insert = "INSERT INTO sessions (name, next_position, epoch, updated_us)"
        insert_rows(db, insert, [(name, 0, 0, 0) for name in new])
        return _sessions(db, names)
    return sessions


def _document_row(session_id: int, document: Document) -> tuple[Any, ...]:
    current, newest = document.current, document.newest
    return (
        session_id,
        document.address.document,
        current.key,
        document.pending and document.pending.key,
        current.state == "complete",
        newest.updated_us if newest.state == "open" else None,
        current.passages,
        sum(version.bytes for version in document.versions),
        dump_document(document),
    )


def _add(rows: Rows, session: _Session, addition: Addition) -> None:
    version, entries, position = addition.version, addition.entries, session.next_position
    session.next_position += len(entries)
    if session.next_position >= 1 << POSITION_BITS:
        raise TooLarge(
            "session_full", f"Session {session.name} has taken 4 billion passages. Use a new one."
        )
    first_id = session.id << POSITION_BITS | position
    passages, terms, links = (
        rows["INSERT INTO passages"],
        rows[INSERT_TERMS],
        rows["INSERT INTO links"],
    )
    for rowid, (passage, analysed, _, _) in enumerate(entries, first_id):
        passages.append((rowid, dump_details(passage), passage.content))
        terms.append((rowid, index_text(session.id, analysed)))
        if passage.link or passage.parent_link or passage.node_id:
            links.append((rowid, version, passage.link, passage.parent_link, passage.node_id))
    rows["INSERT INTO chunks"] += [(version, *pair) for pair in addition.digests.items()]
    for start in range(0, len(entries), MAX_RUN_PASSAGES):
        run = entries[start : start + MAX_RUN_PASSAGES]
        columns = pack(run, version, position + start, addition.arrived_us + start)
        rows["INSERT INTO runs"].append((first_id + start, version, len(run), columns))
