import logging

import pytest

from ctxstream.engine.access.grants import digest_of
from ctxstream.request.modes import MODES
from tests.api_calls import chunk, document_path, ids, numbered
from tests.embedding_model import needs_model

HEADER = "X-MCP-Context-Mode"
SEARCH = "/v1/sessions/s/search"
EVENT = {"kind": "event"}

TREE = [
    {"content": "page", "title": "Page", "node_id": "1"},
    {"content": "card with a button", "title": "Card", "node_id": "1.2", "parent_id": "1"},
    {"content": "footer", "node_id": "3", "parent_id": "1"},
    {"content": "save button", "node_id": "4", "parent_id": "1.2", "component_id": "7"},
    {"content": "other page", "node_id": "5"},
    {"content": "label", "node_id": "6", "parent_id": "4"},
    {"content": "base button", "node_id": "7"},
]
CONVERSATION = [
    "disk full on the database host",
    {"content": "is the disk full?", "role": "user"},
    {"content": "disk replaced", "meta": EVENT},
    {"content": "deploy finished", "meta": EVENT},
]


def related(hit):
    return [(each["relation"], each["chunk_id"]) for each in hit["related"]]


async def all_pages(api, q, **options):
    page = await api.search(q, **options)
    hits = page["hits"]
    while cursor := page["next_cursor"]:
        page = await api.search(q, cursor=cursor, **options)
        hits += page["hits"]
    return hits


# How a mode travels


@pytest.mark.parametrize(
    "place",
    [
        {"json": {"mode": "query-relevant"}},
        {"json": {"context": {"mode": "query-relevant"}}},
        {"headers": {HEADER: "query-relevant"}},
        {"mode": "query-relevant"},
        {"context.mode": "query-relevant"},
        {"mode": "auto", "headers": {HEADER: "query-relevant"}},
    ],
)
@pytest.mark.one_store
async def test_a_mode_travels_in_the_url_the_body_or_the_header(api, place):
    await api.fill(["disk"] * 5)
    reply = await api.request("POST", "/v1/search", q="disk", sessions="s", **place)
    assert len(reply.ok["hits"]) == 3


@pytest.mark.parametrize(
    "place",
    [
        {"mode": "turbo"},
        {"headers": {HEADER: "turbo"}},
        {"json": {"mode": {"a": 1}}},
        {"json": {"context": {"mode": 7}}},
        {"mode": ["static", "partial"]},
        {"mode": "static", "json": {"mode": "partial"}},
        {"json": {"mode": "static", "context": {"mode": "partial"}}},
        {"mode": "static", "headers": {HEADER: "partial"}},
    ],
)
@pytest.mark.one_store
async def test_unknown_or_disagreeing_modes_are_refused_with_the_valid_ones(api, place):
    reply = await api.request("POST", "/v1/search", q="disk", **place)
    assert reply.error == (400, "bad_mode")
    assert all(name in reply.body["error"]["message"] for name in MODES)


async def test_two_names_of_one_mode_agree(api):
    await api.fill(CONVERSATION)
    assert ids(await api.search("disk", mode="none", headers={HEADER: "query-only"})) == [0]


async def test_other_keys_of_a_context_are_named_and_not_ignored(api):
    reply = await api.request("POST", "/v1/search", json={"q": "a", "context": {"colour": 1}})
    assert reply.error == (400, "unknown_parameter")
    assert "context.colour" in reply.body["error"]["message"]


async def test_the_header_does_not_disturb_routes_without_modes(api):
    await api.fill(["disk"])
    assert (await api.request("GET", document_path(), headers={HEADER: "narrow"})).status == 200


# What an upload keeps


async def test_a_full_upload_indexes_annotations_and_the_syntax_tree(api):
    code = [{"content": "x = 1", "annotations": ["deprecated"], "syntax_tree": {"is": "assign"}}]
    await api.fill(code, "plain")
    await api.fill(code, "rich", mode="full")
    for word in ("deprecated", "assign"):
        assert [hit["document"] for hit in (await api.search(word))["hits"]] == ["rich"]


