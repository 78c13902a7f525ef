from tests.formats.office.packages import lines, ooxml, ooxml_part, relationships, slides
from tests.formats.reading import attempt_whole, read_whole


def tree(shapes):
    return f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>"


def pptx(*shapes, authors="", **parts):
    """The slides' files are numbered backwards. Each keyword is a part of the first slide."""
    names = [f"slide{len(shapes) - index}.xml" for index in range(len(shapes))]
    listed = "".join(f'<p:sldId id="256" r:id="{name}"/>' for name in names)
    links = [("slide", name) for name in sorted(names)] + [("authors", "authors.xml")]
    files = {
        "presentation.xml": ooxml_part("p:presentation", f"<p:sldIdLst>{listed}</p:sldIdLst>"),
        "_rels/presentation.xml.rels": relationships(*links),
        "authors.xml": ooxml_part("p:authorLst", authors),
        f"_rels/slide{len(shapes)}.xml.rels": relationships(*((k, f"{k}.xml") for k in parts)),
        **{f"{kind}.xml": ooxml_part("p:part", xml) for kind, xml in parts.items()},
        **{
            name: ooxml_part("p:sld", tree(each))
            for name, each in zip(names, shapes, strict=True)
            if each is not None
        },
    }
    return ooxml("ppt/presentation.xml", {f"ppt/{path}": xml for path, xml in files.items()})


def p(text):
    return f"<a:p><a:r><a:t>{text}</a:t></a:r></a:p>"


def shape(text, placeholder="body"):
    kind = f'<p:nvSpPr><p:nvPr><p:ph type="{placeholder}"/></p:nvPr></p:nvSpPr>'
    return f"<p:sp>{kind}<p:txBody>{p(text)}</p:txBody></p:sp>"


def test_slides_are_pages_in_presentation_order_under_their_own_titles():
    data = pptx(shape("Body") + shape("Costs", "title"), "", shape("Untitled"))
    assert slides(data) == [(1, "Costs", "Costs\nBody"), (3, "Slide 3", "Untitled")]
    assert read_whole(data)[1].empty_sections == [[1, "Slide 2", 2]]


def test_groups_and_alternatives_are_read_once():
    forms = f"<mc:Choice>{shape('b')}</mc:Choice><mc:Fallback>{shape('b')}</mc:Fallback>"
    inner = f"<p:grpSp><mc:AlternateContent>{forms}</mc:AlternateContent></p:grpSp>"
    assert lines(pptx(f"<p:grpSp>{shape('a')}{inner}</p:grpSp>")) == ["a", "b"]


def test_a_footer_comes_once_and_slide_numbers_never():
    margins = shape("Acme", "ftr") + shape("7", "sldNum")
    assert lines(pptx(margins + shape("a"), margins + shape("b"))) == ["a", "Acme", "b"]


def test_a_table_names_its_cells_and_gives_merged_ones_once():
    rows = [
        [("", "name"), ("", "city"), ("", "desk")],
        [('gridSpan="2"', "Ada"), ('hMerge="1"', "covered"), ('rowSpan="2"', "4")],
        [("", "Bo"), ("", "Bern"), ('vMerge="1"', "covered")],
    ]
    cells = ("".join(f"<a:tc {merge}>{p(text)}</a:tc>" for merge, text in row) for row in rows)
    table = '<a:tblPr firstRow="1"/>' + "".join(f"<a:tr>{row}</a:tr>" for row in cells)
    assert lines(pptx(f"<p:graphicFrame><a:tbl>{table}</a:tbl></p:graphicFrame>")) == [
        "name; city; desk",
        "name: Ada; desk: 4",
        "name: Bo; city: Bern",
    ]


def test_charts_give_their_labels_and_smart_art_its_nodes_in_order():
    series = (
        "<c:ser><c:cat><c:strCache><c:pt><c:v>Porto</c:v></c:pt></c:strCache></c:cat>"
        "<c:val><c:numCache><c:pt><c:v>4.3</c:v></c:pt></c:numCache></c:val></c:ser>"
    )
    points = "".join(f'<dgm:pt modelId="{id}"><dgm:t>{p(id)}</dgm:t></dgm:pt>' for id in "cba")
    links = "".join(
        f'<dgm:cxn srcId="{source}" destId="{target}" srcOrd="{order}"/>'
        for source, target, order in ["0c1", "0a0", "ab0"]
    )
    data = pptx(
        '<p:graphicFrame><c:chart r:id="chart.xml"/></p:graphicFrame>'
        '<p:graphicFrame><dgm:relIds r:dm="diagramData.xml"/></p:graphicFrame>',
        chart=f"<c:title><c:tx>{p('Sales')}</c:tx></c:title>{series * 2}",
        diagramData=f'<dgm:ptLst><dgm:pt modelId="0" type="doc"/>{points}</dgm:ptLst>'
        f"<dgm:cxnLst>{links}</dgm:cxnLst>",
    )
    assert lines(data) == ["Chart: Sales; Porto", "a", "b", "c"]


def test_notes_and_comments_end_their_slide():
    reply = f"<p:replyLst><p:reply><p:txBody>{p('Yes.')}</p:txBody></p:reply></p:replyLst>"
    data = pptx(
        shape("Body"),
        authors='<p:author id="0" name="Ada"/>',
        notesSlide=tree(shape("Speak slowly") + shape("1", "sldNum")),
        comments='<p:cm authorId="0"><p:text>Old</p:text></p:cm>'
        f'<p:cm authorId="0">{reply}<p:txBody>{p("Sure?")}</p:txBody></p:cm>',
    )
    assert lines(data) == [
        "Body",
        "Notes: Speak slowly",
        "Comment by Ada: Old",
        "Comment by Ada: Sure?",
        "Comment: Yes.",
    ]


def test_an_unreadable_slide_is_named_and_keeps_its_number():
    passages, skipped, error = attempt_whole(pptx(None, "<p:sp>", shape("Last")))
    assert ([passage.page for passage in passages], error) == ([3], None)
    assert [each[0] for each in skipped] == ["page 1", "page 2"]


def test_a_presentation_with_no_readable_slide_is_damaged():
    assert attempt_whole(pptx(None))[2].code == "bad_document"


def test_slides_without_text_are_no_text_and_no_slides_are_no_passages():
    picture = '<p:pic><p:cNvPr descr="scan 1.png"/><a:blip/></p:pic>'
    assert attempt_whole(pptx(picture))[2].code == "no_text"
    assert read_whole(pptx()) == []
