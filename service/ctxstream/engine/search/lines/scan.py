"""One search's pass over its candidates: it reads them, sifts their entries, and hands those on."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ctxstream.engine.scheduling import Scheduler
from ctxstream.engine.search.lines.given_fields import given_fields
from ctxstream.engine.search.lines.samples import Samples
from ctxstream.engine.search.lines.walk import Batch, PassageReader, Walk
from ctxstream.lines.blocks import Block, entries_of
from ctxstream.lines.entries import Syntax
from ctxstream.lines.found import EntryId
from ctxstream.lines.sieve import DateOrderNeeded, Matches, Sieve
from ctxstream.lines.timing import TIME_FIELDS, Given
from ctxstream.store.candidates import CANDIDATE, UNCOUNTED

_MAX_PASSAGES_ON_LOOP = 24
"""Sifting this many takes less time than a change of threads."""
_BATCHES_AT_ONCE = 2
"""Over all scans, so that they leave a store's readers and the threads to other requests."""

T = TypeVar("T")
Take = Callable[[Matches], None]
"""It may be called on another thread, but never on two at once."""


@dataclass(frozen=True, slots=True)
class ScanServices:
    scheduler: Scheduler
    samples: Samples
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_BATCHES_AT_ONCE))


class Scan:
    def __init__(
        self, services: ScanServices, reader: PassageReader, sieve: Sieve, keys: Iterable[str] = ()
    ) -> None:
        """`keys` are the fields that will be asked for besides those of the sieve."""
        self.reader = reader
        self.sieve = sieve
        self.gone = 0
        """See `Walk.gone`."""
        self._services = services
        self._keys = {*keys, *TIME_FIELDS, *(condition.key for condition in sieve.conditions)}

    async def run(self, rows: NDArray[Any], take: Take) -> None:
        """The newest go first, since they may be drafts that are about to be replaced."""
        walk = Walk(self.reader, rows, is_backward=True)
        while walk:
            if len(rows) <= _MAX_PASSAGES_ON_LOOP:
                await self.step(walk, take)
                continue
            async with self._services.turns:
                await self.step(walk, take)
            if walk:
                await self._services.scheduler.give_way()
        self.gone += walk.gone

    async def read_again(self, ids: set[EntryId], take: Take) -> None:
        def take_wanted(matches: Matches) -> None:
            passages, entries = matches.entries.passages, matches.entries
            places = zip(entries.owners.tolist(), entries.offsets.tolist(), strict=True)
            take(matches.only(np.array([(passages[n].id, at) in ids for n, at in places])))

        rows = [(*id, 0, UNCOUNTED) for id in sorted({id.passage for id in ids})]
        await self.run(np.array(rows, CANDIDATE), take_wanted)

    async def step(self, walk: Walk, take: Take) -> None:
        """Do the next batch. If this fails, `take` has been given nothing of it."""
        batch = await walk.read_batch()
        by_syntax: dict[Syntax, list[Block]] = defaultdict(list)
        for block in batch.blocks:
            origin = self.reader.origins[version := block[0].id.version]
            by_syntax[origin.syntax_of(block[0].passage)].append(block)
            if origin.is_from_earlier_release:
                self.sieve.unmarked_versions.add(version)
        found = [await self._sift(batch, blocks, syntax) for syntax, blocks in by_syntax.items()]
        for matches in found:
            if len(matches.entries):
                await _run(batch, partial(take, matches))
        walk.advance(batch)

    async def _sift(self, batch: Batch, blocks: list[Block], syntax: Syntax) -> Matches:
        passages = [stored for block in blocks for stored in block]
        given = await given_fields(self.reader.store, passages, self._keys)
        sifting = partial(self._matches, batch, blocks, syntax, given if any(given) else ())
        while True:
            try:
                return await _run(batch, sifting)
            except DateOrderNeeded as needed:
                for near in needed.passages:
                    settled = await self._services.samples.date_order(self.reader, near)
                    self.sieve.date_orders[near.id.version] = settled

    def _matches(self, batch: Batch, blocks: list[Block], syntax: Syntax, given: Given) -> Matches:
        entries = entries_of(blocks, syntax, self.reader.origins)
        so_far = np.cumsum([0, *(stored.id in batch.candidates for stored in entries.passages)])
        has_candidate = so_far[entries.last_owners + 1] > so_far[entries.owners]
        return self.sieve.sift(entries.only(has_candidate), given)


async def _run(batch: Batch, work: Callable[[], T]) -> T:
    return work() if batch.passages <= _MAX_PASSAGES_ON_LOOP else await asyncio.to_thread(work)
