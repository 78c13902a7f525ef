import pytest

from tests.formats.office.packages import lines, odf, odf_part, sections, zipped
from tests.formats.reading import attempt_whole, read_whole


def p(text, style=""):
    return f'<text:p text:style-name="{style}">{text}</text:p>'


def frame(content):
    return f"<draw:frame>{content}</draw:frame>"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a\n   b<text:s/>c<text:tab/>d<text:line-break/>e", ["a b c\td", "e"]),
        ("har\xad<text:soft-page-break/><text:a>bour</text:a> e\u2011mail", ["harbour e-mail"]),
        ("<text:number>1.</text:number>Scope", ["Scope"]),
        (
            "<text:ruby><text:ruby-base>東</text:ruby-base><text:ruby-text>とう</text:ruby-text>"
            "</text:ruby>京",
            ["東京", "とう"],
        ),
        (frame("<draw:image/><svg:desc>A red crane</svg:desc>") + "Look", ["Look", "A red crane"]),
    ],
)
def test_a_paragraph_reads_as_it_is_shown(content, expected):
    assert lines(odf("text", p(content))) == expected


def test_a_style_makes_a_heading_through_its_parent():
    styles = (
        '<style:style style:name="A" style:family="paragraph" style:default-outline-level="2"/>'
        '<style:style style:name="B" style:family="paragraph" style:parent-style-name="A"/>'
    )
    body = p("Guide", "Title") + "<text:h>One</text:h>" + p("Two", "B")
    assert sections(odf("text", body, styles))[-1] == ("Guide > One > Two", "Two")


def test_formulas_and_charts_are_read_from_their_folders():
    cells = (
        f'<table:table-cell office:value-type="string">{p("Porto")}</table:table-cell>'
        f'<table:table-cell office:value-type="float">{p("4.3")}</table:table-cell>'
    )
    chart = f"<office:chart><chart:title>{p('Sales')}</chart:title>{cells}</office:chart>"
    files = {
        "Object 1/content.xml": "<math><mi>x</mi><mo>+</mo><mn>2</mn></math>",
        "Object 2/content.xml": odf_part("office:document", f"<office:body>{chart}</office:body>"),
    }
    formula, drawn = (frame(f'<draw:object xlink:href="./Object {n}"/>') for n in (1, 2))
    data = odf("text", p(f"so{formula}.{drawn}"), files=files)
    assert lines(data) == ["so x + 2.", "Chart: Sales; Porto"]


def test_repeated_empty_cells_keep_the_columns_aligned():
    a, b, c, d = (f"<table:table-cell>{p(text)}</table:table-cell>" for text in "abcd")
    gap = '<table:table-cell table:number-columns-repeated="{}"/>'.format
    rows = (
        f"<table:table-header-rows><table:table-row>{a}{b}{c}</table:table-row>"
        f"</table:table-header-rows><table:table-row>{gap(2)}{d}{gap(10**8)}{d}</table:table-row>"
    )
    assert lines(odf("text", f"<table:table>{rows}</table:table>")) == ["a; b; c", "c: d; d"]


@pytest.mark.parametrize("kind", ["text", "presentation"])
@pytest.mark.parametrize("path", ["content.xml", "encrypted-package"])
def test_a_locked_file_is_refused_as_encrypted(kind, path):
    entry = f'<manifest:file-entry manifest:full-path="{path}"><manifest:encryption-data/>'
    files = {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "META-INF/manifest.xml": odf_part("manifest:manifest", f"{entry}</manifest:file-entry>"),
        path: bytes(range(256)),
    }
    assert attempt_whole(zipped(files))[2].code == "encrypted_document"


def test_only_pictures_is_no_text_and_nothing_is_no_passages():
    picture = frame("<draw:image/>")
    for data in (odf("text", p(picture)), odf("presentation", f"<draw:page>{picture}</draw:page>")):
        assert attempt_whole(data)[2].code == "no_text"
    assert read_whole(odf("text", p(""))) == read_whole(odf("presentation", "")) == []
