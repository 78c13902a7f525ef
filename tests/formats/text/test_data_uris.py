import base64
import json
import random
from copy import copy
from urllib.parse import quote

import pytest

from ctxstream.formats.protocol import ParserSetup
from ctxstream.formats.text.parser import new_parser, split_text
from tests.formats.reading import contents, holding, new_reader, read

HEADER = "data:image/png;base64,"
SHORT = HEADER + "…"


def image(size_bytes, encode=base64.b64encode):
    return HEADER + encode(random.Random(1).randbytes(size_bytes)).decode().strip()


@pytest.mark.parametrize(("size_bytes", "step"), [(100, 1), (9001, 7), (300_000, 65536)])
@pytest.mark.parametrize(
    ("format", "source", "seen"),
    [
        ("text", "sent @ twice\nthen @\nend", None),
        ("markdown", '![map](@) and <img src="@">\n\n[logo]: @\nend', None),
        ("html", '<p>url(@) <img src="@" alt=map> end', "url(@) map end"),
        ("xml", "<a b='@'>see @ end</a>", "a: see @ end (b: @)"),
        ("json", '{"a": "see @ end", "b": ["@"]}', "a: see @ end\nb: [@]"),
        ("jsonl", '{"a": "see @ end"}\n{"b": "@"}', "a: see @ end\nb: @"),
    ],
)
def test_an_image_of_any_size_gives_way(format, source, seen, size_bytes, step):
    passages = read(source.replace("@", image(size_bytes)), format, step=step, limit=20_000)
    assert [passage.content for passage in passages] == [(seen or source).replace("@", SHORT)]
    assert passages[0].end_line in (None, source.count("\n") + 1)


@pytest.mark.parametrize("format", ["json", "jsonl"])
@pytest.mark.parametrize(
    "string",
    [
        json.dumps(image(3001)).replace("/", "\\/"),
        json.dumps(image(3001)).replace("+", "\\u002B").replace("=", "\\u003d"),
        json.dumps(image(3000, base64.encodebytes)),
        json.dumps(quote(image(3001), safe=":;,/")),
    ],
    ids=["slashes", "unicode", "wrapped", "percent"],
)
def test_escaped_and_wrapped_base64_gives_way_too(format, string):
    assert contents(f'{{"a": {string}}}', format, step=5) == [f"a: {SHORT}"]


def test_lines_are_counted_within_an_image_in_xml():
    source = f'<a><b c="{image(3001, base64.encodebytes)}"/>\n<d>end</d></a>'
    [passage] = read(source, "xml", step=3)
    assert passage.content == f"b: {{c: {SHORT}}}\nd: end"
    assert passage.end_line == source.count("\n") + 1


def test_other_long_tokens_stay():
    token = image(300).removeprefix(HEADER)
    text = f"{token} eyJh.{token}.sig x;base64,{token} data:text/plain;base64,SGk="
    assert " ".join(contents(text, "text")) == text
    assert contents(f"{image(300)} {'ab12' * 16}", "text") == [f"{SHORT} {'ab12' * 16}"]


def test_extracted_text_is_shortened_and_a_layer_is_not():
    assert [passage.content for passage in split_text(f"a {image(9000)} b")] == [f"a {SHORT} b"]
    layer = {"id": "1:2", "name": "Code", "type": "TEXT", "characters": image(300)}
    assert holding(read(json.dumps(layer), "figma"), image(300))


@pytest.mark.parametrize("format", ["text", "jsonl"])
@pytest.mark.parametrize("gap", ["\n", "|"])
@pytest.mark.parametrize("flush", [False, True])
def test_an_upload_resumes_outside_any_image(format, gap, flush):
    body = "".join(f"n{n}({image(90 + n)}){gap}" for n in range(400)).encode()
    expected = "".join(contents(body, format)).replace("\n", "")
    for place in range(1000, len(body), 23_456):
        reader = new_reader(format)
        passages = [*reader.feed(body[:place]), *(reader.flush() if flush else [])]
        start = reader.checkpoint
        assert start.line == body.count(b"\n", 0, start.offset) + 1
        passages += read(body[start.offset :], format, start=start)
        assert "".join(passage.content for passage in passages).replace("\n", "") == expected


def test_a_complete_line_never_waits_for_more_input():
    line = f"sent {image(100)}\n".encode()
    parser = new_parser(ParserSetup(1, 1000, 1))
    assert list(parser.feed(line + line[:60])) == []
    assert [passage.content for passage in copy(parser).salvage()] == [f"sent {SHORT}"]
    assert parser.consumed_bytes == 0
    assert len(list(parser.salvage())) == 1
    assert parser.consumed_bytes == len(line)
