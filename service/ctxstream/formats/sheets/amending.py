"""Amends the XML of an XLSX workbook's sheets where calamine would lose cells or run out of memory.

It gives error values, and formulas that have no saved result, as empty cells: both become text.
It also takes 32 bytes for each cell between a sheet's corners, so one stray cell can cost
gigabytes: such a sheet has its empty rows and columns closed up. Most workbooks need neither.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, product
from string import ascii_uppercase
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from lxml import etree

from ctxstream.formats.protocol import WholeFile

_STEP_BYTES = 1024 * 1024
_SMALL_AREA_CELLS = 1_000_000
_SPARSE_XML_BYTES_PER_CELL = 8
"""A cell that has a value takes about 30."""

_COLUMNS = [
    "".join(letters).encode()
    for size in (1, 2, 3)
    for letters in product(ascii_uppercase, repeat=size)
]
_DIMENSION = re.compile(rb'dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d{1,9})"')
_CELL_TAG = re.compile(rb"<(?:\w+:)?c(?:\s[^<>]*+)?>")
_REFERENCE = re.compile(rb'\sr="([A-Z]{1,3})(\d{1,9})"')
_ERROR_TYPE = re.compile(rb' t="e"(?=[^<>]*+><)')
_FORMULA_WITHOUT_VALUE = re.compile(
    rb"f>(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></(?:\w+:)?v>)?</(?:\w+:)?c>"
)
_FORMULA_CELL = re.compile(
    rb"<(?P<prefix>\w+:|)c\b(?P<attributes>[^<>]*+)><(?P=prefix)f\b[^<>]*+>(?P<formula>[^<]++)"
    rb"</(?P=prefix)f>(?P<value><(?P=prefix)v ?/>|<(?P=prefix)v></(?P=prefix)v>)?</(?P=prefix)c>"
)
_TYPE = re.compile(rb'\st="\w*"')


@contextmanager
def amended(file: WholeFile) -> Iterator[tuple[IO[bytes], dict[str, Sequence[int]]]]:
    """The workbook to read, and by the name of each closed-up sheet, its rows' own numbers."""
    archive = file.open_zip()
    sheet_names = _sheet_names_by_path(archive)
    grids: dict[str, _Grid] = {}
    to_amend, unreadable = set(), set()
    for path in sheet_names:
        try:
            if _is_sparse(archive, path) and (grid := _used_grid(_blocks(file, archive, path))):
                grids[path] = grid
            if path in grids or any(_with_text(b) != b for b in _blocks(file, archive, path)):
                to_amend.add(path)
        except (BadZipFile, zlib.error, EOFError):
            unreadable.add(path)
    if not to_amend:
        file.data.seek(0)
        yield file.data, {}
        return
    with TemporaryFile() as data:
        with ZipFile(data, "w", ZIP_DEFLATED, compresslevel=1) as copy:
            for path in set(archive.namelist()) - unreadable:
                if path.lower().endswith((".xml", ".rels")):
                    blocks = _blocks(file, archive, path)
                    blocks = map(_with_text, blocks) if path in to_amend else blocks
                    with copy.open(path, "w", force_zip64=True) as part:
                        part.writelines(
                            map(grids[path].closed_up, blocks) if path in grids else blocks
                        )
        data.seek(0)
        yield data, {sheet_names[path]: grid.rows for path, grid in grids.items()}


def _sheet_names_by_path(archive: ZipFile) -> dict[str, str]:
    """Empty for XLSB, whose parts are not XML."""
    paths = set(archive.namelist())
    parts = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    if not paths.issuperset(parts):
        return {}
    parser = etree.XMLParser(resolve_entities=False)
    workbook, relations = (etree.fromstring(archive.read(part), parser) for part in parts)
    targets = {each.get("Id"): each.get("Target", "") for each in relations}
    names = {}
    for sheet in workbook.iter("{*}sheet"):
        ids = (sheet.get(key) for key in sheet.attrib if str(key).endswith("}id"))
        target = targets.get(next(ids, None), "")
        path = target[1:] if target.startswith("/") else f"xl/{target}"
        if path in paths:
            names[path] = sheet.get("name", "")
    return names


def _blocks(file: WholeFile, archive: ZipFile, path: str) -> Iterator[bytes]:
    """A part's XML, cut between rows if it has any."""
    held: list[bytes] = []
    with archive.open(path) as part:
        while step := part.read(_STEP_BYTES):
            file.note_progress()
            if (start := max(step.rfind(b"</row>"), step.rfind(b":row>"))) >= 0:
                yield b"".join([*held, step[:start]])
                held, step = [], step[start:]
            held.append(step)
    yield b"".join(held)


def _with_text(xml: bytes) -> bytes:
    xml = _ERROR_TYPE.sub(b' t="str"', xml)
    return _FORMULA_CELL.sub(_formula_as_text, xml) if _FORMULA_WITHOUT_VALUE.search(xml) else xml


def _formula_as_text(cell: re.Match[bytes]) -> bytes:
    prefix, attributes, formula, value = cell.groups()
    if value and b't="str"' in attributes:  # its saved result is the empty string
        return cell[0]
    others = _TYPE.sub(b"", attributes)
    return b'<%bc%b t="str"><%bv>=%b</%bv></%bc>' % (
        prefix,
        others,
        prefix,
        formula,
        prefix,
        prefix,
    )


def _is_sparse(archive: ZipFile, path: str) -> bool:
    with archive.open(path) as part:
        corner = _DIMENSION.search(part.read(4096))
    area_cells = (_COLUMNS.index(corner[1]) + 1) * int(corner[2]) if corner else 0
    xml_bytes = archive.getinfo(path).file_size
    return area_cells > max(_SMALL_AREA_CELLS, xml_bytes // _SPARSE_XML_BYTES_PER_CELL)


class _Grid:
    """The rows and columns of a sheet that are in use."""

    def __init__(self, rows: set[int], columns: set[bytes]) -> None:
        self.rows = sorted(rows)
        self._new_rows = {row: new for new, row in enumerate(self.rows, 1)}
        in_order = (column for column in _COLUMNS if column in columns)
        self._new_columns = dict(zip(in_order, _COLUMNS, strict=False))

    def closed_up(self, xml: bytes) -> bytes:
        return _CELL_TAG.sub(self._moved_cell, xml)

    def _moved_cell(self, tag: re.Match[bytes]) -> bytes:
        return b"" if tag[0].endswith(b"/>") else _REFERENCE.sub(self._moved_reference, tag[0])

    def _moved_reference(self, old: re.Match[bytes]) -> bytes:
        return b' r="%b%d"' % (self._new_columns[old[1]], self._new_rows[int(old[2])])


def _used_grid(blocks: Iterator[bytes]) -> _Grid | None:
    """None if a cell does not say where it is, which the format allows."""
    rows, columns = set(), set()
    for tag in chain.from_iterable(map(_CELL_TAG.findall, blocks)):
        if not tag.endswith(b"/>"):
            if not (reference := _REFERENCE.search(tag)):
                return None
            columns.add(reference[1])
            rows.add(int(reference[2]))
    return _Grid(rows, columns)