async def test_a_narrow_upload_keeps_content_and_role_and_requires_the_role(api):
    turn = {"content": "hello", "role": "user", "file_path": "private.py", "meta": {"a": 1}}
    reply = await api.post(numbered([turn, "hello again"]), headers={HEADER: "narrow"})
    assert reply.status == 422
    assert [each["line"] for each in reply.body["rejected"]] == [2]
    (hit,) = (await api.search("hello"))["hits"]
    assert (hit["role"], hit["title"], hit["meta"], hit.get("file_path")) == ("user", "", {}, None)
    assert ids(await api.search("private")) == []


async def test_a_file_cannot_be_narrow(api):
    assert (await api.put("hello", mode="narrow")).error == (400, "bad_mode")
    assert (await api.patch(0, b"hello", mode="narrow")).error == (400, "bad_mode")
    assert (await api.get()).status == 404


async def test_a_search_mode_shapes_the_ranking_of_an_upload(api):
    receipt = await api.fill(["disk"] * 5, q="disk", mode="query-relevant")
    assert len(receipt["ranking"]["hits"]) == 3
    receipt = (await api.finish(q="disk", k=4, mode="streaming")).ok
    assert ids(receipt["ranking"]) == [4, 3, 2, 1]


async def test_an_upload_whose_ranking_cannot_be_made_is_refused_before_it_writes(api):
    assert (await api.put("disk", q="disk", mode="strict")).error == (400, "bad_parameter")
    assert (await api.get()).status == 404


# What a search sees and returns


@pytest.mark.parametrize("mode", ["auto", "fts5-bm25", "fts5-bm25-custom", "stream"])
async def test_the_default_modes_take_the_callers_k1_and_b(api, mode):
    await api.fill(["disk disk " + "word " * 30, "disk"])
    assert await api.search("disk", mode=mode) == await api.search("disk")
    assert ids(await api.search("disk", mode=mode)) == [1, 0]
    assert ids(await api.search("disk", mode=mode, b=0)) == [0, 1]


async def test_narrow_does_not_score_titles(api):
    await api.fill([{"content": "nothing", "title": "disk"}, "disk"])
    assert sorted(ids(await api.search("disk"))) == [0, 1]
    assert ids(await api.search("disk", mode="narrow", title_weight=5)) == [1]


async def test_query_relevant_is_a_set_of_defaults_that_the_caller_may_replace(api):
    await api.fill(["disk " * n + "word" for n in range(1, 6)])
    preset = await api.search("disk", mode="query-relevant")
    assert preset == await api.search("disk", k1=1.8, b=0.6, k=3)
    assert preset != await api.search("disk", k=3)
    own = await api.search("disk", mode="query-relevant", k=10, k1=1.2)
    assert own == await api.search("disk", b=0.6)


async def test_sqlite_json_filters_and_orders_by_meta(api):
    rows = [("a", 3), ("b", 1), ("a", 2)]
    await api.fill([{"content": "disk", "meta": {"team": t, "rank": n}} for t, n in rows])
    found = await api.search("disk", mode="sqlite-json", meta={"team": "a"}, order="meta.rank")
    assert ids(found) == [2, 0]


@pytest.mark.parametrize("mode", ["query-only", "none"])
async def test_query_only_ignores_selections_references_chat_and_events(api, mode):
    await api.fill(CONVERSATION)
    assert sorted(ids(await api.search("disk"))) == [0, 1, 2]
    elsewhere = {"selection_id": "9", "context_ref": (await api.search("deploy"))["context_ref"]}
    assert ids(await api.search("disk", **elsewhere)) == []
    assert ids(await api.search("disk", mode=mode, kind="chat", **elsewhere)) == [0]


@pytest.mark.parametrize("mode", ["selection-only", "strict"])
async def test_selection_only_stays_within_the_selection(api, mode):
    await api.fill(TREE)
    assert sorted(ids(await api.search("button"))) == [1, 3, 6]
    assert sorted(ids(await api.search("button", mode=mode, selection_id="1.2"))) == [1, 3]
    assert ids(await api.search(mode=mode, selection_id="1.2", descendants=False)) == [1, 3, 5]


