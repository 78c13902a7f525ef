"""Tags and order keys: what the index holds of a passage for filters and for `order=meta.KEY`.

A tag is the hash of one fact, such as ("role", "user"). All of a passage's tags go in one keyword
field, so that no client's data can add fields to the mapping. They are stored: a change to what is
hashed needs a migration. One more tag names the analyzer; see rows.py.
"""

import struct
from collections.abc import Iterator
from typing import Any

import orjson
import xxhash

from ctxstream.model.passage import Passage, PassageId
from ctxstream.ranking.filters import canonical_json, pointers_held
from ctxstream.ranking.order import meta_order

_MAX_POINTER_DEPTH = 256
_MAX_ORDERED_CHARS = 1024


def tag(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS))


def id_tag(id: PassageId) -> str:
    return tag("id", *id)


def meta_tag(key: str, value: Any) -> str:
    return tag("meta", key, canonical_json(value))


def tags_of(id: PassageId, passage: Passage) -> list[str]:
    tags = [id_tag(id), tag("kind", passage.kind)]
    if passage.role:
        tags.append(tag("role", passage.role))
    for key, value in (passage.meta or {}).items():
        if value is not None:
            tags += (tag("key", key), meta_tag(key, value))
    for field in ("link", "parent_link", "node_id"):
        if (value := getattr(passage, field)) is not None:
            tags += (tag(field, value), tag(field, value, id.version))
    if passage.pointer is not None:
        held = pointers_held(passage.pointer, passage.members)
        tags += (tag("holds", pointer) for pointer in held)
        tags += (tag("inside", pointer) for pointer in _outward(passage.pointer))
    return tags


def pointer_tags(pointer: str) -> list[str]:
    """A passage with one of these tags holds the JSON value at the pointer, or a part of it."""
    return [tag("inside", pointer), *(tag("holds", each) for each in _outward(pointer))]


def is_too_deep(pointer: str) -> bool:
    """Whether `pointer_tags` may miss passages, because deeper levels are not tagged."""
    return pointer.count("/") >= _MAX_POINTER_DEPTH


def order_prefix(key: str) -> str:
    return tag("order", key)


def order_keys(meta: dict[str, Any]) -> Iterator[str]:
    """For each number or string: its key's prefix, then text that sorts as `meta_order` does."""
    for key, value in meta.items():
        rank, number, text = meta_order(value)
        if rank < 2:
            sortable = text[:_MAX_ORDERED_CHARS].encode().hex() if rank else _sortable(number)
            yield f"{order_prefix(key)}{rank}{sortable}"


def _sortable(number: float) -> str:
    """Hex that sorts as numbers do: the nearest double, then a large integer's rounding error."""
    nearest = float(number) + 0.0  # the sum makes -0.0 into 0.0
    bits = int.from_bytes(struct.pack(">d", nearest))
    bits ^= 2**64 - 1 if nearest < 0 else 2**63
    return f"{bits:016x}{int(number) - int(nearest) + 0x8000:04x}"


def _outward(pointer: str) -> list[str]:
    """A JSON pointer, followed by the pointers of the values that contain it."""
    steps = pointer.split("/", _MAX_POINTER_DEPTH)
    return ["/".join(steps[:depth]) for depth in range(len(steps), 0, -1)]
