"""Searching by line: what an entry is, and that counts and pages equal a reference."""

import asyncio
import io
import random
import re
import zipfile

import orjson
import pytest

from ctxstream.lines.blocks import LONG_BLOCK
from tests.api_calls import eventually
from tests.logs import Reference, java_trace, line_numbers, log, spans
from tests.shared import SHARED, needs_shared

SYSTEMS = ["Android", "BGL", "HPC", "HealthApp", "Mac", "OpenStack", "Spark", "Windows"]


def random_query(rng, lines):
    """Words and phrases from lines that lie close together, so that many share only a passage."""
    start = rng.randrange(len(lines) - 5)

    def clause():
        words = re.findall(r"[\w.]+", lines[start + rng.randrange(5)]) or ["empty"]
        at = rng.randrange(len(words))
        text = rng.choice([words[at]] * 3 + ['"' + " ".join(words[at : at + 2]) + '"'])
        return rng.choice(["", "", "+", "+", "-"]) + text

    return " ".join(clause() for _ in range(rng.choice([1, 1, 2, 2, 3])))


@needs_shared
@pytest.mark.parametrize("system", SYSTEMS)
async def test_counts_and_lines_equal_a_line_by_line_reference(api, system):
    data = (SHARED / "data/logs" / f"{system}.log").read_bytes()
    lines, rng = data.decode().split("\r\n"), random.Random(system)
    await api.store(data, "app.log")
    reference = Reference(lines)
    for _ in range(12):
        q, order = random_query(rng, lines), rng.choice(["score", "oldest", "newest"])
        hits = await api.all_hits(q, by="line", k=700, order=order)
        expected = reference.matching(q)
        assert sorted(line_numbers(hits)) == expected, q
        assert all(
            hit["snippet"].rstrip() == lines[hit["snippet_line"] - 1].rstrip() for hit in hits
        )
        if order != "score":
            assert line_numbers(hits) == sorted(expected, reverse=order == "newest"), q


def messy_entries(rng, count):
    words = ["disk", "Disk", "DISK", "disks", "diskFull", "'disk'", "my_disk", "dísk", "net", "ok"]
    words += ["l'disk", "ramdisk", "磁盘", "2", "disk2"]

    def entry():
        text = " ".join(rng.choices(words, k=rng.choice([1, 2, 3] * 30 + [1500])))
        if rng.random() < 0.03:
            text += "\n" + java_trace(rng.choice([2, 2, 300]), rng.choice(["disk", "net"]))
        return f"[main] INFO {text} done"

    return [entry() for _ in range(count)]


@pytest.mark.parametrize("seed", range(2))
async def test_long_lines_and_stack_traces_match_as_wholes_in_interleaved_uploads(api, seed):
    rng = random.Random(seed)
    entries = messy_entries(rng, 2500)
    data = ("\n".join(entries) + "\n").encode()
    cuts = sorted(data.index(b" ", rng.randrange(len(data) - 9)) for _ in range(6))
    for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
        await api.store(data[start:end], "a.log", append=True)
        await api.store("disk net\n", "other.log", append=True)
    reference, whole = Reference(entries), []
    for entry in entries:
        line = whole[-1][1] + 1 if whole else 1
        whole.append((line, line + entry.count("\n")))
    for q in ["disk", "net", "+ok +ioexception", "stock -net", '"net ok"', "+磁盘 -disk", "ramd*"]:
        order = rng.choice(["score", "oldest", "newest"])
        hits = await api.all_hits(q, by="line", k=300, order=order, document="a.log")
        assert sorted(spans(hits)) == [whole[n - 1] for n in reference.matching(q)], q


async def test_required_words_must_be_on_one_line(api):
    text = log(["Accepted password for ada", "Failed password for root", "Accepted key for root"])
    await api.store(text, "auth.log")
    ranking = await api.search("+Accepted +root", by="line")
    assert (ranking["by"], ranking["matches"], spans(ranking["hits"])) == ("line", 1, [(3, 3)])
    [hit] = ranking["hits"]
    assert [hit["snippet"][a:b] for a, b in hit["highlights"]] == ["Accepted", "root"]
    assert hit["time"] == "2024-03-05T10:00:02Z"
    assert "by" not in await api.search("+Accepted +root")


