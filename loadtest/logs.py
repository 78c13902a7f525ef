"""Searching a log of a million lines, beside ripgrep and Drain3: `python -m loadtest.logs`.

The log is generated. Patterns are also timed on any SAMPLES, real logs that are repeated as far.
"""

import random
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import urlencode

import click

from loadtest.bench.trials import settle
from loadtest.documents import with_peak_memory
from loadtest.harness import PIECE_BYTES, Http, fresh_server, hardware, percentile, report, seconds
from loadtest.patterns import drain_groups, varied

LINES = 1_000_000
MAX_RARE_OVER_PASSAGE = 2
MAX_COMMON_OVER_RIPGREP = 3
MIN_DRAIN_OVER_PATTERNS = 5
MAX_MEMORY_MB = 300
MAX_OVER_TENTH = 12

_SERVICES = "gateway billing catalog mailer indexer ledger planner shipping vault ingress".split()
"""Each is in a tenth of the lines, at random: the worst case, as most passages have each."""
_MESSAGES = [
    (60, "INFO", "request {id} from {address} GET /api/orders/{n} answered 200 in {ms} ms"),
    (15, "INFO", "cache lookup for key order:{n} took {ms} ms, trace {id}"),
    (10, "DEBUG", "connection to {address}:5432 returned to the pool, {ms} idle, trace {id}"),
    (8, "INFO", "job {n} finished with status 0 after {ms} ms, trace {id}"),
    (5, "WARN", "slow query on table orders took {ms} ms for customer {n}, trace {id}"),
    (2, "ERROR", "payment {n} was declined by the provider at {address}, trace {id}"),
]
_RARE_WORDS = [f"quarantine{letter}{other}" for letter in "abcde" for other in "fghijklm"]
_LINES_A_RARE_WORD = 5
_OTHER_SEARCH_EVERY_S = 0.01


class LogFigures(NamedTuple):
    upload_s: float
    indexed_s: float
    rare_passage_ms: float
    rare_line_ms: float
    seen_passage_ms: float
    seen_line_ms: float
    first_common_ms: float
    common_ms: float
    ripgrep_ms: float
    two_words_s: float
    time_range_s: float
    patterns_s: float
    idle_p95_ms: float
    busy_p95_ms: float
    memory_mb: float


