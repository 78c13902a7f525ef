"""Reading the passages and digests of one version."""

import asyncio
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass

from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.store.opensearch.clauses import all_of, any_of, passages_in, term, within
from ctxstream.store.opensearch.cluster import Cluster, Json
from ctxstream.store.opensearch.filter_hashes import tag
from ctxstream.store.opensearch.queries import tagged
from ctxstream.store.opensearch.records import ROW_NUMBER, lanes_of
from ctxstream.store.opensearch.rows import BY_ARRIVAL, WITHOUT_TERMS, passage_of
from ctxstream.store.opensearch.views import View
from ctxstream.store.protocol import LinkField

_PAGE_PASSAGES = 256


@dataclass(frozen=True, slots=True)
class VersionReader:
    """Reads the rows of one version that count in `view`."""

    cluster: Cluster
    view: View
    version: int

    async def around(self, wanted: PassageId, before: int, after: int) -> list[StoredPassage]:
        def beside(side: str, or_at: str) -> Json:
            same_place = all_of(term("place", wanted.place), within("part", **{or_at: wanted.part}))
            return any_of(within("place", **{side: wanted.place}), same_place)

        earlier, later = await asyncio.gather(
            self._searchable(beside("lt", "lt"), [{"place": "desc"}, {"part": "desc"}], before),
            self._searchable(beside("gt", "gte"), ["place", "part"], after + 1),
        )
        return earlier[::-1] + later if later and later[0].id == wanted else []

    async def linked(
        self, by: LinkField, values: Collection[str], limit: int
    ) -> list[StoredPassage]:
        wanted = tagged(tag(by, value, self.version) for value in values)
        return await self._searchable(wanted, BY_ARRIVAL, limit)

    async def export(self) -> AsyncIterator[list[StoredPassage]]:
        async for rows in self.rows():
            yield [self.passage(row) for row in rows]

    async def rows(
        self, wanted: Json | None = None, order: object = BY_ARRIVAL, limit: int = 2**63
    ) -> AsyncIterator[list[Json]]:
        if (owner := self.view.owners.get(self.version)) is None:
            return
        lanes = [lane for lane in owner.lanes if lane.version == self.version]
        query = all_of(passages_in(lanes, [owner.session_key]), wanted or {"match_all": {}})
        body = {"query": query, "sort": order, "size": _PAGE_PASSAGES, "seq_no_primary_term": True}
        body["_source"] = WITHOUT_TERMS
        cluster = self.cluster
        async for page in cluster.pages(cluster.passages, [self.view.session], body, limit):
            yield page

    def passage(self, row: Json) -> StoredPassage:
        return passage_of(row["_source"], self.view.session, self.view.owners[self.version].name)

    async def _searchable(self, wanted: Json, order: object, limit: int) -> list[StoredPassage]:
        owner = self.view.owners.get(self.version)
        if owner is None or owner.current != self.version:
            return []
        return [self.passage(row) async for rows in self.rows(wanted, order, limit) for row in rows]


async def digests(
    cluster: Cluster, session: str, version: int, ids: Collection[int]
) -> dict[int, int]:
    """Failed commits may have left rows for the same chunks, so only rows in a lane are used."""
    query = all_of(
        term("version", version), {"terms": {"place": list(ids)}}, {"exists": {"field": "digest"}}
    )
    body = {
        "query": query,
        "sort": [ROW_NUMBER],
        "_source": ["record", ROW_NUMBER, "place", "digest"],
    }
    pages = cluster.pages(cluster.passages, [session], body)
    rows = [row["_source"] async for page in pages for row in page]
    records = await cluster.get([(id, session) for id in {row["record"] for row in rows}])
    lanes = [lane for record in records if record for lane in lanes_of(record["_source"])]
    return {
        row["place"]: row["digest"]
        for row in rows
        if any(lane.first <= row[ROW_NUMBER] < lane.end for lane in lanes)
    }
