"""The rows of the records index: session rows, documents' records and tombstones."""

import hashlib
import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import xxhash

from ctxstream.model.document import Address, Document, dump_document, load_document
from ctxstream.store.opensearch.cluster import PAGE_ROWS, Cluster, Json, Revision, action

ROW_NUMBER = "mark"
"""The stored name of the field that holds a row's number, in the passages index."""

_WRITE_IDS_KEPT = 32


class Lane(NamedTuple):
    """`size` rows of one version, written by one front end, numbered consecutively from `first`.

    `first` is random, so front ends never overwrite each other's rows. A row whose number is `end`
    or more belongs to a commit that has not happened.
    """

    version: int
    first: int
    size: int = 0

    @property
    def end(self) -> int:
        return self.first + self.size


class Hole(NamedTuple):
    """The rows from `first` up to `end`, which were removed at `removed_us` or before."""

    first: int
    end: int
    removed_us: int


def spool_key(version: int) -> int:
    """What stands for the version in the lanes and rows of its spool."""
    return -version


def new_lane(version: int) -> Lane:
    return Lane(version, random_row_number())


def random_row_number() -> int:
    return secrets.randbits(62)


@dataclass(frozen=True, slots=True)
class Bookkeeping:
    """This store's own part of a record. The engine carries it as `Document.revision`."""

    session_key: str
    revision: Revision | None = None
    """None if the record has no row yet."""
    lanes: list[Lane] = field(default_factory=list)
    write_ids: list[str] = field(default_factory=list)
    """The latest ones, oldest first. They tell a front end whether its own write was applied."""
    holes: list[Hole] = field(default_factory=list)
    """In ascending order, with no overlap."""


def _session_row_id(session: str) -> str:
    return f"session.{session}"


def record_id(session_key: str, name: str) -> str:
    return f"{session_key}.{hashlib.blake2b(name.encode(), digest_size=16).hexdigest()}"


def lanes_of(source: Json) -> list[Lane]:
    return [Lane(*lane) for lane in source["lanes"]]


def holes_of(source: Json) -> list[Hole]:
    return [Hole(*hole) for hole in source.get("holes", ())]


def bookkeeping_of(row: Json) -> Bookkeeping:
    source = row["_source"]
    key, writes = source["session_key"], source["writes"]
    return Bookkeeping(key, Revision.of(row), lanes_of(source), writes, holes_of(source))


def bookkeeping_in(document: Document) -> Bookkeeping:
    assert isinstance(document.revision, Bookkeeping), "the document was not read from this store"
    return document.revision


def document_of(row: Json) -> Document | None:
    if (source := row["_source"])["kind"] != "document":
        return None
    address = Address(source["session"], source["name"])
    return load_document(address, source["record"], bookkeeping_of(row))


def record_source(
    address: Address, document: Document | None, bookkeeping: Bookkeeping, now_us: int
) -> Json:
    """The record's row. For a deleted document it is a tombstone, which fails any late write."""
    source = {
        "kind": "tombstone",
        "session": address.session,
        "session_key": bookkeeping.session_key,
        "name": address.document,
        "lanes": [tuple(lane) for lane in bookkeeping.lanes],
        "holes": [tuple(hole) for hole in bookkeeping.holes],
        "writes": bookkeeping.write_ids[-_WRITE_IDS_KEPT:],
        "stamp": _stamp(bookkeeping.write_ids[-1]),
        "updated_us": now_us,
    }
    if document is None:
        return source
    current, newest = document.current, document.newest
    return source | {
        "kind": "document",
        "record": dump_document(document),
        "current": current.key,
        "updated_us": newest.updated_us,
        "open_since_us": newest.updated_us if newest.state == "open" else None,
        "passages": current.passages,
        "bytes": sum(version.quota_bytes for version in document.versions),
        "spool_bytes": newest.spool_bytes,
        "unfinished": int(current.state != "complete"),
    }


def _stamp(text: str) -> int:
    """A 28-bit hash, small enough that OpenSearch, which adds in doubles, sums stamps exactly."""
    return xxhash.xxh32_intdigest(text.encode()) >> 4


async def session_keys(cluster: Cluster, sessions: Iterable[str]) -> dict[str, str]:
    """By name, the key of each of these sessions that exists."""
    rows = await cluster.get([(_session_row_id(session), session) for session in set(sessions)])
    return {row["_source"]["session"]: row["_source"]["session_key"] for row in rows if row}


async def make_sessions(cluster: Cluster, updated_us: Mapping[str, int]) -> dict[str, str]:
    """Create those of the sessions in `updated_us` that are missing. Returns the keys of all."""
    keys = await session_keys(cluster, updated_us)
    while missing := updated_us.keys() - keys.keys():
        await cluster.bulk(
            _new_session_row(cluster, session, updated_us[session]) for session in missing
        )
        keys |= await session_keys(cluster, missing)
    return keys


def _new_session_row(cluster: Cluster, session: str, updated_us: int) -> bytes:
    key = secrets.token_hex(8)
    row = {"kind": "session", "session": session, "session_key": key, "stamp": _stamp(key)}
    row["updated_us"] = updated_us
    return action("create", cluster.records, _session_row_id(session), session, row)


def touch_session(cluster: Cluster, session: str, updated_us: int) -> bytes:
    """The bulk action that moves the session's time of last change forward."""
    source = "if (ctx._source.updated_us < params.value) { ctx._source.updated_us = params.value }"
    return _update_session_row(cluster, session, f"{source} else {{ ctx.op = 'none' }}", updated_us)


def remove_session(cluster: Cluster, session: str, key: str) -> bytes:
    """The bulk action that deletes the session row, if it still has this key."""
    source = "ctx.op = ctx._source.session_key == params.value ? 'delete' : 'none'"
    return _update_session_row(cluster, session, source, key)


def _update_session_row(cluster: Cluster, session: str, source: str, value: object) -> bytes:
    script = {"script": {"source": source, "params": {"value": value}}}
    return action("update", cluster.records, _session_row_id(session), session, script)


async def read_documents(
    cluster: Cluster, addresses: Collection[Address]
) -> dict[Address, Document]:
    """Uses a search, not a real-time get, so that a receipt counts only searchable passages."""
    keys = await session_keys(cluster, (address.session for address in addresses))
    ids = [record_id(keys[session], name) for session, name in addresses if session in keys]
    found = []
    for start in range(0, len(ids), PAGE_ROWS):
        some = ids[start : start + PAGE_ROWS]
        body = {"query": {"ids": {"values": some}}, "size": len(some), "seq_no_primary_term": True}
        found += (await cluster.search(cluster.records, keys, body))["hits"]["hits"]
    return {document.address: document for document in map(document_of, found) if document}
