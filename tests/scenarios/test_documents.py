"""Files that are read whole, by a worker: PDFs, Office files, mail and archives."""

import asyncio
import base64
import json
import lzma
import os
import random
import sys

import psutil
import pytest

from ctxstream.engine.workers import supervising
from tests.api_calls import document_path, eventually, numbered
from tests.formats.archives.building import PNG, zip_of
from tests.formats.pdf.building import SCAN, pdf_of
from tests.formats.sheets.workbooks import workbook_of

PAGES = ["Animals\nthe walrus", "", "Feeding\nherring", "Pools\ncold water"]
PDF = pdf_of(PAGES, [("Animals", 1), ("Picture", 2, 2), ("Feeding", 3, 2), ("Pools", 4)])


def in_pieces(data, size_bytes=300):
    parts = [data[at : at + size_bytes] for at in range(0, len(data), size_bytes)]
    return numbered([{"content_base64": base64.b64encode(part).decode()} for part in parts])


async def text_of(api, document="doc", **place):
    return "".join(await api.parts(document, **place))


def workers():
    found = psutil.process_iter(["ppid", "cmdline"])
    return [p for p in found if p.info["ppid"] == os.getpid() and "workers.main" in str(p.info)]


@pytest.fixture
def pdf_reader(monkeypatch):
    """Has workers run this code in place of the PDF reader, after they have given one passage."""

    def replace(code):
        script = f"""
import os, signal, time
from ctxstream.engine.workers.main import main
from ctxstream.formats.pdf import reader
from ctxstream.model.passage import Passage
def read(file):
    time.sleep(0.11)
    yield Passage("first seal", page=1)
    {code}
reader.read = read
main()
"""
        monkeypatch.setattr(supervising, "WORKER_COMMAND", [sys.executable, "-c", script])

    return replace


async def test_a_pdf_answers_in_pages_and_bookmarks(api):
    receipt = (await api.put(PDF, q="herring")).ok

    [hit] = receipt["ranking"]["hits"]
    assert (receipt["format"], receipt["state"], receipt["bytes"]) == ("pdf", "complete", len(PDF))
    assert (hit["title"], hit["location"]) == (
        "Animals > Feeding",
        {"page": 3, "trail": ["Animals", "Feeding"]},
    )
    assert [(e["title"], e["depth"], e["location"]) for e in await api.outline()] == [
        ("Animals", 1, {"page": 1}),
        ("Picture", 2, {"page": 2}),
        ("Feeding", 2, {"page": 3}),
        ("Pools", 1, {"page": 4}),
    ]
    assert await text_of(api, page=3) == PAGES[2]
    for max_chars in (1, 12, 1000):
        both = await text_of(api, page="2-", max_chars=max_chars)
        assert both == f"[page 3]\n{PAGES[2]}\n[page 4]\n{PAGES[3]}"
    assert (await api.read(page=9)).ok["notes"][0]["code"] == "no_such_pages"
    for place in ({"lines": 1}, {"sheet": "a"}, {"node": "1:2"}, {"page": "3-2"}, {"depth": 1}):
        assert (await api.read(**place)).error == (400, "bad_parameter")


async def test_a_workbook_answers_in_sheets_and_rows(api):
    long = [["name", "note"], *([f"seal{n}", "x " * 300] for n in range(2, 700))]
    await api.put(workbook_of(Seals=long, Food=[["kind", "kg"], ["herring", 7]]))

    [hit] = (await api.search("herring"))["hits"]

    assert (hit["location"]["sheet"], hit["location"]["end_line"]) == ("Food", 2)
    assert [entry["title"] for entry in await api.outline()] == ["Seals", "Food"]
    assert await text_of(api, sheet="Food", lines=2) == "kind: herring; kg: 7"
    rows = await text_of(api, sheet="Seals", lines="600-602")
    assert [row.split(";")[0] for row in rows.split("\n")] == [
        f"name: seal{n}" for n in (600, 601, 602)
    ]
    assert "Add sheet=" in (await api.read(lines=2)).body["error"]["message"]
    assert (await api.read(sheet="Drink")).error == (404, "no_such_part")


