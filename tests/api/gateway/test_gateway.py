"""The gateway routes."""

import gzip
import json

import pytest

from ctxstream.request.modes import MODES
from tests.api_calls import chunk, lines, numbered

EXECUTE = "/mcp/tool/execute"
NDJSON = {"Content-Type": "application/x-ndjson"}


def in_mode(mode):
    return {"X-MCP-Context-Mode": mode}


def invoke(api, name, headers=None, **given):
    body = {"name": name, "input": given}
    return api.request("POST", "/mcp/tool/invoke", json=body, headers=headers)


def call(api, tool_id, mode="auto", **arguments):
    body = {"tool_id": tool_id, "arguments": arguments}
    return api.request("POST", "/mcp/tool/call", json=body, headers=mode and in_mode(mode))


def execute(api, **body):
    return api.request("POST", EXECUTE, json=body)


async def test_tools_and_modes_are_described(api):
    listed = (await api.request("GET", "/mcp/tools/list")).ok
    manifest = (await api.request("GET", "/mcp/server/manifest")).ok
    assert [each["name"] for each in listed["tools"]] == [t["tool_id"] for t in manifest["tools"]]
    assert set(listed["tools"][0]) == {"name", "description", "input_schema", "context_mode"}
    assert listed["context_modes"] == list(MODES)
    guarded = [each["mode"] for each in manifest["context_modes"] if each["requires_auth"]]
    assert guarded == ["full-history"]
    paths = (await api.request("GET", "/openapi.json")).ok["paths"]
    assert {"/mcp", "/mcp/tool/invoke", "/mcp/tool/call", EXECUTE} <= paths.keys()


@pytest.mark.parametrize("name", ["search", "sqlite-search", "search_api_docs"])
async def test_a_search_has_its_routes_limit(api, name):
    await api.fill([f"needle {'hay ' * 70}{n}" for n in range(60)], session="default")
    assert len((await invoke(api, name, query="needle")).ok["result"]) == 3
    assert len((await invoke(api, name, query="needle", limit=50)).ok["result"]) == 50
    first = (await call(api, name, query="needle")).ok["tool_result"]
    assert first["results"] == (await api.search("needle", session="default", k=5))["hits"]
    three = await call(api, name, "query-relevant", query="needle")
    assert len(three.ok["tool_result"]["results"]) == 3
    again = await call(api, name, "referenced", q="hay", k=60, context_ref=first["context_ref"])
    assert len(again.ok["tool_result"]["results"]) == 5


async def test_highlights_are_escaped(api):
    await invoke(api, "ingest", content="🙂 <script>alert('disk')</script> & disk", document="a")
    (hit,) = (await invoke(api, "search", query="disk")).ok["result"]
    assert hit["highlight"] == (
        "🙂 &lt;script&gt;alert(&#x27;<em>disk</em>&#x27;)&lt;/script&gt; &amp; <em>disk</em>"
    )


async def test_mistakes_get_their_status(api):
    await api.put("text", session="default")
    assert (await call(api, "search", None, query="a")).error == (400, "mode_required")
    assert (await call(api, "search", "fast", query="a")).error == (400, "bad_mode")
    assert (await call(api, "search", "static", context={"mode": "full"})).error[1] == "bad_mode"
    assert (await invoke(api, "grep")).error == (404, "unknown_tool")
    assert (await invoke(api, "search", query="a", q="b")).error == (400, "bad_parameter")
    assert (await invoke(api, "search", query="a", session="x")).error == (404, "unknown_session")
    assert (await invoke(api, "ingest", path="a.txt")).error == (400, "path_unavailable")
    assert (await api.request("POST", "/mcp/tool/invoke", b"[")).error == (400, "bad_json")
    assert (await api.request("POST", EXECUTE)).error == (400, "bad_parameter")
    assert (await execute(api, context={"content": "a"}, session=7)).error[0] == 400
    assert (await execute(api, context={"content": "a", "mode": []})).error[1] == "bad_mode"


async def test_a_context_is_a_whole_document_kept_in_full(api):
    context = {"content": "def pay(): pass", "annotations": ["deprecated"]}
    receipt = (await execute(api, context=context, query="deprecated")).ok
    assert (receipt["session"], receipt["state"]) == ("default", "complete")
    assert receipt["ranking"]["matches"] == 1
    assert (await execute(api, context=context)).ok["document"] != receipt["document"]


async def test_a_context_replaces_its_namesake_unless_it_is_faulty(api):
    for content in ("old text", "new text"):
        await execute(api, context={"content": content}, session="s", document="doc")
    for faulty in ({}, {"content": 7}, {"content": "no role", "mode": "narrow"}):
        assert (await execute(api, context=faulty, session="s", document="doc")).status >= 400
    assert await api.snippets("text") == ["new text"]
    assert (await api.get()).ok["pending"] is None


