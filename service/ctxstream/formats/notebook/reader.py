"""Reads a notebook cell by cell: the source, and then the text of the outputs."""

from collections.abc import Iterator

from ctxstream.formats.markdown.blocks import HeadingFinder
from ctxstream.formats.markdown.inline import plain_text
from ctxstream.formats.notebook.document import JsonObject, joined, load_cells
from ctxstream.formats.notebook.outputs import output_texts
from ctxstream.formats.passage_text import without_surrogates
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.sections import Block, Heading, Place, passages_of
from ctxstream.formats.text.data_uris import without_data_uris
from ctxstream.model.passage import Passage


def read(file: WholeFile) -> Iterator[Passage]:
    return passages_of(_blocks(file))


def _blocks(file: WholeFile) -> Iterator[Block]:
    for number, cell in enumerate(load_cells(file), 1):
        file.note_progress()
        yield Place(cell=number)
        source = joined(cell.get("source") or cell.get("input"))
        if cell["cell_type"] == "markdown":
            yield from _markdown_blocks(source)
        elif cell["cell_type"] == "heading":
            yield from _markdown_blocks(_heading_as_markdown(cell, source))
        else:
            yield source
            yield from output_texts(file, cell)


def _heading_as_markdown(cell: JsonObject, source: str) -> str:
    """In nbformat 3, a heading is a cell of its own kind."""
    level = int(cell["level"]) if cell.get("level") in list("123456") else 1
    return "#" * level + " " + " ".join(source.split())


def _markdown_blocks(source: str) -> Iterator[Block]:
    """The trail runs across cells, so it needs each heading's level, which passages do not give."""
    finder, section = HeadingFinder(), bytearray()
    for line in without_surrogates(without_data_uris(source)).encode().splitlines(keepends=True):
        if heading := finder.read_line(line):
            end = len(section) - heading.earlier_bytes
            yield section[:end].decode()
            del section[:end]
            yield Heading(heading.level, plain_text(heading.source))
        section += line
    yield section.decode()
