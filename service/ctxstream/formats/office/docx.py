"""Word documents, as they read with all tracked changes accepted."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ctxstream.formats.office.documents import text_passages
from ctxstream.formats.office.elements import Element, attribute, child, children, integer, name_of
from ctxstream.formats.office.ooxml.drawings import drawing
from ctxstream.formats.office.ooxml.equations import equation_text
from ctxstream.formats.office.ooxml.parts import Part, content_of, is_on, main_part, setting
from ctxstream.formats.office.ooxml.word_styles import Lists, read_styles, style_of
from ctxstream.formats.office.package import Body, Package
from ctxstream.formats.office.paragraphs import PICTURE, Paragraph, Runs, alt_text, asides, comment
from ctxstream.formats.office.styles import Style
from ctxstream.formats.office.tables import Cell, Row, table
from ctxstream.formats.protocol import WholeFile
from ctxstream.model.passage import Passage

_REMOVED = ("del", "moveFrom")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote"}
_REFERENCES = _NOTES | {"commentReference": "comment"}
_FIRST_ROW_BIT = 0x20


def read(file: WholeFile) -> Iterator[Passage]:
    document = _Document(main_part(Package(file)))
    return text_passages(document.body(), document.margins())


class _Document:
    def __init__(self, main: Part) -> None:
        self.styles = read_styles(main.related_xml("styles"))
        self.lists = Lists(main.related_xml("numbering"))
        self._main = main
        self._notes = {
            (kind, attribute(note, "id")): (part, note)
            for kind in _REFERENCES.values()
            for part in main.related(f"{kind}s")
            for note in children(part.xml(), kind)
        }

    def body(self) -> Iterator[Paragraph]:
        body = Body(self._main.package, self._main.path, "{*}body")
        story = _Story(self, self._main, body.children)
        return story.paragraphs(body.children(body.element, unfinished="tbl"))

    def margins(self) -> Iterator[Paragraph]:
        for part in (*self._main.related("header"), *self._main.related("footer")):
            yield from _Story(self, part).paragraphs(part.xml())

    def take_note(self, kind: str, id: str) -> Iterator[Paragraph]:
        """A footnote, an endnote or a comment, the first time that it is referred to."""
        if (kind, id) not in self._notes:
            return iter(())
        part, note = self._notes.pop((kind, id))
        paragraphs = _Story(self, part).paragraphs(note)
        if kind == "comment":
            return comment(paragraphs, attribute(note, "author"))
        return asides(paragraphs, kind.capitalize())


class _Story:
    """Reads one flow of paragraphs: the body, a cell, a note, a header or a text box."""

    def __init__(
        self,
        document: _Document,
        part: Part,
        table_content: Callable[[Element], Iterator[Element]] = iter,
    ) -> None:
        self._document = document
        self._table_content = table_content
        self._part = part
        self._runs = Runs()
        self._fields: list[str] = []
        """The last mark of each open field. From `begin` to `separate` is its code."""

    def paragraphs(self, elements: Iterable[Element]) -> Iterator[Paragraph]:
        for element in _unwrapped(elements, "p", "tbl", "altChunk"):
            if name_of(element) == "p":
                yield from self._paragraph(element)
                continue
            yield from self._end_paragraph()
            is_table = name_of(element) == "tbl"
            yield from table(self._rows(element)) if is_table else self._inserted_file(element)
        yield from self._end_paragraph()

    def _within(self, element: Element) -> Iterator[Paragraph]:
        return _Story(self._document, self._part).paragraphs(element)

    def _paragraph(self, element: Element) -> Iterator[Paragraph]:
        """If its mark is deleted, its text goes on in the next paragraph."""
        properties = child(element, "pPr")
        style = style_of(properties, self._document.styles)
        self._fields.clear()
        self._add_content(element, style)
        if not _is_removed(child(properties, "rPr")):
            yield from self._end_paragraph(
                style.get("level"), self._document.lists.next_number(style)
            )

    def _end_paragraph(self, level: int | None = None, number: str = "") -> Iterator[Paragraph]:
        runs, self._runs = self._runs, Runs()
        return runs.paragraphs(level, number)

    def _add_content(self, parent: Element, style: Style) -> None:
        runs = self._runs
        for element in content_of(parent):
            name = name_of(element)
            if name == "r":
                own = style_of(child(element, "rPr"), self._document.styles)
                self._add_content(element, style | own)
            elif name == "fldChar":
                self._note_field_mark(attribute(element, "fldCharType"))
            elif name.endswith("Pr") or name in _REMOVED or "begin" in self._fields:
                continue
            elif name == "t":
                runs.add(element.text or "", style)
            elif name in _CHARACTERS:
                runs.add(_CHARACTERS[name])
            elif name in _REFERENCES:
                runs.asides += self._document.take_note(_REFERENCES[name], attribute(element, "id"))
                if name in _NOTES:
                    runs.end_word()
            elif name in ("drawing", "pict", "object"):
                runs.asides += asides(self._graphic(element))
            elif name == "oMath":
                runs.add_apart(equation_text(element))
            elif name == "rt":  # ruby, which would split the word that it is written above
                runs.asides += asides(_Story(self._document, self._part)._paragraph(element))
            elif name == "sym":  # a glyph of a symbol font, which has no character
                runs.end_word()
            elif name == "symEx":
                runs.add(chr(int(attribute(element, "char"), 16)))
            else:
                self._add_content(element, style)

    def _note_field_mark(self, mark: str) -> None:
        if mark != "begin":
            del self._fields[-1:]
        if mark != "end":
            self._fields.append(mark)

    def _graphic(self, element: Element) -> Iterator[Paragraph]:
        match name_of(element):
            case "txbxContent":
                yield from self._within(element)
            case "docPr" | "blip" | "chart" | "relIds" | "txBody":
                yield from drawing(element, self._part)
            case "imagedata":
                yield PICTURE
            case "textpath":  # WordArt or a watermark
                yield Paragraph(attribute(element, "string"))
            case _:
                yield from alt_text(attribute(element, "alt"))
                for inner in content_of(element):
                    yield from self._graphic(inner)

    def _rows(self, element: Element) -> Iterator[Row]:
        is_styled_header = False
        for row in _unwrapped(self._table_content(element), "tblPr", "tr"):
            self._part.package.file.note_progress()
            if name_of(row) == "tblPr":
                is_styled_header = self._styles_first_row(row)
                continue
            properties = child(row, "trPr")
            if _is_removed(properties):
                continue
            mark = child(properties, "tblHeader")
            is_marked = mark is not None and is_on(attribute(mark, "val", "on"))
            first_column = integer(child(properties, "gridBefore"), "val", 0)
            yield Row(list(self._cells(row, first_column)), is_marked or is_styled_header)
            is_styled_header = False

    def _cells(self, row: Element, column: int) -> Iterator[Cell]:
        for cell in _unwrapped(row, "tc"):
            properties = child(cell, "tcPr")
            span = integer(child(properties, "gridSpan"), "val", 1)
            merge = child(properties, "vMerge")
            is_covered = merge is not None and attribute(merge, "val") != "restart"
            is_shown = not is_covered and child(properties, "cellDel") is None
            yield Cell(column, span, self._within(cell) if is_shown else ())
            column += span

    def _styles_first_row(self, properties: Element) -> bool:
        """Word ticks "Header Row" for every new table, so it counts only if the style shows it."""
        look = child(properties, "tblLook")
        is_in_mask = int(attribute(look, "val") or "0", 16) & _FIRST_ROW_BIT
        is_ticked = is_on(attribute(look, "firstRow", "on" if is_in_mask else "off"))
        style = self._document.styles[setting(properties, "tblStyle")]
        return is_ticked and style.get("has_header_row", False)

    def _inserted_file(self, element: Element) -> Iterator[Paragraph]:
        """A web page or another document, which Word merges in when it opens this one."""
        if part := self._part.target(element):
            media_type = "message/rfc822" if part.path.endswith((".mht", ".mhtml")) else None
            open_data = partial(part.package.open, part.path)
            for passage in part.package.file.read_member(part.path, open_data, media_type):
                yield Paragraph(passage.content)


def _unwrapped(elements: Iterable[Element], *names: str) -> Iterator[Element]:
    """Those with these names, also from within content controls and tracked insertions."""
    for element in elements:
        name = name_of(element)
        if name in names:
            yield element
        elif name not in _REMOVED and not name.endswith("Pr"):
            yield from _unwrapped(content_of(element), *names)


def _is_removed(properties: Element | None) -> bool:
    return properties is not None and any(name_of(each) in _REMOVED for each in properties)