async def test_a_document_may_come_over_several_requests_once_named(api):
    last = {"mode": "stream", **chunk(1, "two", is_last=True)}
    assert (await execute(api, context=last)).error == (400, "document_required")
    name = (await execute(api, context={"mode": "stream", **chunk(0, "one")})).ok["document"]
    receipt = (await execute(api, context=last, document=name)).ok
    assert (receipt["state"], receipt["chunks"]) == ("complete", 2)


@pytest.mark.parametrize("chunk_id", ["a", "0", -1, 1.5, [0]])
async def test_a_chunk_id_that_is_no_id_is_named_as_the_fault(api, chunk_id):
    reply = await execute(api, context=chunk(chunk_id, "text"))

    assert reply.error == (422, "bad_chunk")
    assert "chunk_id" in reply.body["error"]["message"]


async def test_a_stream_of_refused_chunks_leaves_nothing(api):
    body = lines([chunk(0, "text", weight=0)]) + b"{oops\n"

    assert (await api.request("POST", EXECUTE, body, headers=NDJSON)).status == 422
    assert (await api.request("GET", "/v1/sessions")).ok["sessions"] == []


CHUNKS = numbered(["alpha", "beta", "gamma"])
WRAPPED = [{"context": {"mode": "stream", **each}, "query": "beta"} for each in CHUNKS]


@pytest.mark.parametrize(
    ("body", "headers", "parameters"),
    [
        (lines(WRAPPED), NDJSON, {}),
        (json.dumps(WRAPPED, indent=2).encode(), {}, {}),
        (lines([{"mode": "stream", **CHUNKS[0]}, *CHUNKS[1:]]), {}, {"q": "beta"}),
        (lines(CHUNKS), in_mode("stream"), {"query": "beta"}),
        (
            gzip.compress(lines(CHUNKS)),
            {"Content-Encoding": "gzip"},
            {"mode": "stream", "q": "beta"},
        ),
    ],
    ids=["contexts", "array", "first-chunk", "header", "url-gzip"],
)
async def test_a_stream_may_be_spelled_in_many_ways(api, body, headers, parameters):
    receipt = (await api.request("POST", EXECUTE, body, headers=headers, **parameters)).ok
    assert (receipt["state"], receipt["accepted"]) == ("complete", 3)
    (hit,) = receipt["ranking"]["hits"]
    assert (hit["chunk_id"], hit["meta"], "related" in hit) == (1, {}, False)


async def test_a_faulty_line_is_skipped_and_reported(api):
    elsewhere = {"context": chunk(1, "stray"), "session": "other"}
    body = lines([CHUNKS[0]]) + b"{oops\n" + lines([elsewhere, {"chunk_id": "1"}, *CHUNKS[1:]])
    reply = await api.request("POST", EXECUTE, body, headers=NDJSON, mode="stream")
    assert reply.error == (422, "bad_json")
    rejected = [(each["line"], each["code"]) for each in reply.body["rejected"]]
    assert rejected == [(2, "bad_json"), (3, "bad_parameter"), (4, "bad_chunk")]
    assert reply.body["state"] == "complete"


async def test_an_object_that_cannot_be_unwrapped_is_reported_before_a_bad_chunk(api):
    body = lines([CHUNKS[0], {"chunk_id": "1"}, {"context": CHUNKS[1], "limit": 2}, CHUNKS[2]])

    reply = await api.request("POST", EXECUTE, body, headers=NDJSON)

    assert reply.error == (400, "bad_parameter")
    assert reply.body["error"]["message"] == "Line 3: Give k in the first object or in the URL."
    assert ([each["line"] for each in reply.body["rejected"]], reply.body["chunks"]) == ([2, 3], 2)


async def test_bad_json_in_an_array_is_skipped_and_lines_count_objects(api):
    body = b"[\n%s,\n\n{oops},\n%s]" % (lines([CHUNKS[0]]), lines([CHUNKS[1]]))

    reply = await api.request("POST", EXECUTE, body)

    assert reply.error == (422, "bad_json")
    assert ([each["line"] for each in reply.body["rejected"]], reply.body["chunks"]) == ([2], 2)


async def test_a_stream_is_searchable_as_it_arrives_and_is_not_held(serve):
    api = await serve(limits={"max_chunk_bytes": 2000, "max_held_bytes": 200_000})
    async with api.open("POST", EXECUTE, mode="stream", session="s", document="doc") as upload:
        await upload.send(lines({"context": chunk(n, "hay " * 250)} for n in range(1000)))
        await api.until(chunks=1000, state="open")
        assert (await api.search("hay"))["matches"] == 1000
        await upload.send(b'{"context": {"chunk_id": 1000, "cont')
        upload.drop()
        await api.until(state="partial", reason="disconnect")
    await api.until_metric("held_bytes", 0)


