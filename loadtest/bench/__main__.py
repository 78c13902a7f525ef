"""Runs every contender in turn, several times over, and writes JSON, a table and a chart."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path

import apsw
import click

from ctxstream.formats.text.parser import split_text
from loadtest.bench import (
    command_trials,
    contenders,
    document_trials,
    folder_trials,
    load_trials,
    log_trials,
    session_trials,
    socket_trials,
    trials,
    typo_trials,
)
from loadtest.bench import figures as f
from loadtest.bench.contenders import Contender, Ctxstream
from loadtest.bench.results import Results
from loadtest.bench.targets import OPENSEARCH, STOCK, TANTIVY, US
from loadtest.corpus import Corpus, corpus_option, figma_export, load_corpus, log_blocks
from loadtest.documents import absent, pdf_option
from loadtest.harness import hardware, seconds, size_mb
from scripts.opensearch import Cluster, default_home, install

Start = Callable[[], AbstractContextManager[Contender]]
OPENSEARCH_PORT = 9470


@click.command()
@corpus_option
@pdf_option
@click.option("--passages", default=100_000, show_default=True, help="Repeat the corpus to this.")
@click.option("--rounds", default=3, show_default=True)
@click.option("--opensearch/--no-opensearch", default=True, help="Needs micromamba, to install it.")
@click.option("--scale/--no-scale", default=True, help="Also a gigabyte, sheets and a folder.")
@click.option("--out", type=click.Path(path_type=Path), default="build/bench", show_default=True)
def main(
    folder: Path | None,
    pdf: Path,
    passages: int,
    rounds: int,
    opensearch: bool,
    scale: bool,
    out: Path,
) -> None:
    """Measure ctxstream beside stock FTS5, OpenSearch and tantivy."""
    corpus = load_corpus(folder)
    texts = corpus.passages(passages)
    starts: dict[str, Start] = {US: contenders.ctxstream, STOCK: contenders.stock_fts5}
    about = {
        "Machine": f"{hardware()}, SQLite {apsw.sqlite_lib_version()}",
        "Corpus": f"{len(corpus.distinct):,} passages repeated to {passages:,}"
        f" ({size_mb(texts):.0f} MB), {len(corpus.queries)} queries, {rounds} rounds",
    }
    about["A long PDF"] = pdf.name if pdf.exists() else absent(pdf)
    if not shutil.which("rg"):
        about["ripgrep"] = "absent, so the large log's figures and targets are left out"
    with ExitStack() as stack:
        if opensearch and (default_home().exists() or shutil.which("micromamba")):
            starts[OPENSEARCH] = _warm_opensearch(stack, texts, corpus.queries)
        else:
            about[OPENSEARCH] = "absent, so its figures and targets are left out"
        starts[TANTIVY] = contenders.tantivy_index
        results = Results(about)
        for number in range(rounds):
            click.echo(f"Round {number + 1}")
            names = list(starts)
            in_order = {name: starts[name] for name in names[number:] + names[:number]}
            _run_head_to_head(results, in_order, corpus, texts)
            results.add(US, command_trials.sift(texts, corpus.queries[number]))
            _run_other_texts(results, in_order, corpus, len(texts))
            results.add(US, load_trials.under_pressure(texts, corpus.queries))

    for _ in range(rounds):
        results.add(US, session_trials.watched(corpus))
        results.add(US, session_trials.replaced_and_filtered(texts, corpus.queries))
        results.add(US, socket_trials.consumers(texts, corpus.queries))
        results.add(US, typo_trials.corrections())
        results.add(US, command_trials.search(texts, corpus.queries))
        results.add(US, load_trials.many_uploaders(texts))
        results.add(US, load_trials.durable(texts))
        with contenders.ctxstream() as ours:
            export = b"".join(figma_export(25_000))
            results.add(US, load_trials.ingest_file(ours, "a.json", export, f.FIGMA))
        if pdf.exists():
            results.add(US, document_trials.pdf(pdf))
    if shutil.which("rg"):
        results.add(US, log_trials.large_log(10 * passages))
    if scale:
        results.add(US, load_trials.at_scale(corpus, texts))
        results.add(US, document_trials.sheets())
        results.add(US, folder_trials.project())
    click.echo(f"\n{results.write(out)}\n\nWritten to {out}/.")


def _run_head_to_head(
    results: Results, starts: dict[str, Start], corpus: Corpus, texts: list[str]
) -> None:
    with ExitStack() as stack:
        started = {name: stack.enter_context(start()) for name, start in starts.items()}
        for name, figures in trials.head_to_head(started, texts, corpus.queries).items():
            results.add(name, figures)
        ours = started[US]
        assert isinstance(ours, Ctxstream)
        results.add(US, load_trials.footprint(ours, texts))


def _run_other_texts(
    results: Results, starts: dict[str, Start], corpus: Corpus, count: int
) -> None:
    log = b"".join(log_blocks(count * 200)).decode()
    others = {
        f.CHINESE: Corpus(corpus.chinese, []).passages(count // 5),
        f.LOGS: [passage.content for passage in split_text(log)],
    }
    for names, some in others.items():
        for name, start in starts.items() if some else ():
            with start() as contender:
                results.add(name, trials.ingest(contender, some, names))


def _warm_opensearch(stack: ExitStack, texts: Sequence[str], queries: Sequence[str]) -> Start:
    """Repeat the work until two passes in a row gain under 5% on the best before them."""
    cluster = Cluster(OPENSEARCH_PORT)
    install(default_home())
    stack.callback(cluster.stop)
    cluster.start(default_home(), heap="2g")
    start = partial(contenders.opensearch_index, cluster.url)

    def level_off(what: str, cost: Callable[[], float], most_passes: int) -> None:
        costs: list[float] = []
        while len(costs) < 3 or min(costs[-2:]) < 0.95 * min(costs[:-2]):
            costs.append(cost())
            click.echo(f"Warming OpenSearch: {what} {costs[-1]:.2f}")
            if len(costs) == most_passes:
                break

    def load_s() -> float:
        with start() as index:
            return seconds(index.prepare(texts))

    level_off("load, s", load_s, 8)
    with start() as index:
        index.prepare(texts)()
        level_off("search, ms", lambda: trials.search_ms(index, list(queries) * 10), 20)
        level_off("small chunk, ms", lambda: _small_chunks_ms(index), 10)
    return start


def _small_chunks_ms(index: Contender) -> float:
    return 1000 * sum(seconds(index.add_one, n, "a note") for n in range(200)) / 200


main()
