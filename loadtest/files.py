"""Large files, in time and in memory: `python -m loadtest.files`."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import aiohttp
import click
import orjson

from loadtest.corpus import figma_export, log_blocks
from loadtest.harness import MB, PIECE_BYTES, fresh_server, hardware, report


class Run(NamedTuple):
    size_mb: float
    first_s: float
    final_s: float
    indexed_s: float
    memory_mb: float


async def read_pieces(path: Path) -> AsyncIterator[bytes]:
    """aiohttp would close a file object as soon as the live answer begins."""
    with path.open("rb") as file:
        while piece := file.read(PIECE_BYTES):
            yield piece


async def upload(url: str, path: Path, q: str) -> tuple[float, float, float]:
    """Seconds until the first ranking with a hit, the final one, and the index has caught up."""
    times: dict[bool, float] = {}
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(1800, sock_read=60)) as http:
        began = time.perf_counter()
        target, params = f"{url}/v1/sessions/s/documents/{path.name}", {"live": "true", "q": q}
        async with http.put(target, data=read_pieces(path), params=params) as response:
            async for line in response.content:
                event = orjson.loads(line)
                if event["event"] == "ranking" and event["hits"]:
                    times.setdefault(event["final"], time.perf_counter() - began)
        while (await (await http.get(f"{url}/v1/sessions/s")).json())["unindexed"]:
            await asyncio.sleep(0.02 + (time.perf_counter() - began) / 100)
        indexed_s = time.perf_counter() - began
    assert (event["state"], event["bytes"]) == ("complete", path.stat().st_size), event
    return min(times.values()), times[True], indexed_s


def measure(name: str, q: str, rounds: int, *files: Iterable[bytes]) -> list[list[Run]]:
    """The files take turns, so that a noisy host slows them alike. Each gets a new server."""
    runs: list[list[Run]] = [[] for _ in files]
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{n}-{name}") for n in range(len(files))]
        for path, blocks in zip(paths, files, strict=True):
            with path.open("wb") as file:
                file.writelines(blocks)
        for path, its_runs in list(zip(paths, runs, strict=True)) * rounds:
            with fresh_server() as server:
                times = asyncio.run(upload(server.url, path, q))
                its_runs.append(Run(path.stat().st_size / MB, *times, server.peak_memory_mb()))
    return runs


def medians(runs: list[Run]) -> Run:
    return Run(*map(median, zip(*runs, strict=True)))


def report_growth(kind: str, small: Run, large: Run) -> None:
    """Growth is judged until indexed, since only a large file's receipt waits for the index."""
    what, growth = f"{large.size_mb:.0f} MB {kind}", large.indexed_s / small.indexed_s
    report(f"{what}: time", f"{large.final_s:.1f} s")
    report(f"{what}: time until indexed", f"{large.indexed_s:.1f} s")
    report(f"{what}: peak memory, under 300 MB", f"{large.memory_mb:.0f} MB", large.memory_mb < 300)
    report(f"{what}: time, over a tenth's", f"{large.final_s / small.final_s:.1f}")
    report(f"{what}: the same until indexed, at most 12", f"{growth:.1f}", growth <= 12)


@click.command()
@click.option("--log-mb", default=1000, show_default=True, help="0 leaves the logs out.")
def main(log_mb: int) -> None:
    """Upload generated Figma exports and logs with a live query."""
    click.echo(hardware())
    exports = map(figma_export, (12_400, 18_500, 185_000))
    runs, *tenth_and_whole = measure("a.json", "price badge", 9, *exports)
    run, finals = medians(runs), sorted(each.final_s for each in runs)
    what = f"{run.size_mb:.0f} MB Figma export"
    report(
        f"{what}: first ranking, within 200 ms", f"{1000 * run.first_s:.0f} ms", run.first_s <= 0.2
    )
    report(f"{what}: final ranking, within 1.2 s", f"{run.final_s:.2f} s", run.final_s <= 1.2)
    report(f"{what}: final ranking, range", f"{finals[0]:.2f} to {finals[-1]:.2f} s")
    report(f"{what}: time until indexed", f"{run.indexed_s:.2f} s")
    report_growth("Figma export of 185,000 nodes", *map(medians, tenth_and_whole))
    if log_mb:
        logs = log_blocks(log_mb * MB // 10), log_blocks(log_mb * MB)
        report_growth("log", *map(medians, measure("a.log", "error orders", 1, *logs)))


if __name__ == "__main__":
    main()
