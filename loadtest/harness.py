"""What the measurements share: a server to load, a plain HTTP client, and a few statistics."""

import http.client
import platform
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import orjson
import psutil

from tests.process import ServerProcess

MB = 1_000_000
PIECE_BYTES = 256 * 1024
_IDLE_S = 20


@contextmanager
def fresh_server(**options: Any) -> Iterator[ServerProcess]:
    with TemporaryDirectory(prefix="ctxstream-load-") as folder:
        server = ServerProcess(Path(folder), **options).start()
        try:
            yield server
        finally:
            server.kill()


class Http:
    """One keep-alive connection of the standard library's, so that every server has the same."""

    def __init__(self, url: str) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=600)
        self._used_at = 0.0

    def open(
        self, method: str, path: str, body: Any = None, content_type: str = "application/x-ndjson"
    ) -> http.client.HTTPResponse:
        if isinstance(body, dict):
            body, content_type = orjson.dumps(body), "application/json"
        if time.monotonic() - self._used_at > _IDLE_S:
            self._connection.close()  # before the server does
        self._used_at = time.monotonic()
        self._connection.request(method, path, body, {"Content-Type": content_type})
        return self._connection.getresponse()

    def call(self, method: str, path: str, body: Any = None) -> Any:
        response = self.open(method, path, body)
        data = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path} gave {response.status}: {data[:500]!r}")
        return orjson.loads(data) if data else None


def chunk_lines(texts: Sequence[str], first_id: int = 0, is_last: bool = True) -> bytes:
    last_id = first_id + len(texts) - 1
    return b"".join(
        orjson.dumps({"chunk_id": n, "content": text, "is_last": is_last and n == last_id}) + b"\n"
        for n, text in enumerate(texts, first_id)
    )


def pieces(data: bytes) -> Iterator[memoryview]:
    """For a chunked transfer."""
    view = memoryview(data)
    return (view[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES))


def size_mb(texts: Iterable[str]) -> float:
    return sum(len(text.encode()) for text in texts) / MB


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def percentile(values: Iterable[float], share: float) -> float:
    ordered = sorted(values)
    return ordered[min(int(share * len(ordered)), len(ordered) - 1)]


def hardware() -> str:
    model = platform.processor()
    with suppress(OSError, IndexError):
        model = (
            Path("/proc/cpuinfo").read_text().split("model name")[1].split("\n")[0].strip("\t :")
        )
    memory_gib = round(psutil.virtual_memory().total / 2**30)
    python = f"Python {platform.python_version()}"
    return f"{psutil.cpu_count()} cores of {model}, {memory_gib} GiB, {platform.system()}, {python}"


def report(what: str, figure: str, is_met: bool | None = None) -> None:
    verdict = {None: "", True: "met", False: "MISSED"}[is_met]
    print(f"{what:<66} {figure:>22}  {verdict}", flush=True)
