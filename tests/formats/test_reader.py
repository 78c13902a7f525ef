import pytest

from ctxstream.errors import BadRequest, Unsupported
from ctxstream.formats.registry import choose_spec
from ctxstream.model.file import Checkpoint, FileSpec
from tests.formats.reading import attempt, contents, new_reader, read


def choose(name, content_type=None, format=None, encoding=None):
    return choose_spec(
        name, format=format, content_type=content_type, encoding=encoding, errors="strict"
    )


@pytest.mark.parametrize(
    ("arguments", "spec"),
    [
        (("a.json", "text/html", "csv"), FileSpec("csv")),
        (("docs/A.MD", "application/json"), FileSpec("markdown")),
        (("a.log", "application/json"), FileSpec("text")),
        (("2024.01.TSV.gz",), FileSpec("csv")),
        (("a.ndjson.zst",), FileSpec("jsonl")),
        (("page", 'Text/HTML; Charset="GB2312"'), FileSpec("html", "gbk")),
        (("api", "application/vnd.api+json"), FileSpec("json")),
        (("a", "text/csv; charset=gbk", None, "latin-1"), FileSpec("csv", "windows-1252")),
        (("json", "application/x-www-form-urlencoded"), FileSpec("text")),
    ],
)
def test_the_parameter_decides_then_the_name_then_the_header(arguments, spec):
    assert choose(*arguments) == spec


@pytest.mark.parametrize("label", ["klingon", "base64", "iso-2022-kr", "\ud83d"])
def test_an_unknown_encoding_is_a_bad_request(label):
    with pytest.raises(BadRequest, match="is not known"):
        choose("a.txt", encoding=label)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_overrides_the_declared_encoding(encoding):
    data = "\ufeff服务 stopped\r\n".encode(encoding)
    assert contents(data, "text", encoding="gbk", step=1) == ["服务 stopped"]


@pytest.mark.parametrize(("declared", "actual"), [("utf-8", "utf-16"), ("gbk", "utf-8-sig")])
def test_only_declared_utf8_resumes_midway(declared, actual):
    reader = new_reader("text", encoding=declared)
    list(reader.feed("one\ntwo\n".encode(actual)))
    list(reader.close())
    assert (reader.checkpoint, reader.line) == (None, 3)


def test_bad_bytes_are_placed_and_the_lines_before_them_stay():
    reader, passages = new_reader("text"), []
    with pytest.raises(Exception, match=r"Line 2, character 4 .* encoding=.*errors=replace") as e:
        passages.extend(reader.feed(b"good\ncaf\xe9 au lait\n" + b"more\n" * 200))
    assert e.value.code == "bad_encoding"
    assert [passage.content for passage in passages] == ["good"]
    assert reader.checkpoint == Checkpoint(5, 2)


def test_a_file_that_ends_inside_a_character_is_bad():
    assert attempt("ok\n鯨".encode()[:-1], "text")[1].code == "bad_encoding"


@pytest.mark.parametrize("format", ["text", "markdown", "json", "jsonl", "csv", "html"])
def test_errors_replace_reads_past_bad_bytes(format):
    assert "caf\ufffd" in contents(b'["caf\xe9"]', format, errors="replace")[0]


@pytest.mark.parametrize("step", [1, 65536])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.7\n" + b"1 0 obj\n" * 900, "a PDF"),
        (b"\x89PNG\r\n\x1a\n", "an image"),
        (b"PK\x03\x04\x14\0", "a zip"),
        ("no mark".encode("utf-16-le"), "encoding=utf-16le"),
        ("wide".encode("utf-32"), "UTF-32"),
        (b"\x7fELF\2\1\1\0\0\0", "a binary file"),
        (b"notes.txt".ljust(257, b"\0") + b"ustar\x0000".ljust(512, b"\0"), "a tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_binary_file_is_refused_before_any_passage(data, cause, step):
    passages, error = attempt(data, "text", step=step, errors="replace")
    assert (passages, type(error)) == ([], Unsupported)
    assert cause in error.message
    assert "Accepted are text, Markdown" in error.message


def test_zero_bytes_deep_in_a_log_are_spaces():
    assert contents("line\n" * 150 + "a\0\0b", "text")[-1].endswith("a  b")


def test_a_log_resumes_at_a_line_that_looks_binary():
    [passage] = read("%PDF-1.7 was uploaded\0\0 by Zoë", "text", start=Checkpoint(900, 40))
    assert passage.line == 40


def test_an_appended_binary_file_is_refused():
    _, error = attempt(b"%PDF-1.7\n%\xe2\xe3\n", "text", start=Checkpoint(900, 40))
    assert isinstance(error, Unsupported)


@pytest.mark.parametrize("format", ["text", "markdown", "json", "jsonl", "csv", "html"])
def test_an_empty_file_has_no_passages(format):
    assert read(b"", format) == read("\ufeff \n", format) == []


@pytest.mark.parametrize(
    ("format", "start", "unit"),
    [
        ("text", b"", b"x"),
        ("markdown", b"# ", b"x"),
        ("json", b"[", b'{"a":"b c d e f g"},'),
        ("csv", b"", b"alpha,beta\r"),
        ("html", b"<script>", b"a<b;"),
        ("html", b"<!--", b"- "),
        ("html", b"<h1>", b"word "),
    ],
)
def test_what_is_held_does_not_grow_with_the_file(format, start, unit):
    reader = new_reader(format)
    list(reader.feed(start))
    for _ in range(12):
        list(reader.feed(unit * (60_000 // len(unit))))
    assert reader.held_bytes < 64 * 1024


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("3f-json.log", "jsonl"),
        ("3f-json.log.2.gz", "jsonl"),
        ("json.log", "text"),
    ],
)
def test_docker_logs_are_json_lines(name, format):
    assert choose(name).format == format


@pytest.mark.parametrize("format", ["text", "jsonl", "markdown"])
@pytest.mark.parametrize("step", [1, 100, 65536])
def test_a_bad_byte_far_into_a_file_is_placed(format, step):
    source = ("plain\n" * 200 + "Zürich\n" * 200 + "超时 ").encode() + b"\xe8\xb6 more"
    _, error = attempt(source, format, step=step)
    assert error.message.startswith("Line 401, character 4 ")
