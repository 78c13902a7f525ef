"""The speeds of loadtest/typos.py, as the benchmark's figures."""

from loadtest import typos
from loadtest.bench import figures as f
from loadtest.bench.figures import Figures


def corrections() -> Figures:
    found = typos.measure_speed()
    return {
        f.SEARCH_BESIDE_TYPOS: found.search_ms,
        f.CORRECTED_SEARCH: found.corrected_ms,
        f.FIRST_CORRECTED_SEARCH: found.first_corrected_ms,
    }
