"""Uploads that lose their connection, their acks, their server or their process."""

import pytest

from tests.javascript.comparing import assert_same_as_put, log
from tests.javascript.running import run_in_node
from tests.javascript.scripts import KILLED_TWICE, assert_survived


async def test_an_upload_survives_a_killed_server(node_22, process):
    hooks = {"kill": process.kill, "start": process.start}
    await assert_survived(process, await run_in_node(KILLED_TWICE, url=process.url, **hooks))


async def test_a_file_that_is_read_whole_survives_a_kill_after_its_last_piece(node_22, process):
    state = await run_in_node(
        """
        const { gzipSync } = await import("node:zlib");
        const options = { document: "app.log.gz", piece_bytes: 2 ** 20 };
        const upload = client.upload(gzipSync(log(100_000)), options);
        await hasEveryPiece();
        await kill();
        await start();
        return (await upload).state;
        """,
        url=process.url,
        hasEveryPiece=lambda: process.api.until("app.log.gz", "default", next_chunk_id=2),
        kill=process.kill,
        start=process.start,
    )
    assert state == "complete"
    await assert_same_as_put(process.api, "app.log.gz", log(100_000))


async def test_an_upload_survives_a_server_that_stops_in_order(node_22, process):
    receipt = await run_in_node(
        """
        const { on_progress, acknowledged } = following();
        async function* source() {
          yield "one";
          await acknowledged(1);
          await restart();
          yield "two";
        }
        return client.upload(source(), { on_progress });
        """,
        url=process.url,
        restart=lambda: (process.stop(), process.start()),
    )
    assert (receipt["state"], receipt["passages"]) == ("complete", 2)


async def test_it_gives_up_after_retry_s_and_fails_at_once_with_no_server(node_22, process):
    midway, at_start = await run_in_node(
        """
        const { on_progress, acknowledged } = following();
        async function* source() {
          yield "one";
          await acknowledged(1);
          await kill();
          await forever;
        }
        const impatient = new Client({ url, retry_s: 0.3 });
        const patient = new Client({ url, retry_s: Infinity });
        return [
          await failure(impatient.upload(source(), { on_progress })),
          await failure(patient.upload("a")),
        ];
        """,
        url=process.url,
        kill=process.kill,
    )
    assert midway["code"] == at_start["code"] == "unreachable"
    assert "gave up after 0.3 s without progress" in midway["message"]


@pytest.mark.parametrize("heard", [0, 2], ids=["every ack", "the last acks"])
@pytest.mark.parametrize("is_cut", [True, False], ids=["cut", "silent"])
async def test_lost_acks_store_nothing_twice(js, api, relay, heard, is_cut):
    await api.fill(["old"], session="default")
    receipt, generation, connections = await js(
        """
        if (!is_cut) hurry();
        const sockets = recordSockets();
        const { on_progress, acknowledged, seen } = following();
        async function* source() {
          yield* ["a", "b"].slice(0, heard);
          if (!heard) yield "a";
          await acknowledged(heard);
          await deafen();
          yield* ["a", "b", "c"].slice(heard || 1);
        }
        const upload = client.upload(source(), { document: "doc", on_progress });
        const direct = new Client({ url: direct_url });
        await eventually(async () => (await direct.getDocument("doc")).chunks === 4);
        if (is_cut) await cut();
        return [await upload, seen[0].generation, sockets.length];
        """,
        url=relay.url,
        heard=heard,
        is_cut=is_cut,
        deafen=relay.deafen,
        cut=relay.cut,
        direct_url=api.url,
    )
    assert connections >= 3
    assert (receipt["generation"], receipt["state"]) == (generation, "complete")
    assert (await api.get(session="default")).ok["generation"] == generation
    assert "".join(await api.parts(session="default")).split() == ["a", "b", "c"]


async def test_chunks_that_a_lost_connection_delivers_late_change_nothing(js, api):
    receipt = await js("""
        const plainSend = WebSocket.prototype.send;
        let late;
        WebSocket.prototype.send = function (message) {
          const { chunk_id } = JSON.parse(message);
          if (late || chunk_id === undefined) return plainSend.call(this, message);
          late = { socket: this, message };
          this.close = () => {};
          this.dispatchEvent(new Event("error"));
        };
        const receipt = await client.upload(["one", "two"], { document: "doc" });
        await new Promise((answered) => {
          late.socket.onmessage = ({ data }) => JSON.parse(data).id === "late" && answered();
          late.socket.send(late.message);
          late.socket.send('{"op": "status", "id": "late"}');
        });
        WebSocket.prototype.close.call(late.socket);
        return receipt;
    """)
    now = (await api.get(session="default")).ok
    assert (now["generation"], now["passages"], now["pending"]) == (receipt["generation"], 2, None)