@pytest.mark.parametrize("beside", [{"session": "other"}, {"context": {"session": "other"}}])
async def test_two_sessions_that_disagree_delete_neither(api, beside):
    await execute(api, context={"content": "disk"})
    body = {"name": "delete", "input": {"session": "default"}, **beside}
    reply = await api.request("POST", "/mcp/tool/invoke", json=body)
    assert reply.error == (400, "bad_parameter")
    assert len((await invoke(api, "search", query="disk")).ok["result"]) == 1


@pytest.mark.parametrize("path", ["/mcp/tool/invoke", "/mcp", "/v1/search"])
async def test_a_compressed_call_is_not_blamed_on_its_json(api, path):
    headers = {"Content-Encoding": "gzip"}
    reply = await api.request("POST", path, data=gzip.compress(b"{}"), headers=headers)
    assert reply.error == (415, "unsupported_encoding")


@pytest.mark.parametrize(
    "shape", [{"metadata": {"context-mode": "narrow"}}, {"context_spec": {"mode": "narrow"}}]
)
async def test_the_mode_may_come_in_metadata_or_a_context_spec(api, shape):
    context = {"content": "a walrus", "role": "user", "title": "Seal", "annotations": ["note"]}
    for body in ({"context": context, **shape}, {"context": context | shape}):
        [hit] = (await execute(api, **body, document="a", query="walrus")).ok["ranking"]["hits"]
        assert (hit["title"], hit["meta"]) == ("", {})
    await api.fill([{"content": "text", "title": "Seal"}], session="default")
    search = {"name": "search", "input": {"query": "seal"}}

    async def found(body, **params):
        return await api.request("POST", "/mcp/tool/invoke", json=body, **params)

    assert len((await found(search)).ok["result"]) == 1
    assert (await found(search | shape)).ok["result"] == []
    assert (await invoke(api, "search", query="seal", context=shape)).ok["result"] == []
    assert (await found(search | shape, mode="full")).error == (400, "bad_mode")


async def test_the_selected_layer_counts_in_the_modes_that_use_a_selection(api):
    links = [("1:1", None), ("1:2", "1:1"), ("2:1", None)]
    chunks = [{"content": "walrus", "node_id": n, "parent_id": p} for n, p in links]
    await api.fill(chunks, session="default")
    selected = {"metadata": {"selectedLayerId": "1-2", "fileKey": "abc"}}

    async def hits(mode, **more):
        reply = await call(api, "search", mode, query="walrus", context=selected, **more)
        return reply.ok["tool_result"]["results"] if reply.status == 200 else reply.error

    [hit] = await hits("selection+layer-tree")
    assert [(r["relation"], r["location"]["node_id"]) for r in hit["related"]] == [
        ("ancestor", "1:1")
    ]
    assert len(await hits("fts5-bm25")) == 3
    assert await hits("strict", selection_id="2:1") == (400, "bad_parameter")
    stored = await execute(api, context={"content": "x", **selected}, mode="strict", q="walrus")
    assert stored.ok["ranking"]["matches"] == 1
    in_url = "/v1/sessions/default/search?mode=selection+layer-tree&selection_id=9:9"
    assert (await api.request("GET", in_url)).ok["notes"][0]["code"] == "unknown_node"
    assert (await invoke(api, "search", under="9:9")).ok["notes"][0]["code"] == "unknown_node"


async def test_each_file_of_a_context_is_a_document(api):
    files = [{"path": "src/a.py", "content": "x = 1\nwalrus = 2", "ast": {"name": "tusk"}}]
    files.append({"path": "b.py", "content": "old walrus"})
    await execute(api, context={"files": files})

    again = [{"path": "b.py", "content": "seal"}]
    reply = (await execute(api, context={"files": again}, query="tusk walrus")).ok

    assert [(r["document"], r["state"]) for r in reply["receipts"]] == [("b.py", "complete")]
    [hit] = reply["ranking"]["hits"]
    assert (hit["document"], hit["location"]) == ("src/a.py", {"line": 1, "end_line": 2})
    path = f"/v1/sessions/default/passages/{hit['passage_id']}"
    assert (await api.request("GET", path)).ok["passages"][0]["syntax_tree"] == {"name": "tusk"}


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"content": "x"}, "needs its path"),
        ({"path": "b"}, "'b': There is no content"),
        ({"path": "a", "content": "y"}, "Two files"),
        ({"path": "b", "content": 1}, "'b': The chunk has content 1"),
        ("b", "Send files as"),
    ],
)
async def test_a_bad_file_keeps_all_of_its_context_out(api, second, cause):
    reply = await execute(api, context={"files": [{"path": "a", "content": "x"}, second]})

    assert cause in reply.body["error"]["message"]
    assert (await api.get("a", "default")).status == 404


