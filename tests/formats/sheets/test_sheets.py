import csv
import io
import re
import struct
from datetime import date, datetime, time
from zipfile import ZipFile

import pytest
from olefile import OleFileIO

from ctxstream.formats.sheets.values import number_text
from tests.formats.reading import attempt_whole, read, read_whole
from tests.formats.sheets.workbooks import add_table, altered, rows_of, xlsx
from tests.programs import libreoffice, needs

FIRST_SHEET = "xl/worksheets/sheet1.xml"
STOCK = [["item", "count"], ["lamp", 3], ["rug", 4]]
STOCK_ROWS = {1: "item; count", 2: "item: lamp; count: 3", 3: "item: rug; count: 4"}
LONG = [["id", "", "", "city"]] + [[f"r{n}", n, n / 8, "Zürich; CH"] for n in range(2000)]
VALUES = [
    (date(2024, 3, 1), "dd/mm/yy", "2024-03-01"),
    (datetime(2024, 3, 1, 12, 30, 5), "yyyy-mm-dd hh:mm", "2024-03-01 12:30:05"),
    (datetime(2024, 3, 1), "yyyy-mm-dd hh:mm", "2024-03-01"),
    (time(9, 5), "hh:mm", "09:05:00"),
    (1.5, "[h]:mm", "36:00:00"),
    (-0.25, "[h]:mm", "-06:00:00"),
    (4006381333931, "General", "4006381333931"),
    (0, "0.00", "0"),
    (0.1 + 0.2, "General", "0.3"),
    (0.25, "0%", "0.25"),
    (False, "General", "FALSE"),
    ("two\nlines  & more", "@", "two lines & more"),
]


def fill(workbook):
    report = add_table(workbook, "Report", [*STOCK[:2], [], [], STOCK[2]], top=4, left=2)
    report.write("A1", "Stock in May")
    workbook.add_worksheet("Empty")
    chart = workbook.add_chart({"type": "bar"})
    chart.add_series({"values": "=Report!$D$6:$D$9"})
    workbook.add_chartsheet("Chart").set_chart(chart)
    hidden = add_table(workbook, "Hidden", STOCK)
    hidden.hide()
    hidden.protect("secret")
    values = workbook.add_worksheet("Values")
    for row, (value, format, _) in enumerate(VALUES):
        values.write(row, 0, value, workbook.add_format({"num_format": format}))
    formulas = workbook.add_worksheet("Formulas")
    formulas.write_formula("A1", "=1+2", None, 3)
    formulas.write_formula("A2", "=2+2", None, 4)
    formulas.write_formula("A3", "=1/0", None, "#DIV/0!")
    add_table(workbook, "Long", LONG)


def fill_with_strays(workbook):
    add_table(workbook, "Stock", STOCK)
    sheet = add_table(workbook, "Strays", STOCK, top=4, left=2)
    sheet.write("XFD6", "right")
    sheet.write_blank("Z100", None, workbook.add_format({"bold": True}))
    sheet.write("XFD1048576", "corner")


def two_sheets(workbook):
    add_table(workbook, "First", STOCK)
    add_table(workbook, "Second", STOCK)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Each workbook by its name, with LibreOffice's copies of it."""
    folder = tmp_path_factory.mktemp("workbooks")
    files = {
        "1900.xlsx": xlsx(fill),
        "1904.xlsx": xlsx(fill, date_1904=True),
        "strays.xlsx": xlsx(fill_with_strays),
    }
    paths = [folder / name for name in files]
    for path in paths:
        path.write_bytes(files[path.name])
    for target, sources in (("xls", paths[:2]), ("ods", paths)):
        names = (f"{source.stem}.{target}" for source in sources)
        files.update(zip(names, libreoffice(target, *sources), strict=True))
    return files


