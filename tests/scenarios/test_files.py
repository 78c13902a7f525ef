"""Files as people have them, through the server."""

import asyncio
import gzip
import json
from collections import Counter

import pytest

from ctxstream.formats.compression import zstd
from tests.shared import SHARED, needs_shared, shared_cases


def layer(node_id, name, kind, **fields):
    return {"id": node_id, "name": name, "type": kind, **fields}


def page(n, name):
    label = layer(f"{n}:2", "Pay Button Label", "TEXT", characters="Pay by button")
    button = layer(f"{n}:3", "Pay Button", "RECTANGLE", cornerRadius=12)
    footer = layer(f"{n}:1", "Footer", "FRAME", children=[label, button])
    return layer(f"{n}:0", name, "CANVAS", children=[footer])


PAGES = [page(1, "Basket"), page(2, "Checkout")]
DESIGN = {"document": layer("0:0", "Document", "DOCUMENT", children=PAGES)}


def node_ids(ranking):
    return [hit["location"].get("node_id") for hit in ranking["hits"]]


@pytest.mark.parametrize("case", [*shared_cases("files.json"), *shared_cases("saved.json")])
@pytest.mark.one_store
async def test_hard_files(api, case):
    data = case["text"].encode(case.get("bytes_as", "utf-8"))
    reply = await api.put(data, case["document"], **case.get("params", {}))
    if "status" in case:
        assert reply.error == (case["status"], case["code"])
        return

    hit = (await api.search(case["q"]))["hits"][0]
    location = hit["location"]
    assert case["shows"] in hit["snippet"]
    if "line" in case:
        assert location["line"] <= case["line"] <= location["end_line"]
    elif "pointer" in case:
        assert case["pointer"].startswith(location["pointer"])
    elif "node_id" in case:
        assert (location["node_id"], location["trail"]) == (case["node_id"], case["trail"])


@pytest.mark.parametrize(("coding", "compress"), [("gzip", gzip.compress), ("zstd", zstd.compress)])
async def test_a_compressed_file_is_complete_only_if_it_is_whole(api, coding, compress):
    text = "".join(f"line {n} of word{n * 7919}\n" for n in range(20_000)).encode()
    body, headers = compress(text), {"Content-Encoding": coding}

    assert (await api.put(body, headers=headers)).ok["bytes"] == len(text)
    assert (await api.put(body[:-5], "cut", headers=headers)).error == (422, "bad_document")
    assert (await api.get("cut")).ok["state"] == "partial"


@pytest.mark.parametrize("blocks", [1, 20])
async def test_a_binary_file_is_refused_and_leaves_nothing(api, blocks):
    reply = await api.put(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * blocks, "a.png")

    assert reply.status == 415
    assert (await api.request("GET", "/v1/sessions")).ok["sessions"] == []


async def test_a_file_that_breaks_off_in_its_first_bytes_is_partial(api):
    async with api.open_put("a.md") as upload:
        await upload.send(b"# Guide\n")
        await api.until("a.md", state="open")

    assert (await api.until("a.md", state="partial"))["reason"] == "disconnect"


async def test_what_came_before_a_fault_stays_as_partial(api):
    reply = await api.put(b"a good walrus\n" * 5000 + b"caf\xe9\n")

    assert reply.error == (422, "bad_encoding")
    assert "5001" in reply.body["error"]["message"].replace(",", "")
    assert (await api.get()).ok["reason"] == "error"
    assert (await api.search("walrus"))["matches"] > 0


async def test_an_empty_file_is_a_complete_document(api):
    receipt = (await api.put(b"")).ok

    assert (receipt["state"], receipt["passages"]) == ("complete", 0)
    assert (await api.search("anything"))["hits"] == []


async def test_a_line_is_committed_though_more_keep_trickling_in(api):
    async def trickle():
        for _ in range(60):  # far less than a passage
            await upload.send(b"x\n")
            await asyncio.sleep(0.1)

    async with api.open_put(live=True) as upload:
        await upload.send(b"ERROR disk full\n")
        trickling = asyncio.create_task(trickle())
        await upload.events.next("ack", passages=1)
        assert not trickling.done()
        trickling.cancel()
        assert (await api.search("disk"))["matches"] == 1


@pytest.mark.parametrize(
    "typed", ["req-12-34", "10.0.3.4", "ops@example.com", "user=34", "/v2/a/34"]
)
async def test_an_id_ranks_its_own_line_first_and_shows_it(api, typed):
    noise = "GET /v2/b/34 req-34-12 req-12-3 from 10.0.4.3 10.3.0.4 user=12 ops example.com a\n"
    filler = "nothing of note happened in this quiet part of the log file\n"
    await api.put(noise * 30 + filler * 200 + f"failed: [{typed}], giving up\n" + filler * 50)

    hit = (await api.search(typed))["hits"][0]

    [line] = [n for n, text in enumerate(hit["snippet"].split("\n")) if typed in text]
    assert hit["snippet_line"] + line == 231
    assert typed.strip("/") in [hit["snippet"][start:end] for start, end in hit["highlights"]]


