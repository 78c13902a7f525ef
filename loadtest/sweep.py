"""How each storage setting moves ingest and search: `python -m loadtest.sweep`."""

import random
from collections import defaultdict
from pathlib import Path
from statistics import median

import click

from ctxstream.settings import KiB, MiB, Settings
from loadtest.bench import trials
from loadtest.bench.contenders import ctxstream
from loadtest.corpus import Corpus, corpus_option, load_corpus

CHOICES = {
    ("store", "automerge"): [4, 8, 16, 32],
    ("store", "crisismerge"): [16, 64, 256],
    ("store", "hashsize"): [MiB, 4 * MiB, 16 * MiB],
    ("store", "page_bytes"): [4 * KiB, 8 * KiB, 16 * KiB, 32 * KiB],
    ("stream", "batch_bytes"): [MiB // 2, MiB, 2 * MiB, 4 * MiB],
}
Setting = tuple[str, str, int] | None


def measure(setting: Setting, corpus: Corpus, texts: list[str]) -> tuple[float, ...]:
    """The searches follow the load at once, when the index has the most segments."""
    with ctxstream(**({setting[0]: {setting[1]: setting[2]}} if setting else {})) as contender:
        return (
            trials.ingest(contender, texts),
            trials.search_ms(contender, corpus.queries),
            *trials.small_chunk_ms({"ours": contender}).values(),
            trials.footprint(contender, texts)[trials.SIZE],
        )


@click.command()
@corpus_option
@click.option("--passages", default=100_000, show_default=True)
@click.option("--rounds", default=3, show_default=True)
def main(folder: Path | None, passages: int, rounds: int) -> None:
    """Change one setting at a time from its default, in shuffled order, and print medians."""
    corpus, defaults = load_corpus(folder), Settings().model_dump()
    texts = corpus.passages(passages)
    settings: list[Setting] = [None]
    for (section, key), values in CHOICES.items():
        settings += [(section, key, value) for value in values if value != defaults[section][key]]
    samples = defaultdict(list)
    for number in range(rounds):
        for setting in random.Random(number).sample(settings, len(settings)):
            samples[setting].append(measure(setting, corpus, texts))

    click.echo("| Setting | Ingest, MB/s | New query, ms | Small chunk, ms | Size over text |")
    click.echo("|---|---|---|---|---|")
    for setting in settings:
        rate, *others = (median(column) for column in zip(*samples[setting], strict=True))
        name = f"`{setting[1]} = {setting[2]}`" if setting else "the defaults"
        click.echo(f"| {name} | {rate:.1f} | {' | '.join(f'{each:.2f}' for each in others)} |")


if __name__ == "__main__":
    main()
