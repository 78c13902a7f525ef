"""What is stored of a passage for searching: its columns, and its terms as FTS5 gets them.

The columns are the few numbers that ranking needs of every passage. They are packed in one blob
for each run (consecutive passages of one version), so that a session loads quickly.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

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

# The bits of the `flags` column.
ROLE_FLAGS = {None: 0, "user": 1, "assistant": 2, "system": 3}
KIND_FLAGS = {"document": 0, "chat": 4, "event": 8}
ROLE_MASK, KIND_MASK, HAS_META, HAS_POINTER = 3, 12, 16, 32
IS_UNLISTED, IS_REMOVED = 64, 128


def pack(
    entries: Sequence[Entry], position: int, versions: list[int], arrivals_us: list[int]
) -> NDArray[Any]:
    """The columns of passages at consecutive positions. A run's blob is a slice of them."""
    passages = [entry.passage for entry in entries]
    rows = np.empty(len(entries), COLUMNS)
    rows["position"] = np.arange(position, position + len(entries))
    rows["version"], rows["arrived_us"] = versions, arrivals_us
    rows["place"] = [entry.place for entry in entries]
    rows["part"] = [entry.part for entry in entries]
    rows["weight"] = [passage.weight for passage in passages]
    rows["flags"] = list(map(_flags, passages))
    rows["length"], rows["title_length"] = lengths([entry.terms for entry in entries])
    return rows


def lengths(terms: Sequence[Terms]) -> NDArray[np.uint16]:
    """Two rows of lengths in words: the contents', then the titles'."""
    both = [[each.length for each in terms], [each.title_length for each in terms]]
    # Only text that Unicode normalisation expands, such as some ligatures, gets near the cap.
    return np.minimum(both, 0xFFFF).astype(np.uint16)


def recounted(columns: NDArray[Any], terms: Sequence[Terms]) -> bytes | None:
    """A run's blob with the lengths of these terms. None if it has them already."""
    if len(terms) != len(columns):  # a damaged file has lost passages, which `check` reports
        return None
    found = [(each.length, each.title_length) for each in terms]
    if found == list(
        zip(columns["length"].tolist(), columns["title_length"].tolist(), strict=True)
    ):
        return None
    rows = columns.copy()
    rows["length"], rows["title_length"] = lengths(terms)
    return None if rows.tobytes() == columns.tobytes() else rows.tobytes()


def _flags(passage: Passage) -> int:
    if passage.is_unlisted:
        return IS_UNLISTED
    flags = 0 if passage.pointer is None else HAS_POINTER
    if passage.role or passage.meta:
        flags |= ROLE_FLAGS[passage.role] | KIND_FLAGS[passage.kind] | HAS_META * bool(passage.meta)
    return flags


def term_prefix(session_id: int, field: Field) -> bytes:
    """The prefix of each indexed term. It keeps a search from reading other sessions' postings."""
    return b"%d%s" % (session_id, b"t" if field == "title" else b"c")


def index_text(session_id: int, terms: Terms) -> bytes:
    in_content, in_title = _spaced_prefixes(session_id)
    return terms.content.replace(b" ", in_content) + terms.title.replace(b" ", in_title)


@lru_cache(maxsize=16)
def _spaced_prefixes(session_id: int) -> tuple[bytes, bytes]:
    return b" " + term_prefix(session_id, "content"), b" " + term_prefix(session_id, "title")
