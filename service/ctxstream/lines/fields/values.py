"""What each entry of a batch has for a field, whatever its syntax."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from ctxstream.lines.entries import PLAIN, Entries
from ctxstream.lines.fields import logs, records, rows
from ctxstream.lines.fields.objects import keys_of, value_at

Given = Sequence[Mapping[str, object] | None]
"""For each of some entries' passages, the fields that its entries have besides their text."""

_LAYER_KEYS = ("type", "page", "component", "hidden")
_READERS = {"records": records.values, "rows": rows.values} | dict.fromkeys(PLAIN, logs.values)
_KEY_READERS = {"records": records.keys, "rows": rows.keys} | dict.fromkeys(PLAIN, logs.keys)
_SAMPLED_ENTRIES = 40
_SAMPLED_BYTES = 16 * 1024
_MAX_KEYS = 100
_BYTES_PER_COPY = 200
"""Copying an entry out of a text takes as long as searching this much of the text."""


def values_of(entries: Entries, key: str, given: Given = ()) -> list[object]:
    """None where the field is absent. Text gives strings, or a list of them for an array."""
    read = _READERS.get(entries.syntax)
    absent: list[object] = [None] * len(entries)
    values = read(_compact(entries), key) if read and absent else absent
    if not any(given):
        return values
    known = [value_at(fields, key) if fields else None for fields in given]
    return [
        value if known[owner] is None else known[owner]
        for value, owner in zip(values, entries.owners.tolist(), strict=True)
    ]


def some_keys(entries: Entries, given: Given = ()) -> list[str]:
    """The names of the first few entries' fields."""
    sample = entries.only(np.arange(min(len(entries), _SAMPLED_ENTRIES)))
    return list(islice(dict.fromkeys(filter(None, _keys(sample, given))), _MAX_KEYS))


def _keys(entries: Entries, given: Given) -> Iterator[str]:
    read = _KEY_READERS.get(entries.syntax)
    if entries.syntax == "layers" and len(entries):
        yield from _LAYER_KEYS
    for start, end, owner in zip(entries.starts, entries.ends, entries.owners, strict=True):
        if given:
            yield from islice(keys_of(given[owner] or {}), _MAX_KEYS)
        if read:
            head = slice(start, min(end, start + _SAMPLED_BYTES))
            yield from islice(read(entries.text[head], entries.marked[head]), _MAX_KEYS)


def _compact(entries: Entries) -> Entries:
    """The same entries, in a text of their own if they are a small part of theirs."""
    sizes = entries.ends - entries.starts
    if int(sizes.sum()) + len(entries) * _BYTES_PER_COPY >= len(entries.text):
        return entries
    spans = list(map(slice, entries.starts.tolist(), entries.ends.tolist()))
    text, marked = (
        b"\n".join([*map(whole.__getitem__, spans), b""])
        for whole in (entries.text, entries.marked)
    )
    ends = np.cumsum(sizes + 1) - 1
    return replace(entries, text=text, marked=marked, starts=ends - sizes, ends=ends)
