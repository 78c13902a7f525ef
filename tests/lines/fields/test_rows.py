"""The fields of a table's rows are those that the csv module finds."""

import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from ctxstream.lines.fields.values import some_keys, values_of
from tests.formats.reading import read, read_whole
from tests.formats.sheets.workbooks import workbook_of
from tests.lines.fields.stored import csv_of, entries_in, passing, spaced

PARTS = [
    *("; city: x", "\ncity: x", "city: ", "; ", ": ", ";", ":", ",", '"', "\n", "\n\n", "\r\n"),
    *(" ", "a", "é", "熔", "x" * 70, "two words " * 9, "a line of its own\n" * 4),
]
NAMES = ["city", "home city", "城市", "a; city", "city: old", "note:", ""]

cells = st.builds(
    lambda parts, times: "".join(parts) * times,
    st.lists(st.sampled_from(PARTS), max_size=4),
    st.sampled_from([1, 1, 1, 1, 1, 60]),
)


@st.composite
def tables(draw):
    """Plain rows come first, so that the header and the separator are beyond doubt."""
    names = draw(st.lists(st.sampled_from(NAMES), min_size=3, max_size=4, unique=True))
    rows = draw(st.lists(st.lists(cells, min_size=1, max_size=len(names) + 1), max_size=8))
    plain = [[f"{n}{'0' * 200}"] * (len(names) + 1) for n in range(25)]
    return [["id", *names], *plain, *([str(n), *row] for n, row in enumerate(rows))]


def stored(source, is_from_earlier_release=False):
    return entries_in(read(source, "csv"), "csv", is_from_earlier_release)


def assert_same_fields(entries, table):
    names, *rows = table
    for column, name in enumerate(names):
        expected = [spaced("".join(row[column : column + 1])) or None for row in rows]
        found = [value and spaced(value) for value in values_of(entries, name)]
        assert found == [None, *(expected if name else [None] * len(rows))]
    for name in {*NAMES, "a", "note", "old"}.difference(names):
        assert not any(values_of(entries, name))


@settings(max_examples=120)
@given(tables(), st.sampled_from(["\n", "\r\n"]), st.lists(st.integers(0, 60_000), max_size=4))
def test_fields_equal_those_of_the_csv_module(table, ending, cuts):
    source = csv_of(table, lineterminator=ending, quoting=csv.QUOTE_ALL)

    entries = entries_in(read(source, "csv", cuts=cuts), "csv")

    assert_same_fields(entries, list(csv.reader(io.StringIO(source, newline=""))))


@settings(max_examples=15)
@given(tables())
def test_a_sheet_has_the_fields_of_its_cells(table):
    table = [[cell.replace("\r", "") for cell in row] for row in table]

    assert_same_fields(entries_in(read_whole(workbook_of(Data=table), "a.xlsx"), "xlsx"), table)


def test_a_cell_may_run_over_many_passages_and_pieces():
    note = "city: Bern; and so on\n" * 4000
    source = csv_of([["id", "note", "city"], [1, "x", "Oslo"], [2, note, "Rome"], [3, "y", "Bern"]])

    assert values_of(stored(source), "city") == [None, "Oslo", "Rome", "Bern"]
    assert values_of(stored(source), "note")[2] == note.strip()


def test_ordinary_rows_have_no_literals():
    source = csv_of([["id", "time", "note"], [1, "10:00", "failed: no route, again"]])

    assert [passage.literals for passage in read(source, "csv")] == [None]


def test_a_table_without_a_header_has_no_fields():
    assert values_of(stored("1,level: error\n2,level: info\n"), "level") == [None, None]


def test_a_long_column_name_may_be_given_whole():
    name = "How likely is it that you would  recommend us to a friend or to a colleague?"

    assert passing(stored(csv_of([["id", name], [1, 9], [2, 3]])), f"{name}>5") == [1]


def test_keys_are_the_columns():
    source = csv_of([["id", "a; b", "n"], [1, "x; y: z", 2]])

    assert some_keys(stored(source)) == ["id", "a; b", "n"]


def test_rows_of_an_earlier_release_keep_their_lines_and_semicolons():
    note = "one; two\n\nNote: three\n" + "and a further line\n" * 9 + "four"
    rows = [[n if n % 5 else "", note if n % 3 else "short", f"City{n}"] for n in range(1, 60)]

    entries = stored(csv_of([["id", "note", "city"], *rows]), is_from_earlier_release=True)

    assert values_of(entries, "city") == [None, *(row[2] for row in rows)]
    assert values_of(entries, "note") == [None, *(row[1] for row in rows)]


def test_rows_of_an_earlier_release_without_a_header_stay_apart():
    source = csv_of([[n, "failed: no route" if n % 2 else "fine", n] for n in range(300)])

    assert len(stored(source, is_from_earlier_release=True)) == 300
