"""Plain requests, tokens, errors and proxies."""

import pytest

from ctxstream.engine.service import digest_of
from tests.api.test_query_options import ASKED, TEXT, assert_both_applied
from tests.client.proxy.nginx import DEFAULTS, NGINX, documented, nginx_before
from tests.designs import file_of, node
from tests.javascript.running import run_in_node
from tests.javascript.scripts import TOKEN_OUTCOME, TOKENS, WITH_TOKENS

needs_nginx = pytest.mark.skipif(not NGINX, reason="install nginx")


async def test_replies_are_those_of_the_api(js, api):
    name = "notes/ä #1?.md"
    await api.store("# Disk\n\nIt is full.\n\n# Memory\n\nPlenty.\n", name)
    await api.fill([{"content": "full", "level": 3}, "full too"], session="t")
    passage_id = (await api.search("plenty"))["hits"][0]["passage_id"]
    replies = await js(
        """
        const session = "s";
        return Promise.all([
          client.search("full", { session, k: 1, cursor: null }),
          client.read(passage_id, { session, before: 1 }),
          client.readDocument(name, { session, lines: 3 }),
          client.outline(name, { session }).then((outline) => outline.entries),
          client.getDocument(name, { session }),
          client.listDocuments(session, { limit: 1 }),
          client.listSessions(),
          client.getSession("t").then((totals) => totals.passages),
          client.search(null, { session: ["s", "t"], meta: { level: 3 } }).then((r) => r.matches),
        ]);
        """,
        name=name,
        passage_id=passage_id,
    )
    assert replies == [
        await api.search("full", k=1),
        (await api.request("GET", f"/v1/sessions/s/passages/{passage_id}", before=1)).ok,
        (await api.read(name, lines=3)).ok,
        await api.outline(name),
        (await api.get(name)).ok,
        (await api.request("GET", "/v1/sessions/s/documents", limit=1)).ok,
        (await api.request("GET", "/v1/sessions")).ok,
        2,
        1,
    ]


async def test_an_upload_a_search_and_a_watch_take_syntax_and_typos(js):
    rankings = await js(
        """
        const { q, ...options } = asked;
        const rankings = [(await client.upload(text, asked)).ranking];
        rankings.push(await client.search(q, options));
        for await (const event of client.watch(q, options)) return [...rankings, event];
        """,
        text=TEXT,
        asked=ASKED,
    )
    assert len(rankings) == 3
    for ranking in rankings:
        assert_both_applied(ranking)


async def test_nodes_are_changed_in_a_design_that_it_uploaded(js, api):
    await js(
        """
        await client.upload(JSON.stringify(design), { document: "d.json" });
        await client.putNode("d.json", "I2:1;3:4", added, { parent_id: "1:1" });
        await client.deleteNode("d.json", "1:2");
        """,
        design=file_of(node("1:1", "Screen", "FRAME", node("1:2", "Removed", "FRAME"))),
        added=node("I2:1;3:4", "Added", "FRAME"),
    )
    text = (await api.read("d.json", "default", node="1:1")).ok["text"]
    assert "Added" in text and "Removed" not in text


async def test_deleting_takes_only_what_is_named(js, api):
    for session, document in [("default", "a"), ("default", "b"), ("other", "a")]:
        await api.store("text", document, session)
    codes = await js("""
        await client.deleteDocument("a");
        await client.deleteSession("other");
        const mistakes = [
          client.deleteDocument(".."), client.deleteDocument(""), client.deleteDocument(),
          client.deleteNode("b", ".."), client.deleteSession(), client.deleteDocument("\\ud83d"),
        ];
        return (await Promise.all(mistakes.map(failure))).map((error) => error.code);
    """)
    assert set(codes) == {"bad_name"}
    sessions = (await api.request("GET", "/v1/sessions")).ok["sessions"]
    assert [(each["session"], each["documents"]) for each in sessions] == [("default", 1)]


