"""The measurements of loadtest/documents.py, as the benchmark's figures."""

from pathlib import Path

from loadtest.bench import figures as f
from loadtest.bench.figures import Figures
from loadtest.bench.trials import settle
from loadtest.documents import LARGE_ROWS, SMALL_ROWS, measure_pdf, measure_sheet


def pdf(path: Path) -> Figures:
    settle()
    found = measure_pdf(path)
    return {
        f.PDFIUM_TEXT: found.pdfium_s,
        f.PDF_UPLOAD: found.upload_s,
        f.PDF_FIRST_RANKING: found.first_ranking_s,
        f.PDF_MEMORY: found.memory_mb,
        f.PDF_IDLE_SEARCH: found.idle_p95_ms,
        f.PDF_BUSY_SEARCH: found.busy_p95_ms,
    }


def sheets() -> Figures:
    settle()
    small, large = measure_sheet(SMALL_ROWS), measure_sheet(LARGE_ROWS)
    return {
        f.SMALL_SHEET: small.upload_s,
        f.SMALL_SHEET_MEMORY: small.memory_mb,
        f.LARGE_SHEET: large.upload_s,
        f.LARGE_SHEET_MEMORY: large.memory_mb,
    }