def check_workbook(passages, has_errors=True):
    assert [(p.sheet, p.heading) for p in passages if p.heading] == [
        (name, [1, name]) for name in ("Report", "Hidden", "Values", "Formulas", "Long")
    ]
    assert all(passage.title == passage.sheet for passage in passages)
    assert rows_of(passages, "Report") == {
        1: "Stock in May",
        5: "item; count",
        6: "item: lamp; count: 3",
        9: "item: rug; count: 4",
    }
    assert rows_of(passages, "Hidden") == STOCK_ROWS
    values = [" ".join(text.split()) for text in rows_of(passages, "Values").values()]
    assert values == [text for _, _, text in VALUES]
    assert list(rows_of(passages, "Formulas").values()) == ["3", "4"] + ["#DIV/0!"] * has_errors


def check_strays(passages):
    assert rows_of(passages, "Stock") == STOCK_ROWS
    assert rows_of(passages, "Strays") == {
        5: "item; count",
        6: "item: lamp; count: 3; right",
        7: "item: rug; count: 4",
        1048576: "corner",
    }


@pytest.mark.parametrize("date_1904", [False, True])
def test_rows_have_their_names_numbers_and_values(date_1904):
    check_workbook(read_whole(xlsx(fill, date_1904=date_1904), "book.xlsx"))


def test_a_sheet_gives_the_passages_of_its_csv():
    text = io.StringIO()
    csv.writer(text).writerows([[re.sub(r"\.0$", "", str(c)) for c in row] for row in LONG])
    sheet = read_whole(xlsx(lambda workbook: add_table(workbook, "Long", LONG)))
    assert [(p.content, p.line, p.end_line, p.line_rest) for p in sheet] == [
        (p.content, p.line, p.end_line, p.line_rest) for p in read(text.getvalue(), "csv")
    ]
    assert rows_of(sheet, "Long")[3] == "id: r1; 1; 0.125; city: Zürich; CH"


@needs("soffice")
def test_xls_and_ods_read_as_xlsx_does(saved):
    long = rows_of(read_whole(saved["1900.xlsx"]), "Long")
    for name in ("1900.xls", "1904.xls", "1900.ods", "1904.ods"):
        passages = read_whole(saved[name], name)
        check_workbook(passages, has_errors=name.endswith("ods"))
        assert rows_of(passages, "Long") == long
    check_strays(read_whole(saved["strays.ods"]))

    for name in ("1900.xlsx", "1900.xls", "1900.ods"):
        passages, _, error = attempt_whole(saved[name][: len(saved[name]) // 2], name)
        assert (passages, error.code) == ([], "bad_document")

    manifest = "META-INF/manifest.xml"
    locked_ods = altered(saved["1900.ods"], manifest, lambda _: b"<manifest:encryption-data/>")
    for locked in (locked_ods, with_file_pass(saved["1900.xls"])):
        _, _, error = attempt_whole(locked)
        assert (error.code, "save a copy" in error.message) == ("encrypted_document", True)


def with_file_pass(xls):
    """The record after the first becomes the one that starts encryption."""
    start = xls.index(OleFileIO(io.BytesIO(xls)).openstream("Workbook").read(24)) + 20
    return xls[:start] + struct.pack("<H", 0x2F) + xls[start + 2 :]


def test_stray_cells_far_away_keep_their_rows():
    check_strays(read_whole(xlsx(fill_with_strays)))


def test_a_vast_sheet_that_states_no_size_is_skipped():
    def without_size(xml):
        return re.sub(rb"<dimension[^>]*>", b"", xml)

    data = altered(xlsx(fill_with_strays), "xl/worksheets/sheet2.xml", without_size)
    passages, [skipped], error = attempt_whole(data)
    assert (rows_of(passages, "Stock"), error) == (STOCK_ROWS, None)
    assert skipped.name == "sheet Strays" and "stray ones" in skipped.message


@pytest.mark.parametrize("prefix", [b"", b"x:"])
@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (b'<c r="B2"><f>A1&amp;"s"</f><v/></c>', '; count: =A1&"s"'),
        (b'<c r="B2" t="n"><f>1+2</f></c>', "; count: =1+2"),
        (b'<c r="B2" t="str"><f>LEFT(A1,0)</f><v></v></c>', ""),
        (b'<c r="B2" t="e"><v>#N/A</v></c>', "; count: #N/A"),
        (b'<c r="B2" t="inlineStr"><is><t>a t="e" b</t></is></c>', '; count: a t="e" b'),
    ],
)
def test_errors_and_formulas_without_a_result_are_text(prefix, cell, text):
    def change(xml):
        xml = xml.replace(b'<c r="B2"><v>3</v></c>', cell)
        xml = xml.replace(b"xmlns=", b"xmlns:x=") if prefix else xml
        return re.sub(rb"(</?)(?=\w)", rb"\1" + prefix, xml)

    passages = read_whole(altered(xlsx(two_sheets), FIRST_SHEET, change))
    assert rows_of(passages, "First") == STOCK_ROWS | {2: "item: lamp" + text}


