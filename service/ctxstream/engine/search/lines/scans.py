"""Starts scans, and holds them to their time limit."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

from ctxstream.clock import now_us
from ctxstream.engine.scheduling import Scheduler
from ctxstream.engine.search.lines.samples import Samples
from ctxstream.engine.search.lines.scan import Scan, ScanServices
from ctxstream.engine.search.lines.walk import PassageReader
from ctxstream.engine.search.names import with_names_found
from ctxstream.engine.search.planning import Search
from ctxstream.errors import Unavailable
from ctxstream.lines.matching import EntryQuery
from ctxstream.lines.needed_words import with_words_of_phrases
from ctxstream.lines.sieve import Sieve
from ctxstream.model.document import Address
from ctxstream.store.candidates import Candidates, Wanted
from ctxstream.store.protocol import Store

T = TypeVar("T")

_ATTEMPTS = 3
"""A scan has no snapshot. It starts again if passages go meanwhile, and at last does without."""


class Opened(NamedTuple):
    candidates: Candidates
    scan: Scan


class Scans:
    def __init__(self, store: Store, scheduler: Scheduler, timeout_s: float) -> None:
        self.store = store
        self.samples = Samples(store)
        self._services = ScanServices(scheduler, self.samples)
        self._timeout_s = timeout_s

    def of(self, addresses: Mapping[int, Address], sieve: Sieve, keys: Iterable[str] = ()) -> Scan:
        return Scan(self._services, PassageReader(self.store, addresses), sieve, keys)

    async def open(self, search: Search, wanted: Wanted) -> Opened:
        """List the candidates, and make a scan with the search's query and conditions."""
        plan = await with_names_found(self.store, wanted.plan) if wanted.by_entry else wanted.plan
        if query := plan.query if wanted.by_entry else None:
            plan = replace(plan, query=with_words_of_phrases(query))
        candidates = await self.store.candidates(replace(wanted, plan=plan))
        sieve = Sieve(
            EntryQuery(query, candidates.ranked.statistics) if query else None,
            search.conditions,
            *search.bounds_us(now_us()),
        )
        keys = filter(None, [search.plan.order.meta_key])
        return Opened(candidates, self.of(candidates.addresses, sieve, keys))

    async def run(
        self, search: Search, wanted: Wanted, work: Callable[[Opened], Awaitable[T]]
    ) -> T:
        try:
            async with asyncio.timeout(self._timeout_s):
                for _ in range(_ATTEMPTS):
                    opened = await self.open(search, wanted)
                    result = await work(opened)
                    if not opened.scan.gone:
                        break
                return result
        except TimeoutError:
            raise Unavailable(
                "search_timeout",
                "The scan ran past limits.scan_timeout_s. Add a rare word, or name the documents.",
            ) from None
