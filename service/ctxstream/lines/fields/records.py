"""Fields in the stored text of JSON lines: `level: info, user: {id: 7}, tags: [a, b]`."""

import re
from collections.abc import Iterator

import numpy as np

from ctxstream.lines.entries import Entries, Indexes
from ctxstream.lines.fields.nesting import Nesting
from ctxstream.lines.fields.spans import Spans, as_array, by_entry, firsts

_MAX_ARRAY_DEPTH = 32
"""An array within more arrays than this is compared as text."""
_MAX_NAMED_DEPTH = 3
_MARK = re.compile(rb"[{}\[\]]|[,:](?= |\Z)")


def values(entries: Entries, key: str) -> list[object]:
    names = key.encode(errors="replace").split(b".")
    if not all(name in entries.text for name in names):
        return [None] * len(entries)
    records = Spans.of_first_lines(entries)
    nesting = Nesting(entries, records)
    records = records.only(as_array(entries.marked)[records.starts] != ord("["))
    if not (found := _values_at(nesting, records, names)):
        return [None] * len(entries)
    whole = Spans.merged(found)
    flat, with_arrays = _without_arrays(nesting, whole)
    texts = flat.texts(entries.text)
    is_first = firsts(whole.entries)
    if not len(with_arrays) and is_first.all():
        return by_entry(len(entries), flat.entries, texts)
    owners = whole.entries[is_first]
    is_list = np.isin(owners, np.concatenate((with_arrays, whole.entries[~is_first])))
    bounds = (np.searchsorted(flat.entries, owners, side).tolist() for side in ("left", "right"))
    grouped = [
        texts[start:end] if several else texts[start]
        for start, end, several in zip(*bounds, is_list.tolist(), strict=True)
    ]
    return by_entry(len(entries), owners, grouped)


def _values_at(nesting: Nesting, records: Spans, names: list[bytes]) -> list[Spans]:
    """Each dot between the names may be a step into an object, or part of a key."""
    reached: list[list[Spans]] = [[] for _ in range(len(names) + 1)]
    for used in range(len(names)):
        if used and not reached[used]:
            continue
        objects = _objects_in(nesting, Spans.merged(reached[used])) if used else records
        for upto in range(used + 1, len(names) + 1):
            name = b".".join(names[used:upto])
            if name and objects.size and (found := nesting.members(objects, name)).size:
                reached[upto].append(found)
    return reached[-1]


def _objects_in(nesting: Nesting, values: Spans) -> Spans:
    flat, _ = _without_arrays(nesting, values)
    return _insides(flat.only(nesting.are_within(flat, b"{")))


def _without_arrays(nesting: Nesting, values: Spans) -> tuple[Spans, Indexes]:
    """The values with their elements in place of arrays, and the entries that had any."""
    is_array = nesting.are_within(values, b"[")
    with_arrays, flat = values.entries[is_array], []
    for _ in range(_MAX_ARRAY_DEPTH):
        if not is_array.any():
            break
        flat.append(values.only(~is_array))
        values = nesting.elements(_insides(values.only(is_array)))
        is_array = nesting.are_within(values, b"[")
    return Spans.merged([*flat, values]), with_arrays


def _insides(values: Spans) -> Spans:
    return Spans(values.starts + 1, values.ends - 1, values.entries)


def keys(text: bytes, marked: bytes) -> Iterator[str]:
    """The dotted names of a record's values, other than those within arrays."""
    path: list[str | None] = []
    """For each open bracket, its key. None for an array."""
    key, start = None, 0
    for mark in _MARK.finditer(marked.partition(b"\n")[0]):
        if mark[0] == b":":
            if key is None:
                key = text[start : mark.start()].decode().strip()
                is_parent = marked.startswith(b"{", mark.end() + 1)
                depth = len(path) + 1
                is_named = depth == _MAX_NAMED_DEPTH or (depth < _MAX_NAMED_DEPTH and not is_parent)
                if is_named and None not in path:
                    yield ".".join(filter(None, [*path, key]))
            continue
        if mark[0] in b"{[":
            path.append(key if mark[0] == b"{" else None)
        elif mark[0] != b"," and path:
            path.pop()
        key, start = None, mark.end()
