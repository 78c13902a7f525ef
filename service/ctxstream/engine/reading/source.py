"""The passages of one version, in reading order."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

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

    async def some(self, place: int, limit: int) -> list[StoredPassage]:
        start = PassageId(self.version.key, place)
        return await self.store.onward(self.address.session, start, limit)

    async def json_passages(self, place: int, closed: Closed) -> AsyncIterator[StoredPassage]:
        """A value's passages are consecutive, so the end of a large one is found by bisection."""
        pointer, skipped = None, 0
        while True:
            async for stored in self.passages(place, only_pointers=True):
                if pointer is None or not is_within(stored.passage.pointer or "", pointer):
                    yield stored
                    pointer, skipped = closed(stored.passage), 0
                elif (skipped := skipped + 1) > _FIRST_BATCH:
                    place, skipped = await self._place_after(pointer, stored.id.place), 0
                    break
            else:
                return

    async def _place_after(self, pointer: str, inside: int) -> int:
        session, outside = self.address.session, self.version.next_place
        while inside + 1 < outside:
            middle = PassageId(self.version.key, (inside + outside) // 2)
            found = await self.store.onward(session, middle, 1, only_pointers=True)
            if found and is_within(found[0].passage.pointer or "", pointer):
                inside = middle.place
            else:
                outside = middle.place
        return outside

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
