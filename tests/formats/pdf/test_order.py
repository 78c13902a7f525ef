import random
import textwrap

import pytest

from tests.formats.pdf.building import LEADING, TOP, Bookmark, Page, Text, pdf_of
from tests.formats.pdf.searching import pages_with, words_in
from tests.formats.reading import read_whole

STORY = (
    "The ferry left the harbour before dawn and the passengers who had slept on deck woke to find"
    " the coast already gone behind them. A cook carried tea from bench to bench while the mate"
    " counted crates of lemons that were due on the islands by noon. Nobody spoke of the storm"
    " that had been promised for the evening although each of them had read the notice by the"
    " ticket office and had looked at the sky more than once since then. When the first island"
    " rose from the haze the children ran to the rail and began to argue about which of the white"
    " houses on the hill belonged to their grandmother and whether her goat would remember them"
    " after so long a winter in the city where nothing ever happened to anyone at all."
)


def columns(count=2, text=STORY, drop=0):
    """For each column, a `Text` for each of its lines."""
    chars = 84 // count - 2
    lines = textwrap.wrap(text, chars)
    rows = -(-len(lines) // count)
    return [
        [
            Text(line, 50 + n * 6 * (chars + 2), 700 - LEADING * row - n * drop)
            for row, line in enumerate(lines[n * rows : (n + 1) * rows])
        ]
        for n in range(count)
    ]


def in_order(sides):
    return [line for side in sides for line in side]


def across(sides):
    return sorted(in_order(sides), key=lambda line: (-line.y, line.x))


def last_first(sides):
    return in_order(sides[::-1])


def upwards(sides):
    return across(sides)[::-1]


def shuffled(sides):
    blocks = [side[at : at + 3] for side in sides for at in range(0, len(side), 3)]
    return in_order(random.Random(1).sample(blocks, len(blocks)))


def read_page(*parts, **options):
    return read_whole(pdf_of([Page(*parts, **options)]))


def rows_of(passages):
    return [line for passage in passages for line in passage.content.split("\n") if line]


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("drawn", [in_order, across, last_first, upwards, shuffled])
def test_columns_are_read_in_turn_however_they_are_drawn(drawn, count):
    assert words_in(read_page(*drawn(columns(count)))) == STORY.split()


@pytest.mark.parametrize("drop", [3, 6])
def test_columns_whose_lines_are_not_level(drop):
    assert words_in(read_page(*across(columns(drop=drop)))) == STORY.split()


def test_columns_that_only_spaces_divide():
    left, right = ([line.text for line in side] for side in columns())
    rows = [f"{a:44}{b}" for a, b in zip(left, [*right, ""], strict=False)]
    assert words_in(read_page(Text("\n".join(rows)))) == STORY.split()


@pytest.mark.parametrize("drawn", [in_order, across])
def test_a_header_title_and_footer_stay_outside_the_columns(drawn):
    header = [Text("Tales", 50, 770), Text("Spring", 500, 770)]
    title, footer = Text("A crossing in early summer", 220, 714), Text("Seven", 50, 40)
    page = read_page(*drawn([header, [title], *columns(), [footer]]))
    assert words_in(page) == f"Tales Spring {title.text} {STORY} Seven".split()


def test_a_word_broken_at_the_foot_of_a_column_is_whole():
    left, right = columns()
    left[-1] = left[-1]._replace(text="and the last words were about a light-")
    right[0] = right[0]._replace(text="house that stood on the northern rocks")
    for drawn in (in_order, across, last_first):
        assert "about a lighthouse\nthat stood" in read_page(*drawn([left, right]))[0].content


def test_chinese_columns_drawn_across():
    text = "渡轮在黎明前离开港口，睡在甲板上的乘客醒来时发现海岸已经消失。" * 7
    sides = [
        [Text(text[at : at + 18], x, 700 - LEADING * row) for row, at in enumerate(starts)]
        for x, starts in ((50, range(0, 108, 18)), (180, range(108, 217, 18)))
    ]
    assert "".join(words_in(read_page(*across(sides)))) == text


TABLES = {
    "figures": [(f"Region {n}", f"{n * 1234:,}", f"{n * 7}.5 %") for n in range(12)],
    "terms": [(f"option{n}", line) for n, line in enumerate(textwrap.wrap(STORY, 40))],
    "sentences": [
        (f"Why does the {thing} stop at night?", f"The {thing} has a timer that is set.")
        for thing in "pump fan heater lift lamp gate mill oven".split()
    ],
    "listing": [
        (f"total = add(total, rows[{n}], scale)", f"# and then we take in the row number {n}")
        for n in range(10)
    ],
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_and_listings_keep_their_rows(name):
    rows = TABLES[name]
    step = 500 // len(rows[0])
    cells = [
        Text(cell, 50 + step * n, TOP - LEADING * number)
        for number, row in enumerate(rows)
        for n, cell in enumerate(row)
    ]
    assert rows_of(read_page(*cells)) == [" ".join(row) for row in rows]


def test_cells_of_several_lines_are_read_cell_by_cell():
    lines = textwrap.wrap(STORY, 32)[:24]
    cells = [
        Text("\n".join(lines[4 * n : 4 * n + 4]), 50 + 250 * (n % 2), TOP - 52 * (n // 2))
        for n in range(6)
    ]
    assert rows_of(read_page(*cells)) == lines


def test_a_header_drawn_last_leaves_the_cells_under_it_in_order():
    cells = [Text(f"{n}a\n{n}b", 50 + 250 * (n % 2), 700 - 40 * (n // 2)) for n in range(6)]
    rows = rows_of(read_page(*cells, Text("Spring", 300, 770)))
    assert [row for row in rows if row != "Spring"] == [f"{n}{x}" for n in range(6) for x in "ab"]


def test_a_stamp_up_the_margin_comes_after_the_text():
    stamp = ["q 0 1 -1 0 780 550 cm", Text("Preprint of 3 May"), "Q"]
    page = read_page(*stamp, *across(columns()))
    assert words_in(page) == f"{STORY} Preprint of 3 May".split()


TURNS = {0: "1 0 0 1 0 0", 90: "0 1 -1 0 792 0", 180: "-1 0 0 -1 612 792", 270: "0 -1 1 0 -180 700"}


@pytest.mark.parametrize("shown", TURNS)
@pytest.mark.parametrize("drawn", TURNS)
def test_rotated_pages(drawn, shown):
    page = read_page(f"{TURNS[drawn]} cm", *across(columns()), entries=f"/Rotate {shown}")
    assert words_in(page) == STORY.split()


def test_a_bookmark_into_the_second_column():
    left, right = columns()
    place = f"/Dest [5 0 R /XYZ {right[4].x} {right[4].y + 9} 0]"
    source = pdf_of([Page(*across([left, right]))], [Bookmark("Island", None, entries=place)])
    *before, last = read_whole(source)
    assert (last.title, rows_of([last])) == ("Island", [line.text for line in right[4:]])
    assert pages_with(before, left[-1].text) == [1]


def test_paragraphs_are_set_apart():
    [passage] = read_page(Text("one\ntwo\nthree\n\nfour\nfive"))
    assert passage.content == "one\ntwo\nthree\n\nfour\nfive"
