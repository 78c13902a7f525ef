"""What can be uploaded, and what an upload tells while it runs."""

import gzip

import pytest

from ctxstream.formats.compression import zstd
from tests.javascript.comparing import assert_same_as_put, log
from tests.javascript.running import run_in_node
from tests.shared import SHARED, needs_shared

BYTES = "new TextEncoder().encode(text)"
FILES = {
    "string": "text",
    "Blob": "new Blob([text])",
    "ArrayBuffer": f"{BYTES}.buffer",
    "part of a buffer": "new TextEncoder().encode(`skip${text}`).subarray(4)",
    "ReadableStream": "new Blob([text]).stream()",
    "Node stream": "(await import('node:stream')).Readable.from([Buffer.from(text)])",
    "iterable of bytes": f"[{BYTES}.subarray(0, 28), new Uint8Array(), {BYTES}.subarray(28)]",
}


@pytest.mark.parametrize("source", FILES.values(), ids=FILES)
async def test_each_kind_of_file_gives_what_a_put_gives(js, api, source):
    await js(f"const text = log(9000); await client.upload({source}, {{ document: 'a/b ?.log' }})")
    await assert_same_as_put(api, "a/b ?.log", log(9000))


async def test_pieces_of_text_may_be_cut_within_an_emoji(js, api):
    await js("""
        const pieces = ['{"a": "service \\ud83d', { content: '\\ude00 up 😀😀😀"' }, "}"];
        await client.upload(pieces, { document: "a.json", format: "auto", piece_bytes: 5 });
    """)
    await assert_same_as_put(api, "a.json", '{"a": "service 😀 up 😀😀😀"}')


async def test_a_string_is_not_decoded_again_by_the_charset_that_it_declares(js, api):
    html = '<meta charset="windows-1252"><p>café</p>'
    await js("await client.upload(html, { document: 'a.html' })", html=html)
    assert await api.snippets("café", "default") == ["café"]


@pytest.mark.parametrize(
    ("name", "pack"), [("a.log.gz", gzip.compress), ("a.log.zst", zstd.compress)]
)
async def test_a_compressed_file_is_searched_as_if_it_had_come_with_content_encoding(
    js, api, tmp_path, name, pack
):
    data = pack(log(5000).encode()) + pack(log(10, "more").encode())
    (tmp_path / name).write_bytes(data)
    await js(
        """const { createReadStream } = await import("node:fs");
        await client.upload(createReadStream(path), { document })""",
        path=str(tmp_path / name),
        document=name,
    )
    coding = {"Content-Encoding": "gzip" if name.endswith("gz") else "zstd"}
    await assert_same_as_put(api, name, data, headers=coding)
    (line,) = (await api.search("+more +n7", "default", by="auto"))["hits"]
    assert line["location"] == {"line": 5008, "end_line": 5008}


@needs_shared
@pytest.mark.parametrize(
    ("name", "q"),
    [("files/moby-dick.html", "whale"), ("figma/radix-icons.json.gz", "arrow")],
)
async def test_real_files(js, api, name, q):
    path = SHARED / "data" / name
    await js(
        """const { openAsBlob } = await import("node:fs");
        await client.upload(new File([await openAsBlob(path)], name))""",
        path=str(path),
        name=path.name,
    )
    coding = {"Content-Encoding": "gzip"} if name.endswith("gz") else {}
    await assert_same_as_put(api, path.name, path.read_bytes(), q, headers=coding)


async def test_strings_and_objects_are_chunks(js, api):
    receipt = await js("""
        const turns = ["disk one", { content: "disk two", role: "user", ticket: 7 }];
        return client.upload([...turns, "three"], { q: "two" });
    """)
    (hit,) = receipt["ranking"]["hits"]
    assert (hit["chunk_id"], hit["role"], hit["meta"]) == (1, "user", {"ticket": 7})
    assert (receipt["state"], receipt["format"], receipt["passages"]) == ("complete", None, 3)
    assert receipt == (await api.get(receipt["document"], "default")).ok | {
        name: receipt[name] for name in ("accepted", "ranking")
    }


