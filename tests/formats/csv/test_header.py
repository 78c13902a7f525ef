import pytest

from tests.formats.reading import contents

WORDS = "lamp,red,tall,old,attic\nrug,blue,wide,new,cellar\nfan,grey,small,worn,porch\n"
PEOPLE = "Ada,Oslo,5,1\nBob,Lima,7,2\nCy,Kyiv,9,3\n"
NAMED_PERSON = "name: Ada; city: Oslo; net: 5; tax: 1"


def lines(source):
    return "\n".join(contents(source, "csv")).splitlines()


@pytest.mark.parametrize("above", ["", "Stock,,,,\n", "Stock\n\n", "Stock,,,,May 2024\n,,,,\n"])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("item,,,,place", "item: lamp; red; tall; old; place: attic"),
        ("item,,size,,", "item: lamp; red; size: tall; old; attic"),
        ("item,colour,,,", "item: lamp; colour: red; tall; old; attic"),
        (",colour,size,age,place", "lamp; colour: red; size: tall; age: old; place: attic"),
        (",,,,place", "lamp; red; tall; old; place: attic"),
    ],
)
def test_a_header_may_have_empty_cells(above, header, row):
    assert row in lines(f"{above}{header}\n{WORDS}")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("name,,Q1 sums,", "name: Ada; Oslo; Q1 sums: 5; 1"),
        ("name,city,,", "name: Ada; city: Oslo; 5; 1"),
        (",,2023,", "Ada; Oslo; 5; 1"),
        ("name,,2023,", "name: Ada; Oslo; 2023: 5; 1"),
    ],
)
def test_numbers_below_a_header_with_empty_cells_are_data(header, row):
    assert row in lines(f"{header}\n{PEOPLE}")


def test_the_index_of_a_data_frame_has_no_name():
    assert lines(",word\n0,red\n1,blue\n")[1:] == ["0; word: red", "1; word: blue"]


def test_a_cell_that_is_merged_over_two_header_rows_names_its_column():
    assert NAMED_PERSON in lines(f"name,city,Sums,\n,,net,tax\n{PEOPLE}")


@pytest.mark.parametrize(
    "above",
    [
        "Staff,,,Confidential",
        "Exported by,Ada,,",
        "Who,,Sums,",
        "Some notes,,,\nrun,across,,the page\nand,,on,",
    ],
)
def test_notes_in_several_cells_are_no_header(above):
    assert NAMED_PERSON in lines(f"{above}\nname,city,net,tax\n{PEOPLE}")


@pytest.mark.parametrize(
    "above", ["Stock,,,,2024-05-01", "Stock,,,,May 2024", "Owner:,Ada,,,", "By,Ada,,,\nFor,Bob,,,"]
)
def test_dates_and_lists_of_notes_above_words_are_no_header(above):
    assert lines(f"{above}\nitem,colour,size,age,place\n{WORDS}")[-1].startswith("item: fan; ")


@pytest.mark.parametrize(
    "rows", ["ada,Oslo,core\nbob,Lima,web\n", "Ada,Oslo,Core\nBob,Oslo,Web\n" * 3]
)
def test_names_that_are_unlike_their_columns_outweigh_a_row_above(rows):
    assert "; City: Oslo; " in lines(f"Staff,Internal,\nName,City,Team\n{rows}")[2]


def test_a_table_may_start_to_the_right_of_its_title():
    assert lines("Prices,,,,\nMay,,,,\n,,,item,place\n,,,lamp,attic\n,,,rug,cellar\n")[3:] == [
        "item: lamp; place: attic",
        "item: rug; place: cellar",
    ]


def test_times_of_day_do_not_make_a_header():
    assert lines("2024-03-01 10:00,on\n2024-03-01 10:05,off\n")[1] == "2024-03-01 10:05; off"
