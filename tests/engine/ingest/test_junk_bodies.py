"""Blank and bad lines compress to nothing and take time to read, so a body has limits on them."""

import gzip

import pytest

from ctxstream.formats.chunks.framing import MAX_BAD_LINES, MAX_BLANK_BYTES
from tests.api_calls import chunk, document_path, lines

each_route = pytest.mark.parametrize("path", [document_path() + "/chunks", "/mcp/tool/execute"])


async def send(api, path, body, content_type="application/x-ndjson"):
    headers = {"Content-Encoding": "gzip", "Content-Type": content_type}
    return await api.request("POST", path, gzip.compress(body), headers=headers)


@each_route
@pytest.mark.parametrize(
    ("blank", "content_type"),
    [
        (b"\n", "application/x-ndjson"),
        (b" \r\n", "application/x-ndjson"),
        (b"\n", "application/json"),
        (b"[ ]", "application/json"),
    ],
)
async def test_endless_blanks_are_refused_and_what_came_first_stays(api, path, blank, content_type):
    body = lines([chunk(0, "walrus")]) + blank * 2 * MAX_BLANK_BYTES + lines([chunk(1, "seal")])

    reply = await send(api, path, body, content_type)

    assert reply.error == (413, "too_many_blanks")
    assert reply.body["chunks"] == 1


@each_route
async def test_blanks_between_chunks_do_not_add_up_in_a_long_stream(api, path):
    body = b"".join(lines([chunk(n, "x " * 300_000)]) + b" " * 500_000 + b"\n" for n in range(6))

    assert (await send(api, path, body)).ok["chunks"] == 6


@each_route
@pytest.mark.parametrize(("bad_lines", "chunks"), [(MAX_BAD_LINES, 2), (MAX_BAD_LINES + 2, 1)])
async def test_reading_stops_when_bad_lines_far_outnumber_good_ones(api, path, bad_lines, chunks):
    body = lines([chunk(0, "walrus")]) + b"x\n" * bad_lines + lines([chunk(1, "seal")])

    reply = await send(api, path, body)

    assert (reply.body["error"]["code"], reply.body["chunks"]) == ("bad_json", chunks)
    assert ("The rest was not read" in reply.body["error"]["message"]) == (chunks == 1)


@each_route
async def test_the_fault_that_ended_the_reading_is_named_after_any_number_of_others(api, path):
    body = lines([chunk(0, "walrus")]) + b"x\n" * 200 + b"\n" * 2 * MAX_BLANK_BYTES

    message = (await send(api, path, body)).body["error"]["message"]

    assert "The rest was not read" in message and "blank space" in message
