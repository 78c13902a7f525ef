import asyncio
import gzip
import io
import pickle
import socket
import sqlite3
import subprocess
import sys
from contextlib import aclosing, asynccontextmanager, closing

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

import ctxstream
from ctxstream import Client, CtxstreamError
from ctxstream.client.client import SearchOptions
from ctxstream.client.files import zstd
from ctxstream.engine.access.grants import digest_of
from ctxstream.request import options

TEXT = b"first line\n\ndisk full on /var\n"


async def pieces(*items):
    for item in items:
        yield item


async def failure_of(call):
    with pytest.raises(CtxstreamError) as caught:
        await call
    return caught.value


@asynccontextmanager
async def stand_in(handler):
    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handler)
    async with TestServer(app) as server:
        yield str(server.make_url(""))


@pytest.mark.parametrize(
    "make",
    [
        lambda: TEXT,
        lambda: io.BytesIO(TEXT),
        lambda: [TEXT[:7], b"", TEXT[7:]],
        lambda: iter([bytearray(TEXT)]),
        lambda: pieces(TEXT[:15], TEXT[15:]),
    ],
)
async def test_bytes_in_any_form_are_a_file(client, make):
    receipt = await client.upload(make(), q="disk")
    assert (receipt["state"], receipt["bytes"], receipt["chunks"]) == ("complete", len(TEXT), 0)
    assert receipt["ranking"]["hits"][0]["location"] == {"line": 1, "end_line": 3}


@pytest.mark.parametrize(
    ("name", "pack"), [("a.md", bytes), ("a.md.GZ", gzip.compress), ("a.md.zst", zstd.compress)]
)
async def test_path_names_the_document_and_is_unpacked(client, tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(b"# Disks\n\nfull\n"))
    receipt = await client.upload(tmp_path / name, q="full")
    assert receipt["document"] == str(tmp_path / name)
    assert receipt["ranking"]["hits"][0]["title"] == "Disks"


@pytest.mark.parametrize(("name", "pack"), [("a.gz", gzip.compress), ("a.zst", zstd.compress)])
@pytest.mark.parametrize("kept", [0, 0.5])
async def test_truncated_archive_never_replaces_a_document(client, tmp_path, name, pack, kept):
    first = await client.upload(TEXT, document="doc")
    packed = pack(b"".join(b"line %d\n" % n for n in range(50_000)))
    (tmp_path / name).write_bytes(packed[: int(len(packed) * kept)])
    assert (await failure_of(client.upload(tmp_path / name, document="doc"))).code == "bad_document"
    assert (await client.get_document("doc"))["generation"] == first["generation"]


async def test_strings_and_mappings_are_numbered_chunks(client):
    items = ["half an emoji \ud83d", {"content": "disk full", "meta": {"n": 1}}, "last\nlines"]
    receipt = await client.upload(pieces(*items), q="disk")
    assert (receipt["chunks"], receipt["accepted"], receipt["duplicates"]) == (3, 3, 0)
    assert [(hit["chunk_id"], hit["meta"]) for hit in receipt["ranking"]["hits"]] == [(1, {"n": 1})]


async def test_source_may_be_a_cursor_bound_to_its_thread(client):
    with closing(sqlite3.connect(":memory:")) as db:
        rows = db.execute("VALUES ('one'), ('two')")
        assert (await client.upload(text for (text,) in rows))["passages"] == 2


async def test_second_upload_replaces_the_first_even_when_empty(client):
    await client.upload(["old", "older"], document="doc")
    assert (await client.upload([], document="doc"))["state"] == "complete"
    assert (await client.search("old"))["hits"] == []


async def test_events_arrive_while_the_source_waits(client):
    ranked = asyncio.Event()

    async def source():
        yield "disk full"
        await ranked.wait()
        yield "the end"

    def on_event(event):
        if event["event"] == "ranking" and event["hits"] and not event["final"]:
            ranked.set()

    assert (await client.upload(source(), q="disk", on_event=on_event))["chunks"] == 2


