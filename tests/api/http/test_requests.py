"""Requests that are wrong in form, and the description of the right ones."""

import asyncio

import pytest

from ctxstream.api.app import make_app
from tests.api_calls import document_path

SEARCH = "/v1/sessions/s/search"


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code", "names"),
    [
        ("GET", "/nowhere", None, 404, "unknown_route", "/openapi.json"),
        ("POST", "/healthz", None, 405, "method_not_allowed", "GET"),
        ("GET", "/v1/sessions/x/search?q=a", None, 404, "unknown_session", "session x"),
        ("GET", "/v1/sessions/x/documents", None, 404, "unknown_session", "session x"),
        ("GET", document_path("x"), None, 404, "unknown_document", "'x'"),
        ("GET", "/v1/sessions/s/passages/x", None, 404, "unknown_passage", "search again"),
        ("GET", f"{SEARCH}?q=a&limt=1&foo=", None, 400, "unknown_parameter", "limt, foo"),
        ("GET", SEARCH, None, 400, "bad_parameter", "q is missing"),
        ("GET", f"{SEARCH}?q=a&k=1001", None, 400, "bad_parameter", "k:"),
        ("GET", f"{SEARCH}?q=a&k1=nan", None, 400, "bad_parameter", "k1:"),
        ("GET", f"{SEARCH}?q=a&q=b", None, 400, "bad_parameter", "q:"),
        ("GET", f"{SEARCH}?q=a&meta=1", None, 400, "bad_json", "meta"),
        ("GET", f"{SEARCH}?q=a&cursor=x", None, 400, "bad_cursor", "next_cursor"),
        ("GET", f"{SEARCH}?q=a&context_ref=r~x", None, 400, "bad_context_ref", "earlier"),
        ("GET", f"{SEARCH}?q={'%F0%9F%98%80' * 4097}", None, 413, "query_too_long", "4096"),
        ("GET", f"{SEARCH}?q={'a' * 70_000}", None, 413, "request_too_large", "POST"),
        ("GET", "/v1/sessions?cursor=x", None, 400, "bad_cursor", "next_cursor"),
        ("POST", "/v1/search", b"[", 400, "bad_json", "JSON object"),
        ("POST", "/v1/search", b'{"q": "a", "sessions": []}', 400, "bad_parameter", "sessions"),
        ("PUT", document_path(session="a%20b"), b"x", 400, "bad_name", "'a b'"),
        ("PUT", document_path("x" * 513), b"x", 400, "bad_name", "512"),
        ("PUT", "/v1/sessions/s/documents/%2E%2E", b"x", 400, "bad_name", "'..'"),
        ("PUT", document_path() + "?format=png", b"x", 400, "bad_parameter", "markdown"),
        ("PATCH", document_path(), b"x", 400, "bad_offset", "Upload-Offset"),
        ("GET", document_path() + "/ws", None, 400, "not_websocket", "WebSocket"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_an_error_names_its_cause(api, method, path, body, status, code, names):
    await api.fill(["a"])

    reply = await api.request(method, path, body)

    assert reply.error == (status, code)
    assert names in reply.body["error"]["message"]


async def test_the_description_has_every_route(api):
    described = (await api.request("GET", "/openapi.json")).ok["paths"]

    served = {
        (r.resource.canonical, r.method) for r in make_app(api.server.service).router.routes()
    }

    listed = {(path, method.upper()) for path in described for method in described[path]}
    assert served == listed | {(path, "HEAD") for path, method in listed if method == "GET"}


async def test_metrics_count_what_happened(api):
    await api.fill(["walrus", "seal"], q="walrus")
    await api.get("nothing")

    await api.until_metric('finalizations_total{reason="is_last"}', 1)
    for name, value in {
        "chunks_in_total": 2,
        "queue_bytes": 0,
        "batch_bytes_count": 1,
        "commit_seconds_count": 1,
        "search_seconds_count": 1,
        "finalize_seconds_count": 1,
        'errors_total{code="unknown_document"}': 1,
    }.items():
        assert (name, await api.metric(name)) == (name, value)
    assert await api.metric("bytes_in_total") > 10 < await api.metric("wal_bytes")


async def test_a_fault_in_the_transfers_framing_is_answered(api):
    async with api.open_put() as upload:
        await upload.send(b"a line\n")
        await api.until(passages=1)
        upload._writer.write(b"zz\r\n")

        assert (await upload.reply()).status == 400
    assert (await api.get()).ok["state"] == "partial"


async def test_head_answers_as_get_does_without_the_body(api):
    await api.fill(["walrus"])
    paths = ["/", "/healthz", "/metrics", "/openapi.json", "/v1/sessions", "/v1/sessions/s"]
    paths += ["/v1/sessions/s/documents/doc", "/v1/sessions/other", "/v1/sessions/s/search?q=a"]
    url = api.url_of("/")
    reader, writer = await asyncio.open_connection(url.host, url.port)

    async def head(path):
        """On one connection, so that a stray body would spoil the next answer."""
        writer.write(f"HEAD {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        return (await reader.readuntil(b"\r\n\r\n")).decode()

    assert "text/event-stream" in await head("/v1/sessions/s/watch?q=a")
    assert (await head("/v1/sessions/s/documents/doc/ws")).startswith("HTTP/1.1 400")
    for path in paths:
        got, answer = await api.request("GET", path), await head(path)
        assert answer.startswith(f"HTTP/1.1 {got.status}") and got.headers["Content-Type"] in answer
    writer.close()
    assert await api.metric("watchers") == 0
