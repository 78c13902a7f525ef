"""Every resource has a limit, and reaching it is a clear answer rather than a crash."""

import asyncio
import gzip
import sys
from contextlib import AsyncExitStack

import pytest
import requests

from ctxstream.engine.ingest.budgets import OWN_BYTES
from tests.api_calls import Api, chunk, document_path, eventually, lines

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")


def assert_try_later(reply, status):
    assert (reply.status, reply.headers.get("retry-after")) == (status, "1")


async def test_open_uploads_are_bounded(serve):
    api = await serve(limits={"max_uploads": 1})
    async with api.open_put("first"):
        await api.until_metric("uploads", 1)
        assert_try_later(await api.put("text"), 429)
    await api.until_metric("uploads", 0)
    assert (await api.put("text")).status == 200


async def test_unfinished_chunks_share_one_limit(serve):
    api = await serve(limits={"max_held_bytes": 100_000})
    start = b'{"chunk_id": 0, "content": "' + b"x " * 100_000
    async with api.open_chunks("a") as first, api.open_chunks("b") as second:
        await first.send(start)
        await api.until_metric("held_bytes", len(start) - OWN_BYTES)
        await second.send(start)
        assert_try_later(await second.reply(), 429)
        assert (await api.put("a small file\n" * 9000)).status == 200

        await first.send(b'"}')
        await first.end()
        assert (await first.reply()).ok["accepted"] == 1
    assert await api.metric("held_bytes") == 0


QUICK_TO_STALL = {"idle_timeout_s": 0.2}
LONG_START = b'{"chunk_id": 0, "content": "' + b"x " * 200_000
EXECUTE = "/mcp/tool/execute"


async def once_admitted(send):
    async def probe():
        reply = await send()
        return reply.status != 429 and reply

    return await eventually(probe)


@pytest.mark.parametrize("trickles", [False, True])
async def test_a_quiet_upload_gives_up_its_place_and_goes_on(serve, trickles):
    api = await serve(limits={"max_uploads": 1}, stream=QUICK_TO_STALL)
    async with api.open_put("tail.log") as tail:
        await tail.send(b"first line\n")
        await api.until("tail.log", passages=1)

        async def put():
            if trickles:
                await tail.send(b"x")
            return await api.put("text")

        assert (await once_admitted(put)).ok["state"] == "complete"
        await tail.send(b"\nlater line\n" * 20_000)
        await tail.end()
        assert (await tail.reply()).ok["state"] == "complete"
    assert await api.metric("uploads") == 0


async def test_stalled_uploads_leave_connections_for_others(serve):
    limits = {"max_uploads": 1, "max_connections": 4}
    api = await serve(limits=limits, stream=QUICK_TO_STALL, server={"request_timeout_s": 600})
    budget = api.engine.bodies.budget

    async def admitted(stack, name, **headers):
        async def is_in():
            return budget.uploads > before

        async def has_stalled():
            return all(map(budget._is_stalled, budget._with_slot))

        await eventually(has_stalled)
        before = budget.uploads
        upload = await stack.enter_async_context(api.open_put(name, headers=headers))
        await eventually(is_in)
        return upload

    async with AsyncExitStack() as stack:
        first_tail = await admitted(stack, "a")
        sized = await admitted(stack, "b", **{"Content-Length": "9", "Transfer-Encoding": None})
        await admitted(stack, "c")

        assert (await once_admitted(lambda: api.put("text"))).status == 200
        assert (await sized.reply()).error == (429, "stalled")
        await first_tail.send(b"line\n")
        await api.until("a", passages=1)


@pytest.mark.parametrize("path", [document_path("a") + "/chunks", EXECUTE, "/mcp/tool/invoke"])
async def test_a_stalled_chunk_gives_its_memory_to_one_that_needs_it(serve, path):
    api = await serve(limits={"max_held_bytes": 400_000}, stream=QUICK_TO_STALL)
    async with api.open("POST", path) as stalled, api.open_put("tail.log") as tail:
        await tail.send(b"first line\nhalf a li")
        await stalled.send(LONG_START)
        await api.until_metric("held_bytes", len(LONG_START) - OWN_BYTES)

        reply = await once_admitted(lambda: api.post(LONG_START + b'"}'))

        assert reply.ok["accepted"] == 1
        assert (await stalled.reply()).error == (429, "stalled")
        await tail.end()
        assert (await tail.reply()).ok["state"] == "complete"
    assert await api.metric("held_bytes") == 0


