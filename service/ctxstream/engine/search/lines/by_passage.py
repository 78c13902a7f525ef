"""A search by passage with `where`, `since`, `until` or `order=time`, which are about entries."""

import asyncio
from collections.abc import Collection
from dataclasses import replace

from ctxstream.engine.search.lines.notes import notes_on
from ctxstream.engine.search.lines.scans import Opened, Scans
from ctxstream.engine.search.planning import Search
from ctxstream.lines.passage_times import PassageTimes
from ctxstream.model.passage import PassageId
from ctxstream.ranking.filters import HasId
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.store.candidates import Wanted, candidate_ids


async def rank_passages(scans: Scans, search: Search, plan: Plan) -> Ranked:
    """As the store ranks the plan, among the passages with an entry that the search admits."""

    async def rank(opened: Opened) -> Ranked:
        (candidates, scan), times = opened, PassageTimes()
        await scan.run(candidates.rows, times.add)
        ids = await asyncio.to_thread(times.in_order, candidate_ids(candidates.rows))
        notes = notes_on(search, scan)
        if search.options.order != "time":
            return replace(await scans.store.rank(_among(plan, ids)), notes=notes)
        page = {id: row for row, id in enumerate(ids[plan.offset : plan.offset + plan.limit])}
        ranked = await scans.store.rank(replace(_among(plan, page), offset=0))
        hits = sorted(ranked.hits, key=lambda hit: page[hit.stored.id])
        return replace(ranked, hits=hits, matches=len(ids), notes=notes)

    return await scans.run(search, Wanted(plan), rank)


def _among(plan: Plan, ids: Collection[PassageId]) -> Plan:
    return replace(plan, filters=(HasId(frozenset(ids)), *plan.filters))
