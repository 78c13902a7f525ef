import pytest

from tests.formats.office.packages import lines, ooxml, ooxml_part, relationships, sections
from tests.formats.reading import attempt_whole, read_whole

DELETED_MARK = "<w:rPr><w:del/></w:rPr>"
PICTURE = "<w:r><w:drawing><a:blip/></w:drawing></w:r>"


def docx(body, *, change=lambda xml: xml, files=None, **parts):
    """Each keyword is a part, such as `styles`. Digits tell apart several of a kind."""
    files = files or {}
    links = [(name.rstrip("0123456789"), f"{name}.xml") for name in parts]
    return ooxml(
        "word/document.xml",
        {
            "word/document.xml": change(ooxml_part("w:document", f"<w:body>{body}</w:body>")),
            "word/_rels/document.xml.rels": relationships(*links, *(("aFChunk", f) for f in files)),
            **{f"word/{name}.xml": ooxml_part("w:part", xml) for name, xml in parts.items()},
            **{f"word/{name}": content for name, content in files.items()},
        },
    )


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def p(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def styled(name, text):
    return p(text, f'<w:pStyle w:val="{name}"/>')


def style(id, name, parent="", level=None):
    outline = "" if level is None else f'<w:pPr><w:outlineLvl w:val="{level}"/></w:pPr>'
    named = f'<w:name w:val="{name}"/><w:basedOn w:val="{parent}"/>'
    return f'<w:style w:styleId="{id}">{named}{outline}</w:style>'


def cell(content, properties=""):
    content = content if content.startswith(("<w:p>", "<w:tbl>")) else p(content)
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>"


def row(*cells, properties=""):
    content = "".join(each if each.startswith("<w:tc>") else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{content}</w:tr>"


def header(*cells):
    return row(*cells, properties="<w:tblHeader/>")


def table(*rows, properties=""):
    return f"<w:tbl><w:tblPr>{properties}</w:tblPr>{''.join(rows)}</w:tbl>"


def reference(kind, id=1):
    return f'<w:r><w:{kind}Reference w:id="{id}"/></w:r>'


def text_box(text):
    box = f"<w:txbxContent>{p(text)}</w:txbxContent>"
    return (
        f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )


def test_headings_follow_outline_levels_through_inheritance():
    styles = (
        style("Titel", "Title")
        + style("Untertitel", "Subtitle", "Titel")
        + style("berschrift1", "heading 1")
        + style("Base", "Klausel", level=1)
        + style("Own", "Meine Klausel", "Base")
        + style("Contents", "TOC Heading", "berschrift1", level=9)
        + style("Loop", "Loop", "Loop")
    )
    names = ["Titel", "Untertitel", "berschrift1", "Own", "Contents", "Loop"]
    body = "".join(map(styled, names, "ABCDEF")) + p("G", '<w:outlineLvl w:val="0"/>')
    assert sections(docx(body, styles=styles)) == [
        ("A", "A\nB"),
        ("A > C", "C"),
        ("A > C > D", "D\nE\nF"),
        ("A > G", "G"),
    ]


RAISED = '<w:vertAlign w:val="superscript"/>'
BEGIN, SEPARATE, END = (
    f'<w:r><w:fldChar w:fldCharType="{mark}"/></w:r>' for mark in ("begin", "separate", "end")
)
CODE = "<w:r><w:instrText>IF</w:instrText></w:r>"
X, Y, TWO = (f"<m:r><m:t>{text}</m:t></m:r>" for text in ("x", "y+1", "2"))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (run("Lis") + "<w:proofErr/>" + run("bon", "<w:b/>"), ["Lisbon"]),
        ("<w:r><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/><w:t>c</w:t></w:r>", ["a\tb", "c"]),
        (run("har") + "<w:r><w:softHyphen/></w:r>" + run("bo\xadur"), ["harbour"]),
        (run("e") + "<w:r><w:noBreakHyphen/></w:r>" + run("mail"), ["e-mail"]),
        (run("Lisbon") + run("a", RAISED) + run("."), ["Lisbon^a."]),
        (run("1", RAISED) + run("2", RAISED) + run("Porto"), ["12 Porto"]),
        (run("दिल्ली") + run("1", RAISED), ["दिल्ली^1"]),
        (run("21") + run("st", RAISED), ["21st"]),
        (run("H") + run("2", '<w:vertAlign w:val="subscript"/>') + run("O"), ["H2O"]),
        (
            f"<w:hyperlink>{run('a')}</w:hyperlink><w:smartTag>{run('b')}</w:smartTag>"
            f"<w:sdt><w:sdtPr/><w:sdtContent>{run('c')}</w:sdtContent></w:sdt>"
            f'<w:fldSimple w:instr="DATE">{run("d")}</w:fldSimple>',
            ["abcd"],
        ),
        (
            BEGIN + CODE + BEGIN + SEPARATE + run("code") + END + SEPARATE + run("shown") + END,
            ["shown"],
        ),
        (
            f"<w:r><w:ruby><w:rt>{run('とう')}</w:rt><w:rubyBase>{run('東')}</w:rubyBase></w:ruby>"
            f"</w:r>{run('京')}",
            ["東京", "とう"],
        ),
        (
            f"{run('so ')}<m:oMath><m:f><m:num>{Y}</m:num><m:den><m:sSup><m:e>{X}</m:e>"
            f"<m:sup>{TWO}</m:sup></m:sSup></m:den></m:f></m:oMath>",
            ["so (y+1)/(x^2)"],
        ),
        ('<w:r><w:drawing><a:docPr descr="A red crane"/></w:drawing></w:r>', ["A red crane"]),
        (run("be") + text_box("Boxed") + run("fore"), ["before", "Boxed"]),
    ],
)
def test_a_paragraph_reads_as_it_is_shown(content, expected):
    assert lines(docx(p(content))) == expected


