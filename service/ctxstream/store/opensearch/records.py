"""The rows of the records index: a head for each session, and a record for each document.

A session's rows carry its random key. Removing the head hides them all at once, and a later
session of the same name has another key.
"""

import hashlib
import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import xxhash

from ctxstream.model.document import Address, Document, dump_document, load_document
from ctxstream.store.opensearch.cluster import PAGE_ROWS, Cluster, Json, Revision, action

_WRITES_KEPT = 32


class Lane(NamedTuple):
    """Rows of one version that one front end wrote, numbered on from a random `first` mark.

    No other front end writes there, so rivals never overwrite each other, and a row past
    `size` is one whose commit has not happened.
    """

    version: int
    first: int
    size: int = 0

    @property
    def end(self) -> int:
        return self.first + self.size


def new_lane(version: int) -> Lane:
    return Lane(version, secrets.randbits(62))


@dataclass(frozen=True, slots=True)
class Record:
    """What this store keeps beside a document. It travels as the document's `revision`."""

    session_key: str
    at: Revision | None = None
    lanes: list[Lane] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    """The names of the latest writes, oldest first, by which a front end knows its own."""


def head_id(session: str) -> str:
    return f"session.{session}"


def record_id(session_key: str, name: str) -> str:
    return f"{session_key}.{hashlib.blake2b(name.encode(), digest_size=16).hexdigest()}"


def lanes_of(source: Json) -> list[Lane]:
    return [Lane(*lane) for lane in source["lanes"]]


def record_of(row: Json) -> Record:
    source = row["_source"]
    return Record(source["session_key"], Revision.of(row), lanes_of(source), source["writes"])


def record_in(document: Document) -> Record:
    assert isinstance(document.revision, Record), "the document was not read from this store"
    return document.revision


def document_of(row: Json) -> Document | None:
    if (source := row["_source"])["kind"] != "document":
        return None
    address = Address(source["session"], source["name"])
    return load_document(address, source["record"], record_of(row))


def record_source(address: Address, document: Document | None, record: Record, now_us: int) -> Json:
    """A deleted document leaves a tombstone, so that a write still on its way cannot revive it."""
    source = {
        "kind": "tombstone",
        "session": address.session,
        "session_key": record.session_key,
        "name": address.document,
        "lanes": [tuple(lane) for lane in record.lanes],
        "writes": record.writes[-_WRITES_KEPT:],
        "stamp": _stamp(record.writes[-1]),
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
        "bytes": sum(version.bytes for version in document.versions),
        "unfinished": int(current.state != "complete"),
    }


def _stamp(text: str) -> int:
    """Small enough that OpenSearch, which adds in doubles, sums a session's stamps exactly."""
    return xxhash.xxh32_intdigest(text.encode()) >> 4


async def session_keys(cluster: Cluster, sessions: Iterable[str]) -> dict[str, str]:
    heads = await cluster.get([(head_id(session), session) for session in set(sessions)])
    return {h["_source"]["session"]: h["_source"]["session_key"] for h in heads if h}


async def make_sessions(cluster: Cluster, updated_us: Mapping[str, int]) -> dict[str, str]:
    """The keys of these sessions, of which the missing ones are made."""
    keys = await session_keys(cluster, updated_us)
    while missing := updated_us.keys() - keys.keys():
        await cluster.bulk(_new_head(cluster, session, updated_us[session]) for session in missing)
        keys |= await session_keys(cluster, missing)
    return keys


def _new_head(cluster: Cluster, session: str, updated_us: int) -> bytes:
    key = secrets.token_hex(8)
    head = {"kind": "session", "session": session, "session_key": key, "stamp": _stamp(key)}
    head["updated_us"] = updated_us
    return action("create", cluster.records, head_id(session), session, head)


def touch_head(cluster: Cluster, session: str, updated_us: int) -> bytes:
    source = "if (ctx._source.updated_us < params.value) { ctx._source.updated_us = params.value }"
    return _update_head(cluster, session, f"{source} else {{ ctx.op = 'none' }}", updated_us)


def remove_head(cluster: Cluster, session: str, key: str) -> bytes:
    source = "ctx.op = ctx._source.session_key == params.value ? 'delete' : 'none'"
    return _update_head(cluster, session, source, key)


def _update_head(cluster: Cluster, session: str, source: str, value: object) -> bytes:
    script = {"script": {"source": source, "params": {"value": value}}}
    return action("update", cluster.records, head_id(session), session, script)


async def read_documents(
    cluster: Cluster, addresses: Collection[Address]
) -> dict[Address, Document]:
    """By a search, not a get, so that whatever a receipt counts is searchable by then."""
    keys = await session_keys(cluster, (address.session for address in addresses))
    ids = [record_id(keys[session], name) for session, name in addresses if session in keys]
    found = []
    for start in range(0, len(ids), PAGE_ROWS):
        some = ids[start : start + PAGE_ROWS]
        body = {"query": {"ids": {"values": some}}, "size": len(some), "seq_no_primary_term": True}
        found += (await cluster.search(cluster.records, keys, body))["hits"]["hits"]
    return {document.address: document for document in map(document_of, found) if document}
