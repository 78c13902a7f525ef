"""Kill the server at random moments, and count what is lost: `python -m loadtest.crash`."""

import asyncio
import random
from collections import Counter
from contextlib import suppress

import aiohttp
import click

from loadtest.harness import fresh_server
from loadtest.ledger import Ledger
from tests.process import ServerProcess


async def write_until_killed(ledger: Ledger, http: aiohttp.ClientSession) -> None:
    with suppress(aiohttp.ClientError):
        for _ in range(10_000):
            await ledger.step(http)


async def run(server: ServerProcess, kills: int, seed: int) -> Counter[str]:
    rng = random.Random(seed)
    ledgers = [Ledger(f"s{n}", random.Random(rng.random())) for n in range(8)]
    tally: Counter[str] = Counter()
    for _ in range(kills):
        async with aiohttp.ClientSession(server.url) as http:
            writing = asyncio.gather(*(write_until_killed(ledger, http) for ledger in ledgers))
            await asyncio.sleep(rng.uniform(0.02, 0.7))
            server.kill()
            await writing
        server.start()
        async with aiohttp.ClientSession(server.url) as http:
            await asyncio.gather(*(ledger.audit(http) for ledger in ledgers))
            report = await (await http.post("/v1/admin/check")).json()
        tally["failed checks"] += not report["ok"]
        for problem in report["problems"]:
            click.echo(problem)
    return sum((ledger.tally for ledger in ledgers), tally)


@click.command()
@click.option("--kills", default=100, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(kills: int, seed: int) -> None:
    """SIGKILL under eight clients that upload, replace and delete. Fails on any loss."""
    with fresh_server() as server:
        tally = asyncio.run(run(server, kills, seed))
    faults = ("lost", "doubled", "failed checks")
    names = ("acknowledged", "replacements", "deletes", "audited", *faults)
    click.echo(f"{kills} kills: " + ", ".join(f"{tally[name]:,} {name}" for name in names))
    if any(tally[name] for name in faults) or not tally["audited"]:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
