"""What `store.automerge` costs in indexing and saves in reading: `python -m loadtest.merging`.

The sweep's uploads vary by more than this setting moves them. Here one index for each value takes
the same small step in turn, so that a noisy host slows them all alike.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import fmean, stdev

import click

from ctxstream.model.passage import Passage
from ctxstream.settings import StoreSettings
from ctxstream.store.sqlite.columns import index_text
from ctxstream.store.sqlite.database import Db, connect, insert_rows, scalar
from ctxstream.text.analysis import analyze
from loadtest.corpus import corpus_option, load_corpus
from loadtest.harness import fresh_server, hardware, seconds

VALUES = (4, 8, 16, 32, 64)
STEP_PASSAGES = 1000  # about one step of the indexer
QUERIES_A_STEP = 3


@contextmanager
def empty_index(automerge: int) -> Iterator[Db]:
    with fresh_server(store={"automerge": automerge}) as server:
        server.stop()
        with closing(connect(server.db, read_only=False)) as db:
            db.execute("PRAGMA synchronous = OFF")
            yield db


def index(db: Db, rows: list[tuple[int, bytes]]) -> None:
    with db:
        insert_rows(db, "INSERT INTO terms (rowid, text)", rows)


def read(db: Db, queries: Sequence[bytes]) -> None:
    for term in b" ".join(queries).decode().split():
        scalar(db, "SELECT group_concat(doc) FROM occurrences WHERE term = ?", term)


def one_round(
    texts: Sequence[bytes], queries: Sequence[bytes], dice: random.Random
) -> dict[int, list[float]]:
    """For each value, the seconds of all the steps and of the reads between them."""
    totals = {value: [0.0, 0.0] for value in VALUES}
    with ExitStack() as stack:
        indexes = {value: stack.enter_context(empty_index(value)) for value in VALUES}
        for start in range(0, len(texts), STEP_PASSAGES):
            rows = list(enumerate(texts[start : start + STEP_PASSAGES], start))
            asked = dice.sample(queries, QUERIES_A_STEP)
            for value in dice.sample(VALUES, len(VALUES)):
                totals[value][0] += seconds(index, indexes[value], rows)
                totals[value][1] += seconds(read, indexes[value], asked)
    return totals


@click.command()
@corpus_option
@click.option("--passages", default=100_000, show_default=True)
@click.option("--rounds", default=4, type=click.IntRange(2), show_default=True)
def main(folder: Path | None, passages: int, rounds: int) -> None:
    """Print each value's times over the default's, with their standard errors."""
    corpus, default = load_corpus(folder), StoreSettings().automerge
    texts, queries = (
        [index_text(1, terms) for terms in analyze(map(Passage, some))]
        for some in (corpus.passages(passages), corpus.queries)
    )
    results = [one_round(texts, queries, random.Random(number)) for number in range(rounds)]

    click.echo(f"{hardware()}\n\n| `automerge` | Indexing | Reading postings |\n|---|---|---|")
    for value in VALUES:
        columns = ([each[value][n] / each[default][n] for each in results] for n in (0, 1))
        cells = (f"{fmean(ratios):.2f} ± {stdev(ratios) / rounds**0.5:.2f}" for ratios in columns)
        click.echo(f"| {value} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
