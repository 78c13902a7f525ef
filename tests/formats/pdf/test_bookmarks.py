import pytest

from tests.formats.pdf.building import Bookmark, Page, Text, page_object, pdf_of
from tests.formats.reading import read_whole

PAGES = ["cover\nAlpha\na text\nBeta\nb text", "more b\nGamma\nc text"]
FIRST_ITEM = page_object(len(PAGES) + 1) + 1


def sections(bookmarks, pages=PAGES):
    return [(p.page, p.title, p.content) for p in read_whole(pdf_of(pages, bookmarks))]


def test_a_section_starts_where_its_bookmark_points():
    marks = [("One", 1, 1, 2), ("Two", 1, 2, 4), ("Três", 2, 1, 2)]
    assert sections(marks) == [
        (1, "", "cover"),
        (1, "One", "Alpha\na text"),
        (1, "One > Two", "Beta\nb text"),
        (2, "One > Two", "more b"),
        (2, "Três", "Gamma\nc text"),
    ]
    headings = [passage.heading for passage in read_whole(pdf_of(PAGES, marks))]
    assert headings == [None, [1, "One"], [2, "Two"], None, [1, "Três"]]


@pytest.mark.parametrize("line", [None, 3, 4])
def test_a_loose_bookmark_starts_at_its_title(line):
    assert (1, "2. Beta", "Beta\nb text") in sections([("2. Beta", 1, 1, line)])


def test_bookmarks_out_of_order():
    marks = [("Gamma", 2, 1, 2), ("Beta", 1, 1, 4), ("Alpha", 1, 1, 2)]
    assert [title for _, title, _ in sections(marks)] == ["", "Alpha", "Beta", "Beta", "Gamma"]


def test_a_bookmark_with_no_destination_starts_with_its_child():
    marks = [("Lost", None), ("Part", None), ("Gamma", 2, 2, 2)]
    assert [title for _, title, _ in sections(marks)] == ["", "", "Part > Gamma"]


def test_only_actions_within_the_file_are_followed():
    marks = [
        Bookmark("Elsewhere", None, entries="/A << /S /GoToR /F (b.pdf) /D [0 /Fit] >>"),
        Bookmark("No page", None, entries="/Dest [99 /Fit]"),
        Bookmark("Here", None, entries=f"/A << /S /GoTo /D [{page_object(2)} 0 R /FitH 748] >>"),
    ]
    assert sections(marks)[1:] == [(2, "", "more b"), (2, "Here", "Gamma\nc text")]
    assert sections(marks)[0][1] == ""


@pytest.mark.parametrize("link", ["Next", "First"])
def test_a_cycle_is_read_once(link):
    marks = [("Alpha", 1), Bookmark("Gamma", 2, entries=f"/{link} {FIRST_ITEM} 0 R")]
    assert [title for _, title, _ in sections(marks)] == ["", "Alpha", "Alpha", "Gamma"]


def test_very_deep_bookmarks_lose_no_text():
    found = sections([(f"L{level}", 2, level) for level in range(1, 3000)])
    assert [content for _, _, content in found] == PAGES
    assert found[1][1].endswith("L31 > L32")


def test_a_bookmark_below_the_last_line_heads_the_next_page():
    assert [title for _, title, _ in sections([("Late", 1, 1, 40)])] == ["", "Late"]


def test_a_bookmark_on_a_rotated_page():
    page = Page("0 1 -1 0 792 0 cm", Text("before\nstill\nafter"), entries="/Rotate 90")
    mark = Bookmark("Here", None, entries="/Dest [5 0 R /XYZ 57 50 0]")
    assert sections([mark], [page]) == [(1, "", "before\nstill"), (1, "Here", "after")]
