"""Reads a scan's candidates in batches, each with the neighbours that its entries run into."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.lines.blocks import Block, Origin, Origins, blocks_of
from ctxstream.model.document import Address
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.store.candidates import candidate_ids
from ctxstream.store.protocol import Store

_CANDIDATES_A_BATCH = 600
_MAX_PASSAGES_A_BATCH = 4000


class PassageReader:
    """Reads the passages of some versions, which may be in several sessions."""

    def __init__(self, store: Store, addresses: Mapping[int, Address]) -> None:
        self.store = store
        self.addresses = addresses
        self.origins: dict[int, Origin] = {}
        self.passage_counts: dict[int, int] = {}

    async def current(self, ids: Collection[PassageId]) -> list[PassageId]:
        """Learn the ids' `origins`, and return the ids whose versions still count."""
        if unknown := {id.version for id in ids} - self.origins.keys():
            found = await self.store.documents([self.addresses[key] for key in unknown])
            for version in (document.current for document in found.values()):
                self.origins[version.key] = Origin.of(version)
                self.passage_counts[version.key] = version.passages
        return [id for id in ids if id.version in self.origins]

    async def read(self, ids: Iterable[PassageId]) -> dict[PassageId, StoredPassage]:
        by_session = defaultdict(list)
        for id in ids:
            if id.place >= 0 and id.part >= 0:
                by_session[self.addresses[id.version].session].append(id)
        return {
            stored.id: stored
            for session, its_ids in by_session.items()
            for stored in await self.store.with_ids(session, its_ids)
        }

    def beside(self, ids: Iterable[PassageId], steps: Iterable[int]) -> set[PassageId]:
        return {self.origins[id.version].beside(id, step) for step in steps for id in ids}


class Batch(NamedTuple):
    blocks: list[Block]
    candidates: set[PassageId]
    """Those of the blocks' passages that are candidates."""
    rows: NDArray[np.intp]
    """The candidates that are done with this batch, including any that were gone."""
    passages: int


class Walk:
    """Goes through candidates, forward or backward in order of arrival."""

    def __init__(
        self,
        reader: PassageReader,
        rows: NDArray[Any],
        is_backward: bool,
        batch_size: int = _CANDIDATES_A_BATCH,
    ) -> None:
        self.gone = 0
        """How many candidates were removed or replaced before their turn."""
        self._reader = reader
        self._rows = rows
        self._arrivals = np.ascontiguousarray(rows["arrived_us"])
        self._order = range(len(rows))[:: -1 if is_backward else 1]
        self._is_done = np.zeros(len(rows), bool)
        self._size = self._max_size = min(batch_size, _CANDIDATES_A_BATCH)

    def __bool__(self) -> bool:
        """Whether any are left."""
        return bool(self._order)

    async def read_batch(self) -> Batch:
        """The next batch. It stays the next until it is passed to `advance`."""
        while True:
            rows = np.array(self._order[: self._size])
            rows = rows[~self._is_done[rows]]
            ids = list(candidate_ids(self._rows[rows]))
            if (blocks := await self._blocks_with(await self._reader.current(ids))) is not None:
                return self._batch(blocks, dict(zip(ids, rows.tolist(), strict=True)))
            self._size = max(self._size // 4, 1)

    def advance(self, batch: Batch) -> None:
        self._is_done[batch.rows] = True
        self.gone += len(batch.rows) - len(batch.candidates)
        self._order = self._order[self._size :]
        if 4 * batch.passages < _MAX_PASSAGES_A_BATCH:
            self._size = min(2 * self._size, self._max_size)

    async def _blocks_with(self, ids: list[PassageId]) -> list[Block] | None:
        """The whole blocks of these passages. None if they are too many to hold."""
        reader, wanted = self._reader, set(ids)
        asked: set[PassageId] = set()
        read: dict[PassageId, StoredPassage] = {}
        more, reach = wanted | reader.beside(_outer(ids, reader.origins), (-1, 1)), 1
        while True:
            if len(asked) + len(more) > _MAX_PASSAGES_A_BATCH and len(ids) > 1:
                return None
            read |= await reader.read(more)
            asked |= more
            blocks = [
                block
                for block in blocks_of(map(read.__getitem__, sorted(read)), reader.origins)
                if block[0].id in wanted or any(stored.id in wanted for stored in block)
            ]
            reach, more = reach * 4, set()
            for block in (block for block in blocks if len(block) > 1):
                for end, sign in ((block[0].id, -1), (block[-1].id, 1)):
                    if reader.beside([end], [sign]) - asked:
                        more |= reader.beside([end], range(sign, sign * (reach + 1), sign)) - asked
            if not more:
                return blocks

    def _batch(self, blocks: list[Block], rows: dict[PassageId, int]) -> Batch:
        """A block may also hold candidates whose turn has not come."""
        candidates = set()
        for stored in (stored for block in blocks for stored in block):
            row = rows[stored.id] if stored.id in rows else self._row_of(stored)
            if row is not None:
                rows[stored.id] = row
                candidates.add(stored.id)
        return Batch(blocks, candidates, np.fromiter(rows.values(), np.intp), sum(map(len, blocks)))

    def _row_of(self, stored: StoredPassage) -> int | None:
        rows = np.arange(*self._arrivals.searchsorted([stored.arrived_us, stored.arrived_us + 1]))
        rows = rows[~self._is_done[rows]]
        return dict(zip(candidate_ids(self._rows[rows]), rows.tolist(), strict=True)).get(stored.id)


def _outer(ids: list[PassageId], origins: Origins) -> list[PassageId]:
    """The ids, without the inner ones if they are an unbroken run of a file."""
    first, last = min(ids, default=None), max(ids, default=None)
    if first and last and first.version == last.version and origins[first.version].format:
        return [first, last] if last.place - first.place == len(ids) - 1 else ids
    return ids
