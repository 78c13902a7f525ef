"""Uploading a long PDF and a large workbook: `python -m loadtest.documents`."""

import io
import itertools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

import click
import orjson
import psutil
import pypdfium2
import xlsxwriter

from loadtest.harness import MB, Http, fresh_server, hardware, percentile, pieces, report, seconds
from tests.process import ServerProcess

T = TypeVar("T")

R_MANUAL = Path("/usr/share/R/doc/manual/fullrefman.pdf")
SMALL_ROWS, LARGE_ROWS = 100_000, 1_000_000
MAX_OVER_PDFIUM = 1.5
MAX_FIRST_RANKING_S = 2
MAX_MEMORY_MB = 400
MAX_OVER_IDLE_P95 = 1.5
MAX_OVER_SMALL_SHEET = 12

_SAMPLE_EVERY_S = 0.05
_SEARCH_EVERY_S = 0.01
_IDLE_SEARCHES = 300
_CHECKED_PAGES = 40
_CITIES = ["Lagos", "Osaka", "Lima", "Tromsø", "Pune", "Graz", "Perth"]


class PdfFigures(NamedTuple):
    pdfium_s: float
    upload_s: float
    first_ranking_s: float
    """From the last byte."""
    memory_mb: float
    idle_p95_ms: float
    busy_p95_ms: float


class SheetFigures(NamedTuple):
    upload_s: float
    memory_mb: float


def measure_pdf(path: Path) -> PdfFigures:
    """It is uploaded twice: by itself, and while the first copy's session is searched."""
    began, pages = time.perf_counter(), page_texts(path)
    pdfium_s = time.perf_counter() - began
    data, phrases = path.read_bytes(), sample_phrases(pages)
    with fresh_server() as server:
        http, searcher = Http(server.url), Http(server.url)
        upload = partial(put_live, http, data, next(iter(phrases.values())))
        (upload_s, first_ranking_s), memory_mb = with_peak_memory(server, partial(upload, "first"))
        for page, phrase in phrases.items():
            hits = search(http, "first", f'"{phrase}"', k=1000)
            assert page in [hit["location"]["page"] for hit in hits], (page, phrase)
        while http.call("GET", "/v1/sessions/first")["unindexed"]:
            time.sleep(_SAMPLE_EVERY_S)
        queries = itertools.cycle(phrases.values())

        def search_ms() -> float:
            time.sleep(_SEARCH_EVERY_S)
            return 1000 * seconds(search, searcher, "first", next(queries))

        idle = [search_ms() for _ in range(len(phrases) + _IDLE_SEARCHES)][len(phrases) :]
        _, busy = sampled(partial(upload, "second"), search_ms)
    p95s = percentile(idle, 0.95), percentile(busy, 0.95)
    return PdfFigures(pdfium_s, upload_s, first_ranking_s, memory_mb, *p95s)