@pytest.mark.parametrize(
    ("items", "code", "words"),
    [
        (["a", {"content": 7}, "c"], "bad_chunk", "Chunk 1"),
        (["a", {"content": 7}], "bad_chunk", "Chunk 1"),
        ([{"content": 7}], "bad_chunk", "Chunk 0"),
        (["a", {"content": "b", "chunk_id": 5}], "bad_chunk", "Leave chunk_id out"),
        ([{"content": "b", "meta": {"x": object()}}], "bad_chunk", "not JSON"),
        (["a", b"b"], "bad_source", "bytes"),
        ([b"a", "b"], "bad_source", "str"),
    ],
)
async def test_bad_item_is_named_and_the_document_is_not_complete(api, client, items, code, words):
    error = await failure_of(client.upload(items, session="s", document="doc"))
    assert error.code == code and words in error.message
    assert (await api.get()).body.get("state") != "complete"


async def test_failure_of_the_source_is_raised_as_it_is(api, client):
    acked = asyncio.Event()

    async def source():
        yield "kept"
        await acked.wait()
        raise ConnectionResetError("the source's own")

    with pytest.raises(ConnectionResetError, match="the source's own"):
        await client.upload(source(), session="s", document="doc", on_event=lambda _: acked.set())
    assert (await api.until(state="partial"))["chunks"] == 1


@pytest.mark.parametrize(
    "name",
    ["a/b", "../x", "a/../b", "./a", "%2F", "a b+c?d#e", "{日本語}", "a/chunks", "a\nb", "..."],
)
async def test_any_name_reaches_its_own_document(client, name):
    await client.upload(TEXT, document=name)
    assert [each["document"] for each in (await client.list_documents())["documents"]] == [name]
    assert (await client.get_document(name))["document"] == name
    await client.delete_document(name)
    assert (await failure_of(client.get_document(name))).code == "unknown_document"


@pytest.mark.parametrize("name", ["", ".", "..", "\udcff"])
async def test_name_that_could_mean_another_route_is_refused(client, name):
    assert (await failure_of(client.delete_document(name))).code == "bad_name"


async def test_search_read_list_and_delete(client):
    await client.upload(["before", "disk full", "after"], session="a", document="x")
    await client.upload([{"content": "disk", "role": "user"}], session="b", document="y")
    assert (await client.search("disk", session=["a", "b"]))["matches"] == 2
    assert (await client.search("disk", session=["a", "b"], role="user"))["matches"] == 1

    (hit,) = (await client.search("disk", session="a"))["hits"]
    around = await client.read(hit["passage_id"], session="a", before=1)
    assert [passage["content"] for passage in around["passages"]] == ["before", "disk full"]

    first = await client.list_sessions(limit=1)
    second = await client.list_sessions(cursor=first["next_cursor"])
    assert [page["sessions"][0]["session"] for page in (first, second)] == ["a", "b"]
    await client.delete_session("a")
    assert (await failure_of(client.get_session("a"))).status == 404


async def test_watch_takes_filters(client):
    await client.upload([{"content": "disk", "meta": {"n": n}} for n in (1, 2)])
    async with aclosing(client.watch("disk", meta={"n": 2})) as events:
        assert [hit["chunk_id"] for hit in (await anext(events))["hits"]] == [1]


async def test_url_and_token_come_from_the_environment(serve, monkeypatch):
    api = await serve(auth={"tokens": [{"name": "t", "sha256": digest_of("secret")}]})
    monkeypatch.setenv("CTXSTREAM_URL", api.url + "/")
    async with Client() as client:
        assert (await failure_of(client.upload(TEXT))).code == "token_required"
    monkeypatch.setenv("CTXSTREAM_TOKEN", "secret")
    async with Client() as client:
        assert (await client.upload(TEXT))["state"] == "complete"


async def test_access_is_that_of_the_token(serve):
    token = {"name": "t", "sha256": digest_of("secret"), "rights": ["read"], "sessions": ["a-*"]}
    api = await serve(auth={"tokens": [token]})
    async with Client(api.url, "secret") as client:
        assert await client.get_access() == {"rights": ["read"], "sessions": ["a-*"]}


async def test_server_never_reached_is_not_waited_for():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        async with Client(f"http://127.0.0.1:{unheard.getsockname()[1]}", retry_s=1e6) as client:
            for call in (client.search("a"), client.upload(["a"]), anext(client.watch("a"))):
                assert (await failure_of(call)).code == "unreachable"


