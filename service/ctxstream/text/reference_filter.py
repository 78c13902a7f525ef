"""The term filter in plain Python, for where the extension in `compiled` could not be built."""

import re

from ctxstream.text.reference import Segment

_DIGIT = re.compile(rb"[0-9]")


class TermFilter:
    """A Bloom filter of terms. It leaves out those with a digit, which are never suggested.

    Only one thread at a time may add to it.
    """

    def __init__(self, size_bytes: int) -> None:
        self.size_bytes = size_bytes
        self._bits = bytearray(size_bytes)

    def add_text(self, terms: bytes) -> None:
        """Add terms that have spaces between them."""
        for term in set(terms.split(b" ")):
            if not _DIGIT.search(term):
                for at, bit in self._places(term):
                    self._bits[at] |= bit

    def add_segments(self, segments: list[Segment]) -> None:
        for segment in segments:
            self.add_text(b" ".join(segment.texts))

    def possible(self, terms: list[bytes]) -> list[bytes]:
        """Those of the terms that were added, and a few others."""
        return [t for t in terms if all(self._bits[at] & bit for at, bit in self._places(t))]

    def _places(self, term: bytes) -> list[tuple[int, int]]:
        halves = divmod(hash(term), 2**32)
        return [((half >> 3) % self.size_bytes, 1 << (half & 7)) for half in halves]