async def test_referenced_searches_among_earlier_hits(api):
    await api.fill(["red disk", "blue disk", "red cable"])
    ref = (await api.search("disk"))["context_ref"]
    assert ids(await api.search("red", mode="referenced", context_ref=ref)) == [0]


@pytest.mark.parametrize(
    ("mode", "option"),
    [("strict", "selection_id"), ("referenced", "context_ref"), ("light", "passage_id")],
)
@pytest.mark.one_store
async def test_a_mode_names_the_option_that_it_needs(api, mode, option):
    reply = await api.request("GET", SEARCH, q="disk", mode=mode)
    assert reply.error == (400, "bad_parameter")
    assert option in reply.body["error"]["message"]


async def test_light_gives_one_whole_passage_without_ranking(api):
    long = "word " * 500 + "end"
    await api.fill([*TREE, long])
    (card,) = (await api.search("footer", mode="light", selection_id="1.2", k=5))["hits"]
    assert (card["chunk_id"], card["score"]) == (1, 0)

    (cut,) = (await api.search("end"))["hits"]
    assert cut["snippet"] != long
    for name in ("passage_id", "selection_id"):
        assert await api.snippets(mode="light", **{name: cut["passage_id"]}) == [long]
    (capped,) = await api.snippets(mode="light", passage_id=cut["passage_id"], max_chars=100)
    assert 0 < len(capped) <= 100


async def test_a_selection_holds_passages_or_nodes_but_not_both(api):
    await api.fill(TREE)
    found = await api.search("page")
    listed = ",".join(hit["passage_id"] for hit in found["hits"])
    assert ids(await api.search(selection_id=listed)) == [0, 4]
    reply = await api.request("GET", SEARCH, selection_id=f"{listed},3")
    assert reply.error == (400, "bad_parameter")


async def test_a_passage_id_reaches_no_other_session(api):
    await api.fill(["secret"], session="other")
    await api.fill(["disk"])
    (hit,) = (await api.search("secret", "other"))["hits"]
    assert ids(await api.search(mode="light", passage_id=hit["passage_id"])) == []
    assert (await api.request("GET", SEARCH, passage_id="?")).error == (400, "bad_parameter")


async def test_partial_and_full_add_the_passages_round_a_hit(api):
    await api.fill(TREE)
    assert "related" not in (await api.search("save"))["hits"][0]
    (hit,) = (await api.search("save", mode="partial"))["hits"]
    assert related(hit) == [("parent", 1), ("before", 2), ("after", 4)]
    (hit,) = (await api.search("save", mode="full"))["hits"]
    assert related(hit) == [("ancestor", 0), ("ancestor", 1), ("child", 5), ("component", 6)]


async def test_static_leaves_out_open_documents_and_streaming_puts_them_first(api):
    await api.fill(["disk disk"], "done")
    await api.post([chunk(0, "a disk among other words")], "open")

    async def documents(**options):
        return [hit["document"] for hit in (await api.search("disk", **options))["hits"]]

    assert await documents() == ["done", "open"]
    assert await documents(mode="static") == ["done"]
    assert await documents(mode="streaming", state="complete") == ["open", "done"]


@pytest.mark.parametrize("mode", ["adaptive", "hybrid"])
async def test_adaptive_blends_documents_events_and_chat_by_the_weights_it_shows(api, mode):
    await api.fill(CONVERSATION)
    plain = await api.search("disk")
    assert "weights" not in plain
    assert 3 not in ids(plain)

    found = await api.search("disk", mode=mode)
    alpha, beta, gamma = (found["weights"][name] for name in ("alpha", "beta", "gamma"))
    assert alpha == 0.8
    assert 0 < beta <= 0.9
    scores = {hit["chunk_id"]: hit["score"] for hit in found["hits"]}
    assert scores == pytest.approx({0: alpha, 1: gamma, 2: 0.9 * beta, 3: beta})
    assert list(scores.values()) == sorted(scores.values(), reverse=True)

    await api.fill([{"content": "unrelated", "role": "assistant"}], "more")
    later = (await api.search("is the disk full", mode=mode))["weights"]
    assert later["alpha"] == 0.3
    assert later["gamma"] > gamma


