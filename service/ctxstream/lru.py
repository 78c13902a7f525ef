"""A cache that is bounded in bytes."""

from collections import OrderedDict
from threading import Lock
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Lru(Generic[K, V]):
    """Drops the least recently used, but never the only entry. Threads may share it."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._free_bytes = max_bytes
        self._lock = Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: K, value: V, size_bytes: int) -> None:
        with self._lock:
            self._drop(key)
            self._entries[key] = value, size_bytes
            self._free_bytes -= size_bytes
            while self._free_bytes < 0 and len(self._entries) > 1:
                self._drop(next(iter(self._entries)))

    def discard(self, key: K) -> None:
        with self._lock:
            self._drop(key)

    def clear(self) -> None:
        with self._lock:
            for key in list(self._entries):
                self._drop(key)

    def _drop(self, key: K) -> None:
        if entry := self._entries.pop(key, None):
            self._free_bytes += entry[1]
