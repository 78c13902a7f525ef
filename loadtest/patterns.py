"""Grouping accuracy of `by=pattern`, beside Drain3: `python -m loadtest.patterns FOLDER`.

The folder has pairs of X.log and X.labels, where line n of the labels names the template of line n
of the log. Accuracy is the share of lines whose group is exactly their template's. Both miners get
whole lines and no settings. Drain3 is in the `bench` extra.
"""

import random
import re
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from statistics import fmean

import click
import numpy as np

from ctxstream.lines.entries import Entries
from ctxstream.lines.patterns.mining import Pattern, mine
from ctxstream.lines.patterns.shapes import Shapes

BATCH_LINES = 4000


def grouping_accuracy(groups: Sequence[Hashable], labels: Sequence[str]) -> float:
    group_sizes, label_sizes = Counter(groups), Counter(labels)
    both = Counter(zip(groups, labels, strict=True)).items()
    right = (n for (group, label), n in both if n == group_sizes[group] == label_sizes[label])
    return sum(right) / len(labels)


def labelled_logs(folder: Path) -> dict[str, tuple[list[str], list[str]]]:
    """The lines and the labels of each log, by its name."""
    return {
        labels.stem: (_lines(labels.with_suffix(".log")), _lines(labels))
        for labels in sorted(folder.glob("*.labels"))
    }


def _lines(path: Path) -> list[str]:
    return [line.decode(errors="replace") for line in path.read_bytes().splitlines()]


def batches_of(lines: Sequence[str]) -> list[Entries]:
    return [Entries.of(lines[at : at + BATCH_LINES]) for at in range(0, len(lines), BATCH_LINES)]


def our_patterns(batches: Iterable[Entries]) -> list[Pattern]:
    """The pattern of each entry."""
    shapes = Shapes()
    numbers = np.concatenate([shapes.number(batch) for batch in batches])
    by_shape = np.empty(len(shapes), object)
    for pattern in mine(shapes, np.bincount(numbers)):
        for shape in pattern.shapes:
            by_shape[shape] = pattern
    return by_shape[numbers].tolist()


def drain_groups(lines: Iterable[str]) -> list[int]:
    try:
        from drain3 import TemplateMiner
        from drain3.template_miner_config import TemplateMinerConfig
    except ImportError:
        raise click.ClickException("Drain3 is missing: pip install -e '.[bench]'") from None
    miner = TemplateMiner(config=TemplateMinerConfig())
    return [miner.add_log_message(line)["cluster_id"] for line in lines]


def varied(lines: Sequence[str], count: int) -> list[str]:
    """The lines again and again, each time with other digits in their longer numbers."""
    dice, pieces = random.Random(0), re.split(r"(\d{3,})", "\n".join(lines))
    result: list[str] = []
    while len(result) < count:
        digits = str.maketrans("0123456789", "".join(dice.sample("0123456789", 10)))
        pieces[1::2] = " ".join(pieces[1::2]).translate(digits).split()
        result += "".join(pieces).split("\n")
    return result[:count]


def _compare_speed(lines: Sequence[str]) -> None:
    batches = batches_of(lines)
    start = time.perf_counter()
    our_patterns(batches)
    ours_s = time.perf_counter() - start
    drain_groups(lines)
    drain_s = time.perf_counter() - start - ours_s
    click.echo(
        f"{len(lines):,} lines: {ours_s:.2f} s, and Drain3 {drain_s:.1f} s, "
        f"which is {drain_s / ours_s:.0f} times as long."
    )


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--timed-lines", default=0, help="Also time both on this many lines of the logs.")
def main(folder: Path, timed_lines: int) -> None:
    if not (logs := labelled_logs(folder)):
        raise click.ClickException(f"{folder} has no .labels file.")
    click.echo(f"{'Log':12} {'ctxstream':>9} {'Drain3':>9}")
    rows = []
    for name, (lines, labels) in logs.items():
        ours = [pattern.id for pattern in our_patterns(batches_of(lines))]
        rows.append([grouping_accuracy(each, labels) for each in (ours, drain_groups(lines))])
        click.echo(f"{name:12} {rows[-1][0]:9.3f} {rows[-1][1]:9.3f}")
    means = [fmean(column) for column in zip(*rows, strict=True)]
    click.echo(f"{'Mean':12} {means[0]:9.3f} {means[1]:9.3f}")
    if timed_lines:
        _compare_speed(varied([line for lines, _ in logs.values() for line in lines], timed_lines))


if __name__ == "__main__":
    main()
