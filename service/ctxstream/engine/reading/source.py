"""The passages of one version, in reading order."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from ctxstream.model.document import Address, Version
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.store.protocol import Store

_FIRST_BATCH, _LARGEST_BATCH = 32, 1024


@dataclass(frozen=True, slots=True)
class Source:
    store: Store
    address: Address
    version: Version

    async def some(self, place: int, limit: int) -> list[StoredPassage]:
        start = PassageId(self.version.key, place)
        return await self.store.onward(self.address.session, start, limit)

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
