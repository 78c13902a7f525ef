"""Turning a commit's changes into rows, and the other writes to sessions and documents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from ctxstream.errors import TooLarge
from ctxstream.model.document import Address, Document, dump_document, load_document
from ctxstream.model.passage import dump_details
from ctxstream.store.protocol import Addition, Change, Entry
from ctxstream.store.sqlite.columns import MAX_RUN_PASSAGES, pack
from ctxstream.store.sqlite.database import Db, as_json, insert_rows, scalar
from ctxstream.store.sqlite.removal import remove_passages
from ctxstream.store.sqlite.schema import POSITION_BITS
from ctxstream.store.sqlite.view_cache import Swap

Rows = defaultdict[str, list[tuple[Any, ...]]]
"""The rows to insert, by the start of their statement."""

_INSERT_DOCUMENTS = "INSERT INTO documents"
_INSERT_SESSIONS = "INSERT INTO sessions (id, next_position, epoch, updated_us)"

# Unlike REPLACE, an update leaves alone the indexes of the columns that it does not set.
_ON_CONFLICT = {
    _INSERT_DOCUMENTS: """ON CONFLICT DO UPDATE SET
        version = excluded.version, pending = excluded.pending, is_complete = excluded.is_complete,
        open_since_us = excluded.open_since_us, passages = excluded.passages,
        bytes = excluded.bytes, record = excluded.record, spool_bytes = excluded.spool_bytes""",
    _INSERT_SESSIONS: """ON CONFLICT DO UPDATE SET next_position = excluded.next_position,
        epoch = excluded.epoch, updated_us = excluded.updated_us""",
}


@dataclass(slots=True)
class WrittenSession:
    """A session's row after a commit, and what that commit did to it."""

    id: int
    name: str
    next_position: int
    epoch: int
    updated_us: int
    entries: list[Entry] = field(default_factory=list)
    """The new ones, which end at `next_position`."""
    swap: Swap | None = None
    """Set if the commit began the epoch."""
    ended_versions: int = 0


def commit(db: Db, changes: Sequence[Change]) -> list[WrittenSession]:
    """The number of statements does not grow with the passages, documents or sessions."""
    sessions = _sessions(db, {change.address.session for change in changes})
    rows: Rows = defaultdict(list)
    additions: defaultdict[str, list[Addition]] = defaultdict(list)
    for change in changes:
        session = sessions[change.address.session]
        if dropped := change.dropped_versions:
            rows["INSERT INTO dropped_versions"] += [(key,) for key in dropped]
            _swap_of(session).dropped.update(dropped)
        if change.swaps_version and change.after:
            _swap_of(session).made_current.add(change.after.current.key)
        if change.removed_rows:
            remove_passages(db, change.removed_rows)
            _swap_of(session).removed.update(change.removed_rows)
        rows["INSERT OR IGNORE INTO spent_spools"] += [(key,) for key in change.spent_spools]
        if change.after is None:
            db.execute(
                "DELETE FROM documents WHERE session = ? AND name = ?",
                (session.id, change.address.document),
            )
            continue
        rows[_INSERT_DOCUMENTS].append(_document_row(session.id, change.after))
        session.updated_us = max(session.updated_us, change.after.newest.updated_us)
        session.ended_versions += change.after.newest.state != "open"
        additions[session.name] += change.additions
    for name, added in additions.items():
        # Positions follow arrival, and uploads to several documents may be interleaved in a commit.
        added.sort(key=lambda addition: addition.arrived_us)
        for addition in added:
            _add(rows, sessions[name], addition)
        if sessions[name].entries:
            rows["INSERT INTO runs"] += _runs(sessions[name], added)
    rows[_INSERT_SESSIONS] = [
        (s.id, s.next_position, s.epoch, s.updated_us) for s in sessions.values()
    ]
    for insert, some in rows.items():
        insert_rows(db, insert, some, _ON_CONFLICT.get(insert, ""))
    return list(sessions.values())


def _swap_of(session: WrittenSession) -> Swap:
    """The first call in a commit begins an epoch."""
    if session.swap is None:
        session.swap, session.epoch = Swap(set(), set(), set()), session.epoch + 1
    return session.swap


def interrupt_open_documents(db: Db) -> None:
    """At the start, mark each open version as partial: its uploads ended with the last server."""
    rows = []
    for session_id, name, record in db.execute(
        "SELECT session, name, record FROM documents WHERE open_since_us IS NOT NULL"
    ).fetchall():
        document = load_document(Address("", name), record)
        if document.newest.awaits_only_parsing:  # the engine finishes what is long abandoned
            sql = "UPDATE documents SET open_since_us = 0 WHERE session = ? AND name = ?"
            db.execute(sql, (session_id, name))
            continue
        stopped = replace(document.newest, state="partial", reason="restart")
        rows.append(_document_row(session_id, document.with_version(stopped)))
    insert_rows(db, _INSERT_DOCUMENTS, rows, _ON_CONFLICT[_INSERT_DOCUMENTS])


def delete_session(db: Db, name: str) -> int | None:
    """Hide the session by removing its name, and return its id. Its rows are cleared later."""
    found: int | None = scalar(
        db, "UPDATE sessions SET name = NULL WHERE name = ? RETURNING id", name
    )
    return found


def _sessions(db: Db, names: set[str]) -> dict[str, WrittenSession]:
    found = scalar(
        db,
        """SELECT json_group_array(json_array(id, name, next_position, epoch, updated_us))
           FROM sessions WHERE name IN (SELECT value FROM json_each(?))""",
        as_json(list(names)),
    )
    sessions = {row[1]: WrittenSession(*row) for row in orjson.loads(found)}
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
        sum(version.quota_bytes for version in document.versions),
        dump_document(document),
        newest.spool_bytes,
    )


def _add(rows: Rows, session: WrittenSession, addition: Addition) -> None:
    version, entries, position = addition.version, addition.entries, session.next_position
    session.next_position += len(entries)
    if session.next_position >= 1 << POSITION_BITS:
        raise TooLarge(
            "session_full", f"Session {session.name} has taken 4 billion passages. Use a new one."
        )
    first_id = session.id << POSITION_BITS | position
    session.entries += entries
    passages, links = rows["INSERT INTO passages"], rows["INSERT INTO links"]
    for rowid, entry in enumerate(entries, first_id):
        passage = entry.passage
        passages.append((rowid, dump_details(passage), passage.content))
        if passage.link or passage.parent_link or passage.node_id:
            links.append((rowid, version, passage.link, passage.parent_link, passage.node_id))
    rows["INSERT INTO chunks"] += [(version, *pair) for pair in addition.digests.items()]
    rows["INSERT INTO pieces"] += [(version, p.id, p.is_text, p.data) for p in addition.pieces]


def _runs(session: WrittenSession, additions: list[Addition]) -> Iterator[tuple[Any, ...]]:
    """All of a commit's runs are packed at once, since most may have only a few passages."""
    position = session.next_position - len(session.entries)
    versions: list[int] = []
    arrivals_us: list[int] = []
    for each in additions:
        versions += [each.version] * len(each.entries)
        arrivals_us += range(each.arrived_us, each.arrived_us + len(each.entries))
    columns, end = pack(session.entries, position, versions, arrivals_us), 0
    first_id = session.id << POSITION_BITS | position
    for each in additions:
        first, end = end, end + len(each.entries)
        for start in range(first, end, MAX_RUN_PASSAGES):
            run = columns[start : min(start + MAX_RUN_PASSAGES, end)]
            yield first_id + start, each.version, len(run), run.tobytes()
