import pytest

from ctxstream.engine.documents.operations import Rejection
from ctxstream.engine.documents.receipts import MAX_REJECTIONS_LISTED, ChunkCounts
from ctxstream.errors import BadContent, TooLarge


@pytest.mark.parametrize(
    ("kinds", "status"),
    [
        ([], 200),
        ([BadContent], 422),
        ([TooLarge, TooLarge], 413),
        ([TooLarge, BadContent], 422),
    ],
)
def test_the_status_is_the_one_that_all_rejections_share(kinds, status):
    counts = ChunkCounts()
    counts.reject([Rejection(line, kind("code", "")) for line, kind in enumerate(kinds)])

    assert counts.status == status


def test_the_first_rejections_by_line_are_listed_and_all_are_counted():
    counts, receipt = ChunkCounts(), {}
    for line in range(300, 0, -1):
        counts.reject([Rejection(line, BadContent("bad_chunk", f"Fault {line}."))])

    counts.add_to(receipt, with_error=True)

    assert [each["line"] for each in receipt["rejected"]] == [*range(1, MAX_REJECTIONS_LISTED + 1)]
    assert receipt["error"]["message"] == "Line 1: Fault 1. 300 lines were rejected in all."
