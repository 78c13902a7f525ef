"""`where` reads a record's fields, a row's columns, a chunk's meta and a layer's properties."""

import json
import random

import pytest

from tests.api_calls import chunk, ids
from tests.designs import RandomLayers, node, with_parents
from tests.formats.archives.building import zip_of
from tests.formats.sheets.workbooks import workbook_of
from tests.lines.fields.stored import csv_of
from tests.shared import SHARED, needs_shared

RECORDS = [
    {"level": "info", "msg": "failed, level: error", "status": 200, "user": {"id": 7}},
    {"level": "ERROR", "msg": "no route", "status": 503, "user": {"id": 8}},
    {"msg": "long {, level: error " * 400, "level": "warn", "status": 60},
    {"level": "error", "msg": "no disk", "status": 500, "user": {"id": 7, "level": "info"}},
]
TABLE = [
    ["name", "note", "home city", "Größe"],
    ["Ada", "moved; home city: Bern", "Zürich", 170],
    ["Bob", "a line\nhome city: Bern\n" * 200, "Oslo", 95],
    ["Cy", "", "Bern", 181.5],
]


def json_lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


def logfmt(records):
    return "".join(
        f"level={each['level']} msg={json.dumps(each['msg'].replace(': ', '='))} "
        f"status={each['status']}"
        + (f" user.id={each['user']['id']}\n" if "user" in each else "\n")
        for each in records
    )


async def places(api, *where, place="line", q=None):
    ranking = await api.search(q, by="line", where=where, order="oldest", k=1000)
    assert ranking["matches"] == len(ranking["hits"])
    return [hit["location"][place] for hit in ranking["hits"]]


async def layers(api, *where):
    """The ids of those that pass, which are the same by passage and by line."""
    found = []
    for by in ("passage", "line"):
        ranking = await api.search(by=by, where=where, k=1000)
        hits = ranking["hits"]
        while len(hits) < ranking["matches"]:
            ranking = await api.search(by=by, where=where, k=1000, cursor=ranking["next_cursor"])
            hits += ranking["hits"]
        found.append({hit["location"]["node_id"] for hit in hits})
    assert found[0] == found[1]
    return found[0]


@pytest.mark.parametrize(
    ("name", "spelling"), [("a.jsonl", json_lines), ("a.log", json_lines), ("a.log", logfmt)]
)
async def test_a_log_is_filtered_by_its_fields(api, name, spelling):
    await api.store(spelling(RECORDS), name)

    assert await places(api, "level=error") == [2, 4]
    assert await places(api, "level=warn") == [3]
    assert await places(api, "status>=500") == [2, 4]
    assert await places(api, "user.id!=7") == [2]
    assert await places(api, "level=error", "user.id=7") == [4]
    assert await places(api, "level=error", q="route") == [2]


async def test_records_keep_their_fields_when_sent_in_pieces_or_packed(api):
    text = json_lines(RECORDS)
    pieces = [text[start : start + 997] for start in range(0, len(text), 997)]
    await api.fill(pieces, "a.jsonl", format="jsonl")
    await api.store(zip_of({"b.jsonl": text}), "b.zip")

    assert await places(api, "level=error") == [2, 4, 2, 4]


async def test_a_table_is_filtered_by_its_columns(api):
    await api.store(csv_of(TABLE), "a.csv")

    assert await places(api, "home city=bern") == [404]
    assert await places(api, "home city=Oslo") == [3]
    assert await places(api, "home city=Oslo", place="end_line") == [402]
    assert await places(api, "Größe > 100") == [2, 404]
    assert await places(api, "note!=x") == [2, 3]


async def test_a_sheet_is_filtered_by_its_columns(api):
    await api.store(workbook_of(People=TABLE, Other=[["name", "age"], ["Di", 5]]), "a.xlsx")

    assert await places(api, "home city=bern") == [4]
    assert await places(api, "Größe>100") == [2, 4]
    assert await places(api, "name>=cy", place="sheet") == ["People", "Other"]


async def test_chunks_are_filtered_by_their_meta(api):
    metas = [{"n": 9, "user": {"id": 7}}, {"n": 10, "tags": ["a", "b"], "ok": True}, {"n": "x"}]
    await api.post([chunk(n, "walrus n=99", meta=meta) for n, meta in enumerate(metas)])

    assert ids(await api.search(by="line", where="n>9")) == [1]
    assert ids(await api.search(by="line", where="user.id=7")) == [0]
    assert ids(await api.search(where=["tags=b", "ok=true"])) == [1]
    assert (await api.search("walrus", where="n<=10"))["matches"] == 2


async def test_a_passage_passes_if_one_entry_meets_every_condition(api):
    await api.store(json_lines(RECORDS[:2]), "a.jsonl")

    assert (await api.search(where=["level=error", "status=503"]))["matches"] == 1
    assert (await api.search(where=["level=error", "status=200"]))["matches"] == 0