async def test_errors_tell_a_refusal_from_a_server_that_is_out_of_reach(node_22, process, site):
    errors = await run_in_node(
        """
        const errors = [
          await failure(client.getDocument("none")),
          await failure(client.outline("none", { deep: 1 })),
          await failure(new Client({ url: other }).listSessions()),
        ];
        await kill();
        return [...errors, await failure(client.search("a"))];
        """,
        url=process.url,
        other=site.origin,
        kill=process.kill,
    )
    assert [(each["status"], each["temporary"]) for each in errors] == [
        *[(404, False), (400, False), (200, False)],
        (0, True),
    ]
    assert [each["code"] for each in errors[1:]] == [
        "unknown_parameter",
        "bad_reply",
        "unreachable",
    ]
    assert {each["name"] for each in errors} == {"CtxstreamError"}


async def test_a_client_refuses_options_that_it_cannot_use(js):
    codes = await js("""
        const options = [
          undefined, { url: "localhost:1" }, { url: url.replace("//", "//me:secret@") },
          { url, token: "a b" }, { url, retry_s: -1 }, { url, retries: 3 },
        ];
        const errors = options.map(async (each) => new Client(each)).map(failure);
        return (await Promise.all(errors)).map((error) => error.code);
    """)
    assert codes == ["bad_url"] * 3 + ["bad_token", "bad_parameter", "unknown_parameter"]


async def test_a_signal_aborts_a_call_and_closing_ends_everything(js):
    outcomes = await js("""
        const aborted = await failure(client.search("a", { signal: AbortSignal.abort() }));
        const { on_progress, acknowledged } = following();
        const next = reader(client.watch("a", { session: "other" }));
        const source = new ReadableStream({ start: (stream) => stream.enqueue("text") });
        const upload = failure(client.upload(source, { on_progress }));
        await Promise.all([next(), acknowledged(1)]);
        const [running, waiting] = [failure(client.listSessions()), next()];
        client.close();
        const errors = [await upload, await running, await failure(client.upload("a"))];
        return [aborted.name, await waiting, ...errors.map((error) => error.code)];
    """)
    assert outcomes == ["AbortError", None] + ["client_closed"] * 3


async def test_a_token_may_have_any_printable_character(node_22, serve):
    token = "".join(map(chr, range(33, 127))) + "%41"
    api = await serve(auth={"tokens": [{"name": "odd", "sha256": digest_of(token)}]})
    script = 'return (await new Client({ url, token }).upload(["walrus"])).state;'

    assert await run_in_node(script, url=api.url, token=token) == "complete"


async def test_tokens(node_22, serve):
    api = await serve(auth={"tokens": TOKENS})
    assert await run_in_node(WITH_TOKENS, url=api.url) == TOKEN_OUTCOME


@needs_nginx
async def test_it_works_below_the_prefix_of_a_proxy(js, api):
    lines = documented().replace("location / ", "location /a/b/ ").replace(":8765;", ":8765/;")
    with nginx_before(api.url, lines) as proxy:
        matches = await js(
            """
            await client.upload(log(50_000), { document: "app.log" });
            for await (const { matches } of client.watch("n7")) {
              return [matches, (await client.search("n7")).matches];
            }
            """,
            url=f"{proxy}/a/b",
        )
    assert matches == [1, 1]


@needs_nginx
async def test_a_proxy_that_passes_no_websockets_is_named_as_the_cause(js, api):
    with nginx_before(api.url, DEFAULTS) as proxy:
        errors = await js(
            "return Promise.all([client.upload('a'), reader(client.watch('a'))()].map(failure))",
            url=proxy,
        )
    assert [error["code"] for error in errors] == ["no_websocket"] * 2
    assert "proxy" in errors[0]["message"]


@needs_nginx
async def test_a_proxy_whose_server_is_down_counts_as_out_of_reach(node_22, process):
    with nginx_before(process.url, documented()) as proxy:
        process.kill()
        error = await run_in_node("return failure(client.search('a'))", url=proxy)
    assert (error["code"], error["status"]) == ("unreachable", 502)