@pytest.mark.parametrize("meanwhile", ["deleted", "replaced"])
async def test_a_reconnection_revives_nothing_and_joins_no_other_upload(js, api, relay, meanwhile):
    async def interfere():
        relay.deafen()
        if meanwhile == "deleted":
            await api.delete(session="default")
        else:
            await api.post([{"chunk_id": 0, "content": "theirs"}], session="default", replace=True)
        relay.cut()

    error = await js(
        """
        const { on_progress, acknowledged } = following();
        async function* source() {
          yield "one";
          await acknowledged(1);
          await interfere();
          yield "two";
        }
        return failure(client.upload(source(), { document: "doc", on_progress }));
        """,
        url=relay.url,
        interfere=interfere,
    )
    assert (error["status"], error["code"]) == (409, "stale_generation")
    found = await api.get(session="default")
    assert found.status == 404 if meanwhile == "deleted" else found.body["chunks"] == 1


async def test_only_the_versions_that_were_agreed_to_are_replaced(js, api):
    old = await api.store("old", session="default")
    unused, other, agreed = await js(
        """
        const upload = (replaces) => client.upload("new", { document: "doc", replaces });
        return [await failure(upload([])), await failure(upload(["1"])), await upload([old])];
        """,
        old=old["generation"],
    )
    assert unused["code"] == other["code"] == "exists"
    assert unused["receipt"]["generation"] == other["receipt"]["generation"] == old["generation"]
    assert agreed["state"] == "complete"


async def test_a_version_that_gets_in_after_the_check_is_not_replaced(js, api):
    error = await js(
        """
        const plainFetch = fetch;
        globalThis.fetch = async (...request) => {
          globalThis.fetch = plainFetch;
          return plainFetch(...request).finally(() => interfere());
        };
        return failure(client.upload("ours", { document: "doc", replaces: [] }));
        """,
        interfere=lambda: api.store("theirs", session="default"),
    )
    assert error["code"] == "stale_generation"
    assert await api.parts(session="default") == ["theirs"]


BROKEN_OFF = """
    const [text, options] = [log(150_000), { document: "app.log" }];
    const { on_progress, acknowledged } = following();
    const first = new Client({ url });
    const plainSend = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
      if (!(JSON.parse(message).chunk_id >= 30)) plainSend.call(this, message);
    };
    const upload = failure(first.upload(text, { ...options, on_progress }));
    const saved = JSON.parse(JSON.stringify(await acknowledged(30)));
    first.close();
    await upload;
    WebSocket.prototype.send = plainSend;
    const stands = await client.getDocument("app.log");
    const resume = { progress: saved, receipt: stands.pending ?? stands }[by];
"""


@pytest.mark.parametrize(("by", "first_sent"), [("progress", 30), ("receipt", 0)])
@pytest.mark.parametrize("is_staged", [False, True], ids=["new", "staged"])
async def test_another_client_resumes_the_same_file(js, api, by, first_sent, is_staged):
    if is_staged:
        await api.store("old", "app.log", "default")
    sent, generations = await js(
        BROKEN_OFF
        + """
        const sockets = recordSockets();
        const receipt = await client.upload(text, { ...options, resume });
        const sent = sockets[0].sent.filter((message) => !message.op);
        return [sent.map((chunk) => chunk.chunk_id), [saved.generation, receipt.generation]];
        """,
        by=by,
    )
    assert sent == list(range(first_sent, sent[-1] + 1))
    assert generations[0] == generations[1]
    await assert_same_as_put(api, "app.log", log(150_000))


@pytest.mark.parametrize("by", ["progress", "receipt"])
async def test_a_different_file_is_not_joined_to_it(js, api, by):
    codes = await js(
        BROKEN_OFF
        + """
        const bytes = new TextEncoder().encode(text);
        const others = [text.replace("n50000 ", "x50000 "), bytes.subarray(0, 29 * 2 ** 17), ""];
        const codes = [];
        for (const other of others) {
          codes.push((await failure(client.upload(other, { ...options, resume }))).code);
        }
        return codes;
        """,
        by=by,
    )
    assert codes == ["different_source"] * 3
    receipt = (await api.get("app.log", "default")).ok
    assert (receipt["chunks"], receipt["state"] == "complete") == (30, False)


async def test_resuming_what_has_completed_gives_its_receipt(js):
    first, again = await js("""
        const first = await client.upload("text", { document: "doc" });
        return [first, await client.upload("text", { document: "doc", resume: first })];
    """)
    assert (again["generation"], again["state"]) == (first["generation"], "complete")
