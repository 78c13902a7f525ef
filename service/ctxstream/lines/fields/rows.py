"""Fields in the stored text of a table: `name: Ada; city: Zürich`. Empty cells are not in it."""

from collections.abc import Iterator

import numpy as np

from ctxstream.formats.csv.labels import label_of
from ctxstream.lines.entries import Entries
from ctxstream.lines.fields.spans import Spans, are_data, as_array, by_entry, firsts, occurrences

_COLON, _SEMICOLON, _SPACE = b":; "


def values(entries: Entries, key: str) -> list[object]:
    label = label_of(key).encode(errors="replace")
    if not label or label not in entries.text:
        return [None] * len(entries)
    rows, marked = Spans.of(entries), as_array(entries.marked)
    places, owners = rows.around(occurrences(entries.text, label), len(label))
    follows_cell = (marked[places - 2] == _SEMICOLON) & (marked[places - 1] == _SPACE)
    is_label = (
        ((places == rows.starts[owners]) | follows_cell)
        & (marked[places + len(label) - 2] == _COLON)
        & are_data(marked, places, label[:-2], (b"; ", b": "))
    )
    places, owners = places[is_label], owners[is_label]
    is_first = firsts(owners)
    starts, owners = places[is_first] + len(label), owners[is_first]
    separators = np.append(occurrences(entries.marked, b"; "), len(marked))
    ends = np.minimum(separators[np.searchsorted(separators, starts)], rows.ends[owners])
    return by_entry(len(entries), owners, Spans(starts, ends, owners).texts(entries.text))


def keys(text: bytes, marked: bytes) -> Iterator[str]:
    start = 0
    for cell in marked.split(b"; "):
        if (size := cell.find(b": ")) > 0:
            yield text[start : start + size].decode()
        start += len(cell) + 2