def test_notes_and_comments_follow_their_paragraph_in_its_section():
    text = run("Costs") + reference("footnote") + run(" fe") + reference("comment") + run("ll.")
    data = docx(
        styled("H", "One") + p(text + reference("endnote")) + styled("H", "Two"),
        styles=style("H", "heading 1"),
        footnotes=f'<w:footnote w:id="1">{styled("H", "By 3%.")}</w:footnote>',
        endnotes=f'<w:endnote w:id="1">{p(run("See above.") + reference("endnote"))}</w:endnote>',
        comments=f'<w:comment w:id="1" w:author="Ada">{p("Sure?")}</w:comment>',
    )
    assert sections(data) == [
        ("One", "One\nCosts fell.\nFootnote: By 3%.\nComment by Ada: Sure?\nEndnote: See above."),
        ("Two", "Two"),
    ]


def test_tracked_changes_are_accepted():
    gone = f"<w:r><w:delText>old</w:delText></w:r>{reference('footnote')}{text_box('old')}"
    body = (
        p(f"<w:ins>{run('new ')}</w:ins><w:del>{gone}</w:del>{run('jo')}", DELETED_MARK)
        + p(f"{run('ined')}<w:moveFrom>{run(' moved')}</w:moveFrom>")
        + table(row("old", "row", properties="<w:del/>"), row("a", "b", properties="<w:ins/>"))
        + p(f"<w:moveTo>{run('moved')}</w:moveTo>")
    )
    data = docx(body, footnotes=f'<w:footnote w:id="1">{p("old")}</w:footnote>')
    assert lines(data) == ["new joined", "a; b", "moved"]


