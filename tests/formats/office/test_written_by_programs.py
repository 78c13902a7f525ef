"""One text and one presentation read alike in each format that a real program saves them in."""

import pytest

from tests.formats.office.packages import odf_part, sections, slides
from tests.programs import libreoffice, needs, run

MARKDOWN = """---
title: Guide
---

# Costs

They fell in Lisbon[^1] and Porto^a^.

[^1]: Says the harbour.

## People

| name | city |
|---|---|
| Ada | Zürich |

# Steps

1. Pack
    a. Boots
2. Leave
"""

STYLES = """
<office:styles>
  <style:style style:name="Title" style:family="paragraph"/>
  <style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph"
    style:default-outline-level="1"/>
  <text:outline-style style:name="Outline">
    <text:outline-level-style text:level="1" style:num-format="1" style:num-suffix="."/>
  </text:outline-style>
</office:styles>
<office:automatic-styles>
  <style:style style:name="Up" style:family="text">
    <style:text-properties style:text-position="super 58%"/></style:style>
  <style:style style:name="Hidden" style:family="drawing-page">
    <style:drawing-page-properties presentation:visibility="hidden"/></style:style>
  <style:style style:name="Slot" style:family="presentation"/>
  <text:list-style style:name="L">
    <text:list-level-style-number text:level="1" style:num-format="a" style:num-suffix=")"/>
  </text:list-style>
  <style:page-layout style:name="Page"/>
</office:automatic-styles>
"""
CHANGE = """<office:change-info><dc:creator>Bo</dc:creator><dc:date>2024-01-02T03:04:05</dc:date>
</office:change-info>"""
HEADING = '<text:h text:style-name="Heading_20_1" text:outline-level="1">{}</text:h>'.format
CELL = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
TEXT = f"""{STYLES}
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="Page">
  <style:header><text:p>Acme</text:p></style:header>
  <style:footer><text:p><text:page-number>1</text:page-number></text:p></style:footer>
</style:master-page></office:master-styles>
<office:body><office:text>
<text:tracked-changes>
  <text:changed-region text:id="in"><text:insertion>{CHANGE}</text:insertion></text:changed-region>
  <text:changed-region text:id="out"><text:deletion>{CHANGE}<text:p>rose</text:p></text:deletion>
  </text:changed-region>
</text:tracked-changes>
<text:p text:style-name="Title">Guide</text:p>
{HEADING("Costs")}
<text:p>They <text:change text:change-id="out"/><text:change-start text:change-id="in"
/>fell<text:change-end text:change-id="in"/> in Lisbon<text:note text:note-class="footnote"
><text:note-citation>1</text:note-citation><text:note-body><text:p>Says the harbour.</text:p
></text:note-body></text:note> and Por<office:annotation><dc:creator>Ada</dc:creator
><text:p>Sure?</text:p></office:annotation>to<text:span text:style-name="Up">a</text:span>.</text:p>
<text:p>Beside<draw:frame text:anchor-type="char" svg:width="3cm"><draw:text-box
><text:p>Boxed</text:p></draw:text-box></draw:frame> it.</text:p>
<table:table><table:table-column table:number-columns-repeated="3"/>
  <table:table-header-rows><table:table-row>{CELL("name")}{CELL("city")}{CELL("desk")}
  </table:table-row></table:table-header-rows>
  <table:table-row><table:table-cell table:number-columns-spanned="2"><text:p>Ada</text:p>
  </table:table-cell><table:covered-table-cell/>{CELL("4")}</table:table-row>
</table:table>
{HEADING("Steps")}
<text:list text:style-name="L"><text:list-item><text:p>Pack</text:p></text:list-item></text:list>
<text:p>Then:</text:p>
<text:list text:style-name="L" text:continue-numbering="true">
  <text:list-item><text:p>Leave</text:p></text:list-item></text:list>
</office:text></office:body>
"""
SIZE = 'svg:width="9cm" svg:height="2cm"'
FRAME = (
    f'<draw:frame presentation:style-name="Slot" presentation:class="{{}}" {SIZE}>'
    "<draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>"
).format
SHAPE = f"<draw:rect {SIZE}><text:p>{{}}</text:p></draw:rect>".format
PRESENTATION = f"""{STYLES}
<office:body><office:presentation>
<draw:page>{FRAME("outline", "They fell")}{FRAME("title", "Costs")}
  <presentation:notes>{FRAME("notes", "Speak slowly")}</presentation:notes></draw:page>
<draw:page draw:style-name="Hidden">{FRAME("title", "Spare")}</draw:page>
<draw:page><draw:g>{SHAPE("Pack")}<draw:g>{SHAPE("Leave")}</draw:g></draw:g></draw:page>
</office:presentation></office:body>
"""


def flat_file(path, kind, content):
    media_type = f'office:mimetype="application/vnd.oasis.opendocument.{kind}"'
    xml = odf_part("office:document", content, f'office:version="1.2" {media_type}')
    path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>{xml}', encoding="utf-8")
    return path


@needs("soffice")
@pytest.mark.parametrize("format", ["odt", "docx"])
def test_a_text_from_writer(format, tmp_path):
    [data] = libreoffice(format, flat_file(tmp_path / "guide.fodt", "text", TEXT))
    assert sections(data) == [
        ("Guide", "Guide"),
        (
            "Guide > 1. Costs",
            "1. Costs\nThey fell in Lisbon and Porto^a.\nFootnote: Says the harbour.\n"
            "Comment by Ada: Sure?\nBeside it.\nBoxed\nname; city; desk\nname: Ada; desk: 4",
        ),
        ("Guide > 2. Steps", "2. Steps\na) Pack\nThen:\nb) Leave"),
        ("", "Acme"),
    ]


@needs("soffice")
@pytest.mark.parametrize("format", ["odp", "ppsx"])
def test_a_presentation_from_impress(format, tmp_path):
    [data] = libreoffice(format, flat_file(tmp_path / "talk.fodp", "presentation", PRESENTATION))
    assert slides(data) == [
        (1, "Costs", "Costs\nThey fell\nNotes: Speak slowly"),
        (2, "Spare", "Spare"),
        (3, "Slide 3", "Pack\nLeave"),
    ]


@needs("pandoc")
@pytest.mark.parametrize("format", ["odt", "docx"])
def test_a_text_from_pandoc(format):
    data = run("pandoc", "-s", "-t", format, "-o", "-", input=MARKDOWN.encode())
    assert sections(data) == [
        ("Guide", "Guide"),
        ("Guide > Costs", "Costs\nThey fell in Lisbon and Porto^a.\nFootnote: Says the harbour."),
        ("Guide > Costs > People", "People\nname; city\nname: Ada; city: Zürich"),
        ("Guide > Steps", "Steps\n1. Pack\na. Boots\n2. Leave"),
    ]


@needs("pandoc")
def test_a_presentation_from_pandoc():
    source = "# People\n\n| name | city |\n|---|---|\n| Ada | Zürich |\n\n::: notes\nSmile\n:::"
    data = run("pandoc", "-t", "pptx", "-o", "-", input=source.encode())
    assert slides(data) == [
        (1, "People", "People\nname; city\nname: Ada; city: Zürich\nNotes: Smile")
    ]
