"""A long PDF's pages are shared with a second process."""

import os
import sys

import psutil
import pytest

from ctxstream.formats.pdf import pages
from tests.formats.pdf.building import SCAN, pdf_of
from tests.formats.reading import attempt_whole

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2,
    reason="it needs Linux and two cores",
)

LONG = pdf_of(
    [SCAN if n == 100 else f"rus {n}\nthe wal-" for n in range(1, 302)],
    [(f"Part {n}", n) for n in range(1, 302, 7)],
)


def test_a_second_process_changes_nothing_and_ends(monkeypatch):
    before = psutil.Process().children()
    shared = attempt_whole(LONG)
    monkeypatch.setattr(pages, "_FEWEST_SHARED_PAGES", 10**6)

    assert shared == attempt_whole(LONG)
    assert [passage.page for passage in shared[0]] == [n for n in range(1, 302) if n != 100]
    assert set(psutil.Process().children()) <= set(before)


def test_its_crash_fails_the_file(monkeypatch):
    own, text_of = os.getpid(), pages.text_of
    monkeypatch.setattr(
        pages, "text_of", lambda x: text_of(x) if os.getpid() == own else os._exit(1)
    )

    passages, _, error = attempt_whole(LONG)

    assert (len(passages) <= 1, error.code) == (True, "bad_document")
    assert "crashed" in error.message
