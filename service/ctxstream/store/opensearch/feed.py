"""What other front ends have changed in the sessions that this one watches."""

from collections.abc import Mapping
from typing import NamedTuple

from ctxstream.model.document import Address, Document
from ctxstream.store.opensearch.cluster import Cluster
from ctxstream.store.opensearch.records import read_documents
from ctxstream.store.opensearch.views import STAMPS, Summary, View, Views


class _Seen(NamedTuple):
    since_us: int
    view: View


class Feed:
    def __init__(self, cluster: Cluster, views: Views, author: str) -> None:
        self._cluster = cluster
        self._views = views
        self._author = author
        self._seen: dict[str, _Seen] = {}

    async def changes(self, sessions: Mapping[str, int]) -> dict[str, list[Document]]:
        stamps = await self._stamps(list(sessions))
        seen, changed = {}, {}
        for session, since_us in sessions.items():
            last = self._seen.get(session)
            old = last.view if last and last.since_us == since_us else None
            if old and old.stamps == stamps.get(session, 0):
                seen[session] = _Seen(since_us, old)
                continue
            new = await self._views.of(session)
            seen[session] = _Seen(since_us, new)
            rows = self._news(old, new) if old else self._since(since_us, new)
            if rows or not old or (old.key and old.key != new.key):
                # Where this front end wrote last, it has told its watchers itself.
                names = [Address(session, r.name) for r in rows if self._is_foreign(r.writes[-1])]
                changed[session] = list((await read_documents(self._cluster, names)).values())
        self._seen = seen  # only now, so that a call that fails loses nothing
        return changed

    def _since(self, since_us: int, view: View) -> list[Summary]:
        return [row for row in view.documents if row.updated_us >= since_us]

    def _news(self, old: View, new: View) -> list[Summary]:
        news = []
        for id, row in new.rows.items():
            known = old.rows.get(id)
            if row is not known and row.session_key == new.key:
                writes = set(row.writes).difference(known.writes if known else ())
                if any(map(self._is_foreign, writes)):
                    news.append(row)
        return news

    def _is_foreign(self, write: str) -> bool:
        return not write.startswith(self._author)

    async def _stamps(self, sessions: list[str]) -> dict[str, int]:
        """One request, however many sessions are watched."""
        if not sessions:
            return {}
        body = {
            "size": 0,
            "query": {"terms": {"session": sessions}},
            "aggs": {
                "each": {"terms": {"field": "session", "size": len(sessions)}, "aggs": STAMPS}
            },
        }
        reply = await self._cluster.search(self._cluster.records, sessions, body)
        buckets = reply["aggregations"]["each"]["buckets"]
        return {bucket["key"]: int(bucket["stamps"]["value"]) for bucket in buckets}
