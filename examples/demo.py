"""Stream a file into a temporary server, and watch the ranking form. `make demo` runs this.

The environment variables FILE and Q choose another file and query.
"""

import asyncio
import os
import pydoc_data.topics
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path

import ctxstream
from ctxstream.cli.display.layout import (
    ranking_rows,
    ranking_summary,
    ranking_text,
    receipt_text,
    size,
)
from ctxstream.cli.display.terminal import harmless, show

PIECES = 24
PAUSE_S = 0.1


@contextmanager
def temporary_server() -> Iterator[str]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("CTXSTREAM_")}
    environment["CTXSTREAM_SERVER__LOG_LEVEL"] = "error"
    with tempfile.TemporaryDirectory(prefix="ctxstream-demo-") as folder:
        command = [sys.executable, "-m", "ctxstream", "serve", "--port", "0", "--db"]
        command.append(str(Path(folder, "demo.db")))
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                ready = server.stdout.readline().split()
                yield ready[-1] if ready else sys.exit("The server did not start.")
            finally:
                server.terminate()


async def slowly(path: Path) -> AsyncIterator[bytes]:
    """At full speed, a small file would be in before anyone could watch."""
    piece_bytes = min(path.stat().st_size // PIECES + 1, 4 * 2**20)
    with path.open("rb") as file:
        while piece := file.read(piece_bytes):
            yield piece
            await asyncio.sleep(PAUSE_S)


async def demonstrate(url: str, path: Path, query: str) -> None:
    shown: list[str] = []

    def on_event(event: dict) -> None:
        if event["event"] == "ranking" and not event["final"]:
            top = [hit["passage_id"] for hit in event["hits"]]
            if top != shown:
                shown[:] = top
                show("\n".join([f"\nRolling: {ranking_summary(event)}", *ranking_rows(event)]))

    show(harmless(f'Streaming {path} ({size(path.stat().st_size)}) to {url}, asking "{query}".'))
    source = path if path.suffix.lower() in (".gz", ".zst") else slowly(path)
    async with ctxstream.Client(url) as client:
        receipt = await client.upload(source, document=path.name, q=query, k=3, on_event=on_event)
    ranking = receipt["ranking"]
    show(f"\n{receipt_text(receipt)}\n\nFinal: {ranking_summary(ranking)}\n")
    show(ranking_text(ranking, with_ids=False))


def main() -> None:
    path = Path(os.environ.get("FILE") or pydoc_data.topics.__file__).expanduser()
    query = os.environ.get("Q") or "raise an exception in a finally clause"
    if not path.is_file():
        sys.exit(harmless(f"Error: {path} is not a file. Name one with FILE=."))
    try:
        with temporary_server() as url:
            asyncio.run(demonstrate(url, path, query))
    except (ctxstream.CtxstreamError, OSError) as error:
        sys.exit(harmless(f"Error: {error}"))
    except KeyboardInterrupt:
        sys.exit("Interrupted.")


if __name__ == "__main__":
    main()