def test_a_damaged_sheet_is_skipped_unless_nothing_else_is_read():
    data = altered(xlsx(two_sheets), FIRST_SHEET, lambda xml: xml[: xml.index(b"B3")])
    passages, [skipped], error = attempt_whole(data)
    assert (rows_of(passages, "Second"), skipped.name, error) == (STOCK_ROWS, "sheet First", None)

    data = altered(data, "xl/worksheets/sheet2.xml", lambda xml: xml[: xml.index(b"B3")])
    passages, skipped, error = attempt_whole(data)
    assert (passages, skipped, error.code) == ([], [], "bad_document")


def test_a_sheet_that_fails_its_checksum_is_skipped():
    data = altered(xlsx(two_sheets), FIRST_SHEET, lambda xml: xml.replace(b">3<", b">777<"))
    passages, [skipped], _ = attempt_whole(data.replace(b">777<", b">778<"))
    assert ({passage.sheet for passage in passages}, skipped.name) == ({"Second"}, "sheet First")


def test_an_empty_workbook_has_no_passages():
    assert read_whole(xlsx(lambda workbook: workbook.add_worksheet())) == []


def ods(rows):
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    data = io.BytesIO()
    with ZipFile(data, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        table = f'<table:table table:name="S">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:body {' '.join(spaces)}>{table}</office:body>")
    return data.getvalue()


def ods_row(attributes, rows=1, columns=1):
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" {attributes}/>'
    return f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'


SEVEN = 'office:value-type="float" office:value="7"'


def test_repeated_rows_and_cells_of_ods_count():
    rows = [
        ods_row("", 1_000_000, 16384),
        ods_row(SEVEN, 2, 3),
        ods_row('table:formula="of:=1+2"'),
        ods_row('office:value-type="boolean" office:boolean-value="true"'),
        ods_row("", 10**12, 10**12),
    ]
    assert rows_of(read_whole(ods("".join(rows))), "S") == {
        1_000_001: "7; 7; 7",
        1_000_002: "7; 7; 7",
        1_000_003: "=1+2",
        1_000_004: "TRUE",
    }


@pytest.mark.parametrize(
    ("rows", "columns", "code"),
    [(10**6, 1000, "too_large"), (10**12, 1, "bad_document"), (1, 10**12, "bad_document")],
)
def test_a_value_cannot_repeat_without_end(rows, columns, code):
    _, _, error = attempt_whole(ods(ods_row(SEVEN, rows, columns)), max_unpacked_bytes=100_000)
    assert error.code == code


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (-0.0, "0"),
        (1234567890123456.0, "1234567890123456"),
        (1e23, "100000000000000000000000"),
        (2.9999999999999996, "3"),
        (1.1 * 1.1, "1.21"),
        (-0.00001, "-0.00001"),
        (1.6e-19, "1.6e-19"),
    ],
)
def test_numbers_read_as_they_were_typed(number, text):
    assert number_text(number) == text