async def test_an_unknown_field_is_noted_with_those_that_there_are(api):
    await api.store(json_lines(RECORDS), "a.jsonl")

    [note] = (await api.search(by="line", where="severity=error"))["notes"]

    assert note["code"] == "unknown_field"
    assert all(name in note["message"] for name in ("severity", "level", "user.id"))
    assert (await api.search(by="line", where="level=fatal"))["notes"] == []


async def test_a_malformed_condition_is_refused_with_the_form(api):
    await api.store(json_lines(RECORDS), "a.jsonl")

    reply = await api.request("GET", "/v1/sessions/s/search", where="level:error")

    assert reply.error == (400, "bad_parameter")
    assert "level=error" in reply.body["error"]["message"]


async def test_instances_are_found_by_their_component(api):
    instances = [node(f"2:{n}", "Use", "INSTANCE", componentId=f"1:{n}") for n in (1, 2, 3, 4)]
    page = node("0:1", "Page", "CANVAS", node("1:3", "Icon", "COMPONENT"), *instances)
    variant = {"key": "k", "remote": True, "componentSetId": "1:9"}
    design = {
        "document": node("0:0", "Document", "DOCUMENT", page),
        "components": {
            "1:1": {"name": "Size=Large", **variant},
            "1:2": {"name": "Size=Small", **variant},
            "1:3": {"name": "Icon", "key": "k", "remote": False},
        },
        "componentSets": {"1:9": {"name": "Button", "key": "k"}},
    }
    await api.store(json.dumps(design), "a.json")

    assert await layers(api, "component=button") == {"2:1", "2:2"}
    assert await layers(api, "component=Button/Size=Large") == {"2:1"}
    assert await layers(api, "component=Icon") == {"2:3"}
    assert await layers(api, "component=1:4") == {"2:4"}
    assert await layers(api, "component!=Button") == {"2:3", "2:4"}


async def assert_layers_pass_as_in(api, top):
    properties = {}
    for layer, parent in with_parents(top):
        above = properties[parent["id"]] if parent else {}
        properties[layer["id"]] = {
            "type": layer["type"].lower(),
            "page": layer["name"] if layer["type"] == "CANVAS" else above.get("page"),
            "hidden": above.get("hidden") or layer.get("visible") is False,
        }
    listed = await layers(api, "type!=none")
    assert len(listed) > len(properties) / 3
    for key, value in {pair for each in properties.values() for pair in each.items()}:
        expected = {id for id in listed if properties[id][key] == value}
        assert value is None or await layers(api, f"{key}={value}") == expected


@pytest.mark.parametrize("are_children_first", [False, True])
async def test_layers_are_filtered_by_type_page_and_hidden(api, are_children_first):
    made = RandomLayers(random.Random(5))
    pages = [
        node(f"0:{n}", name, "CANVAS", *(made.layer(3) for _ in range(12)))
        for n, name in enumerate(["Home page", "Checkout"], 1)
    ]
    top = node("0:0", "Document", "DOCUMENT", *pages)
    await api.store(json.dumps({"document": top}, sort_keys=are_children_first), "a.json")

    await assert_layers_pass_as_in(api, top)


@needs_shared
async def test_layers_of_a_real_design_are_filtered(api):
    data = (SHARED / "data" / "figma" / "govuk-footer.subtree.json").read_bytes()
    await api.store(data, "a.json")

    await assert_layers_pass_as_in(api, json.loads(data))


async def test_values_that_an_ordering_cannot_compare_get_a_note(api):
    await api.store('item,price\ndesk,"1,200"\nlamp,150\n', "a.csv")
    ranking = await api.search(by="line", where="price>100")
    [note] = ranking["notes"]
    assert (ranking["matches"], note["code"]) == (1, "values_skipped")
    assert "'1,200'" in note["message"]


async def test_records_of_an_earlier_release_get_a_note_where_a_field_is_a_guess(api, monkeypatch):
    await api.store('{"msg": "saw a, level: error", "level": "info", "n": 1}\n', "a.jsonl")
    assert (await api.search(by="line", where="level=info"))["notes"] == []
    monkeypatch.setattr("ctxstream.lines.blocks.FIRST_PARSER_WITH_LITERALS", 99)
    [note] = (await api.search(by="line", where="level=info"))["notes"]
    assert note["code"] == "upload_again"
    assert (await api.search(by="line", where="n=1"))["notes"] == []


@pytest.mark.parametrize("name", ["a.jsonl", "a.log"])
async def test_an_order_by_numbers_too_long_for_64_bits_has_pages(api, name):
    numbers = [5, 10**30, -(10**25), 2**64]
    await api.store("".join(f'{{"id": {number}}}\n' for number in numbers), name)
    hits = await api.all_hits(by="line", order="-meta.id", k=1)
    assert [hit["location"]["line"] for hit in hits] == [2, 4, 1, 3]


async def test_an_order_by_a_field_that_no_match_has_gets_a_note(api):
    await api.store("item,price\ndesk,200\nlamp,150\n", "a.csv")
    [note] = (await api.search(by="line", order="-meta.Price"))["notes"]
    assert (note["code"], "'Price'" in note["message"]) == ("unknown_field", True)
    assert not (await api.search(by="line", order="-meta.price")).get("notes")