def test_list_items_get_the_numbers_that_word_shows():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{format}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (format, text) in enumerate(
            [("upperRoman", "%1."), ("lowerLetter", "%1(%2)"), ("bullet", "o")]
        )
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{id}"><w:abstractNumId w:val="0"/>{more}</w:num>'
        for id, more in [(1, ""), (2, restart)]
    )
    body = "".join(
        p("x", f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{id}"/></w:numPr>')
        for id, depth in ["10", "11", "11", "12", "10", "11", "20", "20", "00"]
    )
    numbers = [line.removesuffix("x").strip() for line in lines(docx(body, numbering=numbering))]
    assert numbers == ["I.", "I(a)", "I(b)", "-", "II.", "II(a)", "IX.", "X.", ""]


@pytest.mark.parametrize(
    ("first", "properties", "expected"),
    [
        (header("name", "city"), "", "name: Ada; city: Zürich"),
        (row(run("name", "<w:b/>"), run("city", "<w:b/>")), "", "name: Ada; city: Zürich"),
        (
            row("name", "city"),
            '<w:tblStyle w:val="Banded"/><w:tblLook w:val="04A0"/>',
            "name: Ada; city: Zürich",
        ),
        (row("name", "city"), '<w:tblLook w:firstRow="1"/>', "Ada; Zürich"),
        (row(run("name", "<w:b/>"), "city"), "", "Ada; Zürich"),
    ],
)
def test_cells_are_named_only_after_a_header_row(first, properties, expected):
    styles = '<w:style w:styleId="Banded"><w:tblStylePr w:type="firstRow"/></w:style>'
    data = docx(table(first, row("Ada", "Zürich"), properties=properties), styles=styles)
    assert lines(data) == ["name; city", expected]


def test_names_above_numbers_are_a_header_even_below_a_title():
    rows = row("Stock"), row("part", "count"), row("nut", "12"), row("bolt", "1,300")
    assert lines(docx(table(*rows)))[2:] == ["part: nut; count: 12", "part: bolt; count: 1,300"]


def test_merged_cells_come_once_and_keep_the_columns_aligned():
    wide, top, below = '<w:gridSpan w:val="2"/>', '<w:vMerge w:val="restart"/>', "<w:vMerge/>"
    rows = (
        header(cell("City", top), cell("Sales", wide)),
        header(cell("", below), "Q1", "Q2"),
        row(cell("Porto", top), "1", "2"),
        row(cell("Porto", below), "3", "4"),
        row(cell("All", wide), "6"),
        row("7", "8", properties='<w:gridBefore w:val="1"/>'),
    )
    assert lines(docx(table(*rows)))[2:] == [
        "City: Porto; Sales Q1: 1; Sales Q2: 2",
        "Sales Q1: 3; Sales Q2: 4",
        "City: All; Sales Q2: 6",
        "Sales Q1: 7; Sales Q2: 8",
    ]


def test_a_layout_table_keeps_its_paragraphs_headings_and_nested_tables():
    inner = table(header("name", "city"), row("Ada", "Zürich"))
    data = docx(
        table(row(styled("H", "Staff") + p("Two work here."), inner + p(""))),
        styles=style("H", "heading 1"),
    )
    assert sections(data) == [
        ("Staff", "Staff\nTwo work here.\nname; city\nname: Ada; city: Zürich")
    ]


def test_headers_and_footers_come_once_and_in_no_section():
    data = docx(
        styled("H", "One"),
        styles=style("H", "heading 1"),
        header1=p("Secret"),
        header2=p("Secret"),
        footer1=p("- 1 -") + p("Acme"),
    )
    assert sections(data) == [("One", "One"), ("", "Secret\nAcme")]


def test_an_inserted_web_page_is_read_in_its_place():
    body = p("a") + '<w:altChunk r:id="page.html"/>' + p("c")
    assert lines(docx(body, files={"page.html": "<p>b</p>"})) == ["a", "b", "c"]


def test_strict_documents_and_other_encodings_are_read():
    def as_strict(xml):
        usual = "schemas.openxmlformats.org/wordprocessingml/2006"
        return xml.replace(usual, "purl.oclc.org/ooxml/wordprocessingml").encode("utf-16")

    assert lines(docx(p("Zürich"), change=as_strict)) == ["Zürich"]


def test_a_long_document_loses_no_paragraph():
    texts = [f"Paragraph {number}" for number in range(5000)]
    assert lines(docx("".join(map(p, texts)))) == texts


def test_only_pictures_is_no_text_and_nothing_is_no_passages():
    assert attempt_whole(docx(p(PICTURE)))[2].code == "no_text"
    assert attempt_whole(docx(table(row(PICTURE, PICTURE))))[2].code == "no_text"
    assert read_whole(docx(p(""))) == []


def test_cut_off_xml_is_damage():
    assert attempt_whole(docx(p("a"), change=lambda xml: xml[:-9]))[2].code == "bad_document"


def test_entities_reach_no_file_and_do_not_expand_without_bound(tmp_path):
    (outside := tmp_path / "outside.txt").write_text("private")
    nested = "".join(f'<!ENTITY e{n} "{f"&e{n + 1};" * 10}">' for n in range(10))
    for entities in (f'<!ENTITY e0 SYSTEM "{outside.as_uri()}">', nested + '<!ENTITY e10 "ha">'):
        data = docx(p("&e0;"), change=f"<!DOCTYPE d [{entities}]>".__add__)
        passages, _, error = attempt_whole(data)
        assert (passages, error.code) == ([], "bad_document")