async def test_adaptive_takes_only_the_last_ten_events(api):
    await api.fill([{"content": "tick", "meta": EVENT}] * 15)
    found = await api.search("disk", mode="adaptive", k=50)
    assert (ids(found), found["matches"]) == (list(range(14, 4, -1)), 10)


async def test_a_cursor_holds_the_clock_of_a_blend_still(api):
    await api.fill(CONVERSATION)
    first = await api.search("disk", blend=True, k=1)
    offset, _, moment = first["next_cursor"].partition("t")
    an_hour_on = f"{offset}t{int(moment) + 3600 * 10**6}"
    second = await api.search("disk", blend=True, k=1, cursor=first["next_cursor"])
    assert second["weights"] == first["weights"]
    assert (await api.search("disk", blend=True, cursor=an_hour_on))["weights"]["beta"] < 0.01


# The full history


@pytest.fixture
async def guarded(serve):
    def token(name, sessions, *rights):
        return {"name": name, "sha256": digest_of(f"{name}-secret")} | {
            "sessions": [sessions],
            "rights": list(rights),
        }

    tokens = [
        token("owner", "*", "read", "write", "admin"),
        token("historian", "team-*", "read", "write", "history"),
        token("blind", "*", "history"),
    ]
    return await serve(auth={"tokens": tokens})


async def test_full_history_covers_the_tokens_sessions_newest_first(guarded):
    historian = guarded.with_token("historian-secret")
    assert ids(await historian.search("disk", mode="full-history")) == []
    for session in ("team-b", "private", "team-a"):
        await guarded.with_token("owner-secret").fill(["disk"], session=session)
    found = await historian.search("disk", "team-b", mode="full-history")
    assert [hit["session"] for hit in found["hits"]] == ["team-a", "team-b"]

    receipt = await historian.fill(["disk"], session="team-c", q="disk", mode="full-history")
    assert [hit["session"] for hit in receipt["ranking"]["hits"]] == ["team-c", "team-a", "team-b"]


@pytest.mark.parametrize("options", [{"mode": "full-history"}, {"all_sessions": True}])
@pytest.mark.parametrize("secret", ["owner-secret", "blind-secret"])
async def test_full_history_needs_the_rights_to_history_and_to_read(guarded, secret, options):
    reply = await guarded.with_token(secret).request("GET", SEARCH, q="disk", **options)
    assert reply.error == (403, "forbidden")


async def test_full_history_is_forbidden_on_loopback_without_tokens(api):
    await api.fill(["disk"])
    assert (await api.request("GET", SEARCH, q="disk", mode="full-history")).status == 403
    assert (await api.put("disk", mode="full-history")).status == 403


async def test_each_use_of_the_history_is_audited_whatever_the_log_level(guarded, caplog):
    logger = logging.getLogger("ctxstream")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        for name in ("historian", "historian", "owner"):
            api = guarded.with_token(f"{name}-secret")
            await api.request("GET", SEARCH, q="confidential", mode="full-history")
    finally:
        logger.setLevel(level)
    records = [record for record in caplog.records if record.name == "ctxstream.audit"]
    assert [(record.message, record.token_name) for record in records] == [
        ("history searched", "historian"),
        ("history searched", "historian"),
        ("history refused", "owner"),
    ]
    logged = repr([vars(record) for record in records])
    assert "confidential" not in logged
    assert "-secret" not in logged


async def test_the_history_cannot_be_followed(guarded):
    api, options = guarded.with_token("historian-secret"), {"q": "disk", "mode": "full-history"}
    watch = await api.request("GET", "/v1/sessions/team-a/watch", **options)
    upload = await api.put("disk", session="team-a", live=True, **options)
    assert watch.error == upload.error == (400, "bad_parameter")


# Feedback and reranking


async def test_expand_finds_passages_in_the_words_of_the_top_hits(api):
    await api.fill(["car automobile engine", "automobile engine repair", "the banana bread"])
    assert ids(await api.search("car")) == [0]
    assert ids(await api.search("car", expand=True)) == [0, 1]
    assert ids(await api.search("+car", expand=True)) == [0]
    assert ids(await api.search("car -repair", expand=True)) == [0]
    assert ids(await api.search("zebra", expand=True)) == []


