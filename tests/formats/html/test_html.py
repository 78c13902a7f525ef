import pytest

from ctxstream.errors import TooLarge
from tests.formats.reading import attempt, contents, holding, read


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("<P>salt &amp; <b>pep</b>per&nbsp;&#233;</P>", "salt & pepper é"),
        ("<ul><li>one<li>two</ul>three<br>four", "one\ntwo\nthree\nfour"),
        ("<tr><td>a</td><td>b</td></tr>", "a b"),
        ("a<script>if (x<y) w('<p>no')</script><STYLE>p{}</STYLE >b", "ab"),
        ("<!DOCTYPE html><?xml?>a<!-- <p>no --><!-->b", "ab"),
        ("<a title='1 > 0' href=x?a=b>link</a> 1 < 2", "link 1 < 2"),
        ('see<img src="a.png" alt="a whale">here', "see a whale here"),
        ("<li><a href=d>docs</a><a href=p><b>price</b></a>s", "docs prices"),
        ("<a href=d>data</a><a name=p></a>base", "database"),
        ("<ruby>東<rt>とう</rt>京<rt>きょう</ruby>へ<p>行く", "東京へ とう きょう\n行く"),
        ("<ruby>食<rp>(</rp><rt>た</rt><rp>)</rp></ruby>べる", "食べる ( た )"),
        ("<p>one\n   two</p><pre>three\nfour</pre>", "one two\nthree\nfour"),
    ],
)
def test_only_visible_text_is_kept(source, seen):
    assert contents(source, "html") == [seen]


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("in Porto<sup>b</sup> and", "in Porto^b and"),
        ("Porto<sup><a href=#n>[1]</a></sup>, Faro<sup><a href=#m>2</a></sup>", "Porto[1], Faro^2"),
        ("<sup>a</sup>Estimated", "a Estimated"),
        ("10<sup>6</sup> m<sup>2</sup> s<sup>-1</sup>", "10^6 m^2 s^-1"),
        ("1<sup>st</sup>, XIX<sup>e</sup>, 2019<sup>e</sup>", "1st, XIXe, 2019^e"),
        ("H<sub>2</sub>O, Fe<sub>2</sub>O<sub>3</sub>", "H2O, Fe2O3"),
        ("price<sub>net</sub> 101<sub>2</sub>", "price_net 101_2"),
    ],
)
def test_a_superscript_or_subscript_joins_a_word_only_where_it_is_typed_so(source, seen):
    assert contents(source, "html") == [seen]
    assert read(f"# {source}", "markdown")[0].title == seen


def test_sections_have_their_trail_and_lines():
    source = (
        "<title>Site</title>\n<p>intro</p>\n<script>\n\n</script>\n<h1>Menu</h1>\n"
        "<h2 class=x\n>Hot <i>drinks</i></h2>\n<p>tea\n<h2>Cakes<p>plum <svg><title>icon</title>"
    )
    assert [(p.title, p.content, p.line, p.end_line) for p in read(source, "html")] == [
        ("Site", "Site\nintro", 1, 2),
        ("Menu", "Menu", 6, 6),
        ("Menu > Hot drinks", "Hot drinks\ntea", 8, 9),
        ("Menu > Cakes", "Cakes\nplum\nicon", 10, 10),
    ]


def test_lines_stay_right_through_a_long_page():
    passages = read("".join(f"<p>para{n}x\n{'word ' * 40}</p>\n" for n in range(500)), "html")
    passage = holding(passages, "para400x")
    assert passage.line <= 801 <= passage.end_line < passage.line + 12


@pytest.mark.parametrize(
    ("opening", "what"), [("<!-- ", "comment"), ("<script>", "script"), ('<a href="', "tag")]
)
def test_markup_that_swallows_the_rest_is_an_error(opening, what):
    passages, error = attempt(f"<p>kept</p>\n{opening}<p>lost</p>", "html")
    assert [passage.content for passage in passages] == ["kept"]
    assert error.message.startswith(f"The {what} at line 2 is never closed")


def test_an_endless_tag_is_refused():
    assert isinstance(attempt("<a " + "b=c " * 9000, "html", limit=20_000)[1], TooLarge)


@pytest.mark.parametrize("step", [1, 1000])
def test_cdata_is_text(step):
    assert contents("<p>a <![CDATA[disk full]]> b</p>", "html", step=step) == ["a disk full b"]
