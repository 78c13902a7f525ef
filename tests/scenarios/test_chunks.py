"""Chunks: order, repeats, bad lines, and when a document is whole."""

import gzip
import json

import pytest

from tests.api_calls import chunk, ids, lines, numbered

JSON = {"Content-Type": "application/json"}


async def test_receipt_describes_the_document_and_the_request(api):
    receipt = await api.fill(["disk full", "all fine", "disk ok"], q="full")

    assert ids(receipt.pop("ranking")) == [0]
    assert receipt.pop("generation")
    assert receipt == {
        "format": None,
        "session": "s",
        "document": "doc",
        "state": "complete",
        "reason": "is_last",
        "chunks": 3,
        "passages": 3,
        "bytes": 24,
        "missing": [],
        "next_chunk_id": 3,
        "resume_offset": 0,
        "pending": None,
        "accepted": 3,
        "duplicates": 0,
        "rejected": [],
    }


async def test_document_is_complete_only_once_its_gaps_are_filled(api):
    first = (await api.post([chunk(5, "f", is_last=True), chunk(1, "b")])).ok
    assert (first["state"], first["missing"], first["next_chunk_id"]) == (
        "open",
        [[0, 0], [2, 4]],
        0,
    )

    rest = (await api.post([chunk(n, "x") for n in (3, 0, 4, 2)])).ok
    assert (rest["state"], rest["missing"], rest["chunks"]) == ("complete", [], 6)


async def test_a_repeat_is_counted_and_harmless_however_it_is_spelled(api):
    await api.post([chunk(0, "walrus", meta={"a": 1, "b": 2}, is_last=True)])
    same = {"b": 2, "weight": 1, "role": None, "content": "walrus", "chunk_id": 0, "a": 1}

    receipt = (await api.post([same, same])).ok

    assert (receipt["accepted"], receipt["duplicates"], receipt["state"]) == (0, 2, "complete")
    assert (await api.search("walrus"))["matches"] == 1


async def test_a_conflict_keeps_the_first_data_and_the_other_lines(api):
    await api.post([chunk(0, "first")])
    reply = await api.post([chunk(0, "second"), chunk(1, "other"), chunk(1, "third")])

    assert reply.error == (422, "chunk_conflict")
    assert [each["line"] for each in reply.body["rejected"]] == [1, 3]
    assert sorted(await api.snippets("first second other third")) == ["first", "other"]


@pytest.mark.parametrize("resend", [chunk(1, "b", is_last=True), {"chunk_id": 1, "is_last": True}])
async def test_a_resend_may_add_is_last_and_cannot_take_it_away(api, resend):
    await api.post([chunk(0, "a"), chunk(1, "b")])

    assert (await api.post([resend])).ok["state"] == "complete"
    assert (await api.post([chunk(1, "b", is_last=False)])).ok["state"] == "complete"


async def test_a_bare_end_marker_takes_an_id_and_makes_no_passage(api):
    receipt = (await api.post([chunk(0, "a"), {"chunk_id": 1, "is_last": True}])).ok

    assert (receipt["state"], receipt["chunks"], receipt["passages"]) == ("complete", 2, 1)


@pytest.mark.parametrize(
    "chunks",
    [
        [chunk(1, "a", is_last=True), chunk(2, "b")],
        [chunk(2, "a"), chunk(1, "b", is_last=True)],
        [chunk(2, "a", is_last=True), chunk(3, "b", is_last=True)],
    ],
)
async def test_nothing_goes_beyond_the_last_chunk(api, chunks):
    reply = await api.post(chunks)

    assert reply.error == (422, "beyond_last")
    assert reply.body["accepted"] == 1


async def test_a_client_may_count_from_one(api):
    await api.post([chunk(1, "a")], first_chunk_id=1)

    assert (await api.post([chunk(0, "z")])).error == (422, "bad_chunk")
    assert (await api.post([], first_chunk_id=0)).error == (409, "first_chunk_id_mismatch")
    assert (await api.post([chunk(2, "b", is_last=True)])).ok["state"] == "complete"


@pytest.mark.parametrize(
    ("line", "code", "names"),
    [
        (b'{"chunk_id": 7, "content": "cut', "bad_json", "not valid JSON"),
        (b'{"chunk_id": "7", "content": "x"}', "bad_chunk", 'chunk_id "7", a string'),
        (b'{"chunk_id": true, "content": "x"}', "bad_chunk", "chunk_id true"),
        (b'{"chunk_id": -1, "content": "x"}', "bad_chunk", "chunk_id -1"),
        (b'{"chunk_id": 18446744073709551616, "content": "x"}', "bad_chunk", "whole number"),
        (b'{"chunk_id": 9223372036854775808, "content": "x"}', "bad_chunk", "whole number"),
        (b'{"content": "x"}', "bad_chunk", "no chunk_id"),
        (b'{"chunk_id": 7}', "bad_chunk", "no content"),
        (b'{"chunk_id": 7, "content": 5}', "bad_chunk", "content 5"),
        (b'{"chunk_id": 7, "content": "x", "weight": 0}', "bad_chunk", "weight 0"),
        (b'{"chunk_id": 7, "content": "x", "role": "robot"}', "bad_chunk", "robot"),
        (b'{"chunk_id": 7, "content": "x", "is_last": "yes"}', "bad_chunk", "is_last"),
        (b'{"chunk_id": 7, "content": "\xff"}', "bad_encoding", "UTF-8"),
        (b"[1]", "bad_chunk", "JSON object"),
    ],
)
@pytest.mark.one_store
async def test_a_bad_line_is_named_and_costs_no_other(api, line, code, names):
    reply = await api.post(lines([chunk(0, "a")]) + line + b"\n" + lines([chunk(1, "b")]))

    assert reply.error == (422, code)
    assert reply.body["accepted"] == 2
    [rejection] = reply.body["rejected"]
    assert rejection["line"] == 2
    assert names in rejection["message"]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (lines([chunk(7, "x" * 300_000)]), "chunk_too_large"),
        (b'{"chunk_id":7,"content":"","a":' + b"[" * 300 + b"]" * 300 + b"}\n", "too_deep"),
        (b'{"chunk_id":7,"content":"","a":' + b"[" * 2000 + b"]" * 2000 + b"}\n", "too_deep"),
    ],
    ids=["size", "depth", "great depth"],
)
@pytest.mark.one_store
async def test_a_chunk_past_a_limit_costs_no_other(serve, line, code):
    api = await serve(limits={"max_chunk_bytes": 5000})

    reply = await api.post(lines([chunk(0, "a")]) + line + lines([chunk(1, "b")]))

    assert reply.error == (413, code)
    assert reply.body["accepted"] == 2


