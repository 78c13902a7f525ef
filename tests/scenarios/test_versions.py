"""Replacing, appending, resuming and deleting."""

import asyncio

import pytest

from tests.api_calls import chunk, document_path, lines

LOG = "".join(f"line {n} says word{n} in the déjà vu log\r\n" for n in range(1, 3001)).encode()


async def all_text(api, document="doc"):
    """Every passage of a document, in order, with its location."""
    found, cursor = [], {}
    while True:
        page = await api.search(order="newest", document=document, k=1000, **cursor)
        found += page["hits"]
        if not page["next_cursor"]:
            break
        cursor = {"cursor": page["next_cursor"]}
    passages = []
    for hit in found[::-1][::100]:
        path = f"/v1/sessions/s/passages/{hit['passage_id']}"
        passages += (await api.request("GET", path, after=99)).ok["passages"]
    return passages


async def test_a_replacement_stays_out_of_sight_until_it_is_whole(api):
    old = (await api.put("old walrus\n")).ok
    async with api.open_put(live=True) as upload:
        await upload.send(b"new walrus\n")
        ack = await upload.events.next("ack", passages=1)

        standing = (await api.get()).ok
        assert (standing["generation"], standing["state"]) == (old["generation"], "complete")
        assert standing["pending"]["generation"] == ack["generation"] != old["generation"]
        assert await api.snippets("walrus") == ["old walrus"]
        assert (await api.search("walrus"))["complete"] is True

        await upload.end()
        await upload.events.next("receipt", state="complete")
    assert await api.snippets("walrus") == ["new walrus"]
    assert (await api.get()).ok["pending"] is None


async def test_a_failed_replacement_leaves_the_old_version(api):
    await api.put('{"a": "old walrus"}', "a.json")

    assert (await api.put('{"a": ["new walrus", ', "a.json")).error == (422, "bad_document")
    assert await api.snippets("walrus") == ["a: old walrus"]
    assert (await api.get("a.json")).ok["pending"]["state"] == "partial"


async def test_staged_chunks_survive_a_restart_and_then_swap_in(serving):
    async with serving() as api:
        await api.fill(["old walrus"])
        staged = (await api.post([chunk(0, "new walrus")], replace=True)).ok
    async with serving() as api:
        assert await api.snippets("walrus") == ["old walrus"]
        await api.post([chunk(1, "end", is_last=True)], generation=staged["generation"])
        assert await api.snippets("walrus") == ["new walrus"]


async def test_a_version_that_replaces_an_unfinished_one_shows_at_once(api):
    await api.post([chunk(0, "old walrus")])
    await api.post([chunk(0, "new walrus")], replace=True)

    assert await api.snippets("walrus") == ["new walrus"]
    assert (await api.search("walrus"))["passages"] == 1


async def test_a_late_retry_neither_joins_a_newer_version_nor_revives_a_deleted_one(api):
    late = {"generation": (await api.post([chunk(0, "a")])).ok["generation"]}
    newer = (await api.post([chunk(0, "b")], replace=True)).ok
    assert (await api.post([chunk(1, "late")], **late)).error == (409, "stale_generation")

    await api.delete()
    retry = await api.post([chunk(1, "late")], generation=newer["generation"], replace=True)
    assert retry.error == (409, "stale_generation")
    assert (await api.get()).status == 404


@pytest.mark.parametrize("has_written", [True, False])
async def test_the_newest_put_wins(api, has_written):
    async with api.open_put() as older:
        await api.until_metric("uploads", 1)
        if has_written:
            await older.send(b"older walrus\n")
            await api.until(passages=1)
        await api.put("newer walrus\n")

        assert (await older.reply()).error == (409, "superseded")
    assert await api.snippets("walrus") == ["newer walrus"]
    assert (await api.get()).ok["state"] == "complete"


async def test_chunks_and_files_do_not_mix(api):
    await api.put("text", "file")
    await api.post([chunk(0, "a")], "chunks")

    assert (await api.post([chunk(0, "a")], "file")).error == (409, "kind_mismatch")
    assert (await api.put("more", "chunks", append=True)).error == (409, "kind_mismatch")
    assert (await api.patch(0, b"more", "chunks")).error == (409, "kind_mismatch")


async def test_an_append_goes_on_counting_lines(api):
    first = (await api.put("one\ntwo\n", append=True)).ok
    second = (await api.put("three\n".encode("utf-16"), append=True)).ok
    await api.put("four walrus\n", append=True)

    assert (second["generation"], second["state"]) == (first["generation"], "complete")
    assert (await api.search("walrus"))["hits"][0]["location"] == {"line": 4, "end_line": 4}
    assert (await api.search("one three"))["matches"] == 2


async def test_a_refused_append_leaves_the_document_complete(api):
    await api.put("one\n")
    await api.put("# Title\n", "a.md")

    assert (await api.put(b"%PDF-1.7\n\0\1\2" * 200, append=True)).status == 415
    assert (await api.put("more", "a.md", append=True)).error == (409, "kind_mismatch")
    assert (await api.get()).ok["state"] == "complete"


