"""The passages of one version, in reading order."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import partial

from ctxstream.formats.json.pointers import is_within
from ctxstream.model.document import Address, Version
from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.store.protocol import Store

_FIRST_BATCH, _LARGEST_BATCH = 32, 512

Closed = Callable[[Passage], str | None]
"""After a passage of JSON: the pointer of a value whose further passages are of no interest."""


@dataclass(frozen=True, slots=True)
class Source:
    store: Store
    address: Address
    version: Version

    async def some(
        self, place: int, limit: int, *, only_pointers: bool = False
    ) -> list[StoredPassage]:
        start = PassageId(self.version.key, place)
        return await self.store.onward(
            self.address.session, start, limit, only_pointers=only_pointers
        )

    async def first_where(
        self,
        holds: Callable[[Passage], bool],
        low: int = 0,
        high: int | None = None,
        *,
        only_pointers: bool = False,
    ) -> int:
        """By bisection: the first place from which on it holds, or else `high`. For a file."""
        high = self.version.next_place if high is None else high
        while low < high:
            middle = (low + high) // 2
            found = await self.some(middle, 1, only_pointers=only_pointers)
            if found and not holds(found[0].passage):
                low = middle + 1
            else:
                high = middle
        return low

    async def firsts(
        self, key: Callable[[Passage], object], place: int = 0
    ) -> AsyncIterator[StoredPassage]:
        """The first passage of each stretch with the same key. A long one is not read through."""
        while True:
            latest, repeats = object(), 0
            async for stored in self.passages(place):
                if (own := key(stored.passage)) != latest:
                    yield stored
                    latest, repeats = own, 0
                elif (repeats := repeats + 1) > _LARGEST_BATCH // 2:
                    place = await self.first_where(partial(_differs, key, own), stored.id.place)
                    break
            else:
                return

    async def json_passages(self, place: int, closed: Closed) -> AsyncIterator[StoredPassage]:
        """A value's passages are consecutive, so the end of a large one is found by bisection."""
        pointer, skipped = None, 0
        while True:
            async for stored in self.passages(place, only_pointers=True):
                if pointer is None or _is_outside(pointer, stored.passage):
                    yield stored
                    pointer, skipped = closed(stored.passage), 0
                elif (skipped := skipped + 1) > _FIRST_BATCH:
                    is_past, skipped = partial(_is_outside, pointer), 0
                    place = await self.first_where(is_past, stored.id.place + 1, only_pointers=True)
                    break
            else:
                return

    async def passages(
        self, place: int = 0, part: int = 0, *, only_pointers: bool = False
    ) -> AsyncIterator[StoredPassage]:
        start, limit = PassageId(self.version.key, place, part), _FIRST_BATCH
        while True:
            batch = await self.store.onward(
                self.address.session, start, limit, only_pointers=only_pointers
            )
            for stored in batch:
                yield stored
            if len(batch) < limit:
                return
            start = batch[-1].id._replace(part=batch[-1].id.part + 1)
            limit = min(4 * limit, _LARGEST_BATCH)


def _is_outside(pointer: str, passage: Passage) -> bool:
    return not is_within(passage.pointer or "", pointer)


def _differs(key: Callable[[Passage], object], value: object, passage: Passage) -> bool:
    return key(passage) != value
