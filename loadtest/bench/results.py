"""Samples, and the table, targets and chart that are made of them."""

from collections import defaultdict
from pathlib import Path
from statistics import median

import orjson
from matplotlib.figure import Figure

from loadtest.bench import figures as f
from loadtest.bench.targets import TARGETS, US, Key

_CHARTED = (*f.INGEST, f.NEW, f.SEEN, f.FIRST, f.SMALL)


class Results:
    def __init__(self, about: dict[str, str]) -> None:
        self._about = about
        self._samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, contender: str, figures: f.Figures) -> None:
        for name, value in figures.items():
            self._samples[name][contender].append(value)
            print(f"  {contender:<11} {name:<72} {_short(value):>7}", flush=True)

    def write(self, folder: Path) -> str:
        """Returns the tables."""
        folder.mkdir(parents=True, exist_ok=True)
        everything = {"about": self._about, "samples": self._samples}
        (folder / "bench.json").write_bytes(orjson.dumps(everything, option=orjson.OPT_INDENT_2))
        about = "\n".join(f"- {name}: {text}" for name, text in self._about.items())
        tables = "\n\n".join([about, self._shared_table(), self._own_table(), self._target_table()])
        (folder / "bench.md").write_text(tables + "\n", encoding="utf-8")
        self._chart().savefig(folder / "bench.png", dpi=110)
        return tables

    def _shared_table(self) -> str:
        names = list(self._samples[f.INGEST.acknowledged])
        shared = {figure: each for figure, each in self._samples.items() if len(each) > 1}
        rows = [[figure, *(_spread(each.get(n)) for n in names)] for figure, each in shared.items()]
        return _table(["Median (range)", *names], rows)

    def _own_table(self) -> str:
        rows = [[name, _spread(each[US])] for name, each in self._samples.items() if len(each) == 1]
        return _table(["ctxstream alone", "Median (range)"], rows)

    def _target_table(self) -> str:
        rows = []
        for name, over, under, sign, bound in TARGETS:
            top, bottom = self._median(over), self._median(under) if under else 1
            if top is None or bottom is None:
                rows.append([name, f"{sign} {bound}", "not run", ""])
                continue
            is_met = top / bottom >= bound if sign == "≥" else top / bottom <= bound
            rows.append(
                [name, f"{sign} {bound}", _short(top / bottom), "yes" if is_met else "**no**"]
            )
        return _table(["", "Target", "Measured", "Met"], rows)

    def _median(self, key: Key) -> float | None:
        samples = self._samples.get(key[0], {}).get(key[1])
        return median(samples) if samples else None

    def _chart(self) -> Figure:
        figure = Figure(figsize=(10, 6.3), layout="constrained")
        for axes, name in zip(figure.subplots(3, 2).flat, _CHARTED, strict=True):
            medians = {who: median(each) for who, each in self._samples[name].items()}
            colors = ["#2563eb" if who == US else "#9ca3af" for who in medians]
            bars = axes.barh(list(medians), list(medians.values()), color=colors)
            axes.bar_label(bars, [_short(value) for value in medians.values()], padding=3)
            better = "more" if name in f.INGEST else "less"
            axes.set_title(f"{name} ({better} is better)", loc="left", fontsize=10)
            axes.invert_yaxis()
            axes.set_xticks([])
            axes.margins(x=0.15)
            axes.spines[["top", "right", "bottom"]].set_visible(False)
        return figure


def _short(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _spread(samples: list[float] | None) -> str:
    if not samples:
        return ""
    extremes = f" ({_short(min(samples))}–{_short(max(samples))})" if len(samples) > 1 else ""
    return _short(median(samples)) + extremes


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
