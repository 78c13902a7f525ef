"""How each storage setting moves ingest and search: `python -m loadtest.sweep`."""

import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev

import click

from ctxstream.settings import KiB, MiB, Settings
from loadtest.bench import figures as f
from loadtest.bench import load_trials, trials
from loadtest.bench.contenders import ctxstream
from loadtest.corpus import Corpus, corpus_option, load_corpus

CHOICES = {
    ("store", "automerge"): [4, 8, 16, 32, 64],
    ("store", "crisismerge"): [16, 64, 256],
    ("store", "hashsize"): [MiB, 16 * MiB],
    ("store", "page_bytes"): [4 * KiB, 8 * KiB, 32 * KiB],
    ("stream", "batch_bytes"): [MiB // 2, 2 * MiB],
}
COLUMNS = (*f.INGEST, f.NEW, f.SMALL, f.SIZE)
Setting = tuple[str, str, int] | None


def measure(setting: Setting, corpus: Corpus, texts: list[str]) -> f.Figures:
    """The searches begin as soon as the index has caught up, when it has the most segments."""
    with ctxstream(**({setting[0]: {setting[1]: setting[2]}} if setting else {})) as ours:
        return {
            **trials.ingest(ours, texts),
            f.NEW: trials.search_ms(ours, corpus.queries),
            **trials.small_chunk_ms({f.SMALL: ours}),
            **load_trials.footprint(ours, texts),
        }


def summary(rounds: list[dict[Setting, f.Figures]], setting: Setting, name: str) -> str:
    """The mean and its standard error, once each round is scaled to the host's usual speed."""
    levels = [fmean(figures[name] for figures in each.values()) for each in rounds]
    scaled = [
        each[setting][name] * fmean(levels) / level
        for each, level in zip(rounds, levels, strict=True)
    ]
    return f"{fmean(scaled):.2f} ± {stdev(scaled) / len(scaled) ** 0.5:.2f}"


@click.command()
@corpus_option
@click.option("--passages", default=100_000, show_default=True)
@click.option("--rounds", default=8, type=click.IntRange(2), show_default=True)
@click.option("--only", multiple=True, type=click.Choice([key for _, key in CHOICES]))
def main(folder: Path | None, passages: int, rounds: int, only: tuple[str, ...]) -> None:
    """Change one setting at a time from its default, in shuffled order."""
    corpus, defaults = load_corpus(folder), Settings().model_dump()
    texts = corpus.passages(passages)
    settings: list[Setting] = [None]
    for (section, key), values in CHOICES.items():
        if key in only or not only:
            settings += [(section, key, each) for each in values if each != defaults[section][key]]
    samples: dict[int, dict[Setting, f.Figures]] = defaultdict(dict)
    for number in range(rounds):
        for setting in random.Random(number).sample(settings, len(settings)):
            samples[number][setting] = measure(setting, corpus, texts)

    click.echo(f"| Setting | {' | '.join(COLUMNS)} |\n{'|---' * (1 + len(COLUMNS))}|")
    for setting in settings:
        cells = (summary(list(samples.values()), setting, name) for name in COLUMNS)
        name = f"`{setting[1]} = {setting[2]}`" if setting else "the defaults"
        click.echo(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
