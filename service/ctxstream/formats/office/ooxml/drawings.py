"""The text in DrawingML, which Word and PowerPoint share: shapes, tables, charts and SmartArt."""

from collections import defaultdict
from collections.abc import Iterator

from ctxstream.formats.office.elements import (
    Element,
    attribute,
    child,
    children,
    descendants,
    integer,
    name_of,
    text_of,
)
from ctxstream.formats.office.ooxml.equations import equation_text
from ctxstream.formats.office.ooxml.parts import Part, content_of, is_on
from ctxstream.formats.office.paragraphs import PICTURE, Paragraph, Runs, alt_text, chart
from ctxstream.formats.office.styles import script_at
from ctxstream.formats.office.tables import Cell, Row, table

_CHART_LABELS = ("{*}p", "{*}strCache", "{*}strLit", "{*}multiLvlStrCache", "{*}strDim", "{*}tx")


def drawing(element: Element, part: Part) -> Iterator[Paragraph]:
    match name_of(element):
        case "p":
            yield from _paragraph(element)
        case "tbl":
            yield from table(_rows(element, part))
        case "cNvPr" | "docPr":
            yield from alt_text(attribute(element, "title"), attribute(element, "descr"))
        case "blip":
            yield PICTURE
        case "chart" if target := part.target(element):
            yield from chart(_chart_labels(target.xml()))
        case "relIds" if target := part.target(element, "dm"):
            yield from _smart_art(target)
        case _:
            for inner in content_of(element):
                yield from drawing(inner, part)


def _paragraph(element: Element) -> Iterator[Paragraph]:
    runs = Runs()
    for inner in element:
        name, style = name_of(inner), child(inner, "rPr")
        if name == "br":
            runs.add("\n")
        elif name in ("r", "fld") and attribute(inner, "type") != "slidenum":
            runs.add(
                "".join(text.text or "" for text in children(inner, "t")),
                {
                    "is_bold": is_on(attribute(style, "b")),
                    "script": script_at(attribute(style, "baseline")),
                },
            )
        else:
            for equation in descendants(inner, "oMath"):
                runs.add_apart(equation_text(equation))
    return runs.paragraphs()


def _rows(element: Element, part: Part) -> Iterator[Row]:
    has_header = is_on(attribute(child(element, "tblPr"), "firstRow"))
    for index, row in enumerate(children(element, "tr")):
        cells = [
            Cell(column, integer(cell, "gridSpan", 1), _cell(cell, part))
            for column, cell in enumerate(children(row, "tc"))
            if not is_on(attribute(cell, "hMerge"))
        ]
        yield Row(cells, has_header and index == 0)


def _cell(cell: Element, part: Part) -> Iterator[Paragraph]:
    return iter(()) if is_on(attribute(cell, "vMerge")) else drawing(cell, part)


def _chart_labels(root: Element) -> Iterator[str]:
    """Its titles, and the names of its series and categories."""
    for element in root.iter(*_CHART_LABELS):
        if name_of(element) == "p":
            yield from (" ".join(paragraph.text.split()) for paragraph in _paragraph(element))
        else:
            yield from map(text_of, element.iter("{*}pt", "{*}v"))


def _smart_art(part: Part) -> Iterator[Paragraph]:
    """Each node before those below it. The file lists them in the order in which they were made."""
    model = part.xml()
    points = {attribute(each, "modelId"): each for each in children(child(model, "ptLst"), "pt")}
    below = defaultdict(list)
    links = children(child(model, "cxnLst"), "cxn")
    for link in sorted(links, key=lambda link: integer(link, "srcOrd", 0)):
        if attribute(link, "type", "parOf") == "parOf":
            below[attribute(link, "srcId")].append(attribute(link, "destId"))
    waiting = sorted(points, key=lambda id: attribute(points[id], "type") != "doc")[::-1]
    while waiting:
        if (point := points.pop(id := waiting.pop(), None)) is not None:
            waiting += reversed(below[id])
            for text in children(point, "t"):
                yield from drawing(text, part)
