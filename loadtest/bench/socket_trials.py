"""The measurements of loadtest/sockets.py, as the benchmark's figures."""

from collections.abc import Sequence

from loadtest import sockets
from loadtest.bench import figures as f
from loadtest.bench.figures import Figures


def consumers(texts: Sequence[str], queries: Sequence[str]) -> Figures:
    found = sockets.measure(texts, queries)
    return {
        f.SEARCH_BESIDE_SOCKET: found.search_ms,
        f.CHANGED_QUERY: found.change_ms,
        f.IDLE_SOCKETS: found.idle_mb,
        f.WATCHING_SOCKETS: found.watching_mb,
    }
