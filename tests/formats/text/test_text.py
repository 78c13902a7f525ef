import pytest

from ctxstream.errors import TooLarge
from ctxstream.formats.text.parser import split_text
from ctxstream.model.file import Checkpoint
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Passage
from tests.formats.reading import attempt, contents, holding, new_reader, read

PYTHON_TRACE = (
    "12:00 ERROR payment failed\nTraceback (most recent call last):\n"
    + '  File "pay.py", line 7, in charge\n    gateway.send(order)\n' * 30
    + "requests.ConnectionError: refused"
)
JAVA_TRACE = (
    "12:00 ERROR payment failed\njava.io.IOException: broken pipe\n"
    + "\tat com.shop.Gateway.send(Gateway.java:41)\n" * 30
    + "Caused by: timeout\n\t... 12 more"
)


def test_blank_lines_round_a_passage_are_not_in_its_range():
    assert read("\r\n\r\n  one\r\ntwo\r\n\r\n", "text") == [
        Passage("  one\ntwo", line=3, end_line=4)
    ]


def test_paragraphs_stay_whole():
    paragraph = "\n".join(["a line of an ordinary paragraph"] * 22)
    assert contents("\n\n".join([paragraph] * 5), "text") == [paragraph] * 5


@pytest.mark.parametrize("trace", [PYTHON_TRACE, JAVA_TRACE], ids=["python", "java"])
@pytest.mark.parametrize("lines_before", range(0, 90, 11))
def test_a_stack_trace_stays_with_its_message(trace, lines_before):
    log = "12:00 INFO served\n" * lines_before + trace + "\n12:01 INFO served" * 400
    assert trace in holding(read(log, "text"), "payment failed").content


def test_terminal_codes_are_removed():
    line = "\x1b[1;31mFAIL\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\test_a\x1b]8;;\x07\x1b[2K"
    assert contents(line, "text") == ["FAIL test_a"]


def test_a_long_line_is_cut_between_words():
    passages = read("elephant " * 5000, "text")
    assert {word for passage in passages for word in passage.content.split()} == {"elephant"}
    assert {(passage.line, passage.end_line) for passage in passages} == {(1, 1)}


def test_a_line_without_spaces_is_cut_between_characters():
    assert "".join(contents("a" + "鯨😀" * 9000, "text")) == "a" + "鯨😀" * 9000


def test_replaced_bytes_do_not_swell_a_passage_past_the_cap():
    pieces = contents(b"a" + b"\xff" * 3900 + b"\n" + b"b" * 900, "text", errors="replace")
    assert max(len(piece.encode()) for piece in pieces) <= MAX_PASSAGE_BYTES
    assert "".join(pieces).count("\ufffd") == 3900


@pytest.mark.parametrize("format", ["text", "jsonl"])
def test_flush_gives_complete_lines_and_keeps_the_rest(format):
    reader = new_reader(format)
    assert list(reader.feed(b"a\n")) == []
    assert reader.has_waiting_line
    assert list(reader.flush()) == [Passage("a", line=1, end_line=1)]
    assert [*reader.feed(b"unfin"), *reader.flush()] == []
    assert (reader.has_waiting_line, reader.checkpoint) == (False, Checkpoint(2, 2))
    assert reader.held_bytes == 5
    assert [*reader.feed(b"ished"), *reader.close()] == [
        Passage("unfinished", line=2, end_line=2, line_rest="")
    ]
    assert (reader.checkpoint, reader.line) == (Checkpoint(12, 2), 2)


def test_an_appended_body_continues_the_count_and_may_have_its_own_mark():
    reader = new_reader("text", start=Checkpoint(100, 8))
    passages = [*reader.feed("\ufeffmore\n".encode()), *reader.close()]
    assert passages == [Passage("more", line=8, end_line=8)]
    assert (reader.checkpoint, reader.line) == (Checkpoint(108, 9), 9)


def test_half_an_emoji_in_a_chunk_is_replaced():
    assert list(split_text("cut \ud83d")) == [
        Passage("cut \ufffd", line=1, end_line=1, line_rest="")
    ]


def test_json_lines_are_readable_and_stray_lines_are_kept():
    source = (
        '{"m":"a \\"b\\"\\nc:d,e \\u7194\\ud83d","id":123456789012345678901,"p":["C:\\\\n"]}\r\n'
        '\n[WARN] "not" JSON\n'
    )
    content = 'm: a "b" c:d,e 熔\ufffd, id: 123456789012345678901, p: [C:\\n]\n\n[WARN] "not" JSON'
    assert read(source, "jsonl") == [Passage(content, line=1, end_line=3)]


def test_records_may_end_in_a_comma_or_a_lone_carriage_return():
    assert contents('{"a":"\\u00e9"},\r{"b":2}\r', "jsonl") == ["a: é\rb: 2"]


def test_a_long_record_is_split_and_stays_on_its_line():
    passages = read('{"a":1}\n{"b":"' + "caf\\u00e9 " * 150_000 + '"}\n{"c":3}', "jsonl")
    assert sum(p.content.count("café") for p in passages if p.line == p.end_line == 2) == 150_000
    assert holding(passages, "c: 3").line == 3


def test_an_endless_record_is_refused():
    passages, error = attempt('{"a":1}\n{"b":"' + "x" * 9000, "jsonl", limit=2000)
    assert [passage.content for passage in passages] == ["a: 1"]
    assert isinstance(error, TooLarge)
    assert error.message.startswith("Line 2 is longer than 2000 bytes")