async def test_lines_with_more_and_rarer_words_come_first_and_ties_in_file_order(api):
    filler = ["disk " + "x " * 300] * 20
    await api.store(log(["disk", "full", "disk disk", "disk full", *filler]), "a.log")
    assert line_numbers((await api.search("disk full", by="line", k=4))["hits"]) == [4, 2, 1, 3]


async def test_a_cursor_repeats_and_skips_nothing_while_the_log_grows(api):
    await api.store(log(["disk full", "disk", "fine"] * 300), "a.log")
    for order in ("score", "newest", "oldest", "time"):
        before = line_numbers(await api.all_hits("disk full", by="line", order=order, k=1000))
        page, seen = {"next_cursor": None}, []
        while not seen or page["next_cursor"]:
            cursor = {"cursor": page["next_cursor"]} if seen else {}
            page = await api.search("disk full", by="line", order=order, k=250, **cursor)
            seen += line_numbers(page["hits"])
            await api.store(log(["disk " + "y " * 600] * 3, 9999), "a.log", append=True)
        assert len(set(seen)) == len(seen)
        assert [line for line in seen if line in set(before)] == before


async def test_later_pages_come_from_one_scan_until_its_listing_ends(api, monkeypatch):
    monkeypatch.setattr("ctxstream.lines.lookahead.MAX_ENTRIES", 1000)
    await api.store(log(["disk full " + "z" * 300, "disk", "fine"] * 1500), "a.log")
    listings, list_candidates = [], api.engine.store.candidates
    monkeypatch.setattr(
        api.engine.store, "candidates", lambda wanted: listings.append(1) or list_candidates(wanted)
    )
    hits = await api.all_hits("disk full", by="line", k=250)
    assert line_numbers(hits) == [*range(1, 4500, 3), *range(2, 4500, 3)]
    assert len(listings) == 1 + 3


async def test_a_cursor_reads_no_other_session_and_no_replaced_version(api):
    await api.store("disk old\n" * 9, "a.log")
    await api.store("fine\n", "a.log", session="t")
    page = await api.search("disk", by="line", k=2)
    page = await api.search("disk", by="line", k=2, cursor=page["next_cursor"])
    later = {"by": "line", "k": 2, "cursor": page["next_cursor"]}
    assert await api.snippets("disk", "t", **later) == []
    await api.store("disk new\n", "a.log")
    assert await api.snippets("disk", **later) == ["disk new"]


async def test_a_line_of_a_megabyte_is_one_entry(api):
    await api.store("first\nalpha " + "pad " * 250_000 + "omega\nlast\n", "a.log")
    [hit] = await api.all_hits("+alpha +omega", by="line", context_lines=1)
    assert (spans([hit]), hit["before"], hit["after"]) == ([(2, 2)], ["first"], ["last"])


async def test_a_block_that_never_ends_is_cut_at_the_same_places_for_any_query(api):
    lines = [f"  item{n} common {'z' * 900}" for n in range(1400)]
    await api.store("\n".join(lines), "a.log")
    whole = spans(await api.all_hits("common", by="line", order="oldest"))
    assert {last - first + 1 for first, last in whole[:-1]} == {LONG_BLOCK}
    assert [first for first, _ in whole] == [1, *(last + 1 for _, last in whole[:-1])]
    for n in (0, 600, 1399):
        [(first, last)] = spans(await api.all_hits(f"item{n}", by="line"))
        assert (first, last) in whole
        assert first <= n + 1 <= last


async def test_context_lines_are_the_files_own_lines_across_passages(api):
    lines = [f"line{n} " + "w " * (n % 7 * 400) + "end" if n % 5 else "" for n in range(1, 60)]
    await api.store("\n".join(lines), "a.log")
    for n, count in [(1, 3), (21, 1), (33, 12), (59, 2), (31, 100)]:
        [hit] = await api.all_hits(f"line{n}", by="line", context_lines=count)
        assert hit["before"] == lines[max(n - 1 - count, 0) : n - 1]
        assert hit["after"] == lines[n : n + count]


async def test_max_chars_counts_context_and_the_cursor_goes_on(api):
    await api.store(log([f"disk {n}" for n in range(40)]), "a.log")
    for max_chars in (10, 70, 300):
        hits = await api.all_hits("disk", by="line", context_lines=1, max_chars=max_chars)
        assert line_numbers(hits) == list(range(1, 41))
        page = (await api.search("disk", by="line", context_lines=1, max_chars=max_chars))["hits"]
        texts = [text for h in page for text in (h["snippet"], *h["before"], *h["after"])]
        assert sum(map(len, texts)) <= max_chars