async def test_only_the_first_hundred_bad_lines_are_listed(api):
    reply = await api.post(b"nonsense\n" * 150)

    assert [each["line"] for each in reply.body["rejected"]] == list(range(1, 101))
    assert "150 lines" in reply.body["error"]["message"]


async def test_lines_as_real_clients_send_them(api):
    body = (
        b'\xef\xbb\xbf{"chunk_id": 0, "content": "half \\ud83d whole \\ud83d\\ude00 \\\\ud83d"}\r\n'
        b"\r\n  \n"
        b'{"chunk_id": 1, "content": "id", "trace": 98765432109876543210, "is_last": true}'
    )

    assert (await api.post(body)).ok["state"] == "complete"
    assert await api.snippets("half") == ["half \ufffd whole \U0001f600 \\ud83d"]
    assert (await api.search("id"))["hits"][0]["meta"] == {"trace": "98765432109876543210"}


async def test_a_long_chunk_is_split_and_keeps_its_lines(api):
    content = "".join(f"filler line {n} of a long file\n" for n in range(70_000)) + "the walrus"
    receipt = await api.fill([{"content": content, "line_number": 11, "file_path": "a.txt"}])

    [hit] = (await api.search("walrus"))["hits"]
    assert receipt["chunks"] == 1 < receipt["passages"]
    assert (hit["chunk_id"], hit["title"], hit["location"]["end_line"]) == (0, "a.txt", 70_011)


@pytest.mark.parametrize(
    "layout",
    [
        lambda chunks: json.dumps(chunks, indent=2),
        lambda chunks: "".join(map(json.dumps, chunks)),
        lambda chunks: "\ufeff" + "\r\n".join(json.dumps(each, indent=1) for each in chunks),
    ],
    ids=["array", "back to back", "indented"],
)
@pytest.mark.one_store
async def test_json_may_come_in_any_layout(api, layout):
    body = layout(numbered(['a "}" \\', "[b"])).encode()

    assert (await api.post(body, headers=JSON)).ok["state"] == "complete"
    assert await api.snippets("b") == ["[b"]


@pytest.mark.parametrize("fault", [b"{oops}", b"oops", b'{"chunk_id": 1, "content": "cut'])
@pytest.mark.one_store
async def test_a_syntax_error_ends_a_json_body(api, fault):
    reply = await api.post(lines([chunk(0, "a")]) + fault + lines([chunk(2, "c")]), headers=JSON)

    assert reply.error == (422, "bad_json")
    assert (reply.body["chunks"], reply.body["rejected"][0]["line"]) == (1, 2)


async def test_a_truncated_compressed_body_is_an_error(api):
    body = gzip.compress(lines([chunk(n, f"text {n}") for n in range(500)]))

    reply = await api.post(body[:-200], headers={"Content-Encoding": "gzip"})

    assert reply.error == (422, "bad_document")
    assert (await api.get()).ok["state"] == "partial"


async def test_finish_ends_a_document_but_not_over_a_gap(api):
    await api.post([chunk(0, "a"), chunk(1, "b")])
    assert (await api.finish(last_chunk_id=0)).error == (422, "beyond_last")

    gap = (await api.finish(last_chunk_id=2)).ok
    assert (gap["state"], gap["reason"], gap["missing"]) == ("partial", "finish", [[2, 2]])
    assert (await api.post([chunk(2, "c")])).ok["state"] == "complete"

    await api.post([chunk(0, "a")], "other")
    whole = (await api.finish("other")).ok
    assert (whole["state"], whole["reason"]) == ("complete", "finish")


async def test_finish_is_refused_for_a_file_and_during_an_upload(api):
    await api.put("text", "file")
    assert (await api.finish("file")).error == (409, "kind_mismatch")
    assert (await api.finish("nothing")).error == (404, "unknown_document")
    async with api.open_chunks(live=True) as upload:
        await upload.send(lines([chunk(0, "a")]))
        await upload.events.next("ack")
        assert (await api.finish()).error == (409, "upload_in_progress")


async def test_gaps_are_bounded(serve):
    api = await serve(limits={"max_gaps": 3})

    reply = await api.post([chunk(n, "x") for n in (0, 2, 4, 6, 8, 1, 8)])

    assert reply.error == (422, "too_many_gaps")
    assert reply.body["missing"] == [[3, 3], [5, 5], [7, 7]]


@pytest.mark.one_store
async def test_a_long_chunk_keeps_its_data_uri(api):
    content = "data:image/png;base64," + "QUJD" * 5000

    await api.fill([content])

    assert "".join(await api.parts()).replace("\n", "") == content
