"""OpenSearch against SQLite, over HTTP and in one run: `python -m loadtest.scaling HOST:PORT`."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import click

from loadtest.corpus import Corpus, corpus_option, load_corpus
from loadtest.harness import MB, Http, chunk_lines, fresh_server, hardware, pieces, seconds, size_mb
from tests.cluster import ask, prefix_of, scratch_indexes
from tests.process import ServerProcess

_QUERIES = 200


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


@click.command()
@click.argument("host", metavar="HOST:PORT")
@corpus_option
@click.option("--size", "sizes", multiple=True, default=[1000, 100_000], help="Of a session.")
@click.option("--documents", default=1000, show_default=True, help="In the session of many.")
def main(host: str, folder: Path | None, sizes: Sequence[int], documents: int) -> None:
    """Print a Markdown table. It writes to indexes of its own, and deletes them."""
    corpus = load_corpus(folder, query_count=3 * _QUERIES)
    with ExitStack() as stack:
        db = stack.enter_context(scratch_indexes(host))
        front = ServerProcess(Path(stack.enter_context(TemporaryDirectory())), db=db).start()
        stack.callback(front.kill)
        stores = [Http(stack.enter_context(fresh_server()).url), Http(front.url)]

        click.echo(f"{hardware()}\n\n| | SQLite | OpenSearch | Ratio |\n|---|---|---|---|")
        compare(stores, corpus, sizes, documents)

        ask("POST", f"/{prefix_of(db)}-*/_flush", host=host)
        used = ask("GET", f"/{prefix_of(db)}-*/_stats/store", host=host)["_all"]["primaries"]
        sessions = stores[1].call("GET", "/v1/sessions")["sessions"]
        passages, text_bytes = (sum(s[key] for s in sessions) for key in ("passages", "bytes"))
        disk_mb = used["store"]["size_in_bytes"] / MB
        click.echo(f"\n{passages:,} passages, {text_bytes / MB:.0f} MB: {disk_mb:.0f} MB a copy.")


if __name__ == "__main__":
    main()
