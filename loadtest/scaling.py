"""The OpenSearch store against SQLite and plain bulk loading, over HTTP and in one run.

python -m loadtest.scaling HOST:PORT
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlencode

import click
import psutil

from loadtest.bench.contenders import Ctxstream, opensearch_index
from loadtest.corpus import Corpus, corpus_option, load_corpus
from loadtest.harness import MB, Http, chunk_lines, fresh_server, hardware, pieces, seconds, size_mb
from tests.cluster import ask, prefix_of, scratch_indexes
from tests.process import ServerProcess

_QUERIES = 200
_BULK_PASSAGES = 20_000
_WARMING_ROUNDS = 2


class Cost(NamedTuple):
    """Of one load. Processor time runs until the merges that the load caused have ended."""

    wall_s: float
    cluster_cpu_s: float
    front_end_cpu_s: float


def upload(session: str, texts: Sequence[str], http: Http) -> None:
    http.call("POST", f"/v1/sessions/{session}/documents/d/chunks", pieces(chunk_lines(texts)))


def search(session: str, q: str, http: Http) -> None:
    http.call("GET", f"/v1/sessions/{session}/search?{urlencode({'q': q})}")


def put(session: str, name: str, text: str, http: Http) -> None:
    http.call("POST", f"/v1/sessions/{session}/documents/{name}/chunks", chunk_lines([text]))


def medians(stores: Sequence[Http], calls: Sequence[Callable[[Http], None]]) -> list[float]:
    """The stores take turns, so that other load on the machine weighs on both."""
    taken = [[seconds(call, http) for http in stores] for call in calls]
    return [median(column) for column in zip(*taken, strict=True)]


def row(what: str, unit: str, figures: Sequence[float]) -> None:
    file, cluster = figures
    click.echo(f"| {what} | {file:.1f} {unit} | {cluster:.1f} {unit} | {cluster / file:.2f} |")


def compare(stores: Sequence[Http], corpus: Corpus, sizes: Sequence[int], documents: int) -> None:
    warming, queries = corpus.queries[_QUERIES:], corpus.queries[:_QUERIES]

    def compare_searches(what: str, session: str) -> None:
        medians(stores, [partial(search, session, q) for q in warming])
        taken = medians(stores, [partial(search, session, q) for q in queries])
        row(f"Search, {what}", "ms", [1000 * each for each in taken])

    medians(stores, [partial(upload, "warming", corpus.passages(20_000))])
    for size in sizes:
        texts, runs = corpus.passages(size), range(5 if size < 20_000 else 1)
        taken = medians(stores, [partial(upload, f"s{size}-{n}", texts) for n in runs])
        row(f"Ingest, {size:,} passages", "MB/s", [size_mb(texts) / each for each in taken])
        compare_searches(f"{size:,} passages", f"s{size}-0")
    texts = corpus.passages(documents)
    taken = medians(stores, [partial(put, "many", f"d{n}", text) for n, text in enumerate(texts)])
    row("One chunk, until acknowledged", "ms", [1000 * each for each in taken])
    compare_searches(f"{documents:,} documents of one passage", "many")


def cost_of(load: Callable[[], None], host: str, front: ServerProcess) -> Cost:
    def cpu_s() -> tuple[float, float]:
        while ask("GET", "/_stats/merge", host=host)["_all"]["total"]["merges"]["current"]:
            time.sleep(0.1)
        time.sleep(1)  # a node keeps its figure for a second
        nodes = ask("GET", "/_nodes/stats/process", host=host)["nodes"].values()
        cluster_ms = sum(node["process"]["cpu"]["total_in_millis"] for node in nodes)
        return cluster_ms / 1000, sum(psutil.Process(front.process.pid).cpu_times()[:2])

    before, wall_s, after = cpu_s(), seconds(load), cpu_s()
    return Cost(wall_s, after[0] - before[0], after[1] - before[1])


def compare_with_bulk(host: str, texts: Sequence[str], rounds: int) -> None:
    """Each round loads the texts both ways, one after the other, and so gives one ratio."""
    plain, ours = [], []
    with front_end(host) as front:
        for n in range(_WARMING_ROUNDS + rounds):
            with opensearch_index(f"http://{host}") as index:
                plain.append(cost_of(index.prepare(texts), host, front))
            ours.append(cost_of(Ctxstream(front, f"s{n}").prepare(texts), host, front))
    del plain[:_WARMING_ROUNDS], ours[:_WARMING_ROUNDS]

    click.echo(f"| {len(texts):,} passages | Rate | Cluster's CPU | Front end's CPU |")
    click.echo("|---|---|---|---|")
    for what, costs in (("Plain bulk loading", plain), ("Through ctxstream", ours)):
        wall_s, cluster_s, front_s = map(median, zip(*costs, strict=True))
        rate = size_mb(texts) / wall_s
        click.echo(f"| {what} | {rate:.1f} MB/s | {cluster_s:.1f} s | {front_s:.1f} s |")
    ratios = [theirs.wall_s / own.wall_s for theirs, own in zip(plain, ours, strict=True)]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f} in {rounds} rounds"
    click.echo(f"\nRatio of the rates: {median(ratios):.2f} ({spread}).\n")


@contextmanager
def front_end(host: str) -> Iterator[ServerProcess]:
    with scratch_indexes(host) as db, fresh_server(db=db) as server:
        yield server


@click.command()
@click.argument("host", metavar="HOST:PORT")
@corpus_option
@click.option("--size", "sizes", multiple=True, default=[1000, 100_000], help="Of a session.")
@click.option("--documents", default=1000, show_default=True, help="In the session of many.")
@click.option("--rounds", default=5, type=click.IntRange(1), help="Against plain bulk loading.")
@click.option("--bulk-only", is_flag=True, help="Leave out the comparison with SQLite.")
def main(
    host: str,
    folder: Path | None,
    sizes: Sequence[int],
    documents: int,
    rounds: int,
    bulk_only: bool,
) -> None:
    """Print Markdown tables. It writes to indexes of its own, and deletes them."""
    corpus = load_corpus(folder, query_count=3 * _QUERIES)
    click.echo(f"{hardware()}\n")
    compare_with_bulk(host, corpus.passages(_BULK_PASSAGES), rounds)
    if bulk_only:
        return
    with front_end(host) as front, fresh_server() as file_server:
        db, stores = front.db, [Http(file_server.url), Http(front.url)]

        click.echo("| | SQLite | OpenSearch | Ratio |\n|---|---|---|---|")
        compare(stores, corpus, sizes, documents)

        ask("POST", f"/{prefix_of(db)}-*/_flush", host=host)
        used = ask("GET", f"/{prefix_of(db)}-*/_stats/store", host=host)["_all"]["primaries"]
        sessions = stores[1].call("GET", "/v1/sessions")["sessions"]
        passages, text_bytes = (sum(s[key] for s in sessions) for key in ("passages", "bytes"))
        disk_mb = used["store"]["size_in_bytes"] / MB
        click.echo(f"\n{passages:,} passages, {text_bytes / MB:.0f} MB: {disk_mb:.0f} MB a copy.")


if __name__ == "__main__":
    main()
