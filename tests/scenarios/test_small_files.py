"""Many small files in one request."""

import asyncio
import gzip
import hashlib
import io
import threading
import zipfile
from base64 import b64encode

import orjson
import pytest

from ctxstream.engine.ingest import small_files
from ctxstream.model.file import MAX_SMALL_FILE_BYTES, MAX_SMALL_FILES, MAX_SMALL_FILES_BYTES
from ctxstream.request.small_files import MAX_BODY_BYTES
from tests.api_calls import eventually

PATH = "/v1/sessions/s/files"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(600)
LOG = b"".join(b"line %d of the log\n" % n for n in range(900))


def file(name, data, **fields):
    data = data.encode() if isinstance(data, str) else data
    return {"document": name, "content_base64": b64encode(data).decode(), **fields}


async def post(api, *files, **params):
    return await api.request("POST", PATH, json={"files": files}, **params)


async def send(api, *files, **params):
    return (await post(api, *files, **params)).ok["files"]


def results(outcomes):
    return [
        (each["status"], each["error"]["code"]) if "error" in each else each["state"]
        for each in outcomes
    ]


def zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("inner.txt", text)
    return packed.getvalue()


def comparable(receipt):
    return {**receipt, "session": None, "generation": None}


@pytest.fixture
def held(monkeypatch):
    """Holds up the first reading of small files, until `release` is set."""
    read_all, has_begun, release = small_files.read_all, threading.Event(), threading.Event()

    def read_when_released(*arguments):
        if not has_begun.is_set():
            has_begun.set()
            release.wait(60)
        return read_all(*arguments)

    monkeypatch.setattr(small_files, "read_all", read_when_released)

    async def hold(api, *files):
        async def probe():
            return has_begun.is_set()

        sending = asyncio.create_task(send(api, *files))
        await eventually(probe)

        async def let_go():
            release.set()
            return results(await sending)

        return let_go

    yield hold
    release.set()


FILES = {
    "a.py": b"import os\n\n\nclass Disk:\n    def full(self):\n        return os.sep\n",
    "bom.md": b"\xef\xbb\xbf# Disks\r\n\r\nfull again\r\n",
    "wide.txt": "a wide disk\n".encode("utf-16"),
    "app.log": LOG,
    "t.csv": b"name,size\ndisk,7\n",
    "tree.json": b'{"disk": {"state": "full"}}',
    "page": b"<?xml version='1.0'?><a>disk</a>",
    "text.pdf": b"only the text of a disk's manual\n",
    "empty.txt": b"",
    "empty.py": b"",
    "nul\0 and 名.txt": b"odd disk",
    "a.zip": zipped("packed disk"),
    "a.log.gz": gzip.compress(b"squeezed disk\n"),
    "broken.zip": b"PK\x03\x04" + bytes(50),
    "a.png": PNG,
    "late.log": LOG + b"caf\xe9\n",
    "late.json": b'["' + b"disk " * 4000 + b'", oops]',
}


async def test_each_file_has_the_outcome_of_a_put(api):
    outcomes = await send(api, *(file(*each, origin="o") for each in FILES.items()))
    for (name, data), outcome in zip(FILES.items(), outcomes, strict=True):
        put = await api.put(data, name, "other", origin="o")
        if put.status == 200:
            assert comparable(outcome) == comparable(put.body)
            assert outcome == (await api.get(name)).ok
        else:
            assert outcome == {"status": put.status, **put.body}
    assert len([each for each in outcomes if "error" in each]) == 4

    async def all_of(session):
        listing = await api.request("GET", f"/v1/sessions/{session}/documents")
        hits = await api.all_hits("disk line", session, k=100, snippet_chars=8192)
        found = [(h["document"], h["snippet"], h["title"], str(h["location"])) for h in hits]
        return list(map(comparable, listing.ok["documents"])), sorted(found)

    assert await all_of("s") == await all_of("other")
    assert await api.problems() == []


async def test_a_refused_file_leaves_its_earlier_version_and_the_others_alone(serve):
    api = await serve(limits={"max_document_bytes": 1000})
    [before] = await send(api, file("a", "old text", origin="first"))
    refused = {
        (415, "binary_file"): file("a", PNG),
        (422, "bad_encoding"): file("a", b"caf\xe9"),
        (413, "document_too_large"): file("a", "x" * 1001),
        (413, "file_too_large"): file("a", "x" * (MAX_SMALL_FILE_BYTES + 1)),
        (400, "bad_name"): file("..", "new text"),
        (400, "bad_parameter"): file("a", "new text", format="cobol"),
    }
    outcomes = await send(api, *refused.values(), file("b", "other text"))
    assert results(outcomes) == [*refused, "complete"]
    assert (await api.get("a")).ok == before
    assert sorted(await api.snippets("text")) == ["old text", "other text"]


