import pytest

from ctxstream.model.passage import Passage
from ctxstream.text.analysis import analyze
from ctxstream.text.definitions import asked_in
from ctxstream.text.query_parsing import parse_query
from ctxstream.text.signatures import signature_of


@pytest.mark.parametrize(
    ("text", "owner", "name"),
    [
        *[(text, "", "send") for text in ("send", " send() ", "`send`", "@send", ".send(a, b)")],
        *[(text, "", "send") for text in ("def send", "pub async fn send<T>(x)", "send!()")],
        ("async def send(self):", "", "send"),
        ("function send()", "", "send"),
        ("export default class Send", "", "Send"),
        ("#define MAX_SIZE", "", "MAX_SIZE"),
        *[(f"a.B{mark}c", "B", "c") for mark in (".", "::", "->", "#", ".prototype.")],
        ("func (l *List[T]) Push", "List", "Push"),
        ("(*List).Push", "List", "Push"),
        ("A::~A", "A", "~A"),
        *[(name, "", name) for name in ("$", "__init__", "#count", "größe")],
    ],
)
def test_these_ask_for_a_name(text, owner, name):
    assert asked_in(text)[:2] == (name, owner)


@pytest.mark.parametrize(
    "text",
    [
        *("", "disk full", "class action", "type error", "public key", "default timeout"),
        *("(optional) timeout", "send*", "10.0.0.1", "404", "a/b", "wi-fi", "a." * 200),
    ],
)
def test_these_do_not(text):
    assert asked_in(text) is None
    assert not any(feature.is_definition for feature in parse_query(text).features)


def test_a_definition_changes_only_the_terms_of_the_title():
    plain, code = analyze([Passage("def f(): g()"), Passage("def f(): g()", defines=["f"])])
    assert (plain.content, plain.length) == (code.content, code.length)
    wanted = {each.terms[0] for each in parse_query("f").scored if each.is_definition}
    assert wanted & set(code.title.split()) and not plain.title


@pytest.mark.parametrize(
    "code",
    [
        '# go is it\n@uses(go)\ndef ▶go():\n    """go"""',
        "// go runs.\nfunc (r *T) ▶go(n int) {\n\tr.go(n - 1)",
        "/**\n * Call go(1).\ngo(2)\n */\n  async ▶go<T>(x: T) {",
        " * the rest of a comment on go()\nstatic int *\n▶go(void)\n{",
        "@Named(go)\npublic List<go> ▶go(int n) {\n  return go(n);",
        'LOG = get("go")\ngo_on = other.go\n▶go = 1',
        "  go(1);\n  return go(2)\n  ▶go: (x) => {",
    ],
)
def test_a_signature_is_told_from_comments_and_uses(code):
    at = code.index("▶")
    assert signature_of("go", code.replace("▶", "")) == (at, at + 2)


def test_a_name_of_one_word_is_no_title_for_prose():
    code = [Passage("x", "upload", defines=names) for names in (["upload"], [])]
    prose = {each.terms[0] for each in parse_query("resume an upload").scored}
    assert not any(prose & set(terms.title.split()) for terms in analyze(code))