@pytest.mark.parametrize(
    ("name", "data", "resumes_midway"),
    [
        ("a.log", LOG, True),
        ("a.log", b"\xef\xbb\xbf" + LOG, True),
        ("a.log", LOG.replace(b"\r\n", b" "), True),
        ("a.jsonl", b"".join(b'{"n": "word%d"}\n' % n for n in range(6000)), True),
        ("a.log", LOG.decode().encode("utf-16"), False),
        ("a.md", LOG, False),
    ],
    ids=["text", "byte order mark", "one line", "jsonl", "utf-16", "markdown"],
)
async def test_a_resumed_file_has_the_same_text_once(api, name, data, resumes_midway):
    await api.put(data, f"whole-{name}")
    async with api.open_put(name) as upload:
        await upload.send(data[:70_001])
        upload.drop()
    broken = await api.until(name, state="partial", reason="disconnect")
    offset = broken["resume_offset"]

    assert (offset > 0) == resumes_midway
    assert (await api.patch(offset + 1, b"x", name)).error == (409, "wrong_offset")
    receipt = (await api.patch(offset, data[offset:], name)).ok

    resumed, whole = await all_text(api, name), await all_text(api, f"whole-{name}")
    assert (receipt["state"], receipt["bytes"]) == ("complete", len(data))
    assert receipt["generation"] == broken["generation"]
    assert (
        " ".join(p["content"] for p in resumed).split()
        == " ".join(p["content"] for p in whole).split()
    )
    assert resumed[-1]["location"]["end_line"] == whole[-1]["location"]["end_line"]
    assert (await api.patch(len(data), b"", name)).error == (409, "nothing_to_resume")


@pytest.mark.parametrize("path", [document_path(), "/v1/sessions/s"])
async def test_a_delete_aborts_uploads_and_leaves_nothing(api, path):
    async with api.open_chunks() as upload:
        await upload.send(lines([chunk(0, "walrus")]))
        await api.until(chunks=1)

        assert (await api.request("DELETE", path)).status == 204
        assert (await upload.reply()).error == (409, "stale_generation")
    assert (await api.get()).status == 404
    assert (await api.request("DELETE", path)).status == 404


async def test_a_name_that_is_used_again_starts_clean(api):
    await api.fill(["old walrus"])
    old = (await api.search("walrus"))["hits"][0]["passage_id"]
    await api.request("DELETE", "/v1/sessions/s")
    await api.fill(["new walrus"])

    assert await api.snippets("walrus") == ["new walrus"]
    assert (await api.request("GET", f"/v1/sessions/s/passages/{old}")).status == 404


async def test_appends_take_turns(api):
    bodies = [f"writer{n} was here\n" * 5000 for n in range(6)]

    replies = await asyncio.gather(*(api.put(body, append=True) for body in bodies))

    assert [reply.status for reply in replies] == [200] * 6
    assert "".join(p["content"] for p in await all_text(api)).count("was here") == 30_000


async def test_an_append_cannot_pass_a_broken_file_off_as_whole(api):
    for name, options in (("broken", {}), ("tailed", {"append": True})):
        async with api.open_put(name, **options) as upload:
            await upload.send(b"first\n")
            upload.drop()
        await api.until(name, state="partial")

    assert (await api.put("more\n", "broken", append=True)).error == (409, "unfinished_upload")
    assert (await api.put("more\n", "tailed", append=True)).ok["state"] == "complete"


async def test_a_request_with_no_good_chunk_disturbs_nothing(api):
    await api.post([chunk(0, "walrus")])

    assert (await api.post(b"not json", replace=True)).error == (422, "bad_json")
    async with api.websocket(replace=True), api.websocket("unused"):
        pass

    assert await api.snippets("walrus") == ["walrus"]
    assert (await api.get("unused")).status == 404


async def test_a_first_chunk_that_is_still_analysed_does_not_outlive_a_delete(api):
    await api.post([chunk(0, "a")])
    data = lines([chunk(1, " ".join(f"word{n}" for n in range(200_000)))])
    async with api.open_chunks() as upload:
        await upload.send(data)
        await api.until_metric("bytes_in_total", len(data) + len(lines([chunk(0, "a")])))
        await api.delete()
        assert (await upload.reply()).status == 409

    assert (await api.get()).status == 404


async def test_a_delete_with_a_generation_removes_no_other_version(api):
    def delete(receipt):
        return api.request("DELETE", document_path(), generation=receipt["generation"])

    first = await api.fill(["old"])
    async with api.websocket(replace=True) as (socket, events):
        await socket.send_json(chunk(0, "new"))
        second = await events.next("ack")
        refusals = [(await delete(each)).error for each in (first, second)]
        await socket.send_json({"chunk_id": 1, "is_last": True})
        await events.next("receipt", state="complete")

    assert [*refusals, (await delete(first)).error] == [(409, "stale_generation")] * 3
    assert (await delete(second)).status == 204
    assert (await api.get()).status == 404