@pytest.mark.parametrize("sort_keys", [False, True])
async def test_layers_know_their_place_in_any_key_order(api, sort_keys):
    await api.put(json.dumps(DESIGN, sort_keys=sort_keys), "shop.json")

    assert sorted(node_ids(await api.search("pay button", k=2))) == ["1:3", "2:3"]
    [hit] = (await api.search("pay button", under="2:0", k=1))["hits"]
    assert hit["location"] == {"node_id": "2:3", "trail": ["Checkout", "Footer"]}
    assert sorted(node_ids(await api.search(selection_id="1:1,2:3"))) == [
        "1:1",
        "1:2",
        "1:3",
        "2:3",
    ]
    assert sorted(node_ids(await api.search("+12 radius"))) == ["1:3", "2:3"]


async def test_under_takes_a_node_id_from_a_figma_url(api):
    await api.put(json.dumps(DESIGN), "shop.json")

    assert sorted(node_ids(await api.search("pay", under="2-1"))) == ["2:2", "2:3"]


@pytest.mark.parametrize("name", ['Tablet 11"', '"Tablet" 11', "Tablet 11"])
async def test_a_quote_in_a_layers_name_is_part_of_it(api, name):
    names = ["Tablet 11", 'Tablet 11"', '"Tablet" 11']
    layers = [layer(f"1:{n}", each, "FRAME") for n, each in enumerate(names)]
    await api.put(json.dumps(layer("0:1", "Page", "CANVAS", children=layers)), "shop.json")

    assert (await api.search(name))["hits"][0]["title"] == name


async def test_an_ancestors_name_picks_between_layers(api):
    await api.put(json.dumps(DESIGN), "shop.json")

    assert node_ids(await api.search("checkout pay button"))[0] == "2:3"


async def test_a_hit_in_a_long_array_names_its_items(api):
    await api.put(json.dumps([{"name": f"n{n}x"} for n in range(500)]), "a.json")
    await api.put(json.dumps({"7": "walrus", "9": "seal"}), "b.json")

    [hit] = (await api.search("n137x", snippet_chars=2000, k=1))["hits"]
    first, last = hit["item_range"]
    assert hit["snippet"].split(",\n") == [f"{{name: n{n}x}}" for n in range(first, last + 1)]
    assert first <= 137 <= last
    assert "item_range" not in (await api.search("walrus"))["hits"][0]


async def test_under_takes_a_json_pointer(api):
    long = "walrus " * 400
    await api.put(json.dumps({"a": {"x": long}, "ab": {"x": long}, "c": {"d": "walrus"}}), "a.json")

    async def pointers(under):
        return {
            hit["location"]["pointer"] for hit in (await api.search("walrus", under=under))["hits"]
        }

    assert await pointers("/a") == {"/a/x"}
    assert len(await pointers("/c/d")) == 1
    assert await pointers("/nothing") == set()


def real_files(folder):
    return [
        pytest.param(path, id=path.name) for path in sorted((SHARED / "data" / folder).glob("*"))
    ]


@needs_shared
@pytest.mark.parametrize("name", ["moby-dick.en.txt", "moby-dick.html"])
async def test_a_real_book(api, name):
    data = (SHARED / "data/files" / name).read_bytes()
    line = data[: data.index(b"Call me Ishmael")].count(b"\n") + 1

    hit = (await api.put(data, name, q="call me Ishmael")).ok["ranking"]["hits"][0]

    assert "Call me Ishmael" in hit["snippet"]
    assert hit["location"]["line"] <= line <= hit["location"]["end_line"]


@pytest.mark.parametrize("path", real_files("files"))
async def test_real_files_go_in_whole(api, path):
    receipt = (await api.put(path.read_bytes(), path.name)).ok

    assert (receipt["state"], receipt["bytes"]) == ("complete", path.stat().st_size)
    assert (await api.search(order="newest"))["matches"] == receipt["passages"] > 0


def layers_in(value):
    if isinstance(value, dict):
        if {"id", "name", "type"} <= value.keys():
            yield value
        for key in ("document", "children"):
            yield from layers_in(value.get(key))
        yield from layers_in(list(value.get("nodes", {}).values()))
    elif isinstance(value, list):
        for each in value:
            yield from layers_in(each)


@pytest.mark.parametrize("path", real_files("figma"))
async def test_real_layers_are_found_by_their_names(api, path, record_property):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    await api.put(data, "design.json")
    layers = list(layers_in(json.loads(data)))
    uses = Counter(layer["name"] for layer in layers)
    unique = [layer for layer in layers if uses[layer["name"]] == 1]

    found = [layer["id"] in node_ids(await api.search(layer["name"], k=3)) for layer in unique]

    record_property("found", f"{sum(found)} of {len(found)}")
    assert sum(found) >= 0.9 * len(found) > 0
