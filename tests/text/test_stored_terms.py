"""The terms that texts get are stored in every index, so they change only with ANALYZER_VERSION.

If a test here fails, either undo the change, or raise the version, correct the table and add a new
entry to `DIGESTS`. Otherwise old indexes keep terms that no query asks for any more.
An upgrade of `regex` can be the cause too: its Unicode tables say what is a letter or an emoji.
"""

import hashlib
from dataclasses import astuple

import pytest

from ctxstream.model.passage import Passage
from ctxstream.text import analysis, reference
from ctxstream.text.analysis import ANALYZER_VERSION, analyze
from ctxstream.text.escapes import readable, words_as_written
from ctxstream.text.numbers import grouped_numbers
from ctxstream.text.tokens import token_terms
from ctxstream.text.words import stem, words_of
from tests.text.generated_texts import each_character, edge_cases, mixtures, number_mixtures

DIGESTS = {
    # Never edit an entry: indexes exist that were written with these terms under this version.
    "1+snowball-3.1": {
        "each_character": "25057db0652893cf",
        "edge_cases": "b35b05d3a9929927",
        "mixtures": "ec54cb03c33f1725",
    },
    "2+snowball-3.1": {
        "each_character": "5e4bfd59fc10c6a2",
        "edge_cases": "3e2b2aee43012c4f",
        "mixtures": "cffbc11660297a70",
        "number_mixtures": "8dcddffa30e94e3f",
    },
}