@pytest.mark.parametrize("source", ["''", "[]", "new Blob([]).stream()"])
async def test_an_empty_source_makes_an_empty_document(js, source):
    receipt = await js(f"return client.upload({source})")
    assert (receipt["state"], receipt["passages"]) == ("complete", 0)


async def test_progress_rises_from_nothing_to_the_whole_file(js):
    seen, receipt = await js("""
        const { on_progress, seen } = following();
        return [seen, await client.upload(log(90_000), { on_progress })];
    """)
    sizes, total = [each["bytes"] for each in seen], len(log(90_000).encode())
    assert sizes == sorted(sizes)
    assert sizes[0] == 0 < sizes[1] < sizes[-1] == total
    assert {(each["generation"], each["total_bytes"]) for each in seen} == {
        (receipt["generation"], total)
    }


async def test_a_quiet_stream_is_ranked_before_it_goes_on(js):
    receipt = await js("""
        const { promise: ranked, resolve } = Promise.withResolvers();
        async function* lines() {
          yield Buffer.from("disk full\\n");
          await ranked;
          yield Buffer.from("all is well\\n");
        }
        const on_ranking = ({ hits }) => hits.length && resolve();
        return client.upload(lines(), { document: "a.log", q: "disk", by: "line", on_ranking });
    """)
    assert [hit["snippet"] for hit in receipt["ranking"]["hits"]] == ["disk full"]