def log_lines(count: int) -> Iterator[str]:
    rng = random.Random(1)
    rare = dict(
        zip(
            rng.sample(range(count), len(_RARE_WORDS) * _LINES_A_RARE_WORD),
            _RARE_WORDS * _LINES_A_RARE_WORD,
            strict=True,
        )
    )
    for n, (_, level, text) in enumerate(
        rng.choices(_MESSAGES, [m[0] for m in _MESSAGES], k=count)
    ):
        message = text.format(
            id=f"{rng.getrandbits(64):016x}",
            address=f"10.{rng.getrandbits(4)}.{rng.getrandbits(8)}.{rng.getrandbits(8)}",
            n=rng.getrandbits(20),
            ms=rng.getrandbits(9),
        )
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(1_740_787_200 + n // 50))
        message = f"disk marked {rare[n]}" if n in rare else message
        yield f"{stamp}.{n % 50 * 20:03}Z {level} {rng.choice(_SERVICES)}: {message}\n"


def write_log(path: Path, count: int) -> None:
    with path.open("w") as file:
        file.writelines(log_lines(count))


def measure(path: Path) -> LogFigures:
    """Each word is new to the server, and each count is checked."""
    with fresh_server() as server, path.open("rb") as file:
        http, other = Http(server.url), Http(server.url)
        search = partial(_search, http)

        def work() -> list[float]:
            upload_s, indexed_s = _upload(http, file)
            settle()
            search(q="warm")
            halves = _RARE_WORDS[::2], _RARE_WORDS[1::2]
            pairs = [
                (_ms(search, q=one), _ms(search, _LINES_A_RARE_WORD, q=two, by="line"))
                for one, two in zip(*halves, strict=True)
            ]
            repeats = [(_ms(search, q=two), _ms(search, q=two, by="line")) for two in halves[1] * 3]
            common = [_common_word_ms(search, path, word) for word in _SERVICES]
            return [
                upload_s,
                indexed_s,
                *_medians(pairs),
                *_medians(repeats),
                common[0][0],
                *_medians(common[1:]),
                _ms(search, q="+billing +declined", by="line") / 1000,
                _ms(search, 50, by="line", since="2025-03-01T00:00:01", until="2025-03-01T00:00:02")
                / 1000,
                _ms(search, by="pattern") / 1000,
                *_p95s_beside(partial(search, by="pattern"), partial(_ms, partial(_search, other))),
            ]

        figures, memory_mb = with_peak_memory(server, work)
    return LogFigures._make([*figures, memory_mb])


def patterns_s(path: Path) -> float:
    with fresh_server() as server, path.open("rb") as file:
        http = Http(server.url)
        _upload(http, file)
        settle()
        return _ms(partial(_search, http), by="pattern") / 1000


def drain_s(path: Path) -> float:
    with path.open() as file:
        return seconds(drain_groups, file)


def _upload(http: Http, file: BinaryIO) -> tuple[float, float]:
    """The time until the receipt, and until all is indexed."""
    began, body = time.perf_counter(), iter(partial(file.read, PIECE_BYTES), b"")
    upload_s = seconds(http.call, "PUT", "/v1/sessions/log/documents/app.log", body)
    while http.call("GET", "/v1/sessions/log")["unindexed"]:
        time.sleep(0.05)
    return upload_s, time.perf_counter() - began


def _search(http: Http, **options: object) -> Any:
    return http.call("GET", f"/v1/sessions/log/search?{urlencode(options)}")


def _ms(search: Callable[..., Any], matches: int | None = None, **options: object) -> float:
    began = time.perf_counter()
    ranking = search(**options)
    elapsed_ms = 1000 * (time.perf_counter() - began)
    assert ranking["hits"] and matches in (None, ranking["matches"]), (options, ranking["matches"])
    return elapsed_ms


def _common_word_ms(search: Callable[..., Any], path: Path, word: str) -> tuple[float, float]:
    """Ours and ripgrep's. It gets the easier task: one case, and no word boundaries."""
    began = time.perf_counter()
    count = int(subprocess.run(["rg", "-c", word, path], capture_output=True, check=True).stdout)
    ripgrep_ms = 1000 * (time.perf_counter() - began)
    return _ms(search, count, q=word, by="line"), ripgrep_ms


def _p95s_beside(scan: Callable[[], object], search_ms: Callable[..., float]) -> list[float]:
    """Of another client's searches: at rest, and while the scan runs."""

    def sample() -> float:
        time.sleep(_OTHER_SEARCH_EVERY_S)
        return search_ms(q=random.choice(_RARE_WORDS[::2]))

    idle, busy = [sample() for _ in range(100)], []
    with ThreadPoolExecutor(1) as pool:
        scanning = pool.submit(scan)
        while not (busy and scanning.done()):
            busy.append(sample())
        scanning.result()
    return [percentile(idle, 0.95), percentile(busy, 0.95)]


def _medians(rows: Iterable[tuple[float, float]]) -> list[float]:
    return [median(column) for column in zip(*rows, strict=True)]


@click.command(help=__doc__)
@click.option("--lines", default=LINES, show_default=True)
@click.option("--drain/--no-drain", default=True, help="Drain3 is in the `bench` extra.")
@click.argument("samples", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(lines: int, drain: bool, samples: tuple[Path, ...]) -> None:
    click.echo(hardware())
    with TemporaryDirectory() as folder:
        path = Path(folder, "app.log")
        write_log(path, lines // 10)
        tenth = measure(path)
        write_log(path, lines)
        whole = measure(path)
        report(f"{lines:,} lines, MB", f"{path.stat().st_size / 1e6:.0f}")
        for name, small, large in zip(LogFigures._fields, tenth, whole, strict=True):
            report(f"{name}: a tenth of the lines, and all", f"{small:.2f} {large:.2f}")
        ratio = whole.rare_line_ms / whole.rare_passage_ms
        report(
            "A rare word by line, over by passage", f"{ratio:.2f}", ratio <= MAX_RARE_OVER_PASSAGE
        )
        ratio = whole.seen_line_ms / whole.seen_passage_ms
        report("The same, for a word seen before", f"{ratio:.2f}", ratio <= MAX_RARE_OVER_PASSAGE)
        ratio = whole.common_ms / whole.ripgrep_ms
        report("A common word, over ripgrep", f"{ratio:.2f}", ratio <= MAX_COMMON_OVER_RIPGREP)
        if drain:
            ratio = drain_s(path) / whole.patterns_s
            report("Drain3, over patterns", f"{ratio:.1f}", ratio >= MIN_DRAIN_OVER_PATTERNS)
        for name in ("indexed_s", "common_ms", "patterns_s"):
            ratio = getattr(whole, name) / getattr(tenth, name)
            report(f"{name}: all, over a tenth", f"{ratio:.1f}", ratio <= MAX_OVER_TENTH)
        report("Peak memory, MB", f"{whole.memory_mb:.0f}", whole.memory_mb < MAX_MEMORY_MB)
        if samples:
            real = [line for each in samples for line in each.read_text().splitlines()]
            path.write_text("\n".join(varied(real, lines)))
            ours_s, theirs_s = patterns_s(path), drain_s(path)
            report("The samples, repeated: patterns and Drain3, s", f"{ours_s:.1f} {theirs_s:.1f}")


if __name__ == "__main__":
    main()
