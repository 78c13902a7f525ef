import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.formats.markdown.parser import MarkdownParser
from tests.formats.reading import holding, read, words

LONG = "x " * 700


def titles(source):
    """The same whether the parser gets the file whole or a byte at a time."""
    passages = read(source, "markdown")
    assert in_pieces(source, 1) == passages
    return list(dict.fromkeys(passage.title for passage in passages))


def in_pieces(source, step):
    """Without a FileReader, which would join the first pieces."""
    data, parser = source.encode(), MarkdownParser()
    pieces = [data[start : start + step] for start in range(0, len(data), step)]
    return [*(passage for piece in pieces for passage in parser.feed(piece)), *parser.close()]


def short(value):
    return str(value)[:40]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_title_is_the_trail_of_headings(line_end):
    source = "intro\n# Guide\n## [Set](u) `up_*` ##\none\n\nUse\n---\ntwo\n\n*End*\n===\nthree\n"
    passages = read(source.replace("\n", line_end), "markdown", step=1)
    assert [(p.title, p.line, p.end_line) for p in passages] == [
        ("", 1, 1),
        ("Guide", 2, 2),
        ("Guide > Set up_*", 3, 4),
        ("Guide > Use", 6, 8),
        ("End", 10, 12),
    ]


@pytest.mark.parametrize(
    "block",
    [
        "```sh\n# no\n```",
        "````\n```\n# no\n````",
        "~~~\n```\n# no\n~~~",
        "- ```\n  # no\n  ```",
        "<!--\n# no\n-->",
        "<PRE class=x>\n# no\n</pre>",
        "<pre>no</pre>",
        "    # no",
        "#no",
        "- no\n---",
        "```no``` inline",
        "<script>\n\n# no\n</script>",
        "<style\n  media=print>\n\n# no {}\n</STYLE>",
        "<textarea>\n\n# no\n</textarea>",
        "<?php\n\n# no\n?>",
        "<!DOCTYPE\n\n# no\n>",
        "<![CDATA[\n\n# no\n]]>",
        "<div>text\n# no",
        '<my-card size="2">\n# no',
        "- <!--\n\n  # no\n  -->",
        f"<script>{LONG}\n\n# no\n{LONG}</script>{LONG}",
        f"<!-- {LONG} -->",
        f"```\n```{' ' * 1100}x\n# no\n```",
        "> ```\n> # no",
        "1. a\n   - b\n\n     ```\n     # no\n     ```",
        "- ```\n  never closed",
        "```\n    ```\n# no\n```",
        "> no\nno\n===",
        "[no]: /url\n===",
        "| a | b |\n|---|---|\n| 1 | 2 |\n---",
        "a | b\n--- | ---\n1 | 2\n---",
        f"{LONG}\nno\n---",
    ],
    ids=short,
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_only_real_headings_start_sections(block, line_end):
    assert titles(f"# A\n\n{block}\n\n# B\n".replace("\n", line_end)) == ["A", "B"]


@pytest.mark.parametrize(
    "source",
    [
        "One\ntwo\n===",
        "One two\n-",
        "***\nOne two\n---",
        "[a]: /url 'title'\nOne two\n---",
        "> # One two",
        "1.\tOne two\n\t---",
        "- a\n  - b\n\n    # One two",
        "text\n<span>\n# One two",
        '<a name="one"></a>\n# One two',
        "<div>\n\n# One two",
        "#\u3000One two",
    ],
    ids=short,
)
def test_every_kind_of_heading_starts_a_section(source):
    assert titles(f"intro\n\n{source}\n") == ["", "One two"]


def test_a_section_starts_at_the_first_line_of_its_underlined_heading():
    passages = read("intro\n\nOne\ntwo\n===\nbody\n", "markdown")
    assert [(p.line, p.content) for p in passages] == [(1, "intro"), (3, "One\ntwo\n===\nbody")]


def test_a_very_long_heading_is_titled_by_its_start():
    assert titles("# " + "鯨" * 500) == ["鯨" * 255 + "…"]


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("*.py and *.js", "*.py and *.js"),
        ("<https://example.org>", "https://example.org"),
        ("Write to <ops@example.org>", "Write to ops@example.org"),
        ("_Why_ max_chunk_bytes", "Why max_chunk_bytes"),
        ("f(*args, **kwargs)", "f(*args, **kwargs)"),
        (r"\*not\* \#", "*not* #"),
        ("``a ` &amp;`` &amp; R&D &copy=1", "a ` &amp; & R&D &copy=1"),
        ("[Go](https://example.org/Go_(game)) [![CI *ok*](a.svg)](b)", "Go CI ok"),
        ("~~Old~~ a<br>b <small>c</small><!-- d -->", "Old a b c"),
        ("List<String> <B>bold</B>", "List<String> bold"),
        ("\x1b[1mBold\x1b[0m\0end", "Bold end"),
        ("Setup {#setup} ##", "Setup"),
        ("`{#if}` in C#", "{#if} in C#"),
        ("[1.2.0] - rows[i][j]", "[1.2.0] - rows[i][j]"),
    ],
)
def test_a_title_is_the_heading_as_it_is_shown(heading, title):
    assert titles(f"# {heading}\n") == [title]


