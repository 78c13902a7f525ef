"""Reading by place, and changing one node."""

import json

import pytest

from ctxstream import Client
from tests.client.design import DESIGN, label
from tests.client.relay import relay_to
from tests.client.test_calls import failure_of

LINK = "https://www.figma.com/design/abc/Shop?node-id=1-2&t=x"


async def test_lines_are_exact_and_the_cursors_lead_through_them_all(client):
    lines = [f"line {n}" for n in range(1, 301)]
    await client.upload("\n".join(lines).encode(), document="logs/a.log", session="s")
    assert (await client.read_document("logs/a.log", session="s", lines=7))["text"] == "line 7"
    parts, cursor = [], None
    while cursor or not parts:
        excerpt = await client.read_document(
            "logs/a.log", session="s", lines="100-200", max_chars=300, cursor=cursor
        )
        parts.append(excerpt["text"])
        cursor = excerpt["next_cursor"]
    assert len(parts) > 2 and "".join(parts).split("\n") == lines[99:200]


async def test_an_outline_names_the_nodes_that_a_read_takes(client):
    await client.upload(DESIGN.encode(), document="a.json")
    first = await client.outline("a.json", limit=2)
    rest = await client.outline("a.json", cursor=first["next_cursor"])
    titles = [entry["title"] for entry in first["entries"] + rest["entries"]]
    assert titles == ["Shop", "Checkout", "Basket"]
    (entry,) = (await client.outline("a.json", node="2:1", depth=1))["entries"]
    excerpt = await client.read_document("a.json", node=entry["location"]["node_id"])
    assert "Nothing here" in excerpt["text"]
    assert "Pay now" not in (await client.read_document("a.json", node="1:1", depth=0))["text"]


@pytest.mark.parametrize("form", [dict, json.dumps, lambda node: json.dumps(node).encode()])
async def test_a_node_is_replaced_added_and_deleted(client, form):
    generation = (await client.upload(DESIGN.encode(), document="a.json"))["generation"]
    receipt = await client.put_node("a.json", LINK, form(label("1:2", "Title", "Buy 🙂")))
    assert (receipt["state"], receipt["generation"]) == ("complete", generation)
    await client.put_node("a.json", "1:9", form(label("1:9", "Badge", "New")), parent_id="1:1")
    await client.delete_node("a.json", "1:3", generation=generation)
    text = (await client.read_document("a.json", node="1:1"))["text"]
    assert [line.split()[0] for line in text.splitlines()] == ["1:1", "1:2", "1:9"]
    assert "Buy 🙂" in text


async def test_a_large_node_is_taken_or_refused_clearly(client):
    await client.upload([{"node_id": "a", "content": "old"}], document="chunks")
    large = {"content": "walrus " * 300_000}
    assert (await client.put_node("chunks", "a", large))["bytes"] > 2_000_000
    assert (await failure_of(client.put_node("absent", "a", large))).code == "unknown_document"


async def test_a_change_that_cannot_be_made_says_why_and_changes_nothing(client):
    await client.upload(DESIGN.encode(), document="a.json")
    before, node = await client.read_document("a.json"), label("1:2", "Title", "Other")
    for code, call in [
        ("bad_source", client.put_node("a.json", "1:2", [node])),
        ("bad_source", client.put_node("a.json", "1:2", {"id": {1}})),
        ("bad_name", client.delete_node("a.json", "")),
        ("bad_mode", client.put_node("a.json", "1:2", node, mode="narrow")),
        ("stale_generation", client.put_node("a.json", "1:2", node, generation="abc")),
        ("stale_generation", client.delete_node("a.json", "1:2", generation="abc")),
        ("no_such_node", client.delete_node("a.json", "7:7")),
    ]:
        assert (await failure_of(call)).code == code
    assert await client.read_document("a.json") == before


async def test_a_change_whose_reply_was_lost_is_made_once(api, client):
    await client.upload(DESIGN.encode(), document="a.json")
    faults = [("reply", b"generation"), (None, None), ("reply", b"204")]
    async with relay_to(api.url, *faults) as relay, Client(relay.url) as unlucky:
        await unlucky.put_node("a.json", "2:9", label("2:9", "Badge", "New"), parent_id="2:1")
        await unlucky.delete_node("a.json", "2:2")
    assert [line.split()[0] for line in relay.request_lines] == ["PUT", "PUT", "DELETE", "DELETE"]
    entries = (await client.outline("a.json", node="2:1"))["entries"]
    assert [entry["title"] for entry in entries] == ["Badge"]