async def test_a_line_that_is_stored_holds_no_memory(api):
    async with api.open_put("tail.jsonl") as tail:
        await tail.send(lines([{"message": "x " * 200_000}]))
        await api.until("tail.jsonl", resume_offset=400_015)

        assert await api.metric("held_bytes") == 0


async def test_the_gateway_fits_where_the_other_routes_do(serve):
    api = await serve(limits={"max_held_bytes": 300_000})
    large = LONG_START + b'"}'
    assert (await api.post(large)).status == 200
    assert (await api.request("POST", EXECUTE, large)).status == 200

    async with api.open_chunks("full") as filling:
        await filling.send(LONG_START)
        await api.until_metric("held_bytes", len(LONG_START) - OWN_BYTES)
        context = {"content": "x " * 50_000}
        call = {"name": "ingest", "input": context}
        assert (await api.request("POST", EXECUTE, json={"context": context})).status == 200
        assert (await api.request("POST", "/mcp/tool/invoke", json=call)).status == 200


async def test_watchers_are_bounded(serve):
    api = await serve(limits={"max_watchers": 1})
    async with api.watch("a"):
        assert_try_later(await api.request("GET", "/v1/sessions/s/watch", q="b"), 429)


async def test_connections_are_bounded_and_silent_ones_are_closed(serve):
    api = await serve(limits={"max_connections": 2}, server={"request_timeout_s": 1})
    url = api.url_of("/")
    silent = [await asyncio.open_connection(url.host, url.port) for _ in range(2)]
    silent[1][1].write(b"GET /healthz HTTP/1.1\r\nHost: local")

    async with api.open("GET", "/healthz") as third:
        assert_try_later(await third.reply(), 503)
    for reader, writer in silent:
        assert await reader.read() == b""
        writer.close()
    assert (await api.request("GET", "/healthz")).status == 200


async def test_a_full_queue_stops_the_reading(serve, monkeypatch):
    api = await serve(stream={"max_pending_bytes": 200_000})
    store, may_commit = api.engine.store, asyncio.Event()
    commit = store.commit

    async def held_commit(changes):
        if changes[0].before:
            await may_commit.wait()
        return await commit(changes)

    monkeypatch.setattr(store, "commit", held_commit)
    uploading = asyncio.create_task(api.put(b"some words\n" * 90_000))
    await eventually(lambda: api.metric("queue_bytes"))
    await asyncio.sleep(0.3)

    assert await api.metric("queue_bytes") <= 200_000
    assert await api.metric("bytes_in_total") < 400_000
    may_commit.set()
    assert (await uploading).ok["bytes"] == 990_000


async def test_a_document_is_bounded_however_it_comes(serve):
    api = await serve(limits={"max_document_bytes": 1000})
    too_large = (413, "document_too_large")
    packed = {"Content-Encoding": "gzip"}

    assert (await api.put("x" * 1001, "announced")).error == too_large
    assert (await api.put(gzip.compress(b"x " * 501), "packed", headers=packed)).error == too_large
    assert (await api.put("x " * 400, "grown", append=True)).status == 200
    assert (await api.put("x " * 400, "grown", append=True)).error == too_large
    assert (await api.post([chunk(0, "x" * 600)])).status == 200
    assert (await api.post([chunk(1, "x" * 600)])).error == too_large


async def test_a_session_has_a_quota_that_deletes_free(serve):
    api = await serve(limits={"max_session_bytes": 1000})
    await api.put("x " * 400, "a")

    assert (await api.put("x " * 400, "b")).error == (413, "session_too_large")
    assert (await api.post([chunk(0, "", padding="x" * 800)])).status == 413
    assert (await api.put("x " * 400, "b", "other")).status == 200
    await api.post([chunk(0, "x" * 190)])
    assert (await api.post([chunk(0, "y" * 150)], replace=True)).status == 200
    await api.delete("a")
    assert (await api.put("x " * 400, "b")).status == 200


