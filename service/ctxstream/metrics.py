"""What a server counts, for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10)
_BYTES = tuple(4**power for power in range(4, 13))


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.bytes_in = self._counter("bytes_in", "Bytes received, after decompression.")
        self.chunks_in = self._counter("chunks_in", "Chunks committed.")
        self.passages_in = self._counter("passages_in", "Passages committed.")
        self.finalizations = self._counter(
            "finalizations", "Versions that became complete or partial.", "reason"
        )
        self.errors = self._counter("errors", "Errors reported to clients.", "code")
        self.queue_bytes = self._gauge("queue_bytes", "Bytes that wait for the writer.")
        self.held_bytes = self._gauge("held_bytes", "Bytes that uploads hold before the queue.")
        self.wal_bytes = self._gauge("wal_bytes", "Size of the write-ahead log.")
        self.unindexed = self._gauge("unindexed", "Passages that the index has yet to take in.")
        self.uploads = self._gauge("uploads", "Open uploads.")
        self.watchers = self._gauge("watchers", "Open watches, and live uploads with a query.")
        self.rankers = self._gauge("rankers", "Distinct queries that are watched.")
        self.batch_bytes = self._histogram("batch_bytes", "Bytes in a commit.", _BYTES)
        self.commit_seconds = self._histogram("commit_seconds", "Time to commit.", _SECONDS)
        self.search_seconds = self._histogram("search_seconds", "Time to search.", _SECONDS)
        self.finalize_seconds = self._histogram("finalize_seconds", "Time to finalize.", _SECONDS)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"ctxstream_{name}", meaning, labels, registry=self.registry)

    def _gauge(self, name: str, meaning: str) -> Gauge:
        return Gauge(f"ctxstream_{name}", meaning, registry=self.registry)

    def _histogram(self, name: str, meaning: str, buckets: tuple[float, ...]) -> Histogram:
        return Histogram(f"ctxstream_{name}", meaning, buckets=buckets, registry=self.registry)
