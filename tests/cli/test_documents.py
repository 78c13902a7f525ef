"""PDFs, workbooks and archives from a shell."""

import asyncio
import gzip

from tests.formats.archives.building import PNG, tar_of, zip_of
from tests.formats.pdf.building import SCAN, pdf_of
from tests.formats.sheets.workbooks import workbook_of

PDF = pdf_of(["Animals", "Feeding\nherring"], [("Animals", 1), ("Feeding", 2, 2)])
BOOK = workbook_of(Food=[["kind", "kg"], ["sprat", 7]])


async def test_a_folder_of_documents_is_pushed_searched_and_read(cli):
    cli.write("in/a.pdf", PDF)
    cli.write("in/b.xlsx", BOOK)
    cli.write("in/c.tar.gz", gzip.compress(tar_of({"d.md": "# Pool\nwater", "\x1b[2J.png": PNG})))
    cli.write("in/~$b.xlsx", bytes(162))
    cli.write("in/scan.pdf", pdf_of([SCAN]))

    pushed = await cli("push", "in", "-v")
    page, row, member, outline, text, wrong = await asyncio.gather(
        *(cli("search", word) for word in ("herring", "sprat", "water")),
        cli("outline", "in/c.tar.gz"),
        cli("read", "--document", "in/b.xlsx", "--sheet", "Food", "--lines", "2"),
        cli("read", "--document", "in/a.pdf", "--lines", "2"),
    )

    assert len(pushed.ok.splitlines()) == 3
    assert "Skipped ␛[2J.png in in/c.tar.gz: This is an image.\nSkipped in/scan.pdf: " in pushed.err
    assert page.ok.startswith("in/a.pdf page 2  Animals > Feeding  (")
    assert row.ok.startswith("in/b.xlsx[Food]:2  (")
    assert member.ok.startswith("in/c.tar.gz/d.md:2  Pool  (")
    assert outline.ok == "member d.md\n  member d.md line 1  Pool\n"
    assert text.ok == "kind: sprat; kg: 7\n"
    assert wrong.error.endswith("Use --page.\n")


async def test_a_document_goes_in_pieces_under_any_name(cli):
    cli.write("a.pdf", PDF)

    receipt = (await cli("push", "a.pdf", "--name", "b", "--piece-bytes", "200", "--json")).json

    assert (receipt["format"], receipt["passages"]) == ("pdf", 2)


async def test_sift_reads_an_archive_from_a_pipe_and_leaves_nothing(shell):
    shell.write("empty.log.xz", b"")

    found = await shell("sift", "-", "herring", stdin=zip_of({"a.pdf": PDF, "b.png": PNG}))

    assert found.ok.startswith("stdin/a.pdf page 2  Animals > Feeding  (")
    assert found.err == "Skipped b.png in stdin: This is an image.\n"
    assert "it is empty" in (await shell("sift", "empty.log.xz", "herring")).error
    assert list(shell.temporary.iterdir()) == []
