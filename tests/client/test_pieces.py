"""A file in pieces is the document that one request would give, and resumes in any format."""

import asyncio
import gzip
import json
from base64 import b64encode

import pytest

from ctxstream import Client
from tests.api_calls import Api, eventually
from tests.client.relay import relay_to
from tests.client.test_calls import failure_of
from tests.client.test_recovery import FAULTS, in_pieces


def export(rows):
    items = [{"id": n, "note": f"entry {n} née 🙂"} for n in range(rows)]
    return json.dumps({"rows": items}, ensure_ascii=False)


TEXT = export(6000)
DATA = TEXT.encode()


async def assert_same_as_whole(client, document, data=DATA):
    await client.upload(data, document="whole.json")
    got, wanted = [
        await client.read_document(name, max_chars=1_000_000) for name in (document, "whole.json")
    ]
    assert got["text"] == wanted["text"] and "entry 5999 née 🙂" in got["text"]
    got, wanted = [await client.get_document(name) for name in (document, "whole.json")]
    assert [got[key] for key in ("state", "passages", "bytes")] == [
        *("complete", wanted["passages"], len(data))
    ]


@pytest.mark.parametrize("kind", ["strings", "base64", "bytes", "path", "stream", "utf-16"])
async def test_pieces_give_the_document_of_one_request(client, tmp_path, kind):
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(DATA))
    packed = ({"content_base64": b64encode(each).decode()} for each in in_pieces(DATA))
    source, options = {
        "strings": (in_pieces(TEXT), {"format": "auto", "document": "doc.json"}),
        "base64": (packed, {"format": "json"}),
        "bytes": (DATA, {"piece_bytes": 5000, "document": "doc.json"}),
        "path": (tmp_path / "a.json.gz", {"piece_bytes": 5000, "document": "doc"}),
        "stream": (in_pieces(DATA), {"piece_bytes": 5000, "format": "json"}),
        "utf-16": (
            TEXT.encode("utf-16-le"),
            {"piece_bytes": 4999, "format": "json", "encoding": "utf-16le"},
        ),
    }[kind]
    receipt = await client.upload(source, q="5999", **options)
    assert receipt["ranking"]["hits"][0]["location"]["pointer"] == "/rows"
    if kind in ("base64", "bytes", "path"):
        assert receipt["chunks"] == -(-len(DATA) // 5000)
    if kind != "utf-16":
        await assert_same_as_whole(client, receipt["document"])


async def test_an_empty_file_in_pieces_is_complete(client):
    receipt = await client.upload(b"", piece_bytes=10)
    assert (receipt["state"], receipt["bytes"], receipt["passages"]) == ("complete", 0, 0)


async def test_a_quiet_stream_is_stored_before_a_piece_is_full(api, client):
    async def source():
        yield b"disk full\n"
        await api.until(bytes=10)

    receipt = await client.upload(source(), session="s", document="doc", piece_bytes=2**20)
    assert receipt["state"] == "complete"


@pytest.mark.parametrize("fault", FAULTS)
async def test_broken_connection_is_invisible(api, client, fault):
    await client.upload(b'{"a": "the version before"}', document="a.json")
    async with relay_to(api.url, *FAULTS[fault]) as relay, Client(relay.url) as unlucky:
        await unlucky.upload(DATA, document="a.json", piece_bytes=4000)
    assert not relay.faults
    await assert_same_as_whole(client, "a.json")


async def assert_resumes_after_a_kill(server, url, http, is_after_last_piece):
    """The server is killed once it has stored half of the pieces, or all of them."""
    data, api = export(100_000).encode(), Api(server.url, http)
    middle = len(data) // 2
    stored_bytes, is_back = len(data) if is_after_last_piece else middle, asyncio.Event()

    async def source():
        yield data[:middle]
        if not is_after_last_piece:
            await is_back.wait()
        yield data[middle:]

    async def is_stored():
        reply = await api.get("a.json", "default")
        return reply.status == 200 and reply.ok["bytes"] == stored_bytes

    async with Client(url, retry_s=60) as client:
        upload = asyncio.create_task(client.upload(source(), document="a.json", piece_bytes=2**16))
        await eventually(is_stored)
        server.kill()
        await asyncio.to_thread(server.start)
        is_back.set()
        receipt = await upload
        assert receipt["state"] == "complete"
        assert await api.metric("bytes_in_total") < 1.4 * (len(data) - stored_bytes) + 100_000
        await assert_same_as_whole(client, "a.json", data)


@pytest.mark.parametrize("is_after_last_piece", [False, True])
async def test_a_kill_costs_only_the_pieces_that_were_not_stored(spawn, http, is_after_last_piece):
    server = spawn()
    await assert_resumes_after_a_kill(server, server.url, http, is_after_last_piece)


async def test_a_full_spool_and_a_bad_file_are_errors_that_leave_the_old_version(serve):
    api = await serve(limits={"max_spool_bytes": 50_000})
    async with Client(api.url) as client:
        await client.upload(b'{"a": "kept"}', document="a.json")
        bad = await failure_of(client.upload(['{"a": ', "]"], document="a.json", format="auto"))
        full = await failure_of(client.upload(DATA, document="a.json", piece_bytes=4000))
        assert (bad.code, full.code) == ("bad_document", "spool_full")
        assert "50000 bytes" in full.message
        assert "kept" in (await client.read_document("a.json"))["text"]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (b"text", {"piece_bytes": 10, "append": True}),
        (b"text", {"piece_bytes": 0}),
        (b"text", {"piece_bytes": 1e6}),
        (["text"], {"piece_bytes": 10}),
        (["text"], {"format": "text", "append": True}),
        (["text"], {"errors": "replace"}),
    ],
)
async def test_options_that_cannot_apply_are_refused(client, source, options):
    assert (await failure_of(client.upload(source, **options))).code == "bad_parameter"
    assert (await client.list_sessions())["sessions"] == []