async def test_a_path_may_name_the_document(api):
    async def send(*contexts, **params):
        body = lines({"context": each} for each in contexts)
        return await api.request("POST", EXECUTE, body, document_from="file_path", **params)

    first = await send({"file_path": "a.py", "content": "old walrus"}, q="walrus")
    many = await send(*({"file_path": n, "content": f"{n} walrus"} for n in ("a.py", "b.py", "")))
    await send(chunk(0, "split", file_path="b.py"), chunk(1, "walrus", is_last=True))

    assert (first.ok["document"], first.ok["ranking"]["matches"]) == ("a.py", 1)
    assert (many.error, len(many.body["receipts"])) == ((400, "bad_name"), 2)
    assert sorted(await api.snippets("walrus", "default")) == ["a.py walrus", "walrus"]
    assert (await send({"file_path": "a", "content": "x"}, document="b")).status == 400


async def test_the_pieces_of_a_path_come_in_any_order_and_say_their_format_once(api):
    async def send(number, text, **params):
        context = chunk(number, text, file_path="a.md", is_last=number == 2, metadata={"app": "x"})
        body = {"context": context, "document_from": "file_path"}
        return (await api.request("POST", EXECUTE, json=body, **params)).ok["state"]

    for word in ("rus", "nut"):
        states = [
            await send(1, word, format="auto"),
            await send(0, "# Wal"),
            await send(0, "# Wal"),
        ]
        assert [*states, await send(2, "\n")] == ["open", "open", "open", "complete"]
        assert await api.parts("a.md", "default") == [f"# Wal{word}"]


async def test_a_property_change_is_an_event(api):
    change = {"type": "property_change", "layer": "Pay button", "new": {"radius": 8, "on": True}}
    await execute(api, context=change)

    [hit] = (await api.search("radius", "default", kind="event"))["hits"]

    assert hit["snippet"] == "type: property_change\nlayer: Pay button\nnew: {radius: 8, on: true}"
    assert hit["meta"] == change | {"kind": "event"}


async def test_execute_takes_pieces_and_answers_live(api):
    params = {"format": "auto", "document": "a.md", "live": True, "q": "walrus"}
    async with api.open("POST", EXECUTE, **params) as upload:
        await upload.send(json.dumps({"context": chunk(0, "# Wal")}).encode() + b"\n")
        await upload.events.next("ack", next_chunk_id=1)
        await upload.send(json.dumps(chunk(1, "rus \ud83d")).encode())
        await upload.send(json.dumps(chunk(2, "\ude00\ntext", is_last=True)).encode())
        await upload.end()
        receipt = await upload.events.next("receipt", state="complete")

    assert receipt["ranking"]["hits"][0]["title"] == "Walrus 😀"


async def test_files_may_be_live_and_in_their_own_formats(api):
    files = [{"path": "a.md", "content": "# Walrus\n"}, {"path": "b.json", "content": "{oops"}]

    reply = await api.request(
        "POST", EXECUTE, json={"context": {"files": files}}, live=True, format="auto"
    )

    events = [json.loads(line) for line in reply.body.splitlines()]
    ends = [(e["document"], e["state"]) for e in events if e["event"] == "receipt"]
    assert dict(ends) == {"a.md": "complete", "b.json": "partial"}
    assert [e["error"]["code"] for e in events if e["event"] == "error"] == ["bad_document"]


async def test_a_search_by_pattern_has_its_totals_beside_the_hits(api):
    await api.put("2024-05-01T10:00:00Z disk 1 full\n" * 3, "a.log", "default")
    found = (await invoke(api, "search", by="pattern", histogram=True)).ok
    assert (found["by"], found["patterns"], found["result"][0]["count"]) == ("pattern", 1, 3)
    assert sum(found["histogram"]["counts"]) == 3


async def test_by_beside_a_context_ranks_by_line_and_an_authors_name_stays_in_meta(api):
    context = {"content": "disk one\ndisk two"}
    ranking = (await execute(api, context=context, document="a", query="disk", by="line")).ok
    assert ranking["ranking"]["matches"] == 2
    ranking = (await execute(api, context=context, document="a", query="disk", by="Ada")).ok
    assert [hit["meta"] for hit in ranking["ranking"]["hits"]] == [{"by": "Ada"}]
