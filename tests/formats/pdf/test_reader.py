import io

import pytest

from ctxstream.formats.pdf import document
from ctxstream.formats.protocol import ParserSetup
from ctxstream.formats.whole_file import Reading
from ctxstream.model.file import FileSpec
from tests.formats.pdf.building import IMAGE, SCAN, Page, Text, page_object, pdf_of, string_of
from tests.formats.reading import attempt_whole, read_whole

TWO_PAGES = pdf_of(["first page", "second page"])


def texts(source):
    return [(passage.page, passage.content) for passage in read_whole(source)]


def refusal(source):
    passages, skipped, error = attempt_whole(source, "a.pdf")
    assert (passages, skipped) == ([], [])
    return error


def without_page(source, number):
    return source.replace(b"\n%d 0 obj" % page_object(number), b"\n%d 0 xxx" % page_object(number))


def test_blank_pages_are_counted_and_not_mentioned():
    assert texts(pdf_of(["one", "", Page("0 0 9 9 re f"), "four"])) == [(1, "one"), (4, "four")]


def test_passages_come_before_later_pages_are_read():
    steps = []
    reading = Reading(ParserSetup(1, 1 << 20, 200), 1 << 20, lambda: steps.append(1))
    passages = reading.passages(io.BytesIO(pdf_of(["text"] * 100)), FileSpec("pdf"))
    assert next(passages).page == 1
    assert len(steps) < 10
    assert len(list(passages)) == 99
    assert len(steps) >= 100


def test_opening_the_file_again_to_free_memory_changes_nothing(monkeypatch):
    source = pdf_of([f"page {n}" for n in range(30)], [("Late", 25)])
    expected = read_whole(source)
    monkeypatch.setattr(document, "_MAX_CACHED_BYTES", 0)
    assert read_whole(source) == expected


@pytest.mark.parametrize("pages", [[SCAN, SCAN], [""]])
def test_a_file_with_no_text_says_to_run_ocr(pages):
    error = refusal(pdf_of(pages))
    assert error.code == "no_text"
    assert "ocrmypdf" in error.message


def test_scanned_and_damaged_pages_among_text_are_named():
    outlines = Page("0 0 9 9 re f " * 60)
    pages = [SCAN, Page(IMAGE, Text("read by OCR")), SCAN, SCAN, outlines, "lost", "last"]
    passages, skipped, error = attempt_whole(without_page(pdf_of(pages), 6))
    assert ([passage.page for passage in passages], error) == ([2, 7], None)
    assert [(each.name, each.code) for each in skipped] == [
        ("page 1", "no_text"),
        ("pages 3-5", "no_text"),
        ("page 6", "bad_document"),
    ]


def test_a_file_whose_pages_are_all_damaged():
    assert refusal(without_page(pdf_of(["lost"]), 1)).code == "bad_document"
    assert refusal(b"%PDF-1.4\n\0\1\2\nstartxref\n9\n%%EOF").code == "bad_document"


def test_a_file_cut_anywhere_is_refused():
    for size in range(10, TWO_PAGES.rindex(b"startxref"), 7):
        assert refusal(TWO_PAGES[:size]).code == "bad_document"


@pytest.mark.parametrize("update", [b"6 0 ", b"6 0 obj\n<< /Length 90 >>\nstream\nBT"])
def test_a_file_cut_within_a_later_revision_is_refused(update):
    assert refusal(TWO_PAGES + update).code == "bad_document"


@pytest.mark.parametrize(
    "junk", [b"\0" * 3_000_000, b"\r\n\x1a", b"<html>Served in 3 ms</html>" * 500], ids=len
)
def test_junk_after_the_end_is_ignored(junk):
    assert texts(TWO_PAGES + junk) == [(1, "first page"), (2, "second page")]


def test_a_wrong_table_of_offsets_is_repaired():
    assert len(texts(TWO_PAGES.replace(b"1 0 obj", b"% a remark\n1 0 obj"))) == 2


def annotation(kind, entries):
    return f"<< /Type /Annot /Subtype /{kind} /Rect [9 9 99 29] {entries} >>"


@pytest.mark.parametrize("catalog", ["/AcroForm << /Fields [] >>", ""])
def test_comments_and_filled_fields_follow_the_page(catalog):
    annotations = [
        annotation("Text", f"/Contents {string_of('Ask Zoë')}"),
        annotation("Link", "/Contents (A link)"),
        annotation("Widget", "/FT /Tx /T (f1) /TU (Surname) /V (Okafor)"),
        annotation("Widget", "/FT /Tx /T (empty)"),
        annotation("Widget", "/FT /Tx /T (pin) /Ff 8192 /V (1234)"),
        annotation("Widget", "/FT /Btn /T (married) /V /Off"),
    ]
    page = Page(Text("Form"), entries=f"/Annots [{' '.join(annotations)}]")
    assert texts(pdf_of([page], catalog=catalog)) == [(1, "Form\nAsk Zoë\nSurname: Okafor")]


def test_a_comment_added_to_a_file_full_of_links():
    links = annotation("Link", "") * 600
    added = Page(entries=f"/Annots [{links} {annotation('FreeText', '/Contents (Check)')}]")
    assert texts(pdf_of([*[Page(entries=f"/Annots [{links}]")] * 2, added])) == [(3, "Check")]
