"""The few numbers that ranking needs of every passage, packed so that a session loads quickly."""

from collections.abc import Sequence

import numpy as np

from ctxstream.model.passage import Passage
from ctxstream.store.protocol import Entry
from ctxstream.text.analysis import Terms
from ctxstream.text.query import Field

COLUMNS = np.dtype(
    [
        ("position", "<u4"),
        ("version", "<i8"),
        ("place", "<i8"),
        ("part", "<u4"),
        ("arrived_us", "<i8"),
        ("weight", "<f8"),
        ("length", "<u2"),
        ("title_length", "<u2"),
        ("flags", "u1"),
    ]
)

MAX_RUN_PASSAGES = 512

ROLE_FLAGS = {None: 0, "user": 1, "assistant": 2, "system": 3}
KIND_FLAGS = {"document": 0, "chat": 4, "event": 8}
ROLE_MASK, KIND_MASK, HAS_META, HAS_POINTER = 3, 12, 16, 32


def pack(entries: Sequence[Entry], version: int, position: int, arrived_us: int) -> bytes:
    rows = [
        (
            *(position + index, version, place, part, arrived_us + index),
            *(passage.weight, *lengths(terms), _flags(passage)),
        )
        for index, (passage, terms, place, part) in enumerate(entries)
    ]
    return np.array(rows, COLUMNS).tobytes()


def lengths(terms: Terms) -> tuple[int, int]:
    # Only text that normalisation multiplies, as it does some ligatures, gets near the cap.
    return min(terms.length, 0xFFFF), min(terms.title_length, 0xFFFF)


def _flags(passage: Passage) -> int:
    flags = 0 if passage.pointer is None else HAS_POINTER
    if passage.role or passage.meta:
        flags |= ROLE_FLAGS[passage.role] | KIND_FLAGS[passage.kind] | HAS_META * bool(passage.meta)
    return flags


def term_prefix(session_id: int, field: Field) -> bytes:
    """Starts each term in the index, so that a search reads no other session's postings."""
    return b"%d%s" % (session_id, b"t" if field == "title" else b"c")


def index_text(session_id: int, terms: Terms) -> bytes:
    text = terms.content.replace(b" ", b" " + term_prefix(session_id, "content"))
    if terms.title:
        text += terms.title.replace(b" ", b" " + term_prefix(session_id, "title"))
    return text
