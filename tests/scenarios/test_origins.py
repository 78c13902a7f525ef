"""What a client says of where a file came from."""

from dataclasses import replace

import pytest

from ctxstream.engine.documents.receipts import receipt_of
from ctxstream.model.document import PARSER_VERSION, Address, Document, Version
from ctxstream.model.file import MAX_ORIGIN_BYTES
from tests.api_calls import chunk, document_path

ORIGIN = '{"path": "a b/ü&=\\n"}\0'


async def test_an_origin_stays_with_its_version_through_a_restart(serving):
    longest = "é" * (MAX_ORIGIN_BYTES // 2)
    async with serving() as api:
        assert (await api.store("disk", "a", origin=ORIGIN))["origin"] == ORIGIN
        await api.store("disk", "b", origin=longest)
        await api.store("disk", "c", origin=ORIGIN)
        await api.store("disk", "c")
    async with serving() as api:
        listing = (await api.request("GET", "/v1/sessions/s/documents")).ok["documents"]
        assert [each.get("origin") for each in listing] == [ORIGIN, longest, None]


@pytest.mark.one_store
async def test_a_backup_has_it(serving, tmp_path):
    async with serving() as api:
        await api.store("disk", origin=ORIGIN)
        (tmp_path / "copy.db").write_bytes((await api.request("POST", "/v1/admin/backup")).ok)
    async with serving(store={"db": str(tmp_path / "copy.db")}) as api:
        assert (await api.get()).ok["origin"] == ORIGIN


async def test_a_staged_version_has_its_own_and_keeps_it_when_resumed(api):
    await api.store("[1]", "a.json", origin="old")
    async with api.open_put("a.json", origin="new", live=True) as upload:
        await upload.send(b'["' + b"disk " * 200)
        await upload.events.next("ack")
        receipt = (await api.get("a.json")).ok
        assert (receipt["origin"], receipt["pending"]["origin"]) == ("old", "new")
        assert (await api.patch(0, b'["disk"]', "a.json")).ok["origin"] == "new"


async def test_the_first_piece_settles_it(api):
    await api.post([chunk(0, "disk ")], format="text", origin=ORIGIN)
    assert (await api.post([chunk(1, "x")], origin="other")).error == (409, "origin_mismatch")
    assert (await api.post([chunk(1, "is ")], origin=ORIGIN)).status == 200
    assert (await api.post([chunk(2, "full", is_last=True)])).ok["origin"] == ORIGIN


async def test_a_change_in_place_drops_it(api):
    await api.store("disk\n", "a.log", origin=ORIGIN)
    assert "origin" not in await api.store("full\n", "a.log", append=True)
    frame = {"id": "1:1", "name": "Footer", "type": "FRAME"}
    design = {"document": {"id": "0:0", "name": "D", "type": "DOCUMENT", "children": [frame]}}
    stored = await api.request("PUT", document_path("a.json"), json=design, origin=ORIGIN)
    assert stored.ok["origin"] == ORIGIN
    assert "origin" not in (await api.put_node("1:1", frame | {"name": "Header"}, "a.json")).ok


@pytest.mark.one_store
async def test_it_is_refused_where_it_cannot_be_kept(api):
    replies = [
        await api.put("disk", origin="x" * (MAX_ORIGIN_BYTES + 1)),
        await api.post([chunk(0, "disk")], format="text", origin="é" * MAX_ORIGIN_BYTES),
        await api.put("disk", origin="o", append=True),
        await api.post([chunk(0, "disk")], origin="o"),
    ]
    for reply in replies:
        assert reply.error == (400, "bad_parameter")
        assert "origin" in reply.body["error"]["message"]
    assert (await api.get()).status == 404


def test_only_a_file_with_an_origin_that_an_older_parser_read_is_to_be_sent_again():
    def codes(version):
        receipt = receipt_of(Document(Address("s", "a"), version))
        return [note["code"] for note in receipt.get("notes", ())]

    old = Version(1, "1", "complete", origin="o", parser_version=PARSER_VERSION - 1)
    assert codes(old) == ["upload_again"]
    assert codes(replace(old, origin=None)) == []
    assert codes(replace(old, parser_version=PARSER_VERSION)) == []