@pytest.mark.parametrize("unit", ["[", "![", "[a](", "*a _", "`a``", "<a b=", "<!--", "> ", "- "])
def test_hostile_markup_loses_no_text(unit):
    source = f"# {unit * 3000}](end)\n{unit * 3000}end-->\n===\n\n# Last\n"
    passages = read(source, "markdown")
    assert "".join("".join(p.content for p in passages).split()) == "".join(source.split())
    assert passages[-1].title == "Last"


@pytest.mark.parametrize(
    ("start", "unit"),
    [("---\n", "a: b\n"), ("", "prose\n"), ("<script>", "a;"), ("```\n", "a\r"), ("", "> ")],
)
def test_a_block_that_never_ends_is_not_held(start, unit):
    parser = MarkdownParser()
    for piece in [start, *[unit * 2000] * 40]:
        list(parser.feed(piece.encode()))
        assert parser.held_bytes < 40_000


MARKS = ["", "", "> ", "- ", "  ", "\t", "# ", "---", "===", "```", "<!--", "-->", "<p>", "a: "]
LINES = st.tuples(
    st.sampled_from(MARKS),
    st.sampled_from(MARKS),
    st.sampled_from(["", "", "word", "é" * 510, "word " * 300]),
    st.sampled_from(["\n", "\r\n", "\r", "-->\n"]),
)


@given(st.lists(LINES.map("".join), max_size=12).map("".join), st.sampled_from([1, 3, 1025]))
def test_cuts_change_no_passage_and_lose_no_word(source, step):
    passages = read(source, "markdown")
    assert in_pieces(source, step) == passages
    assert words(" ".join(passage.content for passage in passages)) == words(source)


def test_front_matter_is_text():
    passages = read("---\n# a comment\n\ntitle: Notes\n---\n# A\n", "markdown")
    assert [(passage.title, passage.line) for passage in passages] == [("", 1), ("A", 6)]


@pytest.mark.parametrize(
    "block",
    [
        "---\n---",
        "---\n# only a comment\n---",
        "---\n\ntitle: Notes\n---",
        '---\ntags:\n- a\n\n# no\n- b\n"a b": |\n  one\n\n  two\n...',
        '---\ntitle: "not\nindented"\n---',
        f"---\nsummary: {LONG}\n# no\n---",
        '+++\n# no\ntitle = "Notes"\n+++',
    ],
    ids=short,
)
def test_front_matter_has_no_headings(block):
    assert titles(f"{block}\nA\n===\n") == ["", "A"]


@pytest.mark.parametrize(
    "source",
    [
        "---\n# A\ntext\n",
        "+++\n# A\ntext\n",
        "---\ntitle: never closed\n# A\n",
        "---\ntitle: never closed\n\n# A\n\ntext\n\n---\n",
        "---\n# A\n- a slide\n---\n",
        "---\n\n# A\n\nNote: a slide\n\n---\n",
        "---\nA\n---\n",
        "---\n# A\n" + "key: value\n" * 4000 + "\n---\n",
    ],
    ids=short,
)
def test_an_opening_rule_hides_no_heading(source):
    assert titles(source) == ["", "A"]


def test_a_long_trail_keeps_its_innermost_headings():
    passages = read(f"# {'outer ' * 42}\n## Inner\nbody", "markdown")
    assert holding(passages, "body").title == "Inner"


def test_a_star_between_spaces_is_no_emphasis():
    assert read("# **Why** 2 * 3 is *six*\n", "markdown")[0].title == "Why 2 * 3 is six"
