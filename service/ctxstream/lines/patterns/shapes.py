"""Shapes: entries with what obviously varies masked."""

import re

import numpy as np

from ctxstream.lines.entries import Entries, Indexes

_VALUE = re.compile(rb"[\w.:/-]*\d[\w.:/-]*")


class Shapes:
    """Numbers the distinct shapes of one search, from 0."""

    def __init__(self) -> None:
        self.numbers: dict[bytes, int] = {}
        self.is_coarse = False

    def __len__(self) -> int:
        return len(self.numbers)

    def number(self, entries: Entries) -> Indexes:
        shapes = (_VALUE.sub(b"<*>", text[:500].partition(b"\n")[0]) for text in entries.texts())
        numbers = (self.numbers.setdefault(shape, len(self.numbers)) for shape in shapes)
        return np.fromiter(numbers, np.intp, len(entries))
