"""The fields that entries have besides their text: a chunk's `meta`, and those of a Figma layer."""

from collections.abc import Collection, Mapping, Sequence

from ctxstream.model.passage import StoredPassage
from ctxstream.store.protocol import Store


async def given_fields(
    store: Store, passages: Sequence[StoredPassage], keys: Collection[str]
) -> list[Mapping[str, object] | None]:
    return [stored.passage.meta for stored in passages]
