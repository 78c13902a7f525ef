"""Keeps what a scan found beyond its page, for the pages that follow."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxstream.engine.search.lines.ranked import RankedEntries
from ctxstream.engine.search.planning import Search
from ctxstream.lru import Lru
from ctxstream.model.document import Address
from ctxstream.settings import MiB

_MAX_BYTES = 8 * MiB
_PAGE_OPTIONS = {"cursor", "k", "max_chars", "snippet_chars", "context_lines"}


class Listing(NamedTuple):
    ids: NDArray[np.int64]
    """See `Lookahead.ids`."""
    has_more: bool
    """Whether more matches follow the last of them."""
    addresses: Mapping[int, Address]
    ranked: RankedEntries
    """All but the hits are the same on each page."""


class Listings:
    """A cursor names its listing, but needs none: another server, say, scans from its bookmark."""

    def __init__(self) -> None:
        self._cache: Lru[tuple[int, str], Listing] = Lru(_MAX_BYTES)

    def keep(self, search: Search, listing: Listing) -> int:
        number = secrets.randbits(62)
        size_bytes = 4000 + listing.ids.nbytes + 300 * len(listing.addresses)
        self._cache.put(_key(search, number), listing, size_bytes)
        return number

    def get(self, search: Search, number: int) -> Listing | None:
        return self._cache.get(_key(search, number))


def _key(search: Search, number: int) -> tuple[int, str]:
    """It has the sessions, so that a cursor gives no right to read any."""
    return number, repr((search.plan.sessions, search.options.model_dump(exclude=_PAGE_OPTIONS)))
