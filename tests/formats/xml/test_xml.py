import html

import pytest

from tests.formats.reading import attempt, contents, holding, read


@pytest.mark.parametrize("step", [1, 65536])
@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("<a>caf&#233; &#x26; th&eacute;&nbsp;&lt;3</a>", "a: café & thé <3"),
        (
            "<a id='7' xmlns='urn:x'><b>one</b><c on='yes'/><d/></a>",
            "id: 7\nb: one\nc: {on: yes}\nd",
        ),
        ('<price unit="&euro;">12</price>', "price: 12 (unit: €)"),
        ("<p>a <b>bold</b>\n  word, un<x>cut</x></p>", "p: a bold word, uncut"),
        ("<p><hi>W</hi><hi>ord</hi> <i>two</i></p>", "p: Word two"),
        ("<p>by <first>Ada</first><last>King</last></p>", "p: by Ada King"),
        ("<p>the <ref to='x'>old</ref> mill</p>", "p: the old mill (to: x)"),
        ("<p>the old<note>of 1820</note> mill</p>", "p: the old mill (note: of 1820)"),
        ("<l>one<lb/>har<lb\nbreak='no'/>bour</l>", "l: one harbour (break: no)"),
        ("<li>fruit<p>plum</p><p>fig</p></li>", "li: fruit\nplum\nfig"),
        ("<p>H<sub>2</sub>O in Oslo<sup>a</sup></p>", "p: H2O in Oslo^a"),
        ("<a><![CDATA[x < y\n&amp; ]]]]><![CDATA[>]]></a>", "a: x < y\n&amp; ]]>"),
        ("<a><?php no ?><!-- why <b>so</b> --><c>1</c></a>", "comment: why b so\nc: 1"),
        ("\n\n<?xml version='1.0' encoding='utf-8'?><x:a>1</x:a>", "x:a: 1"),
        ("<?xml version='1.0'?><e>1</e>\n<?xml version='1.0'?><e>2</e>", "e: 1\ne: 2"),
        ("<a u='?x=1&copy=2'>R&D, 1 < 2</a>", "a: R&D, 1 < 2 (u: ?x=1&copy=2)"),
        ("<a>\x1b[31mred\x1b[0m\x01and&#27;[1m&#0;bold</a>", "a: red and bold"),
        ("only words", "only words"),
        (
            '<!DOCTYPE a [<!-- ] --><!ENTITY p "<n>&v;</n> ]>"> %x; <!ENTITY v "Kiln">]><a>&p;</a>',
            "a: Kiln ]>",
        ),
    ],
)
def test_text_and_attributes_read_without_markup(source, seen, step):
    assert contents(source, "xml", step=step) == [seen]


def feed(count, words):
    items = (
        f"<item>\n<title>news{n}x</title>\n<description>{'word ' * words}end{n}x</description>\n"
        "</item>\n"
        for n in range(count)
    )
    return f"<rss>\n<channel>\n{''.join(items)}</channel>\n</rss>\n"


@pytest.mark.parametrize(
    ("words", "trail"), [(10, ["rss", "channel"]), (250, ["rss", "channel", "item"])]
)
def test_a_record_stays_together_under_its_path_and_on_its_lines(words, trail):
    passages = read(feed(60, words), "xml")
    for n in range(55):
        passage = holding(passages, f"title: news{n}x")
        assert f"end{n}x" in passage.content
        assert (passage.trail, passage.title) == (trail, " > ".join(trail))
        assert passage.line <= 3 + 4 * n < 6 + 4 * n <= passage.end_line
        assert len(passage.content) < 1400


def test_long_running_text_is_cut_between_words_and_keeps_its_lines():
    source = "<book><p>" + "".join(f"wo<hi>r</hi>d{n}x and\n" for n in range(1, 4000))
    passages = read(source + "</p></book>", "xml")
    assert " ".join(p.content for p in passages).split()[::2] == [
        f"word{n}x" for n in range(1, 4000)
    ]
    passage = holding(passages, "word3000x")
    assert passage.title == "book > p"
    shown = passage.content.removesuffix(" and").split()
    assert (shown[0], shown[-1]) == (f"word{passage.line}x", f"word{passage.end_line}x")