async def test_of_files_with_one_name_the_last_that_is_accepted_stays(api):
    files = [file("a", "text one"), file("a", zipped("text two")), file("a", "text three")]
    for _ in range(2):  # it is safe to send again
        outcomes = await send(api, *files, file("a", PNG))
        assert results(outcomes) == ["complete"] * 3 + [(415, "binary_file")]
        assert (await api.get("a")).ok == outcomes[2]
        assert await api.snippets("text") == ["text three"]


async def test_options_are_for_all_files_and_a_files_format_comes_first(api):
    files = [file("a", b"# caf\xe9"), file("b", b"# caf\xe9", format="text")]
    outcomes = await send(api, *files, format="markdown", encoding="latin1")
    assert [each["format"] for each in outcomes] == ["markdown", "text"]
    assert (await api.search("café"))["matches"] == 2
    assert results(await send(api, *files, errors="replace")) == ["complete"] * 2
    assert (await post(api, *files, encoding="klingon")).status == 400
    assert (await post(api, *files, mode="narrow")).error == (400, "bad_mode")


async def test_a_file_replaces_staged_and_unfinished_versions_and_ends_their_uploads(api):
    await api.store("old text", "staged")
    async with api.open_put("staged", live=True) as one, api.open_put("new", live=True) as two:
        for upload in (one, two):
            await upload.send(LOG)
            await upload.events.next("ack")
        outcomes = await send(api, file("staged", "fresh text"), file("new", "fresh text"))
        for upload in (one, two):
            assert (await upload.events.next("error"))["error"]["code"] == "superseded"
    assert [(await api.get(name)).ok for name in ("staged", "new")] == outcomes
    assert await api.snippets("text line") == ["fresh text"] * 2
    assert await api.problems() == []


async def test_a_file_on_its_way_gives_way_to_a_newer_upload_and_to_a_deletion(api, held):
    await api.store("old text", "gone")
    files = [file(name, "slow text") for name in ("put", "again", "gone", "alone")]
    let_go = await held(api, *files, file("packed", zipped("slow text")))
    await api.store("quick text", "put")
    filler = file("filler", "x " * 100_000)  # a request of few bytes would wait for the held thread
    await send(api, filler, file("again", "quick text"), file("packed", "quick text"))
    await api.delete("gone")
    superseded = (409, "superseded")
    expected = [superseded, superseded, (409, "stale_generation"), "complete", superseded]
    assert await let_go() == expected
    assert sorted(await api.snippets("text")) == ["quick text"] * 3 + ["slow text"]


@pytest.mark.one_store
async def test_a_file_that_needs_a_worker_does_not_end_a_newer_upload(api, held):
    let_go = await held(api, file("doc", zipped("slow text")))
    async with api.open_put() as newer:
        await api.until_metric("uploads", 2)
        assert await let_go() == ["complete"]
        await newer.send(b"newer text")
        await newer.end()
        assert (await newer.reply()).status == 200
    assert await api.snippets("text") == ["newer text"]


async def test_files_on_their_way_do_not_bring_back_a_deleted_session(api, held):
    await api.store("old text")
    let_go = await held(api, file("a", "text"))
    await api.request("DELETE", "/v1/sessions/s")
    assert await let_go() == [(409, "stale_generation")]
    assert (await api.request("GET", "/v1/sessions/s")).status == 404


async def test_a_watch_gets_a_final_ranking_and_then_the_receipts(api):
    async with api.watch("disk") as events:
        await events.next("ranking")
        await send(api, *(file(f"f{n}", f"disk {n}") for n in range(40)))
        names = {(await events.next("receipt"))["document"] for _ in range(40)}
        assert names == {f"f{n}" for n in range(40)}
        last = [event for event in events.seen if event["event"] == "ranking"][-1]
        assert (last["final"], last["matches"]) == (True, 40)
        await send(api, file("f1", "nothing"), file("f2", "nothing"))
        await events.next("ranking", final=True, matches=38)


async def test_a_quota_refuses_only_the_files_that_do_not_fit(serve):
    api = await serve(limits={"max_session_bytes": 100})
    outcomes = await send(api, file("a", "a" * 60), file("b", "b" * 60), file("c", "c" * 40))
    assert results(outcomes) == ["complete", (413, "session_too_large"), "complete"]


