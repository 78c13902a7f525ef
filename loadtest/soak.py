"""Steady mixed load for a while: `python -m loadtest.soak`."""

import asyncio
import random
import time
from collections import Counter
from pathlib import Path

import aiohttp
import click

from loadtest.harness import MB, fresh_server, report
from loadtest.ledger import Ledger
from tests.process import ServerProcess

QUERIES = ["quick fox", '"lazy dog"', "+rain -hills", "qui*", "c7 brown"]
SEARCHERS, WATCHERS, PERIODS = 4, 40, 10


class Soak:
    def __init__(self, server: ServerProcess, http: aiohttp.ClientSession, uploaders: int) -> None:
        self.ledgers = [Ledger(f"s{n}", random.Random(n)) for n in range(uploaders)]
        self.tally: Counter[str] = Counter()
        self.peaks: list[list[float]] = []
        """For each period, the most memory, log and database, in MB."""
        self._server, self._http = server, http
        self._rng = random.Random(1)
        self._is_over = False

    async def run(self, duration_s: float) -> None:
        async with asyncio.TaskGroup() as tasks:  # any error ends the run
            tasks.create_task(self._sample(duration_s))
            for ledger in self.ledgers:
                tasks.create_task(self._upload(ledger))
            for work in [self._search] * SEARCHERS + [self._watch] * WATCHERS:
                tasks.create_task(work())
        for ledger in self.ledgers:
            await ledger.audit(self._http)
            self.tally += ledger.tally
        self.tally["problems"] = len(
            (await (await self._http.post("/v1/admin/check")).json())["problems"]
        )

    async def _upload(self, ledger: Ledger) -> None:
        while not self._is_over:
            await ledger.step(self._http)
            if self._rng.random() < 0.02:
                await ledger.audit(self._http)
            await asyncio.sleep(self._rng.uniform(0, 1))

    async def _search(self) -> None:
        while not self._is_over:
            async with self._get("search") as reply:
                assert reply.status in (200, 404), await reply.text()
            self.tally["searches"] += 1
            await asyncio.sleep(0.05)

    async def _watch(self) -> None:
        """Watchers come and go."""
        while not self._is_over:
            leave_at = time.monotonic() + self._rng.uniform(1, 10)
            async with self._get("watch") as reply:
                assert reply.status == 200, await reply.text()
                while time.monotonic() < leave_at and not self._is_over:
                    line = await reply.content.readline()
                    assert line and line != b"event: error\n", await reply.content.readline()
                    self.tally["events"] += line.startswith(b"event:")

    def _get(self, route: str) -> "aiohttp.client._RequestContextManager":
        path = f"/v1/sessions/{self._rng.choice(self.ledgers).session}/{route}"
        return self._http.get(path, params={"q": self._rng.choice(QUERIES)})

    async def _sample(self, duration_s: float) -> None:
        files = Path(f"{self._server.db}-wal"), self._server.db
        for _ in range(PERIODS):
            samples, end = [], time.monotonic() + duration_s / PERIODS
            while time.monotonic() < end:
                await asyncio.sleep(0.2)
                samples.append([self._server.memory_mb(), *(f.stat().st_size / MB for f in files)])
            self.peaks.append([max(column) for column in zip(*samples, strict=True)])
            click.echo(
                "memory {:.0f} MB, log {:.0f} MB, database {:.0f} MB".format(*self.peaks[-1])
            )
        self._is_over = True


async def soak(server: ServerProcess, uploaders: int, duration_s: float) -> Soak:
    async with aiohttp.ClientSession(server.url, connector=aiohttp.TCPConnector(limit=0)) as http:
        result = Soak(server, http, uploaders)
        await result.run(duration_s)
    return result


@click.command()
@click.option("--minutes", default=10.0, show_default=True)
@click.option("--uploaders", default=200, show_default=True)
@click.option("--cache-mb", default=4, show_default=True, help="Small, so that it is soon full.")
def main(minutes: float, uploaders: int, cache_mb: int) -> None:
    """Upload, replace, delete, search and watch. Fails on any error, loss or growth."""
    with fresh_server(store={"cache_bytes": cache_mb * MB}) as server:
        result = asyncio.run(soak(server, uploaders, 60 * minutes))
        logged = sum('"level":"info"' not in line for line in server.log.read_text().splitlines())
    tally = result.tally + Counter({"errors logged": logged})
    for name in ("acknowledged", "replacements", "deletes", "searches", "events", "audited"):
        report(name, f"{tally[name]:,}")
    verdicts = {name: not tally[name] for name in ("lost", "doubled", "problems", "errors logged")}
    for name, is_met in verdicts.items():
        report(name, str(tally[name]), is_met)
    for column, name in enumerate(("memory", "log", "database")):
        early, late = (
            max(p[column] for p in half) for half in (result.peaks[:5], result.peaks[5:])
        )
        verdicts[name] = late <= 1.2 * early
        report(
            f"peak {name}, first half and second", f"{early:.0f} MB, {late:.0f} MB", verdicts[name]
        )
    if not all(verdicts.values()):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