async def test_large_fields_do_not_swell_an_answer(api):
    large = "x" * 1_000_000
    await api.fill(
        [{"content": "tree", "syntax_tree": large}] * 20 + [{"content": "meta", "a": large}] * 20
    )

    hits = (await api.search("tree", k=20))["hits"]
    read = await api.request("GET", f"/v1/sessions/s/passages/{hits[0]['passage_id']}")
    refused = await api.request("GET", "/v1/sessions/s/search", q="meta", k=20)

    assert (len(hits), read.ok["passages"][0]["syntax_tree"]) == (20, large)
    assert refused.error == (413, "answer_too_large")


async def test_idle_sessions_expire_but_not_during_an_upload(serve):
    api = await serve(store={"session_ttl_s": 0.3})
    async with api.open_chunks(session="busy") as upload:
        await upload.send(lines([chunk(0, "a")]))
        await api.until(session="busy", chunks=1)
        await api.put("text")

        async def is_gone():
            return (await api.get()).status == 404

        await eventually(is_gone)
        assert (await api.get(session="busy")).status == 200


async def test_prefixes_and_search_time_are_bounded(serving):
    async with serving(limits={"max_prefix_matches": 5}) as api:
        await api.fill([f"word{n}" for n in range(11)])
        reply = await api.request("GET", "/v1/sessions/s/search", q="word*")
        assert reply.error == (400, "prefix_too_broad")
        assert (await api.search("word1*"))["matches"] == 2
    async with serving(limits={"search_timeout_s": 1e-9}) as api:
        reply = await api.request("GET", "/v1/sessions/s/search", q="word1")
        assert reply.error == (503, "search_timeout")
        assert (await api.request("GET", "/v1/sessions")).status == 200


@on_linux
async def test_hostile_input_leaves_the_server_up_and_small(spawn, http):
    server = spawn(limits={"max_document_bytes": 400_000_000})
    api, packed = Api(server.url, http), {"Content-Encoding": "gzip"}
    bomb = gzip.compress(b" " * 50_000_000) * 20
    nested = b"[" * 100_000 + b"]" * 100_000
    nested_chunk = b'{"chunk_id": 0, "content": "", "meta": {"a": %s}}' % nested

    replies = [
        await api.put(bomb, "bomb.txt", headers=packed),
        await api.post(bomb, "bomb", headers=packed),
        await api.put(nested, "nested.json"),
        await api.post(nested_chunk),
        await api.post(nested_chunk, headers={"Content-Type": "application/json"}),
        await api.post(b'{"chunk_id": 0, "content": "", "a": [%s0]}' % (b"[]," * 5_000_000)),
    ]
    large = await asyncio.gather(*(api.fill(["ab " * 5_000_000], f"large-{n}") for n in range(2)))

    assert [reply.status for reply in replies] == [413] * len(replies)
    assert [receipt["state"] for receipt in large] == ["complete"] * 2
    assert server.peak_memory_mb() < 300


@on_linux
async def test_consumers_that_do_not_read_stall_nothing_and_cost_nothing(spawn, http):
    server = spawn()
    api = Api(server.url, http)
    # Every chunk enters the top 100, so each ranking is news, and a large one.
    body = (lines([chunk(n, "walrus " + f"{'x' * 99} " * 80, weight=n + 1)]) for n in range(12_500))
    url = str(api.url_of(document_path() + "/chunks", live=True, q="walrus", k=1000))

    async with api.open("GET", "/v1/sessions/s/watch", q="walrus", k=1000):
        response = await asyncio.to_thread(requests.post, url, data=body, timeout=100)

    assert b'"chunks":12500' in response.content.splitlines()[-1]
    assert len(response.content) < 20_000_000
    assert server.peak_memory_mb() < 300
