"""Makes and alters workbooks for tests."""

import io
from zipfile import ZipFile

import xlsxwriter


def xlsx(fill, **options):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True} | options) as workbook:
        fill(workbook)
    return data.getvalue()


def add_table(workbook, name, rows, top=0, left=0):
    sheet = workbook.add_worksheet(name)
    for index, row in enumerate(rows, top):
        sheet.write_row(index, left, row)
    return sheet


def workbook_of(**rows_by_sheet):
    return xlsx(lambda book: [add_table(book, *sheet) for sheet in rows_by_sheet.items()])


def altered(data, path, change):
    copy = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as old, ZipFile(copy, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == path else old.read(name))
    return copy.getvalue()


def rows_of(passages, sheet):
    """The text of each row that has any, by its number."""
    rows = {}
    for passage in passages:
        if passage.sheet == sheet:
            lines = passage.content.split("\n")
            assert passage.end_line == passage.line + len(lines) - 1
            rows |= {number: line for number, line in enumerate(lines, passage.line) if line}
    return rows