async def test_an_archive_answers_in_members_and_names_what_it_skipped(api):
    cells = [{"cell_type": "code", "source": text, "outputs": []} for text in ("a = 1", "b = 2")]
    members = {
        "docs/a.pdf": PDF,
        "c.ipynb": json.dumps({"cells": cells, "nbformat": 4}),
        "docs/b.md": "# Guide\none\n\n### Two",
        "logo.png": PNG,
    }

    receipt = (await api.put(zip_of(members))).ok

    assert receipt["skipped"] == [
        {"name": "logo.png", "code": "binary_file", "message": "This is an image."}
    ]
    assert (await api.get()).ok == receipt
    assert (await api.search("herring"))["hits"][0]["location"] == {
        "member": "docs/a.pdf",
        "page": 3,
        "trail": ["docs/a.pdf", "Animals", "Feeding"],
    }
    assert [(e["title"], e["depth"]) for e in await api.outline(limit=1)] == [
        *[("docs/a.pdf", 1), ("Animals", 2), ("Pools", 2)],
        *[("c.ipynb", 1), ("docs/b.md", 1), ("Guide", 2)],
    ]
    assert await text_of(api, member="docs/a.pdf", page=4) == PAGES[3]
    assert await text_of(api, member="docs/b.md", lines=2) == "one"
    assert await text_of(api, member="c.ipynb", cell=2) == "b = 2"
    assert (await text_of(api, member="docs/", max_chars=9)).endswith(
        "water\n[docs/b.md]\n# Guide\none\n\n### Two"
    )
    assert "Add member=" in (await api.read(page=1)).body["error"]["message"]
    assert "Use lines=" in (await api.read(member="docs/b.md", page=1)).body["error"]["message"]


async def test_pieces_in_any_order_over_a_restart_give_what_a_put_gives(serving):
    data = zip_of({"a.pdf": PDF, "logo.png": PNG})
    pieces = in_pieces(data, 100)
    random.Random(0).shuffle(pieces)
    async with serving() as api:
        assert (await api.post(pieces[:5], format="auto")).ok["passages"] == 0
    async with serving() as api:
        receipt = (await api.post(pieces[5:])).ok
        whole = (await api.put(data, "whole")).ok

        for key in ("state", "format", "passages", "bytes", "skipped"):
            assert receipt[key] == whole[key]
        assert await text_of(api) == await text_of(api, "whole")
        assert await api.engine.store.spool_bytes() == 0


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (pdf_of([SCAN]), (422, "no_text")),
        (PDF[:-300], (422, "bad_document")),
        (lzma.compress(b"seal " * 500_000), (413, "too_large")),
    ],
    ids=["scan", "cut", "bomb"],
)
async def test_a_bad_file_fails_alone_and_leaves_the_earlier_version(serve, data, error):
    api = await serve(limits={"max_document_bytes": 2**20})
    earlier = (await api.put("the walrus")).ok

    async with api.open_put() as slow:
        await slow.send(data[:100])
        await eventually(lambda: has_pending(api))
        await slow.send(data[100:])
        await slow.end()
        assert (await slow.reply()).error == error
    assert (await api.get()).ok == earlier
    assert (await api.post(in_pieces(data), format="auto", replace=True)).error == error

    assert await api.snippets("walrus") == ["the walrus"]
    assert api.engine.spool.used_bytes == await api.engine.store.spool_bytes() == 0


async def has_pending(api):
    return (await api.get()).ok["pending"]


async def test_a_bad_file_leaves_no_document_and_spares_an_unfinished_one(api):
    await api.post([{"chunk_id": 0, "content": "the walrus"}], "unfinished")

    for name in ("new", "unfinished"):
        async with api.open_put(name) as slow:
            await slow.send(PDF[:100])
            await api.until(name) if name == "new" else await asyncio.sleep(0.3)
            await slow.end()
            assert (await slow.reply()).error == (422, "bad_document")

    assert (await api.get("new")).status == 404
    assert await api.snippets("walrus") == ["the walrus"]