async def test_port_that_only_hangs_up_is_not_waited_for():
    async with await asyncio.start_server(lambda _, out: out.close(), "127.0.0.1", 0) as port:
        url = f"http://127.0.0.1:{port.sockets[0].getsockname()[1]}"
        async with Client(url) as client:
            assert (await failure_of(client.search("a"))).code == "unreachable"


async def test_retry_after_is_obeyed(monkeypatch):
    statuses, pauses, sleep = [429, 503], [], asyncio.sleep

    async def busy(request):
        if not statuses:
            return web.json_response({"sessions": []})
        error = {"error": {"code": "overloaded", "message": "Busy."}}
        return web.json_response(error, status=statuses.pop(), headers={"Retry-After": "7"})

    async with stand_in(busy) as url, Client(url) as client:
        with monkeypatch.context() as patch:
            patch.setattr(asyncio, "sleep", lambda delay: pauses.append(delay) or sleep(0))
            assert await client.list_sessions() == {"sessions": []}
    assert [pause for pause in pauses if pause] == [7, 7]


@pytest.mark.parametrize("status", [200, 302, 404])
async def test_other_web_server_is_a_clear_error(status):
    async def page(request):
        return web.Response(text="<html>", status=status, headers={"Location": "/"})

    async with stand_in(page) as url, Client(url) as client:
        for call in (client.search("a"), client.upload(TEXT), anext(client.watch("a"))):
            assert (await failure_of(call)).code == "bad_reply"


async def test_delete_whose_reply_a_proxy_lost_succeeds():
    gone = {"error": {"code": "unknown_document", "message": "There is none."}}
    replies = [web.json_response(gone, status=404), web.Response(text="<html>", status=502)]

    async def proxy(request):
        return replies.pop()

    async with stand_in(proxy) as url, Client(url) as client:
        await client.delete_document("doc")
    assert not replies


def test_client_loads_neither_the_server_nor_its_libraries():
    code = "import sys, ctxstream; ctxstream.Client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "aiohttp" in loaded
    assert not {"numpy", "pydantic", "mcp", "ctxstream.engine"} & set(loaded)


def test_typed_search_options_are_the_servers():
    assert {"q", *SearchOptions.__annotations__} == set(options.SearchOptions.model_fields)


@pytest.mark.parametrize(("name", "title"), [("guide", "Setup"), ("guide.txt", "")])
async def test_a_name_without_an_extension_leaves_the_format_to_the_path(
    client, tmp_path, name, title
):
    (tmp_path / "a.md").write_text("# Setup")
    receipt = await client.upload(tmp_path / "a.md", document=name, q="setup")
    assert receipt["ranking"]["hits"][0]["title"] == title


@pytest.mark.parametrize("turns", [*range(16), 2000])
async def test_closing_fails_running_calls_and_later_ones(client, turns):
    async def endless(*first):
        for item in first:
            yield item
        await asyncio.Event().wait()

    async def watch():
        async for _ in client.watch("disk"):
            pass

    calls = watch(), client.upload(endless()), client.upload(endless("one"))
    running = [asyncio.create_task(failure_of(call)) for call in calls]
    for _ in range(turns):
        await asyncio.sleep(0)
    await client.close()

    failures = await asyncio.gather(*running, failure_of(client.search("disk")))
    assert [failure.code for failure in failures] == ["client_closed"] * 4


async def test_an_async_callback_is_awaited(client):
    events = asyncio.Queue()
    await client.upload(TEXT, on_event=events.put)
    assert [events.get_nowait() for _ in range(events.qsize())][-1]["event"] == "receipt"


async def test_a_watch_takes_one_session(client):
    assert (await failure_of(anext(client.watch("disk", session=["a", "b"])))).code == "bad_name"


async def test_an_error_can_cross_processes(client):
    error = await failure_of(client.get_session("absent"))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), copy.code, str(copy)) == (type(error), "unknown_session", error.message)


def test_every_public_name_can_be_imported():
    assert all(getattr(ctxstream, name) for name in ctxstream.__all__)
