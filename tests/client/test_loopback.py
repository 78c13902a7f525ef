"""`LoopbackTransport` is checked against `Transport`: both must have the same outcome."""

import asyncio
import re
import socket
from contextlib import closing, suppress

import pytest

from ctxstream.client import failures, loopback
from ctxstream.client.endpoint import Endpoint
from ctxstream.client.loopback import LoopbackTransport
from ctxstream.client.queries import Queries
from ctxstream.client.transport import Transport
from ctxstream.errors import CtxstreamError

TRANSPORTS = (LoopbackTransport, Transport)
ERROR = b'{"error": {"code": "%s", "message": "No."}}'


def response(status, body=b"", *headers):
    lines = [f"HTTP/1.1 {status}", "Connection: close", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body


OK = response("200 OK", b'{"hits": []}')
SCRIPTS = {
    "plain": [OK],
    "refusal": [response("401 Unauthorized", ERROR % b"token_required")],
    "busy for too long": [response("429 Busy", ERROR % b"overloaded", "Retry-After: 99"), OK],
    "only hang-ups": [b""] * 9,
    "hang-ups after an answer": [response("502 Bad Gateway"), *[b""] * 6, OK],
    "cut body": [OK[:-3], OK],
}
ODD_RESPONSES = {
    "other protocol": b"login: ",
    "bad status": b"HTTP/1.1 fine\r\n\r\n",
    "bad length": b"HTTP/1.1 200 OK\r\nContent-Length: two\r\n\r\n{}",
    "interim response": b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK,
}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(failures, "_FIRST_PAUSE_S", 0.001)


async def outcome(kind, url, retry_s=5):
    async with Queries(kind(Endpoint(url, "sécret€"), retry_s)) as queries:
        try:
            return await queries.search("café", k=3)
        except CtxstreamError as error:
            return type(error), error.code, error.message


async def read_request(reader):
    """The parts of a request that the server reads."""
    head = (await reader.readuntil(b"\r\n\r\n")).decode()
    body = await reader.readexactly(int(re.search(r"Content-Length: (\d+)", head)[1]))
    return sorted(re.findall(r"(?m)^(?:POST|Host|Auth|Accept:|Content-).*", head)), body


def url_of(server):
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


@pytest.mark.parametrize("script", SCRIPTS)
async def test_requests_and_outcome_are_those_of_the_full_client(script):
    async def answer(reader, writer):
        requests.append(await read_request(reader))
        writer.write(SCRIPTS[script][len(requests) - 1])
        writer.close()

    results = []
    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        for kind in TRANSPORTS:
            requests = []
            results.append((await outcome(kind, url_of(server) + "/a prefix/"), requests))
    assert results[0] == results[1]


@pytest.mark.parametrize("name", ODD_RESPONSES)
async def test_odd_response_on_an_open_connection_is_judged_as_by_the_full_client(name):
    async def answer(reader, writer):
        with closing(writer), suppress(ConnectionError):
            await read_request(reader)
            writer.write(ODD_RESPONSES[name])
            await reader.read()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        first, second = [await outcome(kind, url_of(server)) for kind in TRANSPORTS]
    assert first == second


async def test_answer_may_take_longer_than_connecting():
    async def answer(reader, writer):
        requests.append(await read_request(reader))
        await asyncio.sleep(2 * loopback._CONNECT_TIMEOUT_S)
        writer.write(OK)
        writer.close()

    requests = []
    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        assert await outcome(LoopbackTransport, url_of(server)) == {"hits": []}
    assert len(requests) == 1


async def test_refused_connection_is_reported_as_by_the_full_client():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        first, second = [await outcome(kind, url, retry_s=1e6) for kind in TRANSPORTS]
    assert first == second and "connection refused" in first[2]


async def test_https_is_never_spoken_in_the_clear(api):
    url = api.url.replace("http:", "https:")
    first, second = [await outcome(kind, url) for kind in TRANSPORTS]
    assert first == second and "Check that it serves TLS" in first[2]


async def test_server_that_dies_during_a_call_is_waited_for(monkeypatch):
    waited_for, wait = [], failures.Backoff.wait

    async def noting(backoff, interruption):
        waited_for.append(interruption.error.code)
        await wait(backoff, interruption)

    async def die(reader, writer):
        await read_request(reader)
        server.close()
        writer.close()

    monkeypatch.setattr(failures.Backoff, "wait", noting)
    server = await asyncio.start_server(die, "127.0.0.1", 0)
    await outcome(LoopbackTransport, url_of(server), retry_s=0.05)
    assert waited_for[:3] == ["connection_lost", "unreachable", "unreachable"]