async def test_expand_learns_only_from_what_the_filter_admits(api):
    await api.fill(["car", "automobile"], "public")
    await api.fill(["car automobile"], "other")
    assert await api.snippets("car", expand=True, document="public") == ["car"]


@needs_model
async def test_rerank_puts_meaning_before_a_repeated_word(api):
    await api.fill(
        [
            "Shopping list: dog biscuits, hot dog buns, mustard, paper plates",
            "Take your dog to the vet if the puppy is ill, vomiting or has a fever",
        ]
    )
    assert ids(await api.search("my dog is sick")) == [0, 1]
    assert ids(await api.search("my dog is sick", mode="fts5-vector-rerank")) == [1, 0]


@pytest.mark.parametrize("path", [SEARCH, "/v1/sessions/s/watch"])
async def test_rerank_without_its_model_is_an_error_and_no_fallback(serve, tmp_path, path):
    pytest.importorskip("onnxruntime")
    api = await serve(rerank={"model": str(tmp_path)})
    await api.fill(["disk"])
    reply = await api.request("GET", path, q="disk", mode="fts5-vector-rerank")
    assert reply.error == (503, "rerank_model_unavailable")
    assert "[rerank] model" in reply.body["error"]["message"]


@pytest.mark.parametrize(
    "options",
    [
        {"expand": True, "order": "newest"},
        {"rerank": True, "under": "1"},
        {"q": "disk", "rerank": True, "order": "newest"},
        {"q": "disk", "mode": "adaptive", "order": "newest"},
        {"q": "disk", "mode": "adaptive", "kind": "chat"},
    ],
)
@pytest.mark.one_store
async def test_options_that_cannot_work_together_are_refused(api, options):
    assert (await api.request("GET", SEARCH, **options)).error == (400, "bad_parameter")


STAGES = [
    {"expand": True},
    {"blend": True},
    pytest.param({"rerank": True}, marks=needs_model),
    pytest.param({"expand": True, "rerank": True, "blend": True}, marks=needs_model),
]
WORDS = ["cable", "server", "banana", "backup", "garden", "storage", "violin"]
MANY = [f"disk {WORDS[n % 7]} " + f"{WORDS[n % 5]} " * (n % 11) for n in range(70)]


@pytest.mark.parametrize("options", STAGES)
async def test_pages_add_up_to_the_whole_ranking(api, options):
    await api.fill([*MANY, CONVERSATION[1], "storage without the word"])
    whole = await api.search("disk", k=100, **options)
    scores = [hit["score"] for hit in whole["hits"]]
    assert len(scores) == whole["matches"] > 70
    assert scores == sorted(scores, reverse=True)
    assert await all_pages(api, "disk", k=15, **options) == whole["hits"]
    assert await all_pages(api, "disk", k=15, max_chars=500, **options) == whole["hits"]


@pytest.mark.parametrize("options", STAGES)
async def test_a_reference_names_the_hits_that_were_shown(api, options):
    await api.fill(MANY)
    shown = await api.search("disk storage", max_chars=200, **options)
    assert 0 < len(shown["hits"]) < 10
    assert ids(await api.search(context_ref=shown["context_ref"])) == sorted(ids(shown))


@pytest.mark.parametrize(
    "options",
    [
        *STAGES,
        *({"mode": mode} for mode in ("narrow", "query-relevant", "none", "full", "static")),
        {"mode": "streaming"},
        {"mode": "strict", "selection_id": "1.2"},
        {"mode": "light", "selection_id": "1.2"},
    ],
)
async def test_a_watch_ends_on_what_a_search_finds(api, options):
    async with api.watch("button", **options) as events:
        assert ids(await events.next("ranking")) == []
        await api.fill([*TREE, {"content": "which button?", "role": "user"}])
        final = await events.next("ranking", final=True)
    assert final["hits"]
    assert final == {"event": "ranking", **await api.search("button", **options)}