def measure_sheet(rows: int) -> SheetFigures:
    data = workbook(rows)
    with fresh_server() as server:
        http = Http(server.url)
        put = partial(http.call, "PUT", "/v1/sessions/sheet/documents/orders.xlsx", pieces(data))
        figures = SheetFigures(*with_peak_memory(server, partial(seconds, put)))
        for row in (1, rows // 2, rows):
            [hit] = search(http, "sheet", f"order{row}")
            assert hit["location"]["line"] <= row + 1 <= hit["location"]["end_line"], hit
    return figures


def page_texts(path: Path) -> list[str]:
    texts = []
    with pypdfium2.PdfDocument(path) as document:
        for page in document:
            with closing(page), closing(page.get_textpage()) as text:
                texts.append(text.get_text_range())
    return texts


def sample_phrases(pages: list[str]) -> dict[int, str]:
    """By page, from all through the document: the middle of its longest line of plain words."""
    phrases = {}
    for index in range(0, len(pages), len(pages) // _CHECKED_PAGES + 1):
        lines = [line.split() for line in pages[index].splitlines()]
        words = max((each for each in lines if "".join(each).isalpha()), key=len, default=[])
        if len(words) > 7:
            phrases[index + 1] = " ".join(words[1:-1])
    assert phrases, "the PDF has no lines of plain words to search for"
    return phrases


def workbook(rows: int) -> bytes:
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        sheet = book.add_worksheet("Orders")
        sheet.write_row(0, 0, ["Order", "Date", "City", "Units", "Price"])
        for row in range(1, rows + 1):
            day, city = date(2020, 1, 1) + timedelta(row % 2000), _CITIES[row % len(_CITIES)]
            sheet.write_row(row, 0, [f"order{row}", day, city, row % 97, row % 9973 / 100])
    return file.getvalue()


def put_live(http: Http, data: bytes, query: str, session: str) -> tuple[float, float]:
    """The seconds until it is complete, and from its last byte to a ranking with a hit."""
    path = f"/v1/sessions/{session}/documents/a.pdf?{urlencode({'live': 'true', 'q': query})}"
    began, sent_at, ranked_at = time.perf_counter(), [], []

    def body() -> Iterator[memoryview]:
        yield from pieces(data)
        sent_at.append(time.perf_counter())

    for line in http.open("PUT", path, body(), "application/pdf"):
        if (event := orjson.loads(line)).get("event") == "ranking" and event["hits"]:
            ranked_at.append(time.perf_counter())
    assert (event.get("state"), event.get("bytes")) == ("complete", len(data)), event
    return time.perf_counter() - began, ranked_at[0] - sent_at[0]


def search(http: Http, session: str, query: str, k: int = 10) -> Any:
    parameters = urlencode({"q": query, "k": k})
    return http.call("GET", f"/v1/sessions/{session}/search?{parameters}")["hits"]


def sampled(work: Callable[[], T], sample: Callable[[], float]) -> tuple[T, list[float]]:
    """The work's result, and the samples that were taken one after another while it ran."""
    with ThreadPoolExecutor(1) as pool:
        running, samples = pool.submit(work), [sample()]
        while not running.done():
            samples.append(sample())
        return running.result(), samples


def with_peak_memory(server: ServerProcess, work: Callable[[], T]) -> tuple[T, float]:
    """The resident size of the server and its workers together."""
    parent = psutil.Process(server.process.pid)

    def memory_mb() -> float:
        time.sleep(_SAMPLE_EVERY_S)
        total = 0
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total / MB

    result, samples = sampled(work, memory_mb)
    return result, max(samples)


def report_at_most(what: str, value: float, bound: float) -> None:
    report(f"{what}, at most {bound}", f"{value:.2f}", value <= bound)


pdf_option = click.option(
    "--pdf",
    type=click.Path(dir_okay=False, path_type=Path),
    default=R_MANUAL,
    show_default=True,
    help="R's reference manual, or another long PDF.",
)


def absent(pdf: Path) -> str:
    return f"{pdf} is absent. Install Debian's r-doc-pdf, or name a long PDF with --pdf."


@click.command()
@pdf_option
@click.option("--rounds", default=3, show_default=True, help="Of the PDF. Medians are given.")
@click.option("--sheets/--no-sheets", default=True, help="The workbooks take a few minutes.")
def main(pdf: Path, rounds: int, sheets: bool) -> None:
    """Measure a PDF and two generated workbooks, each on a new server."""
    if not pdf.exists():
        raise click.ClickException(absent(pdf))
    click.echo(hardware())
    found = PdfFigures(*map(median, zip(*(measure_pdf(pdf) for _ in range(rounds)), strict=True)))
    what = f"PDF: upload over pypdfium2's {found.pdfium_s:.1f} s for the text"
    report_at_most(what, found.upload_s / found.pdfium_s, MAX_OVER_PDFIUM)
    what = "PDF: seconds from the last byte to a ranking"
    report_at_most(what, found.first_ranking_s, MAX_FIRST_RANKING_S)
    report_at_most("PDF: peak MB of server and worker", found.memory_mb, MAX_MEMORY_MB)
    what = f"PDF: search p95 meanwhile over {found.idle_p95_ms:.1f} ms at rest"
    report_at_most(what, found.busy_p95_ms / found.idle_p95_ms, MAX_OVER_IDLE_P95)
    if sheets:
        small, large = measure_sheet(SMALL_ROWS), measure_sheet(LARGE_ROWS)
        for unit, less, more in zip(("s", "MB"), small, large, strict=True):
            what = f"{LARGE_ROWS:,} rows: {more:.0f} {unit} over {less:.1f} for {SMALL_ROWS:,}"
            report_at_most(what, more / less, MAX_OVER_SMALL_SHEET)


if __name__ == "__main__":
    main()
