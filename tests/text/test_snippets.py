import re
from pydoc_data.topics import topics

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ctxstream.text.analysis import terms_of
from ctxstream.text.highlights import Highlighter
from ctxstream.text.query_parsing import parse_query
from ctxstream.text.snippets import make_snippet

PIECES = [
    *"aB1 \n.-_'\"+*#\0",
    "ß",
    "İ",
    "ﬁ",
    "\u0308",
    "锁",
    "서",
    "ภำ",
    "ｶﾞ",
    "😀",
    "\xad",
    "word",
    "%20",
    "%C3%A9",
    "\\e[0m",
    "v2",
    ",350",
]
texts = st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.text(max_size=40)


def snippet_of(text, q, max_chars=300):
    return make_snippet(text, Highlighter(parse_query(q), {}).matches(text), max_chars)


def marked(text, q):
    snippet = snippet_of(text, q)
    return [snippet.text[start:end] for start, end in snippet.highlights]


@pytest.mark.parametrize(
    ("text", "q", "expected"),
    [
        ("Retrying failed uploads, not the retrial", "retry upload", ["Retrying", "uploads"]),
        ("dying and happy", "die happiness", ["dying", "happy"]),
        (
            "Straße İstanbul ﬁle Zu\u0308rich",
            "strasse file zurich",
            ["Straße", "ﬁle", "Zu\u0308rich"],
        ),
        ("重启nginx后恢复", "恢复 nginx", ["nginx", "恢复"]),
        ("서버가 응답", "서버", ["서버"]),
        ("borderRadius: 8px", "radius 8", ["borderRadius", "8px"]),
        ("10 of 10.0.0.1, not 10.0.0.12", "10.0.0.1", ["10.0.0.1"]),
        ("kubelet, not minikube", "kube*", ["kubelet"]),
        ("ошибки серверов", "сервер", ["серверов"]),
        ("error in auth", "error -auth", ["error"]),
        ("2031-03-15T10:22:01Z, 03 and 22", "2031-03-15 10:22:01", ["2031-03-15", "10:22:01"]),
        ("v2.4.7, not 2 or 12.4.71", "2.4.7", ["2.4.7"]),
        ("in v2.4 and v2.", "v2", ["v2", "v2"]),
        ("c83af19e04b7 and c83af20", "c83af19", ["c83af19e04b7"]),
        ("1,350 or 1,350,000 or 1\u202f350", "1350", ["1,350", "1\u202f350"]),
        ("1350000 euros", "1,350,000", ["1350000"]),
        ("Wi-Fi-enabled, E\u2011Mails", "wifi email", ["Wi-Fi", "E\u2011Mails"]),
        ("wifi or up-to-date", "Wi-Fi uptodate", ["wifi", "up-to-date"]),
        ("SKU48215, SKU482150", "48215", ["SKU48215"]),
        ("القلم والكتاب في مدرسة", "كتاب مدرسه", ["والكتاب", "مدرسة"]),
        (r"\ud83d\ude00 \u5e93\u5b58\u4e0d é disk", "库存 disk", [r"\u5e93\u5b58", "disk"]),
        (r"\u001b[31mrefused\u001b[0m by", "refused", ["refused"]),
        ("\x1b[31mrefused\x1b[0m by", "refused", ["refused"]),
        ("crashed#012retrying", '"crashed retrying"', ["crashed", "retrying"]),
        ("/my%20r%C3%A9sum%C3%A9.pdf", "résumé", ["r%C3%A9sum%C3%A9"]),
        ("/my résumé.pdf", "r%C3%A9sum%C3%A9", ["résumé"]),
    ],
)
def test_highlights_cover_the_words_that_matched(text, q, expected):
    assert marked(text, q) == expected


def test_the_snippet_is_where_most_of_the_query_is():
    filler = "and so on " * 60
    text = f"a disk {filler} the disk is full {filler} a full"

    snippet = snippet_of(text, "disk full")

    assert "the disk is full" in snippet.text
    assert snippet.text.startswith("… ") and snippet.text.endswith(" …")


def test_the_best_match_is_found_after_many_poorer_ones():
    assert "disk is full" in snippet_of("disk " * 500 + "is full", "disk full").text


@given(texts, texts, st.integers(1, 80))
@example("x" * 50 + " a", "a", 21)
@example("\\u00ad", '"\\u00ad"', 21)
@example("\x1b[m", '"\\u00ad"', 21)
def test_any_query_gives_a_snippet_that_fits_with_highlights_inside_it(text, q, max_chars):
    snippet = snippet_of(text * 3, q + " " + text, max_chars)

    edges = [edge for pair in snippet.highlights for edge in pair]
    assert len(snippet.text) <= max_chars
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(snippet.text) for edge in edges)


@given(texts)
def test_a_text_has_every_term_that_its_own_words_ask_for(text):
    plain = text.translate(str.maketrans('"“”*', "    "))
    query = parse_query(plain, 0)
    asked = {t for f in query.scored if f not in query.typed_forms for t in f.terms}

    assert asked <= set(terms_of(plain)[0].split())


def test_every_word_of_a_real_text_is_highlighted_by_itself():
    words = set(re.findall(r"[A-Za-z]+", " ".join(topics.values())))
    words |= {"abilities", "skies", "lying", "vying", "inevitability", "agencies", "singly"}

    assert [word for word in words if marked(word, word) != [word]] == []