async def test_a_record_and_a_row_are_one_entry_each(api):
    records = [{"n": n, "msg": "disk " + "pad " * (3000 * (n == 2)) + "full"} for n in range(4)]
    await api.store(b"\n".join(map(orjson.dumps, records)), "a.jsonl")
    await api.store('id,note\n1,"disk\nfull"\n2,disk\n3,full\n', "b.csv")
    search = {"q": "+disk +full", "by": "line"}
    assert spans(await api.all_hits(**search, document="a.jsonl")) == [(n, n) for n in (1, 2, 3, 4)]
    assert spans(await api.all_hits(**search, document="b.csv")) == [(2, 3)]


async def test_chunks_and_members_of_an_archive_have_entries_too(api):
    await api.fill([{"content": "a\ndisk\nb", "line_number": 40}, "disk\nfull"], "chunks")
    first, second = await api.all_hits("disk", by="line", context_lines=5)
    assert (spans([first]), first["before"], first["after"]) == ([(41, 41)], ["a"], ["b"])
    assert (second["location"], second["snippet"], second["after"]) == ({}, "disk", ["full"])

    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("disk.log", "one\ntwo disk\n")
        archive.writestr("b.log", "  three\ndisk four\n")
    await api.store(data.getvalue(), "logs.zip")
    hits = await api.all_hits("disk", by="line", document="logs.zip", context_lines=1)
    found = [(h["location"]["member"], h["snippet"], h["before"], h["after"]) for h in hits]
    assert found == [("disk.log", "two disk", ["one"], []), ("b.log", "disk four", ["  three"], [])]


async def test_only_the_current_version_is_read_and_sessions_merge(api):
    await api.store("disk old\n", "a.log")
    await api.store("disk other\n", "a.log", session="t")
    async with api.open_put("a.log") as staged:
        await staged.send(b"disk new\n" * 1000)
        await eventually(lambda: pending_passages(api))
        assert await api.snippets("disk", by="line") == ["disk old"]
    body = {"sessions": ["s", "t"], "q": "disk", "by": "line"}
    hits = (await api.request("POST", "/v1/search", json=body)).ok["hits"]
    assert [(hit["session"], hit["snippet"]) for hit in hits] == [
        ("s", "disk old"),
        ("t", "disk other"),
    ]


async def pending_passages(api):
    return ((await api.get("a.log")).ok["pending"] or {}).get("passages")


async def test_a_scan_during_replacements_sees_one_version_whole(api):
    await api.store("disk full today\n" * 40_000, "a.log")

    async def replace():
        for _ in range(2):
            await api.store("disk full today\n" * 40_000, "a.log")

    replacing = asyncio.create_task(replace())
    while not replacing.done():
        assert (await api.search("disk full", by="line"))["matches"] == 40_000


async def test_an_upload_is_ranked_by_line(api):
    receipt = await api.store(log(["disk", "net", "disk"]), "a.log", q="disk", by="line")
    assert line_numbers(receipt["ranking"]["hits"]) == [1, 3]
    receipt = await api.store(log(["disk", "net"]), "a.log", by="pattern")
    assert receipt["ranking"]["matches"] == 2
    async with api.open_put("a.log", session="t", q="disk", by="line", live=True) as upload:
        await upload.send(b"net\ndisk\n")
        assert line_numbers((await upload.events.next("ranking", matches=1))["hits"]) == [2]


