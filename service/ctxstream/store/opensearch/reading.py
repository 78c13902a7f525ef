"""Reading passages by their place or their node, and a version's digests and pieces."""

import asyncio
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from operator import attrgetter

from ctxstream.model.chunk import Piece
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.store.opensearch.clauses import (
    all_of,
    any_of,
    none_of,
    passages_in,
    rows_in,
    term,
    within,
)
from ctxstream.store.opensearch.cluster import Cluster, Json
from ctxstream.store.opensearch.filter_hashes import id_tag, pointer_tags, tag
from ctxstream.store.opensearch.queries import tagged
from ctxstream.store.opensearch.records import ROW_NUMBER, lanes_of, spool_key
from ctxstream.store.opensearch.rows import BY_ARRIVAL, WITHOUT_TERMS, passage_of, piece_of
from ctxstream.store.opensearch.views import View
from ctxstream.store.protocol import LinkField

_PAGE_PASSAGES = 512
_MAX_PIECES = 64
_BY_ID = ["place", "part"]
_BACKWARD = [{"place": "desc"}, {"part": "desc"}]


@dataclass(frozen=True, slots=True)
class VersionReader:
    """Reads the rows of one version that count in `view`."""

    cluster: Cluster
    view: View
    version: int

    async def around(self, wanted: PassageId, before: int, after: int) -> list[StoredPassage]:
        earlier, later = await asyncio.gather(
            self._searchable(_beside(wanted, "lt", "lt"), _BACKWARD, before),
            self.onward(wanted, after + 1),
        )
        return earlier[::-1] + later if later and later[0].id == wanted else []

    async def onward(
        self, start: PassageId, limit: int, only_pointers: bool = False
    ) -> list[StoredPassage]:
        wanted = [_beside(start, "gt", "gte"), *[tagged(pointer_tags(""))] * only_pointers]
        return await self._searchable(all_of(*wanted), _BY_ID, limit)

    async def linked(
        self,
        by: LinkField,
        values: Collection[str],
        limit: int,
        from_place: int,
        is_backward: bool,
        with_unlisted: bool,
    ) -> list[StoredPassage]:
        tags = tagged(tag(by, value, self.version) for value in values)
        wanted = all_of(tags, within("place", **{"lte" if is_backward else "gte": from_place}))
        return await self._searchable(
            wanted, _BACKWARD if is_backward else _BY_ID, limit, with_unlisted
        )

    async def export(self) -> AsyncIterator[list[StoredPassage]]:
        async for rows in self.rows({"exists": {"field": "arrived_us"}}, with_blank=True):
            yield [self.passage(row) for row in rows]

    async def rows(
        self,
        wanted: Json | None = None,
        order: object = BY_ARRIVAL,
        limit: int = 2**63,
        with_blank: bool = False,
    ) -> AsyncIterator[list[Json]]:
        if (owner := self.view.owners.get(self.version)) is None:
            return
        lanes = [lane for lane in owner.lanes if lane.version == self.version]
        counted = (rows_in if with_blank else passages_in)(lanes, [owner.session_key])
        query = all_of(counted, wanted or {"match_all": {}})
        body = {"query": query, "sort": order, "size": _PAGE_PASSAGES, "seq_no_primary_term": True}
        body["_source"] = WITHOUT_TERMS
        cluster = self.cluster
        async for page in cluster.pages(cluster.passages, [self.view.session], body, limit):
            yield page

    def passage(self, row: Json) -> StoredPassage:
        return passage_of(row["_source"], self.view.session, self.view.owners[self.version].name)

    async def _searchable(
        self, wanted: Json, order: object, limit: int, with_blank: bool = False
    ) -> list[StoredPassage]:
        owner = self.view.owners.get(self.version)
        if owner is None or owner.current != self.version:
            return []
        pages = self.rows(wanted, order, limit, with_blank)
        return [self.passage(row) async for rows in pages for row in rows]


def _beside(id: PassageId, side: str, or_at: str) -> Json:
    same_place = all_of(term("place", id.place), within("part", **{or_at: id.part}))
    return any_of(within("place", **{side: id.place}), same_place)


async def named(
    cluster: Cluster, view: View, node_ids: Collection[str], limit: int
) -> list[StoredPassage]:
    tags = tagged(tag("node_id", each) for each in node_ids)
    return await _current(cluster, view, tags, limit)


async def with_ids(cluster: Cluster, view: View, ids: Collection[PassageId]) -> list[StoredPassage]:
    wanted = all_of(tagged(map(id_tag, ids)), none_of(term("is_blank", True)))
    return sorted(await _current(cluster, view, wanted, len(ids)), key=attrgetter("id"))


async def _current(cluster: Cluster, view: View, wanted: Json, limit: int) -> list[StoredPassage]:
    """Passages of any of the session's current versions, unlisted ones too."""
    if not view.key:
        return []
    body = {"query": all_of(view.searchable_rows, wanted), "sort": [ROW_NUMBER]}
    pages = cluster.pages(
        cluster.passages, [view.session], body | {"_source": WITHOUT_TERMS}, limit
    )
    sources = [row["_source"] async for page in pages for row in page]
    return [passage_of(each, view.session, view.owners[each["version"]].name) for each in sources]


async def pieces(
    cluster: Cluster, view: View, version: int, first_id: int, min_bytes: int
) -> list[Piece]:
    """The first request takes one piece, to learn how many the next may take."""
    reader = VersionReader(cluster, view, spool_key(version))
    found: list[Piece] = []
    for count in (1, _MAX_PIECES):
        count = min(count, min_bytes // max(len(found[0].data), 1)) if found else count
        pages = reader.rows(within("place", gte=first_id), ["place"], count, with_blank=True)
        found += [piece_of(row["_source"]) async for rows in pages for row in rows]
        if not found:
            break
        first_id = found[-1].id + 1
    return found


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
