import pytest

from tests.formats.office.packages import lines, sections, zipped
from tests.formats.reading import attempt_whole, read_whole
from tests.programs import needs, run

CONTAINER = '<container><rootfile full-path="book/content.opf"/></container>'


def epub(chapters, *, nav="", ncx="", locked="", files=None):
    """`chapters` has a body for each href: None if it is missing, or bytes for a whole file."""
    items = "".join(f'<item id="{href}" href="{href}"/>' for href in sorted(chapters))
    items += '<item id="nav" href="toc/nav.xhtml" properties="nav"/>'
    items += '<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
    spine = "".join(f'<itemref idref="{href}"/>' for href in chapters)
    pages = '<nav type="page-list"><ol><li><a href="../a.html">17</a></li></ol></nav>'
    page = "<html><head><title>ch.xhtml</title></head><body>{}</body></html>".format
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": CONTAINER,
            "META-INF/encryption.xml": f'<list><CipherReference URI="{locked}"/></list>',
            "book/content.opf": f"<package>{items}<spine>{spine}</spine></package>",
            "book/toc/nav.xhtml": page(f'{pages}<nav type="toc"><ol>{nav}</ol></nav>'),
            "book/toc.ncx": f"<ncx><navMap>{ncx}</navMap></ncx>",
            **{
                f"book/{href}": body if isinstance(body, bytes) else page(body)
                for href, body in chapters.items()
                if body is not None
            },
            **(files or {}),
        }
    )


def entry(title, href, *below):
    label = f'<a href="../{href}">{title}</a>' if href else f"<span>{title}</span>"
    return f"<li>{label}<ol>{''.join(below)}</ol></li>"


def point(title, href, below=""):
    label = f"<navLabel><text>{title}</text></navLabel>"
    return f'<navPoint>{label}<content src="{href}"/>{below}</navPoint>'


def titles(data):
    return [title for title, _ in sections(data)]


def test_without_contents_chapters_come_in_spine_order_under_their_headings():
    data = epub({"b.html": "<h1>One</h1><p>x</p><h2>Sub</h2>", "a.html": "<h1>Two</h1>"})
    assert sections(data) == [("One", "One\nx"), ("One > Sub", "Sub"), ("Two", "Two")]
    assert [(each.line, each.end_line) for each in read_whole(data)] == [(1, 2), (3, 3), (4, 4)]


@pytest.mark.parametrize(
    "contents",
    [
        {"nav": entry("Part", "", entry("A&nbsp;I", "a.html"), entry("B & C", "a.html#%C3%A9"))},
        {"ncx": point("Part", "a.html", point("A I", "a.html") + point("B &amp; C", "a.html#é"))},
    ],
)
def test_entries_nest_and_divide_a_file(contents):
    data = epub({"a.html": '<p>first</p><p id="é">second</p>'}, **contents)
    assert sections(data) == [("Part > A I", "first"), ("Part > B & C", "second")]


@pytest.mark.parametrize(
    "opening",
    [
        '<h1 id="top">Chapter 1: Loomings</h1>',
        '<h2>Chapter <a id="top"/>One</h2>',
        '<h2 id="top">CHAPTER 1</h2><h1>Loomings</h1>',
        '<img id="top" alt="A whale"/><h1>Loomings</h1>',
        "<h1>The anchor is missing</h1>",
    ],
)
def test_a_chapters_own_heading_does_not_double_its_title(opening):
    title = "Chapter 1. Loomings"
    nav = entry(title, "a.html#top", entry(title, "a.html#top"))
    data = epub({"a.html": f"{opening}<p>Call me.</p><h3>At sea</h3>"}, nav=nav)
    assert titles(data) == [title, f"{title} > At sea"]


def test_an_unlisted_file_continues_a_chapter_unless_it_opens_one():
    chapters = {
        "a.html": "<h1>Part</h1>",
        "b.html": "<p>goes on</p>",
        "c.html": "<h1>Interlude</h1>",
        "d.html": "<h2>One</h2>",
    }
    assert sections(epub(chapters, nav=entry("Part", "a.html", entry("One", "d.html")))) == [
        ("Part", "Part\ngoes on"),
        ("Interlude", "Interlude"),
        ("Part > One", "One"),
    ]


def test_hrefs_may_be_relative_and_percent_encoded():
    href = "../Text/caf%C3%A9%201.html"
    files = {"Text/café 1.html": "<p>x</p>"}
    assert sections(epub({href: None}, nav=entry("Café", href), files=files)) == [("Café", "x")]


def test_words_stay_whole_and_apart():
    formula = "<math><mi>x</mi><mi>y</mi><annotation>x y</annotation></math>"
    body = f'<p>har\xadbour<a epub:type="noteref">1</a> {formula}</p>'
    assert lines(epub({"a.html": body})) == ["harbour 1 x y"]


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1"])
def test_a_chapter_is_read_in_its_own_encoding(encoding):
    source = f'<?xml version="1.0" encoding="{encoding}"?><body><h1>A</h1><p>Zürich</p></body>'
    assert lines(epub({"a.html": source.encode(encoding)})) == ["A", "Zürich"]


def test_unreadable_chapters_are_named_and_the_rest_is_read():
    chapters = {"a.html": None, "b.html": b"<p>Z\xfcrich</p>", "c.html": "<p>x</p>"}
    passages, skipped, error = attempt_whole(epub(chapters))
    assert ([passage.content for passage in passages], error) == (["x"], None)
    assert [each[:2] for each in skipped] == [
        ("book/a.html", "bad_document"),
        ("book/b.html", "bad_encoding"),
    ]
    assert attempt_whole(epub({"a.html": b""}))[2].code == "bad_document"


def test_drm_is_refused_and_obfuscated_fonts_are_not():
    chapters = {"a.html": "<p>x</p>"}
    assert attempt_whole(epub(chapters, locked="book/a.html"))[2].code == "encrypted_document"
    assert lines(epub(chapters, locked="book/font.otf")) == ["x"]


def test_only_pictures_is_no_text_and_nothing_is_no_passages():
    assert attempt_whole(epub({"a.html": '<img src="1.png"/>'}))[2].code == "no_text"
    assert read_whole(epub({"a.html": ""})) == []


@needs("pandoc")
@pytest.mark.parametrize("format", ["epub2", "epub3"])
def test_a_book_from_pandoc(format):
    source = "% Guide\n\n# Costs\n\nThey fell.\n\n## People\n\nAda.\n\n# Steps\n\nPack."
    data = run("pandoc", "-s", "-t", format, "-o", "-", input=source.encode())
    assert sections(data) == [
        ("Guide", "Guide"),
        ("Costs", "Costs\nThey fell."),
        ("Costs > People", "People\nAda."),
        ("Steps", "Steps\nPack."),
    ]