# Each text with its terms: the sequence, and then after "." the extras.
RULES = {
    "words": [
        ("The quick, (brown) fox!", "the quick brown fox"),
        ("", ""),
        ("?! -- ...", ""),
        ("a\0b\tc\u200bd", "a b c d"),
        ("ok 😀👍 © ®", "ok 😀 👍"),
    ],
    "case and accents": [
        ("ZÜRICH Zu\u0308rich İstanbul", "zurich zurich istanbul"),
        ("Straße Øl Łódź Đà ð ħ ı Æg Œil", "strass ol lodz da d h i aeg oeil"),
        ("שָׁלוֹם", "שלום"),
    ],
    "normalisation": [
        ("ﬁx ＡＢＣ ｶﾞ", "fix abc ガ"),
        ("co\xadop wo\u200drd \ufeffbom", "coop word bom"),
        ("Acme™ m² 10⁴", "acm tm m 2 10 4"),
        ("don’t donʼt", "don't don't . dont dont"),
        ("٤٢ ۴۲ ४२ ৪২ ๔๒", "42 42 42 42 42"),
        ("ملک ملك", "ملك ملك"),
    ],
    "a stemmer for each script": [
        ("Retrying connections generously", "retri connect generous"),
        ("Книгами книги", "книг книг"),
        ("δρόμους ΔΡΟΜΟΣ", "δρομ δρομ"),
        ("الكتاب كِتَاب", "كتاب كتاب"),
        ("किताबें किताब", "किताब किताब"),
    ],
    "scripts without spaces": [
        ("数据库", "数 据 库 . 数据 据库"),
        ("锁", "锁"),
        ("数据，库", "数 据 库 . 数据"),
        ("数\n据\r\n库", "数 据 库 . 数据 据库"),
        ("用Redis做", "用 redi 做"),
        ("東京のカー", "東 京 の カ ー . 東京 京の のカ カー"),
        ("서울에", "서 울 에 . 서울 울에"),
        ("ไทย ລາວ", "ไ ท ย ລ າ ວ . ไท ทย ລາ າວ"),
        ("ကခ កខ", "က ခ ក ខ . ကခ កខ"),
    ],
    "apostrophes": [
        ("Ada's we're isn't", "ada we'r isn't . isnt"),
        ("l'homme O'Brien", "l'homm o'brien . homm brien"),
        ("'quoted' fooBar's", "quot foobar . foo bar"),
    ],
    "identifiers": [
        ("borderRadius", "borderradius . border radius"),
        (
            "HTTPServer getX utf8Decoder",
            "httpserver getx utf8decod . http server get utf8 decod utf=",
        ),
        ("URLs HTTP Title", "url http titl"),
        ("C++ c# F# issue#", "c c f issu . c++ c# f#"),
        (r"one\nfailed \tab \no", r"one nfail tab no . fail one\nfailed ab"),
    ],
    "compounds": [
        ("foo.barBaz", "foo barbaz . bar baz foo.barbaz="),
        ("Running_Tests", "run test . running_tests="),
        ("10.0.0.1:80", "10 0 0 1 80 . 10.0 0.0 0.1 1:80"),
        ("a-b/c@d=e", "a b c d e . ab= a-b= b/c c@d d=e"),
        ("a+b x1#y", "a b x1 y . a+b x1#y"),
        ("http://host a----b", "http host a b . http://host"),
        ("a,b a-,b end. Next", "a b a b end next"),
        (
            "Retrying foo.barBaz in C++ after 12ms: Zürich's 数据库",
            "retri foo barbaz in c after 12ms zurich 数 据 库"
            " . bar baz c++ 12 foo.barbaz= 数据 据库",
        ),
        ("a锁.b", "a 锁 b"),
        ("Café-Crème", "cafe creme . cafecrem= cafe-creme="),
        ("a.b c+d eF_g", "a b c d ef g . c+d a.b= ef_g="),
    ],
    "numbers": [
        ("404 007 3.14", "404 007 3 14 . 3.14="),
        ("12px 250MS 4GiB 5km 3x", "12px 250ms 4gib 5km 3x . 12 250 4 5"),
        ("4abe3fed 4ABE3FED faced", "4abe3fed 4abe3fed face"),
    ],
    "names": [
        ("asyncio.wait_for", "asyncio wait for . asyncio.wait wait_for="),
        ("wait_for_socket", "wait for socket . wait_for for_socket wait_for_socket="),
        ("2.4.7 2031-03-15", "2 4 7 2031 03 15 . 2.4 4.7 2.4.7= 2031-03 03-15"),
        ("v2.4 V2 v2.x", "2 4 v2 v2 x . v2= 2.4 v2.4= v2.x="),
    ],
    "timestamps": [
        ("03-15T10:22:01.123Z", "03 15 10 22 01 123 . 03-15= 10:22 22:01 01.123="),
        ("20310315t102201z", "20310315 102201"),
        ("350Z a.7z", "350z a 7z . 350= a.7z="),
    ],
    "thousands": [
        ("1,350,000 13,50,000", "1 350 000 13 50 000 . 1350000= 1350000="),
        ("1 350 000; 200 512", "1 350 000 200 512 . 1350000="),
        ("1.350,00; 3.141", "1 350 00 3 141 . 1.350= 3.141= 1350="),
        ("1,350.50", "1 350 50 . 350.50= 1350= 1350.50="),
        ("7,1,350 0,350 1,3500 1,35", "7 1 350 0 350 1 3500 1 35"),
    ],
    "other spellings": [
        ("e-mails", "e mail . email= e-mails="),
        ("up-to-date", "up to date . upto= todat= uptod= up-to to-date up-to-date="),
        ("SKU48215 ab12 E1", "sku48215 ab12 e1 . sku= 48215= ab= 12="),
        ("getUser42", "getuser42 . get user42 user= getus= 42="),
        ("12345678ab 123456ab x1y22z33", "12345678ab 123456ab x1y22z33 . 1234567= 12345678="),
    ],
    "Arabic": [
        ("والكتاب فالكتاب وبالكتاب وللكتاب وكتاب", "كتاب كتاب كتاب كتاب كتاب"),
        ("مستشفى مستشفي", "مستشف مستشف . مستشف:ى مستشف:ي"),
        ("أحمد احمد ٱحمد السيارات", "احمد احمد احمد سيار"),
    ],
    "escapes": [
        (r"\u5e93\\u5b58 \ud83d\ude00 \U0001F600", "库 存 😀 😀 . 库存"),
        (r"caf\xc3\xa9 caf\xe9 caf\303\251 caf\u{e9}", "cafe cafe cafe cafe . xe9="),
        ("caf%C3%A9 caf%25c3%25a9", "cafe cafe"),
        (r"\u001b[31ma \x1b[1;2mb \033[0Kc \e[md ^[[0me #033[1mf", "a b c d e f"),
        (r"a#012b#015#012#011c d%20e%2Cf g\x22h", "a b c d e f g h . 012b= 015= 012= 011c="),
    ],
    "what only looks like an escape": [
        (r"\x64 %41 %C3", "x64 41 c3 . 64="),
        ("#012345 (#012abc) #01234", "012345 012abc 01234"),
    ],
    "escapes that may be none, or the subject": [
        (r"t%60 %2024 \xfer a%20b", "t 24 þr a b . 60= 2024= xfer="),
        (r"it\u2019s \ufeff", "it . u2019= ufeff="),
    ],
    "what follows a mark": [
        ("0xc83af19 gc83af19", "0xc83af19 gc83af19 . c83af19= c83af19="),
        ("[31mrefused", "31mrefus . 31= refus="),
    ],
    "limits on length": [
        ("x" * 128, "x" * 128),
        ("x" * 129, "x" * 128),
        ("x" * 125 + "Foo", "x" * 125 + "foo . " + "x" * 125 + " foo"),
        ("x" * 126 + "Foo", "x" * 126 + "fo"),
        ("a." + "x" * 200, "a " + "x" * 128 + " . a." + "x" * 128),
        ("123456789ms 1234567890ms", "123456789ms 1234567890ms . 123456789 1234567890="),
    ],
    "terminal codes": [
        ("\x1b[2K\x1b[1;31mred\x1b[0m 42", "red 42"),
        ("\x1b]0;title\aone \x1b]8;;url\x1b\\two", "one two"),
        ("\x1b(Bone \x1b7two t\x1bwo", "one two two"),
    ],
}


