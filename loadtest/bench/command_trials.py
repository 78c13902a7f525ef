"""The command line, from a new process to its answer."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from loadtest.bench import figures as f
from loadtest.bench.contenders import ctxstream, key_words
from loadtest.bench.figures import Figures
from loadtest.bench.trials import ingest, settle
from loadtest.harness import MB, seconds
from tests.process import COMMAND, clean_environment


def _answer(*command: object) -> None:
    environment = clean_environment(PYTHONDONTWRITEBYTECODE="")
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, check=True)
    assert done.stdout, f"{command} printed nothing"


def sift(texts: Sequence[str], query: str) -> Figures:
    """ripgrep only counts the lines with any of the words, and so is the limit."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        megabytes = path.write_bytes("\n\n".join(texts).encode()) / MB
        settle()
        figures = {f.SIFT: megabytes / seconds(_answer, *COMMAND, "sift", path, query)}
        if shutil.which("rg"):
            pattern = "|".join(key_words(query))
            figures[f.RIPGREP] = megabytes / seconds(_answer, "rg", "-ic", pattern, path)
        return figures


def search(texts: Sequence[str], queries: Sequence[str]) -> Figures:
    with ctxstream() as ours:
        ingest(ours, texts[:10_000])
        searching = [*COMMAND, "search", "--url", ours.server.url, "--session", "bench"]
        importing = [sys.executable, "-c", "import aiohttp; print('imported')"]
        pairs = [
            (seconds(_answer, *searching, query), seconds(_answer, *importing))
            for query in [each for each in queries if ours.search(each)][:9]
        ]
    medians = (1000 * median(column) for column in zip(*pairs, strict=True))
    return dict(zip((f.SEARCH_COMMAND, f.IMPORT_AIOHTTP), medians, strict=True))
