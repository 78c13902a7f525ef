"""Whatever breaks on the way, the document ends up with its text, once, or the call fails."""

import asyncio
import gzip
from contextlib import aclosing

import pytest

from ctxstream import Client, CtxstreamError
from ctxstream.client import backlog, uploads
from ctxstream.client.sources import open_source
from ctxstream.errors import Overloaded
from tests.api_calls import eventually
from tests.client.relay import relay_to

LINES = [f"entry {n} née {'x' * (1 + n % 50)}" for n in range(6000)]
TEXT = "".join(f"{line}\n" for line in LINES).encode()
COMPLETE = b'"state":"complete"'
FAULTS = {
    "cut before any body": [("request", 30)],
    "cut again and again": [("request", 50_001), ("request", 700), ("request", 70_003)],
    "final reply lost": [("reply", COMPLETE)],
    "every reply lost": [("silence", COMPLETE)],
    "cut, then final reply lost": [("request", 90_000), ("reply", COMPLETE)],
}


def in_pieces(data):
    return (data[start : start + 5000] for start in range(0, len(data), 5000))


async def stored_lines(client):
    hits = (await client.search("entry", k=1, order="newest"))["hits"]
    passages = []
    passage_id = hits[0]["passage_id"]
    while len(page := (await client.read(passage_id, before=100))["passages"]) > 1:
        passages[:0] = page[1:]
        passage_id = page[0]["passage_id"]
    return [line for each in page + passages for line in each["content"].splitlines()]


@pytest.fixture(params=["chunks", "stream", "path", "gzip", "markdown", "utf-16"])
def upload(request, tmp_path):
    (tmp_path / "a").write_bytes(TEXT)
    (tmp_path / "a.gz").write_bytes(gzip.compress(TEXT))
    source, options = {
        "chunks": (("\n".join(LINES[n : n + 5]) for n in range(0, len(LINES), 5)), {}),
        "stream": (in_pieces(TEXT), {}),
        "path": (tmp_path / "a", {}),
        "gzip": (tmp_path / "a.gz", {}),
        "markdown": (in_pieces(TEXT), {"format": "markdown"}),
        "utf-16": (TEXT.decode().encode("utf-16-le"), {"encoding": "utf-16le"}),
    }[request.param]
    return lambda client: client.upload(source, document="doc", q="5999", **options)


@pytest.mark.parametrize("fault", FAULTS)
async def test_broken_connection_is_invisible(api, client, upload, fault):
    await client.upload(b"entry of the version before", document="doc")
    async with relay_to(api.url, *FAULTS[fault]) as relay, Client(relay.url) as unlucky:
        receipt = await upload(unlucky)
    assert not relay.faults
    assert (receipt["state"], receipt["ranking"]["matches"]) == ("complete", 1)
    assert await stored_lines(client) == LINES


@pytest.mark.parametrize("before", [None, b"", b"entry zero\n"])
@pytest.mark.parametrize("fault", FAULTS)
async def test_append_is_never_doubled(api, client, fault, before):
    if before is not None:
        await client.upload(before, document="doc")
    async with relay_to(api.url, *FAULTS[fault]) as relay, Client(relay.url) as unlucky:
        receipt = await unlucky.upload(in_pieces(TEXT), document="doc", append=True)
    whole = (before or b"") + TEXT
    assert (receipt["state"], receipt["bytes"], relay.faults) == ("complete", len(whole), [])
    assert await stored_lines(client) == whole.decode().splitlines()


async def test_mode_shapes_the_ranking_though_the_reply_was_lost(api):
    async with relay_to(api.url, ("reply", COMPLETE)) as relay, Client(relay.url) as unlucky:
        receipt = await unlucky.upload(TEXT, q="entry", mode="query-relevant")
    assert (len(receipt["ranking"]["hits"]), relay.faults) == (3, [])


async def test_append_that_arrives_again_is_refused(api):
    await api.put("one\n")
    assert (await api.put("two\n", append=True, offset=4)).ok["bytes"] == 8
    assert (await api.put("two\n", append=True, offset=4)).error == (409, "wrong_offset")


async def test_text_resumes_midway(api):
    async def most_is_committed():
        reply = await api.get(session="default")
        return reply.status == 200 and reply.ok["resume_offset"] > 100_000

    async with relay_to(api.url, ("request", 150_000)) as relay, Client(relay.url) as client:
        relay.before_cut = lambda: eventually(most_is_committed)
        await client.upload(TEXT, document="doc")
    assert await api.metric("bytes_in_total") < len(TEXT) + 150_000 / 2


async def test_delete_whose_reply_was_lost_succeeds(api, client):
    await client.upload(TEXT, document="doc")
    async with relay_to(api.url, ("reply", b"204")) as relay, Client(relay.url) as unlucky:
        await unlucky.delete_document("doc")
    assert len(relay.request_lines) == 2
    assert (await api.get(session="default")).status == 404