@pytest.mark.parametrize(
    ("documents", "options", "unit"),
    [
        ({"a.log.1": "disk", "b.jsonl": '{"a": "disk"}', "c.csv": "a,b\ndisk,1"}, {}, "line"),
        ({"syslog": log(["disk", "net"])}, {}, "line"),
        ({"notes.txt": "The disk is full.\nBuy one."}, {}, None),
        ({"a.log": "disk", "b.md": "disk"}, {}, None),
        ({"a.log": "disk", "b.md": "disk"}, {"document": "*.log"}, "line"),
        ({"a.log": "disk"}, {"related": "near"}, None),
        ({"b.md": "disk"}, {"context_lines": 1}, "line"),
    ],
)
async def test_auto_is_by_line_when_every_document_is_a_log_or_table(api, documents, options, unit):
    for name, text in documents.items():
        await api.store(text, name)
    assert (await api.search("disk", by="auto", **options)).get("by") == unit


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"context_lines": 1}, "context_lines"),
        ({"pattern_id": "a"}, "pattern_id"),
        ({"histogram": True}, "histogram"),
        ({"by": "pattern", "pattern_id": "a"}, "pattern_id"),
        ({"by": "pattern", "context_lines": 1}, "context_lines"),
        ({"by": "line", "related": "near"}, "related"),
        ({"by": "pattern", "expand": True}, "expand"),
        ({"by": "line", "order": "rarest"}, "by=pattern"),
        ({"by": "pattern", "order": "-meta.a"}, "fields"),
        ({"since": "soon"}, "since"),
        ({"since": "1h", "until": "2h"}, "later than"),
        ({"by": "line", "cursor": "p10"}, "next_cursor"),
        ({"by": "line", "cursor": "lWyJ4IiwxLDEsMV0"}, "next_cursor"),
        ({"by": "line", "order": "time", "cursor": "lW1tdLDEsMSwxXQ"}, "next_cursor"),
        ({"cursor": "lWzAsMSwxLDFd"}, "next_cursor"),
    ],
)
async def test_an_option_that_cannot_apply_is_refused(api, options, named):
    await api.store("disk\n", "a.log")
    reply = await api.request("GET", "/v1/sessions/s/search", q="disk", **options)
    assert reply.status == 400
    assert named in reply.body["error"]["message"]


async def test_lines_that_end_in_a_carriage_return_alone_get_a_note(api):
    await api.store("disk\rnet\rdisk\r", "old-mac.log")
    await api.store("disk\r\n10%\r99%\r\ndisk\r\n", "progress.log")
    [note] = (await api.search("disk", by="line"))["notes"]
    assert (note["code"], "progress" in note["message"]) == ("carriage_returns", False)


async def test_context_lines_may_be_longer_than_passages(api):
    lines = [f"line{n} " + "word " * 1600 + "end" for n in range(61)]
    await api.store("\n".join(lines), "a.log")
    [hit] = await api.all_hits("line60", by="line", context_lines=60)
    assert hit["before"] == lines[:60]


async def test_bm25s_settings_get_a_note(api):
    await api.store("disk\n", "a.log")
    [note] = (await api.search("disk", by="line", mode="query-relevant"))["notes"]
    assert (note["code"], note["message"][:6]) == ("option_unused", "k1, b:")


async def test_a_scan_has_a_time_limit(serve):
    api = await serve(limits={"scan_timeout_s": 1e-6})
    await api.store("disk\n", "a.log")
    reply = await api.request("GET", "/v1/sessions/s/search", by="pattern")
    assert reply.error == (503, "search_timeout")
    assert "scan_timeout_s" in reply.body["error"]["message"]


async def test_a_scan_stops_when_its_client_leaves_and_holds_up_no_other(api, monkeypatch):
    await api.store("disk full today\n" * 40_000, "a.log")
    has_begun, has_stopped = asyncio.Event(), asyncio.Event()

    async def never_ending(*_):
        has_begun.set()
        try:
            await asyncio.Future()
        finally:
            has_stopped.set()

    monkeypatch.setattr(api.engine.store, "with_ids", never_ending)
    scanning = asyncio.create_task(api.search(by="pattern"))
    await has_begun.wait()
    assert (await api.search("disk"))["hits"]
    scanning.cancel()
    async with asyncio.timeout(20):
        await has_stopped.wait()


async def test_a_page_with_very_long_contexts_ends_early(api, monkeypatch):
    monkeypatch.setattr("ctxstream.engine.search.lines.context._MAX_CHARS_A_PAGE", 1000)
    await api.store("".join(f"disk {n}\n" for n in range(50)), "a.log")
    options = {"by": "line", "k": 50, "context_lines": 100}
    assert len((await api.search("disk", **options))["hits"]) < 50
    hits = await api.all_hits("disk", **options)
    assert [(len(hit["before"]), len(hit["after"])) for hit in hits] == [
        (n, 49 - n) for n in range(50)
    ]
