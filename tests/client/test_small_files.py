"""`upload_files`, origins and conditional deletes."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from ctxstream import BlockingClient, Client, CtxstreamError, SmallFile
from ctxstream.errors import Conflict, Unavailable, Unsupported


def codes(outcomes):
    return [each.code if isinstance(each, CtxstreamError) else each["state"] for each in outcomes]


async def test_each_file_gets_its_receipt_or_its_error_in_order(client):
    files = [
        SmallFile("a.md", "\ufeff# Dïsks\r\n".encode(), origin="here"),
        SmallFile("b", b"\x89PNG" + bytes(600)),
        SmallFile("c\udcff", b"disk"),
        SmallFile("d", "disk"),
        SmallFile("e", b"disk", origin="\udcff"),
        SmallFile("f", "# wide disk".encode("utf-16"), format="markdown"),
        SmallFile("g", b""),
    ]
    outcomes = await client.upload_files(files)
    refusals = ["binary_file", "bad_name", "bad_source", "bad_parameter"]
    assert codes(outcomes) == ["complete", *refusals, "complete", "complete"]
    assert isinstance(outcomes[1], Unsupported)
    stored = [outcomes[n] for n in (0, 5, 6)]
    assert [each["bytes"] for each in stored] == [len(files[n].data) for n in (0, 5, 6)]
    assert (stored[0]["origin"], stored[1]["format"]) == ("here", "markdown")
    assert (await client.list_documents())["documents"] == stored
    assert await client.upload_files([]) == []
    with pytest.raises(CtxstreamError, match="cannot name a session"):
        await client.upload_files(files, session="a b")


@pytest.mark.parametrize(("retry_s", "first"), [(30, "complete"), (0, "write_failed")])
async def test_a_file_whose_write_failed_is_sent_again_and_the_last_of_a_name_stays(
    api, monkeypatch, retry_s, first
):
    commit, failures = api.engine.store.commit, [Unavailable("write_failed", "Try it again.")]

    async def failing_once(changes):
        if failures:
            raise failures.pop()
        return await commit(changes)

    monkeypatch.setattr(api.engine.store, "commit", failing_once)
    async with Client(api.url, retry_s=retry_s) as client:
        files = [SmallFile("a", b"old disk"), SmallFile("a", b"new disk")]
        assert codes(await client.upload_files(files, session="s")) == [first, "complete"]
    assert await api.snippets("disk") == ["new disk"]


async def test_a_request_that_a_proxy_finds_too_large_goes_in_parts(api):
    async def pass_on(request):
        reply = await api.request("POST", request.path, await request.read())
        return web.json_response(reply.body)

    proxy = web.Application(client_max_size=1000)
    proxy.router.add_post("/{path:.*}", pass_on)
    files = [SmallFile(f"f{n}", b"disk " * (300 if n == 2 else 60)) for n in range(7)]
    async with TestServer(proxy) as server, Client(str(server.make_url(""))) as client:
        outcomes = await client.upload_files(files)
    assert "client_max_body_size" in outcomes.pop(2).message
    assert [each["document"] for each in outcomes] == ["f0", "f1", "f3", "f4", "f5", "f6"]


async def test_a_server_of_an_earlier_release_is_called_that():
    async def refuse(request):
        if request.path.endswith("/s/files"):
            error, status = {"code": "unknown_route", "message": "There is no such route."}, 404
        else:
            [name] = {"origin", "generation"}.intersection(request.query)
            message = f"Unknown parameter: format, {name}. Valid here: none."
            error, status = {"code": "unknown_parameter", "message": message}, 400
        return web.json_response({"error": error}, status=status)

    old = web.Application()
    for method in ("POST", "PUT", "DELETE"):
        old.router.add_route(method, "/{path:.*}", refuse)
    async with TestServer(old) as server, Client(str(server.make_url(""))) as client:
        for call in (
            lambda: client.upload_files([SmallFile("a", b"disk")], session="s"),
            lambda: client.upload(b"disk", origin="o"),
            lambda: client.delete_document("a", generation="1"),
        ):
            with pytest.raises(CtxstreamError, match="earlier release") as raised:
                await call()
            assert raised.value.code == "server_too_old"


@pytest.mark.parametrize("piece_bytes", [None, 3])
async def test_an_upload_gives_its_origin(client, piece_bytes):
    receipt = await client.upload(b"disk full", origin="a&b ü", piece_bytes=piece_bytes)
    assert receipt["origin"] == "a&b ü"


def test_a_delete_with_a_generation_spares_a_newer_version(server):
    with BlockingClient(server.url) as client:
        old, new = client.upload_files([SmallFile("a", b"old"), SmallFile("a", b"new")])
        with pytest.raises(Conflict):
            client.delete_document("a", generation=old["generation"])
        client.delete_document("a", generation=new["generation"])
        assert client.list_documents()["documents"] == []