async def test_source_that_cannot_rewind_fails_loudly(api, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_HELD_BYTES", 20_000)
    async with relay_to(api.url, ("request", 150_000)) as relay, Client(relay.url) as client:
        with pytest.raises(CtxstreamError) as caught:
            await client.upload(in_pieces(TEXT), session="s", document="doc", format="markdown")
    assert caught.value.code == "cannot_rewind"
    await api.until(state="partial")


async def test_connection_that_always_breaks_is_given_up(api):
    faults = [("request", 600)] * 1000
    async with relay_to(api.url, *faults) as relay, Client(relay.url, retry_s=0.3) as client:
        with pytest.raises(CtxstreamError) as caught:
            await client.upload(TEXT, format="markdown")
    assert caught.value.code == "connection_lost"


async def test_only_unacknowledged_data_is_kept_and_it_is_bounded(monkeypatch):
    monkeypatch.setattr(backlog, "MAX_HELD_BYTES", 50_000)
    async with open_source(in_pieces(TEXT)) as source:
        assert max([source.held_bytes async for _ in source.pieces(0)]) in range(40_000, 50_001)
        source.acknowledge(len(TEXT) - 10)
        assert source.held_bytes < 11_000
        assert [piece async for piece in source.pieces(len(TEXT) - 10)] == [TEXT[-10:]]


async def test_direct_upload_is_one_live_request(api):
    async with relay_to(api.url) as relay, Client(relay.url) as client:
        await client.upload(in_pieces(TEXT), document="doc")
    assert relay.request_lines == ["PUT /v1/sessions/default/documents/doc?live=true HTTP/1.1"]


@pytest.mark.parametrize("code", ["overloaded", "stalled"])
async def test_quiet_upload_goes_on_however_often_the_server_ends_it(api, monkeypatch, code):
    monkeypatch.setattr(uploads, "QUIET_S", 0.02)

    async def running():
        return api.engine.running.all()

    async def source():
        yield b"entry zero\n"
        await api.until(passages=1)
        for _ in range(4):
            (upload,) = await eventually(running)
            await asyncio.sleep(5 * uploads.QUIET_S)
            upload.abort(Overloaded(code, "There is no room."))
            while upload in api.engine.running.all():
                await asyncio.sleep(0.001)
        yield b"entry one\n"

    async with Client(api.url, retry_s=0.2) as client:
        await client.upload(source(), session="s", document="doc")
    assert await api.snippets(order="newest") == ["entry one", "entry zero"]


async def test_deleted_document_is_not_revived(api, client):
    acked = asyncio.Event()

    async def source():
        yield "one"
        await asyncio.shield(deletion)
        yield "two"

    async def delete():
        await acked.wait()
        await api.delete()

    deletion = asyncio.create_task(delete())
    with pytest.raises(CtxstreamError) as caught:
        await client.upload(source(), session="s", document="doc", on_event=lambda _: acked.set())
    await deletion
    assert caught.value.code == "stale_generation"
    assert (await api.get()).status == 404


@pytest.mark.parametrize("ending", ["stop", "kill"])
@pytest.mark.parametrize("kind", ["chunks", "file", "append"])
async def test_restart_in_mid_upload_is_invisible(spawn, kind, ending):
    server, acked = spawn(server={"drain_timeout_s": 0.1}), asyncio.Event()
    restarts = []

    def restart():
        getattr(server, ending)()
        server.start()

    async def source():
        for n in range(0, len(LINES), 20):
            text = "".join(f"{line}\n" for line in LINES[n : n + 20])
            yield text if kind == "chunks" else text.encode()
            if n == 3000:
                await acked.wait()
                restarts.append(asyncio.create_task(asyncio.to_thread(restart)))
            if n == 5000:
                await restarts[0]

    before = ["entry zero"] if kind == "append" else []
    async with Client(server.url, retry_s=60) as client:
        if before:
            await client.upload(b"entry zero\n", document="doc")
        receipt = await client.upload(
            source(), document="doc", append=kind == "append", on_event=lambda _: acked.set()
        )
        assert receipt["state"] == "complete"
        assert await stored_lines(client) == before + LINES


@pytest.mark.parametrize("ending", ["stop", "kill"])
async def test_watch_goes_on_after_a_restart(spawn, ending):
    server = spawn()
    async with Client(server.url, retry_s=0) as client, aclosing(client.watch("disk")) as events:
        assert (await anext(events))["hits"] == []
        following = asyncio.ensure_future(anext(events))
        await asyncio.to_thread(getattr(server, ending))
        await asyncio.to_thread(server.start)
        await client.upload(["disk full"])
        event = await following
        while not event.get("hits"):
            event = await anext(events)
        assert event["hits"][0]["snippet"] == "disk full"
