import csv
import io

import pytest

from ctxstream.errors import TooLarge
from tests.formats.reading import attempt, contents, holding, read


@pytest.mark.parametrize(
    "source",
    [
        'item,price\nTea,"1,50"\nJam,"2,25"\n',
        "item;price\r\nTea;1,50\r\nJam;2,25",
        "item\tprice\rTea\t1,50\rJam\t2,25\r",
        "item | price\nTea | 1,50\nJam | 2,25\n",
        '"item", "price"\n"Tea", "1,50"\n"Jam", "2,25"\n',
        "sep=;\nitem;price\nTea;1,50\nJam;2,25\n",
        "Prices, May\n\nitem;price\nTea;1,50\n\nJam;2,25\n",
        "Prices;;\n;;\nitem;price;\nTea;1,50;\nJam;2,25;\nend of report",
        'Prices, May\n\nitem,price\nTea,"1,50"\nJam,"2,25"\n',
    ],
)
def test_rows_have_their_column_names_however_the_table_was_saved(source):
    [content] = contents(source, "csv")
    assert {"item: Tea; price: 1,50", "item: Jam; price: 2,25"} <= set(content.splitlines())


def test_a_row_that_groups_columns_is_not_the_header():
    [content] = contents("Who,,Sums,\nname,city,net,tax\nAda,Oslo,5,1\n", "csv")
    assert content.endswith("name: Ada; city: Oslo; net: 5; tax: 1")


def test_a_table_without_a_header_gets_no_names():
    assert contents("Tea,150\nJam,225\n", "csv") == ["Tea; 150\nJam; 225"]


def test_years_can_be_column_names():
    assert contents("city,2023\nOslo,7\n", "csv") == ["city; 2023\ncity: Oslo; 2023: 7"]


def test_one_column_may_hold_commas():
    assert contents("note\nfirst\nyes, really\nlast\n", "csv") == [
        "note\nnote: first\nnote: yes, really\nnote: last"
    ]


def test_empty_cells_go_and_extra_cells_stay():
    assert contents("a,b,c\nx,,z\nx,y,z\nx,y,z,more\n", "csv")[0].splitlines()[1::2] == [
        "a: x; c: z",
        "a: x; b: y; c: z; more",
    ]


def test_line_breaks_in_cells_count():
    rows = "".join(f'r{number}x,"two\r\nlines\n"\r\n' for number in range(2000))
    passage = holding(read('id,"long\nnote"\r\n' + rows, "csv"), "r1500x")
    lines = dict(enumerate(passage.content.split("\n"), passage.line))
    assert lines[3 + 1500 * 3] == "id: r1500x; long note: two"


def test_a_huge_cell_is_split():
    pieces = contents('a,b\nx,y\nx,"' + "word " * 50_000 + '"\n', "csv")
    assert "".join(pieces).count("word") == 50_000


def test_an_unclosed_quote_is_placed():
    source = 'a,b\nx,y\nz,"open\n' + "more,rows\n" * 3000
    passages, error = attempt(source, "csv")
    assert passages[0].content == "a; b\na: x; b: y"
    assert (error.code, "line 3 is never closed" in error.message) == ("bad_document", True)
    assert isinstance(attempt(source, "csv", limit=20_000)[1], TooLarge)


@pytest.mark.parametrize("ending", ["#\n", "\n", "# "])
def test_comments_above_a_table_are_not_its_header(ending):
    notes = "".join(f"# Note {n}, with a comma\n" for n in range(30))
    text = "\n".join(contents(f"{notes}{ending}year,mean,error\n1959,315.98,0.12\n", "csv"))
    assert "Note 7" in text and "year: 1959; mean: 315.98; error: 0.12" in text


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("repeats", [1, 2000])
@pytest.mark.parametrize(
    "cell", ["Failure\n\tat a.B\n\tat a.C", "a = 1;\nb = 2;\nc;", "| a | b |\n|-|-|\n| 1, 2 | 3 |"]
)
def test_lines_within_a_cell_do_not_choose_the_separator(separator, column, repeats, cell):
    row = ["red", "green", "blue"]
    row[column] = "\n".join([cell] * repeats)
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["one", "two", "three"], row, row, row])
    text = "\n".join(contents(file.getvalue(), "csv"))
    assert [text.count(f"{name}: ") for name in ("one", "two", "three")] == [3, 3, 3]


@pytest.mark.parametrize("rows_before", [0, 3000])
@pytest.mark.parametrize("last", ['The 12" single', "Rocky"])
def test_a_stray_quote_in_a_tsv_is_text(rows_before, last):
    source = (
        "title\tyear\n" + "Up\t2009\n" * rows_before + f'"Weird\t1999\nJaws\t1975\n{last}\t1980'
    )
    assert "\n".join(contents(source, "csv", step=1000)).splitlines()[-3:] == [
        'title: "Weird; year: 1999',
        "title: Jaws; year: 1975",
        f"title: {last}; year: 1980",
    ]


def test_a_stray_quote_in_a_csv_is_placed():
    passages, error = attempt('a,b\nx,y\nz,"open\nq,r\ns,"quoted"\n', "csv")
    assert passages[0].content == "a; b\na: x; b: y"
    assert "line 3 ends within a later line's cell" in error.message


@pytest.mark.parametrize("line_end", ["\n\n", "\r\r\n"])
def test_a_blank_line_after_every_row_sets_none_apart(line_end):
    source = line_end.join(["name,score", "Ada,absent", "Bob,12", "Cy,13"])
    assert "name: Bob; score: 12" in contents(source, "csv")[0]


def test_a_header_that_is_one_short_leaves_the_first_column_unnamed():
    [content] = contents("mpg\tcyl\thp\nMazda\t21\t6\t110\nFiat\t32\t4\t66\n", "csv")
    assert content.endswith("Fiat; mpg: 32; cyl: 4; hp: 66")


@pytest.mark.parametrize(
    "rows", ["21,6,110,\n32,4,66,", "21,6,110,note\n32,4,66", "21,6,110,note\n32,4,66,"]
)
def test_a_surplus_cell_shifts_no_names(rows):
    assert contents(f"mpg,cyl,hp\n{rows}", "csv")[0].endswith("mpg: 32; cyl: 4; hp: 66")


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
def test_spaces_may_follow_a_cell_of_several_lines(separator, end):
    source = f'a,b\n"w\nx" , "y\nz"  {end}'.replace(",", separator)
    assert contents(source, "csv") == ["a; b\na: w\nx; b: y\nz"]
