import pytest

from tests.formats.pdf.building import Page, Text, pdf_of
from tests.formats.pdf.searching import pages_with
from tests.formats.reading import read_whole


def read(*pages):
    return read_whole(pdf_of(pages))


@pytest.mark.parametrize(
    ("drawn", "shown", "typed"),
    [
        ("a long hyphen-\nated word", "a long hyphenated\nword", "long hyphenated word"),
        ("a hyphen\u2010\nated word", "a hyphenated\nword", "hyphenated"),
        ("a hyphen\xad\nated word", "a hyphenated\nword", "hyphenated"),
        ("die Grö-\nßen sind", "die Größen\nsind", "Größen"),
        ("it is a well-\nknown fact", "it is a wellknown\nfact", "a well-known fact"),
        ("well-known, well-\nknown", "well-known, well-known", "well-known well-known"),
        ("state-of-\nthe-art tools", "state-of-the-art\ntools", "state-of-the-art tools"),
        ("self-evi-\ndent truth", "self-evi-dent\ntruth", "self-evident truth"),
        ("the Navier-\nStokes law", "the Navier-Stokes\nlaw", "Navier-Stokes"),
        ("in Java-\nScript too", "in Java-Script\ntoo", "JavaScript"),
        ("as UTF-\n8 text", "as UTF-8\ntext", "UTF-8"),
        ("a rule ---\nthen text", "a rule ---\nthen text", "rule then"),
        ("soft\xadly", "soft\xadly", "softly"),
        ("well\xadknown", "well\xadknown", "well-known"),
        ("oﬃce ﬂoor", "office floor", "office floor"),
        ("o\x1ece \x1cle", "office file", "office file"),
        ("去东\n京旅行", "去东\n京旅行", "东京"),
        ("𠮷野家 😀 hy-\nphen\nend", "𠮷野家 😀 hyphen\nend", "𠮷野家"),
        ("run `ls` now", "run `ls` now", "ls"),
        ("the sha256 sum", "the sha256 sum", "sha256"),
        ("םלוע םולש", "שלום עולם", "שלום עולם"),
        ("say םלוע םולש to them", "say שלום עולם to them", "say שלום עולם"),
        ("שדח Big Mac 25 יתינק", "קניתי Big Mac 25 חדש", "Big Mac"),
        ("םילקש 12.50 ריחמ", "מחיר 12.50 שקלים", "מחיר 12.50"),
        ("م\ufefcسلا", "السلام", "السلام"),
    ],
)
def test_words_are_found_as_they_are_typed(drawn, shown, typed):
    [passage] = read(drawn)
    assert passage.content == shown
    assert pages_with([passage], typed) == [1]


def test_the_halves_of_a_word_that_the_page_has_whole_are_not_found():
    assert pages_with(read("a therapist, the-\nrapist"), "rapist") == []


def test_a_word_broken_across_pages_is_found_past_the_footer_and_header():
    first = Page(Text("one line\nand more\nof the light-"), Text("7", y=40))
    second = Page(Text("lamps 8", y=780), Text("house keeper\nand more\nof him"))
    passages = read(first, second, "house again")
    assert pages_with(passages, "the lighthouse keeper") == [2]
    assert pages_with(passages, "light-house") == [2]


def test_accents_drawn_apart_join_their_letters():
    parts = Text("Schr¨", 50), Text("odinger, na¨", 74), Text("ıve, a ´ alone", 140)
    assert read(Page(*parts))[0].content == "Schrödinger, naïve, a ´ alone"


def test_a_footnote_mark_is_no_part_of_its_word():
    passages = read(Page(Text("the theorem", 50, 700), Text("12", 116, 704)))
    assert passages[0].content == "the theorem¹²"
    assert pages_with(passages, "theorem") == [1]


def test_justified_chinese_has_no_spaces_but_cells_do():
    parts = Text("东", 50), Text("京", 58), Text("都", 66), Text("大阪", 120)
    assert read(Page(*parts))[0].content == "东京都 大阪"


def test_vertical_japanese_runs_from_the_right():
    parts = Text("\n".join("これは東"), 300), Text("\n".join("京都です"), 280)
    assert pages_with(read(Page(*parts)), "これは東京都です") == [1]