async def test_a_full_request_takes_few_commits_and_is_listed_and_found_by_glob(api):
    names = [f"d{n % 10}/f{n}.txt" for n in range(MAX_SMALL_FILES)]
    outcomes = await send(api, *(file(name, f"disk {name}", origin=name) for name in names))
    assert [each["origin"] for each in outcomes] == names
    assert await api.metric("commit_seconds_count") < 20
    listing = (await api.request("GET", "/v1/sessions/s/documents", limit=1000)).ok
    assert listing["documents"] == sorted(outcomes, key=lambda each: each["document"])
    assert (await api.search("disk", document=["d3/*", "*f14.t*", names[0]]))["matches"] == 102
    assert await api.problems() == []


@pytest.mark.one_store
async def test_metrics_count_each_file_once(api):
    files = {"a": b"disk", "b.zip": zipped("disk"), "c": PNG}
    await send(api, *(file(*each) for each in files.items()))
    assert await api.metric("bytes_in_total") == sum(map(len, files.values()))
    assert await api.metric("passages_in_total") == 2
    assert await api.metric('errors_total{code="binary_file"}') == 1
    await api.until_metric('finalizations_total{reason="end_of_body"}', 2)
    assert (await api.metric("uploads"), await api.metric("held_bytes")) == (0, 0)


GOOD = orjson.dumps({"files": [{"document": "a", "content": "disk"}]})


def with_second(fields):
    return orjson.dumps({"files": [file("a", "disk"), fields]})


@pytest.mark.one_store
async def test_a_body_that_is_malformed_or_too_large_stores_nothing(api):
    large = [file(f"f{n}", bytes(MAX_SMALL_FILES_BYTES // 8 - 9)) for n in range(9)]
    cases = [
        (GOOD[:-2], 400, "EOF"),
        (b"", 400, "EOF"),
        (b"[]", 400, "The body"),
        (with_second({"content": "x"}), 400, "files.1.document"),
        (with_second({"document": "b"}), 400, "files.1: Give content"),
        (with_second(file("b", "x", content="x")), 400, "files.1: Give content"),
        (with_second({"document": "b", "content_base64": "é!"}), 400, "files.1.content_base64"),
        (with_second(file("b", "x", append=True)), 400, "files.1.append"),
        (orjson.dumps({"files": [file("a", "")] * (MAX_SMALL_FILES + 1)}), 413, "1000 files"),
        (orjson.dumps({"files": large}), 413, "bytes together"),
    ]
    for body, status, words in cases:
        reply = await api.request("POST", PATH, io.BytesIO(body))
        assert (reply.status, words in reply.body["error"]["message"]) == (status, True), reply
    gzipped = {"Content-Encoding": "gzip"}
    bomb = await api.request(
        "POST", PATH, gzip.compress(bytes(MAX_BODY_BYTES + 1)), headers=gzipped
    )
    assert bomb.error == (413, "body_too_large")
    cut = await api.request("POST", PATH, gzip.compress(GOOD)[:-4], headers=gzipped)
    assert cut.error == (422, "bad_document")
    async with api.open("POST", PATH) as upload:
        await upload.send(GOOD)
        await api.until_metric("uploads", 1)
    await api.until_metric('errors_total{code="disconnected"}', 1)
    assert await send(api) == []
    assert (await api.request("GET", "/v1/sessions/s")).status == 404

    whole = await api.request("POST", PATH, gzip.compress(b"\xef\xbb\xbf" + GOOD), headers=gzipped)
    assert results(whole.ok["files"]) == ["complete"]


@pytest.mark.one_store
async def test_a_request_takes_one_upload_slot_whatever_its_files_need(serve, held):
    api = await serve(limits={"max_uploads": 1})
    let_go = await held(api, file("a.zip", zipped("disk")), file("b", "disk"))
    assert (await post(api, file("c", "disk"))).error == (429, "overloaded")
    assert await let_go() == ["complete"] * 2


@pytest.mark.one_store
async def test_a_stopping_server_finishes_the_files_in_hand_and_takes_no_more(serve, held):
    api = await serve(server={"drain_timeout_s": 60})
    let_go = await held(api, file("a", "disk"))
    draining = asyncio.create_task(api.server.service.drain())
    await asyncio.sleep(0)
    assert (await post(api, file("b", "disk"))).error == (503, "shutting_down")
    assert not draining.done()
    assert await let_go() == ["complete"]
    await draining


@pytest.mark.one_store
async def test_it_needs_the_right_to_write_to_the_session(serve):
    grants = {"r": {"rights": ["read"]}, "x": {"sessions": ["x"]}, "w": {"rights": ["write"]}}
    tokens = [
        {"name": name, "sha256": hashlib.sha256(name.encode()).hexdigest(), **grant}
        for name, grant in grants.items()
    ]
    api = await serve(auth={"tokens": tokens})
    replies = [await post(api.with_token(each), file("a", "disk")) for each in (None, *grants)]
    assert [reply.status for reply in replies] == [401, 403, 403, 200]
