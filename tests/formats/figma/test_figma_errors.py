"""Figma's error reply is refused, and files that only resemble one are read."""

import json

import pytest

from tests.formats.reading import attempt, contents, new_reader, words

REPLY = '{"status": 403, "err": "Invalid token"}'
SCOPE = {"error": True, "status": 403, "message": "Invalid scope: ファイル " + "files:read, " * 45}
REPLIES = {
    "err": (REPLY, "403 'Invalid token'"),
    "sorted": ('{"err":"Not found","status":404}\n', "404 'Not found'"),
    "message": (json.dumps(SCOPE | {"i18n": None}, ensure_ascii=False), "scope: ファイル files"),
    "pretty": (
        json.dumps(SCOPE | {"i18n": {"id": "}", "params": {}}}, indent=2).replace("\n", "\r\n"),
        "scope: ファイル files",
    ),
    "retried": ('{"status":429,"err":"Slow"}{"status":500,"err":"A \\"B\\""}', "500 'A \"B\"'"),
}
every_format = pytest.mark.parametrize("format", ["figma", "json", "text"])


@every_format
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("reply", "quoted"), REPLIES.values(), ids=REPLIES)
def test_a_reply_is_refused_and_quoted(format, encoding, reply, quoted):
    for step in (1, 65536):
        passages, error = attempt(reply.encode(encoding), format, step=step, is_format_guessed=True)
        assert (passages, error.status, error.code) == ([], 422, "bad_document")
        assert quoted in error.message
        assert "format=text" in error.message


@every_format
def test_no_part_of_a_reply_is_given_while_it_arrives(format):
    reader = new_reader(format, is_format_guessed=True)
    for byte in REPLIES["pretty"][0].encode():
        assert [*reader.feed(bytes([byte])), *reader.flush()] == []
        assert not reader.may_claim_version()


@pytest.mark.parametrize("format", ["json", "text"])
@pytest.mark.parametrize(
    "source",
    [
        f"{REPLY}\n{REPLY}\n",
        f"[{REPLY}]",
        f'{{"response": {REPLY}}}',
        '{"status": 403, "err": "Invalid token", "path": "/login"}',
        '{"status": 200, "err": "none"}',
        '{"status": "403", "err": "Invalid token"}',
        '{"status": 500, "err": {"code": 7}}',
        '{"status": 404, "message": "Not found"}',
        '{"error": false, "status": 404, "message": "Not found"}',
        '{"err": "Invalid token"}',
        json.dumps({"status": 500, "err": "frame " * 900}),
    ],
    ids=lambda source: source[:60],
)
def test_json_that_only_has_such_keys_is_read(format, source):
    for step in (7, 65536):
        found = contents(source, format, step=step, is_format_guessed=True)
        assert set(words(" ".join(found))) >= set(words(source))


@pytest.mark.parametrize("format", ["text", "jsonl"])
def test_a_reply_is_stored_on_purpose(format):
    assert words(*contents(REPLY, format)) == words(REPLY)


@pytest.mark.parametrize("lines", ["x\n", '{"level": "info"}\n', f"{REPLY}\n{REPLY}\n"])
def test_a_log_is_not_held_back_once_it_differs_from_a_reply(lines):
    reader = new_reader("text", is_format_guessed=True)
    passages = [*reader.feed(lines.encode()), *reader.flush()]
    assert [passage.content for passage in passages] == [lines.strip()]
    assert reader.may_claim_version()