@pytest.mark.one_store
@pytest.mark.parametrize(
    ("code", "limits", "error", "cause"),
    [
        ("time.sleep(99)", {"worker_timeout_s": 6}, (422, "bad_document"), "no further in 6 s"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", {}, (422, "bad_document"), "crashed"),
        (
            "a = b'x' * 2**28; time.sleep(99)",
            {"max_worker_bytes": 2**28},
            (413, "too_large"),
            "memory",
        ),
    ],
    ids=["hang", "crash", "memory"],
)
async def test_a_reader_that_goes_wrong_fails_one_upload(
    serve, pdf_reader, code, limits, error, cause
):
    api = await serve(limits=limits)
    await api.put("the walrus")
    pdf_reader(code)

    replies = await asyncio.gather(api.put(PDF), api.post(in_pieces(PDF), "b", format="auto"))

    for reply in replies:
        assert reply.error == error
        assert cause in reply.body["error"]["message"]
    assert await api.snippets("walrus seal", document="doc") == ["the walrus"]
    assert api.engine.spool.used_bytes == await api.engine.store.spool_bytes() == 0
    assert workers() == []


@pytest.mark.one_store
async def test_rankings_come_while_it_is_read_and_deleting_it_ends_the_worker(serve, pdf_reader):
    api = await serve(limits={"max_workers": 1})
    pdf_reader("time.sleep(99)")

    async with api.open_put(live=True, q="seal") as first, api.open_put("next") as second:
        await first.send(PDF)
        await first.end()
        assert not (await first.events.next("ranking", matches=1))["final"]
        await second.send(zip_of({"a.txt": "walrus"}))
        await second.end()
        assert len(workers()) == 1
        await api.delete()

        assert (await first.events.next("error"))["error"]["code"] == "stale_generation"
        assert (await second.reply()).ok["state"] == "complete"
    assert workers() == []


@pytest.mark.one_store
@pytest.mark.parametrize("is_in_pieces", [False, True])
async def test_dropping_a_replacement_ends_its_silent_worker(api, monkeypatch, is_in_pieces):
    await api.put("the walrus")
    silent = [sys.executable, "-c", "import time; time.sleep(99)", "workers.main"]
    monkeypatch.setattr(supervising, "WORKER_COMMAND", silent)
    sending = (
        api.post(in_pieces(PDF), format="auto", replace=True) if is_in_pieces else api.put(PDF)
    )
    upload = asyncio.create_task(sending)
    await eventually(lambda: asyncio.to_thread(workers))

    assert (await api.request("DELETE", document_path() + "/pending")).status == 204

    assert (await upload).status == 409
    await eventually(lambda: asyncio.to_thread(lambda: not workers()))
    assert await api.snippets("walrus") == ["the walrus"]


async def test_a_put_that_broke_off_is_resumed_from_its_start(api):
    async with api.open_put() as upload:
        await upload.send(PDF[:700])
        await api.until(bytes=700)
    assert (await api.until(state="partial"))["resume_offset"] == 0

    assert (await api.patch(0, PDF)).ok["format"] == "pdf"


@pytest.mark.one_store
async def test_the_spool_and_the_text_count_in_quotas(serve):
    api = await serve(limits={"max_spool_bytes": 5000, "max_session_bytes": 100_000})

    assert (await api.put(PDF + b" " * 5000)).error == (507, "spool_full")
    assert (await api.put(lzma.compress(b"seal " * 30_000))).error == (413, "session_too_large")
    assert (await api.put(PDF, session="other")).status == 200

    pieces = in_pieces(lzma.compress(b"seal " * 30_000))
    assert (await api.post(pieces, "b", "third", format="auto")).error == (413, "session_too_large")
    assert (await api.until("b", "third", state="partial"))["reason"] == "error"


@pytest.mark.one_store
async def test_text_under_the_name_of_a_new_format_is_still_text(api):
    receipt = (await api.put("extracted\n", "a.pdf")).ok
    assert (receipt["format"], receipt["notes"][0]["code"]) == ("text", "other_format")

    for name in ("a.pdf", "events.xml", "talk.srt", "box.mbox"):
        for _ in range(2):
            assert (await api.put("<event/>\n", name, append=True)).ok["format"] == "text"


@pytest.mark.one_store
@pytest.mark.parametrize(
    "text", ['<?xml version="1.0"?>\n<a>one</a>\n', "MIME-Version: 1.0\n\none\ntwo\n"]
)
async def test_text_can_be_appended_to_what_was_recognised(api, text):
    format = (await api.put(text)).ok["format"]

    for line in ("three\n", "four\n"):
        assert (await api.put(line, append=True)).ok["format"] == format != "text"

    assert await text_of(api, lines="3-") == "three\nfour"


@pytest.mark.one_store
async def test_options_that_cannot_apply_are_said(api):
    assert (await api.put(PDF, encoding="gbk")).ok["notes"][0]["code"] == "encoding_unused"
    assert (await api.put("more\n", append=True)).error == (409, "kind_mismatch")
    assert (await api.put(PDF, "b", append=True)).error == (415, "binary_file")
    assert (await api.request("GET", document_path() + "/outline", node="1:2")).status == 400
    assert (await api.delete_node("1:2")).error == (409, "kind_mismatch")
    await api.put(lzma.compress(b"one\n"), "a.log.xz")
    assert (await api.put("two\n", "a.log.xz", append=True)).error == (409, "kind_mismatch")


@pytest.mark.one_store
async def test_a_page_that_comes_as_text_is_not_decoded_again(api):
    await api.post(numbered(['<meta charset="gbk"><p>库存']), format="html")

    assert await api.snippets("库存") == ["库存"]