@pytest.mark.parametrize(("item", "most"), [("'.'.repeat(2 ** 16)", 65), ("'.'", 2**22 // 256)])
async def test_the_source_is_pulled_no_further_ahead_than_the_window(js, item, most):
    ahead = await js(
        f"const item = {item};"
        """
        const { on_progress, seen } = following();
        let ahead = 0;
        function* source() {
          for (let pulled = 0; pulled < 2 * most; pulled++) {
            ahead = Math.max(ahead, pulled - (seen.at(-1)?.chunks ?? 0));
            yield item;
          }
        }
        await client.upload(source(), { on_progress });
        return ahead;
        """,
        most=most,
    )
    assert most / 2 < ahead <= most


async def test_a_rejected_chunk_fails_the_upload_and_is_named(js, api):
    await api.fill(["old text"], session="default")
    error, is_released = await js("""
        let isReleased = false;
        function* source() {
          try {
            yield* ["new", "text", { content: "x", role: "robot" }];
            while (true) yield "more ".repeat(1000);
          } finally {
            isReleased = true;
          }
        }
        return [await failure(client.upload(source(), { document: "doc" })), isReleased];
    """)
    assert (error["code"], error["chunk_id"], is_released) == ("bad_chunk", 2, True)
    assert error["message"].startswith("Chunk 2 was rejected: ") and "role" in error["message"]
    assert await api.snippets("text", "default") == ["old text"]


async def test_a_chunk_that_is_too_large_is_named(node_22, serve):
    api = await serve(limits={"max_chunk_bytes": 4096})
    error = await run_in_node("return failure(client.upload(['a', 'b'.repeat(5000)]))", url=api.url)
    assert (error["code"], error["chunk_id"]) == ("chunk_too_large", 1)


async def test_a_fault_in_the_file_is_the_error_of_a_put(js, api):
    error = await js("""return failure(client.upload('{"a": ]', { document: "a.json" }))""")
    of_put = (await api.put('{"a": ]', "a.json")).body["error"]
    assert (error["code"], error["temporary"]) == (of_put["code"], False)
    assert error["message"].startswith(of_put["message"])


@pytest.mark.parametrize(
    "upload",
    [
        "client.upload((function* () { yield 'a'; fail(); })(), { document: 'doc' })",
        "client.upload(['a'], { document: 'doc', on_progress: fail })",
    ],
)
@pytest.mark.parametrize("error", ["new Error('own')", "new CtxstreamError('unreachable', 'own')"])
async def test_the_callers_own_error_stops_the_upload(js, api, upload, error):
    error = await js(f"const fail = () => {{ throw {error}; }}; return failure({upload})")
    assert error["message"] == "own"
    assert (await api.get(session="default")).body.get("state") != "complete"


async def test_what_cannot_be_uploaded_is_refused(js, api):
    codes = await js("""
        const uploads = [
          [{ a: 1 }], [null], [[7]], [[new Blob([])]],
          ["a", { append: true }], ["a", { piece_bytes: 0 }], [["a"], { piece_bytes: 9 }],
          ["a", { encoding: "latin1" }], ["a", { format: "nope" }], [["a"], { errors: "replace" }],
          [["a"], { resume: { generation: "1" } }], ["a", { replaces: false }],
          ["a", { document: ".." }],
        ];
        const errors = await Promise.all(uploads.map((given) => failure(client.upload(...given))));
        return errors.map((error) => error.code);
    """)
    assert codes == ["bad_source"] * 4 + ["unknown_parameter"] + ["bad_parameter"] * 7 + [
        "bad_name"
    ]
    assert (await api.request("GET", "/v1/sessions")).ok["sessions"] == []


async def test_a_file_that_is_refused_at_its_start_leaves_nothing_as_with_a_put(js, api):
    old = await api.store("old", "old.txt")
    script = """
        const picture = new Uint8Array([0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 0, 0, 0, 13]);
        const send = (source, document) =>
            failure(client.upload(source, { document, session: "s" }));
        return [
            await send(picture, "new.txt"),
            await send(picture, "old.txt"),
            await send(JSON.stringify(log(9000).split("\\n")).slice(0, -9), "cut.json"),
        ].map(({ status }) => status);
    """

    assert await js(script) == [415, 415, 422]
    assert (await api.get("new.txt")).status == 404
    assert (await api.get("old.txt")).ok == old
    assert (await api.get("cut.json")).ok["state"] == "partial"


@pytest.mark.parametrize(("count", "encoding"), [(0, None), (9000, "utf8")])
async def test_a_files_stream_is_a_file_even_if_empty_or_decoded(
    js, api, tmp_path, count, encoding
):
    (path := tmp_path / "app.log").write_text(log(count), encoding="utf-8")
    script = """
        const { createReadStream } = await import("node:fs");
        return client.upload(createReadStream(path, encoding), { document: "app.log" });
    """

    assert (await js(script, path=str(path), encoding=encoding))["format"] == "text"
    await api.store(log(count), "app.log")
    assert await api.parts("app.log", "default") == await api.parts("app.log")


async def test_what_would_be_ignored_is_refused(js):
    codes = await js("""
        const calls = [
          client.upload("a", { k: 3 }),
          client.upload("a", { on_ranking() {} }),
          client.upload([{ chunk_id: 5, content: "a" }]),
          client.upload([{ content: "a", is_last: true }, "b"]),
          client.search("a", { sessions: ["other"] }),
        ];
        return (await Promise.all(calls.map(failure))).map(({ code }) => code);
    """)

    assert codes == ["bad_parameter"] * 2 + ["bad_source"] * 2 + ["unknown_parameter"]


async def test_the_last_ranking_of_an_upload_is_exact(js):
    last = await js("""
        const seen = [];
        await client.upload(log(300), { q: "entry", by: "line", on_ranking: (r) => seen.push(r) });
        return seen.at(-1);
    """)

    assert (last["final"], last["matches"]) == (True, 300)


async def test_a_refused_file_gets_no_advice_that_the_client_cannot_take(js):
    error = await js('return failure(client.upload("{]", { document: "a.json" }));')

    assert (error["code"], "replace=" in error["message"]) == ("bad_document", False)
