"""This checkout beside another install, such as a release: `python -m loadtest.compare PYTHON`."""

from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import click

from loadtest.bench import load_trials, trials
from loadtest.bench.contenders import Ctxstream, ctxstream
from loadtest.bench.figures import IngestNames
from loadtest.corpus import corpus_option, figma_export, load_corpus, log_blocks
from loadtest.harness import MB, hardware
from tests.process import COMMAND


@click.command()
@click.argument("python", type=click.Path(exists=True, dir_okay=False))
@corpus_option
@click.option("--passages", default=30_000, show_default=True)
@click.option("--rounds", default=6, show_default=True)
def main(python: str, folder: Path | None, passages: int, rounds: int) -> None:
    """Measure this ctxstream and the one that PYTHON has installed. They take turns to go first."""
    corpus = load_corpus(folder)
    texts = corpus.passages(passages)
    files = {"a.json": b"".join(figma_export(12_400)), "a.log": b"".join(log_blocks(10 * MB))}
    commands = [("this", COMMAND), ("other", [python, "-m", "ctxstream"])]
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        commands.reverse()
        with ExitStack() as stack:
            servers = {who: stack.enter_context(ctxstream(command=how)) for who, how in commands}
            for who, figures in trials.head_to_head(servers, texts, corpus.queries).items():
                for name, data in files.items():
                    empty_session = Ctxstream(servers[who].server, session=name)
                    names = IngestNames.of(f"Ingest of {name}")
                    figures |= load_trials.ingest_file(empty_session, name, data, names)
                for what, value in figures.items():
                    samples[what][who].append(value)

    click.echo(hardware())
    for what, each in samples.items():
        this, other = each["this"], each["other"]
        ratios = sorted(ours / theirs for ours, theirs in zip(this, other, strict=True))
        click.echo(
            f"{what:<42} this {median(this):6.2f}  other {median(other):6.2f}"
            f"  ratio {median(ratios):.2f} ({ratios[0]:.2f}–{ratios[-1]:.2f})"
        )


if __name__ == "__main__":
    main()
