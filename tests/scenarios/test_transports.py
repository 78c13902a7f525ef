"""The same chunks come to the same thing over HTTP, over a WebSocket and through the client."""

import pytest

from ctxstream import Client, CtxstreamError
from tests.api_calls import lines, numbered


async def over_http(api, items, session, document, q):
    async with api.open_chunks(document, session, q=q, live=True, replace=True) as upload:
        await upload.send(lines(numbered(items)))
        await upload.end()
        return await upload.events.rest()


async def over_websocket(api, items, session, document, q):
    async with api.websocket(document, session, q=q, replace=True) as (socket, events):
        for chunk in numbered(items):
            await socket.send_json(chunk)
        await events.next(where=lambda e: e.get("rejected") or _is_conclusion(e))
        return events.seen


async def through_client(api, items, session, document, q):
    events = []
    async with Client(api.url, token="") as client:
        try:
            await client.upload(
                items, session=session, document=document, q=q, on_event=events.append
            )
        except CtxstreamError as error:
            events.append({"rejected": [{"code": error.code}]})
    return events


TRANSPORTS = (over_http, over_websocket, through_client)

# The uploads, by document; a query; and the hits that it must give.
SCENARIOS = {
    "plain": ([("a", ["disk full", "all well", "the disk is new"])], "disk full", ["a0", "a2"]),
    "weights and fields": (
        [("a", ["disk", {"content": "disk", "weight": 3, "role": "user", "meta": {"n": 1}}])],
        "disk",
        ["a1", "a0"],
    ),
    "other scripts": ([("日本/語", ["数据库连接超时", "磁盘已满 😀"])], "磁盘", ["日本/語1"]),
    "empty chunks": ([("a", ["", "disk", ""])], "disk", ["a1"]),
    "a chunk that is split": ([("a", ["filler words\n" * 30_000 + "disk", "b"])], "disk", ["a0"]),
    "many chunks": ([("a", [f"entry {n}" for n in range(1500)])], "+1234 entry", ["a1234"]),
    "two documents": ([("a", ["disk full"]), ("b", ["disk"])], "disk", ["b0", "a0"]),
    "a replacement": ([("a", ["old disk", "disk"]), ("a", ["new disk"])], "disk", ["a0"]),
    "no match": ([("a", ["all well"])], "disk", []),
}


def _is_conclusion(event):
    return event["event"] == "receipt" and event["state"] == "complete"


def comparable(value):
    """Without the opaque ids, and the counts that describe requests and not documents."""
    own = {"session", "generation", "passage_id", "context_ref", "next_cursor", "duplicates"}
    if isinstance(value, dict):
        return {key: comparable(each) for key, each in value.items() if key not in own}
    return [comparable(each) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_every_transport_gives_the_same_result(api, scenario):
    uploads, q, expected = SCENARIOS[scenario]
    results = []
    for send in TRANSPORTS:
        session = send.__name__
        for document, items in uploads:
            events = await send(api, items, session, document, q)
        receipt = [event for event in events if _is_conclusion(event)][-1]
        ranking = await api.search(q, session)
        assert [f"{hit['document']}{hit['chunk_id']}" for hit in ranking["hits"]] == expected
        assert receipt["ranking"]["hits"] == ranking["hits"]
        assert any(event["event"] == "ack" for event in events)
        results.append(comparable([receipt, (await api.get(document, session)).ok]))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("send", TRANSPORTS)
async def test_bad_chunk_is_reported_and_costs_nothing_else(api, send):
    await api.fill(["the old disk"])
    events = await send(api, ["new disk", {"content": 7}, "end"], "s", "doc", "disk")
    assert {each["code"] for event in events for each in event.get("rejected", ())} == {"bad_chunk"}
    assert (await api.get()).ok["pending"]["state"] != "complete"
    assert await api.snippets("disk") == ["the old disk"]


@pytest.mark.parametrize("send", TRANSPORTS)
async def test_watcher_gets_the_final_ranking_and_the_receipt(api, send):
    async with api.watch("disk") as events:
        assert (await events.next("ranking"))["hits"] == []
        await send(api, ["disk full", "all well"], "s", "doc", "well")
        assert (await events.next("receipt", state="complete"))["chunks"] == 2
        final = [event for event in events.seen if event.get("final")][-1]
    assert final["hits"] == (await api.search("disk"))["hits"] != []
