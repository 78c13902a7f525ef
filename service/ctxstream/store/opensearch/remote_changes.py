"""Polling for what other front ends have changed in the sessions that this one watches."""

from collections.abc import Mapping
from typing import NamedTuple

from ctxstream.model.document import Address, Document
from ctxstream.store.opensearch.cluster import Cluster
from ctxstream.store.opensearch.records import read_documents
from ctxstream.store.opensearch.views import CHECKSUM, Summary, View, Views


class _Seen(NamedTuple):
    """A session as of the last poll, and the time since which the caller has followed it."""

    since_us: int
    view: View


class RemoteChanges:
    def __init__(self, cluster: Cluster, views: Views, front_end_id: str) -> None:
        self._cluster = cluster
        self._views = views
        self._front_end_id = front_end_id
        self._seen: dict[str, _Seen] = {}

    async def poll(self, sessions: Mapping[str, int]) -> dict[str, list[Document]]:
        """See `Store.changed_elsewhere`."""
        checksums = await self._checksums(list(sessions))
        seen, changed = {}, {}
        for session, since_us in sessions.items():
            last = self._seen.get(session)
            old = last.view if last and last.since_us == since_us else None
            if old and old.checksum == checksums.get(session, 0):
                seen[session] = _Seen(since_us, old)
                continue
            new = await self._views.of(session)
            seen[session] = _Seen(since_us, new)
            rows = self._changed_by_others(old, new) if old else self._updated_since(since_us, new)
            if rows or not old or (old.key and old.key != new.key):
                changed[session] = await self._documents(session, rows)
        self._seen = seen  # only now, so that a call that fails loses nothing
        return changed

    async def _documents(self, session: str, rows: list[Summary]) -> list[Document]:
        """Watches know what this front end wrote, and the next poll brings what is newer."""
        times = {
            Address(session, row.name): row.updated_us
            for row in rows
            if self._is_foreign(row.write_ids[-1])
        }
        found = await read_documents(self._cluster, list(times))
        return [each for each in found.values() if each.newest.updated_us == times[each.address]]

    def _updated_since(self, since_us: int, view: View) -> list[Summary]:
        return [row for row in view.documents if row.updated_us >= since_us]

    def _changed_by_others(self, old: View, new: View) -> list[Summary]:
        changed = []
        for id, row in new.rows.items():
            known = old.rows.get(id)
            if row is not known and row.session_key == new.key:
                write_ids = set(row.write_ids).difference(known.write_ids if known else ())
                if any(map(self._is_foreign, write_ids)):
                    changed.append(row)
        return changed

    def _is_foreign(self, write_id: str) -> bool:
        return not write_id.startswith(self._front_end_id)

    async def _checksums(self, sessions: list[str]) -> dict[str, int]:
        """Each session's checksum, in one request however many sessions are watched."""
        if not sessions:
            return {}
        body = {
            "size": 0,
            "query": {"terms": {"session": sessions}},
            "aggs": {
                "each": {"terms": {"field": "session", "size": len(sessions)}, "aggs": CHECKSUM}
            },
        }
        reply = await self._cluster.search(self._cluster.records, sessions, body)
        buckets = reply["aggregations"]["each"]["buckets"]
        return {bucket["key"]: int(bucket["checksum"]["value"]) for bucket in buckets}