def word_by_word(passages):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(analysis, "_scanner", reference.Scanner(analysis.encoded_terms, 2**24))
        return analyze(passages)


def in_bulk(passages):
    return analyze(passages)


both_paths = pytest.mark.parametrize("path", [word_by_word, in_bulk])


@both_paths
@pytest.mark.parametrize("rule", RULES)
def test_each_rule_gives_the_terms_that_are_stored(rule, path):
    texts = [text for text, _ in RULES[rule]]

    found = path(map(Passage, texts))

    for (text, expected), terms in zip(RULES[rule], found, strict=True):
        assert (text, terms.content.decode()) == (text, expected and " " + expected)
        assert terms.length == len(expected.partition(" . ")[0].split())


@pytest.mark.parametrize("rule", RULES)
def test_the_words_of_a_query_get_the_terms_that_are_stored(rule):
    for text, expected in RULES[rule]:
        sequence, parts, joined_pairs = token_terms(words_of(readable(text)))
        parts += grouped_numbers(text.encode())
        parts += [stem(word[0]) + "=" for word in words_as_written(text)]

        stored_sequence, _, stored_extras = expected.partition(" . ")
        assert sequence == stored_sequence.split()
        assert sorted(parts + joined_pairs) == sorted(stored_extras.split())


@both_paths
def test_a_title_has_terms_of_its_own_and_one_for_its_whole_text(path):
    titles = ["Pay Buttons", " pây \n BUTTONS", "Pay Button", "payButton", "---"]

    found = path(Passage("text", title) for title in titles)

    assert [(terms.title.decode(), terms.title_length) for terms in found] == [
        (" pay button =c97d9b0d27b36231", 2),
        (" pay button =c97d9b0d27b36231", 2),
        (" pay button =1feb42de76e58c55", 2),
        (" paybutton . pay button =0317a3aad168d447", 1),
        ("", 0),
    ]
    assert {terms.content for terms in found} == {b" text"}


@both_paths
def test_keywords_follow_the_content_and_add_nothing_to_its_length(path):
    [terms] = path([Passage("a.b", keywords="Cards\nnavBar")])

    assert astuple(terms) == (b" a b . a.b= . card navbar . nav bar", 2, b"", 0)


@pytest.mark.parametrize(
    ("texts", "path"),
    [
        (each_character, in_bulk),
        (edge_cases, in_bulk),
        (edge_cases, word_by_word),
        (mixtures, in_bulk),
        (mixtures, word_by_word),
        (number_mixtures, in_bulk),
        (number_mixtures, word_by_word),
    ],
)
def test_no_term_changes_without_a_new_analyzer_version(texts, path):
    stored = (b"%b|%d|%b|%d\n" % astuple(terms) for terms in path(texts()))
    digest = hashlib.sha256(b"".join(stored)).hexdigest()[:16]

    if ANALYZER_VERSION not in DIGESTS:
        pytest.fail(f"Add {ANALYZER_VERSION!r} to DIGESTS, with {texts.__name__!r}: {digest!r}.")
    if digest != DIGESTS[ANALYZER_VERSION][texts.__name__]:  # so as not to offer one to paste
        pytest.fail("Some text gets other terms than before. Raise ANALYZER_VERSION, or undo that.")
