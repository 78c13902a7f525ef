"""A database that any release wrote opens whole, and can go on."""

import gzip
import json
from pathlib import Path

import pytest

from ctxstream.store.sqlite.migrations import MIGRATIONS
from tests.api_calls import chunk, ids
from tests.upgrades.sample import FOLDER, LOG, contents


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def written(request, db):
    """Puts the format's database in place, and gives what its own release saw in it."""
    stem = f"format-{request.param}"
    Path(db).write_bytes(gzip.decompress((FOLDER / f"{stem}.db.gz").read_bytes()))
    return json.loads(gzip.decompress((FOLDER / f"{stem}.json.gz").read_bytes()))


def without_later_fields(value, known):
    if isinstance(known, dict):
        return {key: without_later_fields(value[key], known[key]) for key in known}
    if isinstance(known, list):
        return [without_later_fields(*pair) for pair in zip(value, known, strict=True)]
    return value


async def test_everything_is_still_there(written, serve):
    api = await serve()

    assert without_later_fields(await contents(api), written) == written
    assert (await api.request("POST", "/v1/admin/check")).ok["problems"] == []
    assert ids(await api.search("数据")) == [0]
    assert ids(await api.search("walrus", role="user", meta={"n": 1})) == [1]
    assert (await api.search("walrus", "other", under="1:1"))["matches"] == 1


async def test_a_design_is_read_as_far_as_its_data_goes(written, serve, request):
    api, is_old = await serve(), request.node.callspec.params["written"] < 3

    reply = (await api.read("design.json", "other", node="1-1")).ok
    entries = await api.outline("design.json", "other")
    unknown = await api.search("walrus", "other", under="9:9")
    change = await api.delete_node("1:2", "design.json", "other")

    old_text = '1:1 "Card": "frame"\n  1:2 "Label": "walrus\\ntext"'
    assert reply["text"] == (
        old_text if is_old else '1:1 frame "Card"\n  1:2 text "Label": "walrus"'
    )
    assert [note["code"] for note in reply["notes"]] == ["upload_again"] * is_old
    assert [entry["title"] for entry in entries] == ["Card", "Label"]
    assert [n["code"] for n in unknown["notes"]] == ["unknown_node", *["upload_again"] * is_old]
    assert change.error == (409, "upload_again") if is_old else change.status == 204


async def test_text_and_json_are_read_by_place(written, serve):
    api = await serve()

    assert await api.parts("a.md", "other", lines="3-5") == ["## Feeding\n\nthe walrus"]
    assert [entry["title"] for entry in await api.outline("a.md", "other")] == ["Guide", "Feeding"]
    assert "walrus" in (await api.read("a.json", "other", node="/zoo/animal")).ok["text"]


@pytest.mark.parametrize("order", ["newest", "score"])
async def test_uploads_that_took_turns_page_in_one_order(written, serve, order):
    api = await serve()

    whole = (await api.search("walrus", "turns", order=order, k=100))["hits"]

    assert len(whole) == 48
    for k in range(1, 48):
        assert (await api.search("walrus", "turns", order=order, k=k))["hits"] == whole[:k]


async def test_a_file_in_pieces_goes_on(written, serve):
    api = await serve()
    if "pieces" not in written:  # a format from before them
        await api.post(
            [chunk(0, "# Wal"), chunk(2, "\n", is_last=True)], "b.md", "pieces", format="auto"
        )

    await api.post([chunk(1, "rus")], "b.md", "pieces")

    assert await api.parts("b.md", "pieces") == ["# Walrus"]


async def test_unfinished_uploads_go_on(written, serve):
    api = await serve()

    gap = (await api.post([chunk(1, "walrus"), chunk(2, "more")], "gap")).ok
    await api.post([chunk(1, "end", is_last=True)], "staged")
    offset = (await api.get("a.log")).ok["resume_offset"]
    await api.patch(offset, LOG[offset:], "a.log")

    assert (gap["state"], gap["duplicates"]) == ("complete", 1)
    assert await api.snippets("walrus", document="staged") == ["new walrus"]
    assert await api.snippets("line", document="a.log") == LOG.decode().splitlines()


async def test_stored_documents_are_searched_by_line_pattern_and_field(written, serve):
    api = await serve()

    [line] = await api.all_hits("walrus", "other", by="line", document="a.md", context_lines=2)
    [long] = await api.all_hits("walrus", by="line", document="split")
    [pattern] = await api.all_hits("walrus", "turns", by="pattern")

    assert (line["location"]["line"], line["before"]) == (5, ["## Feeding", ""])
    assert long["snippet"].startswith("a long walrus a long")
    assert pattern["count"] == 48
    assert ids(await api.search("walrus", where="n>=1")) == [1]
    layers = await api.all_hits(None, "other", by="line", where="type=text")
    assert [hit["title"] for hit in layers] == ["Label"]