@pytest.mark.parametrize("wrap", [html.escape, "<![CDATA[{}]]>".format])
@pytest.mark.parametrize(
    ("source", "label"),
    [
        ("<rss><description>{}</description></rss>", "description: "),
        ("<rss><content:encoded>{}</content:encoded></rss>", "content:encoded: "),
        ("<feed><content type='html'>{}</content></feed>", "content: "),
    ],
)
def test_the_html_in_a_feed_reads_as_it_is_shown(source, label, wrap):
    page = "<p>Fish &amp; <b>ch</b>ips</p><script>no()</script><p>today<a href='cut"
    [content] = contents(source.format(wrap(page)), "xml")
    assert content.removesuffix(" (type: html)") == f"{label}Fish & chips\ntoday"


def test_other_escaped_text_is_not_taken_for_html():
    assert contents("<rss><title>List&lt;Item></title></rss>", "xml") == ["title: List<Item>"]
    assert contents("<doc><content>&lt;/b></content></doc>", "xml") == ["content: </b>"]


def test_an_external_entity_is_not_read(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    uri = secret.as_uri()
    source = f'<!DOCTYPE a SYSTEM "{uri}" [<!ENTITY e SYSTEM "{uri}">]><a>x &e;</a>'
    assert contents(source, "xml") == ["a: x &e;"]


LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize("place", ["<a>{}</a>", "<a b='{}'/>"])
@pytest.mark.parametrize(
    ("entities", "use", "code"),
    [
        (LAUGHS, "&e12;", "too_large"),
        (f'<!ENTITY e "{"x" * 50_000}">', "&e;" * 50_000, "too_large"),
        ('<!ENTITY e "&f;"><!ENTITY f "&e;">', "&e;", "bad_document"),
    ],
    ids=["nested", "repeated", "circular"],
)
def test_the_expansion_of_entities_is_bounded(entities, use, code, place):
    _, error = attempt(f"<!DOCTYPE a [{entities}]>\n{place.format(use)}", "xml")
    assert (error.code, "line 2" in error.message) == (code, True)


def test_a_large_file_may_use_entities_throughout():
    source = f'<!DOCTYPE a [<!ENTITY n "{"noun " * 20}">]><a>{"<b>&n;</b>" * 12_000}</a>'
    assert "".join(contents(source, "xml")).count("noun") == 240_000


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("<c>cut", "The XML breaks off at line 2, inside the <c> of line 2."),
        ("<c d='cut", "The XML breaks off at line 2, inside the tag of line 2."),
        ("<!-- a\nb", "The XML breaks off at line 3, inside the comment of line 2."),
        ("<c>\n</d>", "Line 3 has </d>, but the <c> of line 2 is still open."),
        ("</a></a>", "Line 2 has </a>, but no element is open."),
        ("<c d=1></c></a>", "Line 2 has '<c d=1>', which is not an XML tag."),
    ],
)
def test_a_fault_is_placed_and_what_came_before_stays(rest, message):
    passages, error = attempt(f"<a><b>kept</b>\n{rest}", "xml")
    assert holding(passages, "b: kept").line == 1
    assert error.code == "bad_document"
    assert error.message.startswith(message)
    assert "format=text" in error.message


@pytest.mark.parametrize("depth", [3, 200, 3000])
def test_nesting_is_read_up_to_the_limit_and_no_further(depth):
    source = "<a>" * depth + "deep" + "</a>" * depth
    assert holding(read(source, "xml", depth=depth), "deep")
    assert attempt(source, "xml", depth=depth - 1)[1].code == "too_deep"


def test_a_tag_has_a_limit_and_text_has_none():
    assert attempt(f"<a b='{'x' * 5000}'/>", "xml", limit=5000)[1].code == "too_large"
    assert "".join(contents(f"<a>{'z' * 50_000}</a>", "xml", limit=5000)) == "z" * 50_000
