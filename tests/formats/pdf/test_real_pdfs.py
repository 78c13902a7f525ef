"""PDFs that LibreOffice, qpdf and pdfTeX wrote."""

import os
import re
from pathlib import Path

import pytest

from tests.formats.pdf.building import pdf_of
from tests.formats.pdf.searching import pages_with, words_in
from tests.formats.pdf.test_order import STORY
from tests.formats.reading import attempt_whole, holding, read_whole
from tests.programs import libreoffice, needs, run

R_MANUAL = Path("/usr/share/R/doc/manual/R-data.pdf")
needs_r_manual = pytest.mark.skipif(
    not R_MANUAL.exists() and os.environ.get("CTXSTREAM_TEST_PROGRAMS") != "1",
    reason="install r-doc-pdf",
)

HEBREW, ARABIC = "שלום עולם זהו מסמך 123 בעברית", "السلام عليكم هذا مستند الأول"
NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{path}:1.0"'
    for name, path in {
        "office": "office", "style": "style", "text": "text", "table": "table", "form": "form",
        "draw": "drawing", "fo": "xsl-fo-compatible", "svg": "svg-compatible",
    }.items()
)  # fmt: skip
ROW = "<table:table-row>{}</table:table-row>".format(
    "<table:table-cell><text:p>{}</text:p></table:table-cell>" * 2
)
REPORT = f"""<?xml version="1.0"?>
<office:document {NAMESPACES} office:mimetype="application/vnd.oasis.opendocument.text">
<office:automatic-styles><style:style style:name="two" style:family="section">
<style:section-properties><style:columns fo:column-count="2" fo:column-gap="5mm"/>
</style:section-properties></style:style></office:automatic-styles>
<office:body><office:text>
<office:forms><form:form><form:text form:name="Captain" form:id="c" form:current-value="Okafor"/>
</form:form></office:forms>
<text:h text:outline-level="1">Voyage</text:h>
<text:section text:style-name="two" text:name="s"><text:p>{STORY}</text:p></text:section>
<text:h text:outline-level="2">Cargo</text:h>
<table:table><table:table-column table:number-columns-repeated="2"/>
{ROW.format("Lemons", "40 crates")}{ROW.format("Tea", "3 chests")}</table:table>
<text:h text:outline-level="1">Greetings</text:h><text:p>{HEBREW}</text:p><text:p>{ARABIC}</text:p>
<text:p><draw:control text:anchor-type="as-char" svg:width="4cm" svg:height="1cm" draw:control="c"/>
</text:p></office:text></office:body></office:document>"""


@needs("soffice")
def test_a_report_from_libreoffice(tmp_path):
    (source := tmp_path / "report.fodt").write_text(REPORT, encoding="utf-8")
    target = 'pdf:writer_pdf_Export:{"ExportFormFields":{"type":"boolean","value":"true"}}'
    passages = read_whole(*libreoffice(target, source))
    assert words_in(p for p in passages if p.title == "Voyage") == ["Voyage", *STORY.split()]
    cargo = holding(passages, "Lemons 40 crates\nTea 3 chests")
    assert (cargo.title, cargo.content[:5]) == ("Voyage > Cargo", "Cargo")
    assert pages_with(passages, "שלום עולם זהו מסמך") == pages_with(passages, ARABIC) == [1]
    assert holding(passages, "Captain: Okafor")


@pytest.fixture
def rewritten(tmp_path):
    (source := tmp_path / "in.pdf").write_bytes(pdf_of([f"page {n}" for n in range(20)]))
    return lambda *options: run("qpdf", *options, source, "-")


@needs("qpdf")
def test_only_a_password_to_open_locks_a_file(rewritten):
    assert len(read_whole(rewritten("--encrypt", "", "owner", "256", "--extract=n", "--"))) == 20
    _, _, error = attempt_whole(rewritten("--encrypt", "user", "owner", "256", "--"))
    assert error.code == "encrypted_document"
    assert "qpdf --password" in error.message


@needs("qpdf")
@pytest.mark.parametrize("streams", ["generate", "disable"])
def test_a_linearized_file_is_read_only_if_it_is_whole(rewritten, streams):
    whole = rewritten("--linearize", f"--object-streams={streams}")
    assert len(read_whole(whole + b"\0" * 10_000)) == 20
    first_parts = [end.end() for end in re.finditer(b"%%EOF\n", whole)][:-1]
    for size in (*first_parts, *range(100, len(whole) - 30, 97)):
        passages, _, error = attempt_whole(whole[:size])
        assert (passages, error.code) == ([], "bad_document")


@needs("qpdf")
def test_a_page_with_corrupt_compressed_data_is_named(rewritten):
    data = bytearray(rewritten("--compress-streams=y"))
    data[list(re.finditer(rb"stream\nx", data))[2].end() + 9] ^= 0xFF
    passages, skipped, error = attempt_whole(bytes(data))
    assert ([(each.name, each.code) for each in skipped], error) == (
        [("page 3", "bad_document")],
        None,
    )
    assert passages[-1].page == 20


@needs("pdftotext")
@needs_r_manual
def test_pages_of_a_tex_manual_agree_with_pdftotext():
    passages = read_whole(R_MANUAL.read_bytes())
    pages = run("pdftotext", R_MANUAL, "-").decode().split("\f")
    checked = 0
    for number, page in enumerate(pages, 1):
        text = " ".join(words_in(each for each in passages if each.page == number))
        for phrase in re.findall(r"(?<= )(?:[a-z]+ ){5}", page):
            assert phrase.strip() in text, number
            checked += 1
    assert checked > 500
    section = holding(passages, "1.1.1 Encodings\n")
    assert section.content.startswith("1.1.1 Encodings")
    assert section.title == "1 Introduction > Imports > Encodings"
