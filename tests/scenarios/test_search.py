"""Queries, filters, paging, reading and listings."""

import pytest

from tests.api_calls import chunk, ids
from tests.shared import shared_cases


@pytest.mark.parametrize("case", [*shared_cases("search.json"), *shared_cases("typed.json")])
async def test_hard_queries(api, case):
    await api.fill(case["chunks"])
    found = ids(await api.search(case["q"]))

    if "first" in case:
        assert found[0] == case["first"]
    if "only" in case:
        assert sorted(found) == case["only"]


@pytest.mark.parametrize(
    ("q", "texts", "expected"),
    [
        ("a.b.c", ["a b c", "b.c and a.b", "see x.a.b.c() among other words"], [2, 0, 1]),
        ("C#", ["C C C", "written in C#."], [1, 0]),
        ("+c++", ["C", "C++"], [1]),
        ("HTTP server", ["class HTTPServer", "other"], [0]),
        ("javascript", ["JavaScript", "Java"], [0]),
        ('"learn javascript"', ["Learn JavaScript", "JavaScript to learn"], [0]),
        ('"disk full alarm"', ["the disk-full alarm", "disk alarm full"], [0]),
        ('“to be”', ["be to", "not to be"], [1]),
        ('error -"disk full"', ["error disk full", "error full disk"], [1]),
        ("exit -1", ["exit 0", "exit -1"], [1, 0]),
        ("push --force", ["push", "push --force"], [1, 0]),
        ("configurat*", ["configuration", "config"], [0]),
        ("log -kube*", ["kubelet log", "docker log"], [1]),
        ("WHO report", ["a report", "WHO report"], [1, 0]),
        ("strasse", ["Straße", "other"], [0]),
        ("lodz", ["Łódź", "other"], [0]),
        ("ошибка сервер", ["ошибки серверов", "всё хорошо"], [0]),
        ("ABC123", ["ＡＢＣ１２３", "other"], [0]),
        ("データ", ["ﾃﾞｰﾀベース接続", "正常です"], [0]),
        ("서버", ["서버가 응답하지 않습니다", "정상입니다"], [0]),
        ("ฐานข้อมูล", ["เชื่อมต่อฐานข้อมูลไม่ได้", "ปกติ"], [0]),
        ('"锁 timeout"', ["数据库锁 timeout", "timeout 锁"], [0]),
        ("डेटा", ["डेटा खो गया", "डाटा"], [0]),
        ("🔥", ["on 🔥!", "calm"], [0]),
        ("⚠️", ["⚠️ careful", "calm"], [0]),
        ('"to be" hamlet', ["to be or not to be", "hamlet"], [0]),
        ("+not missing", ["not found", "missing"], [0]),
        ("(kube*),", ["kubelet", "docker"], [0]),
        ("log -x.bar*", ["log x.barn", "log barn"], [1]),
        ("istanbul", ["İstanbul'da", "Ankara'da"], [0]),
        ("UE", ["l'UE", "l'eau"], [0]),
        ("user dont", ["getUser's", "don't", "it's"], [0, 1]),
        ("acme", ["ACME™", "other"], [0]),
        ("数据", ["这些数\r\n据很多", "数量"], [0]),
        ("کتاب 123", ["كتاب", "١٢٣ x", "other"], [0, 1]),
        ("failed", ["ok\\nfailed", "it%20failed%20badly", "\x1b[31mfailed a b c", "ok"], [0, 1, 2]),
        ("after", ["before\0after", "other"], [0]),
    ],
)  # fmt: skip
async def test_text_is_found_as_people_type_it(api, q, texts, expected):
    await api.fill(texts)

    assert ids(await api.search(q)) == expected


async def test_weight_multiplies_and_ties_go_to_the_earlier_arrival(api):
    await api.post([chunk(2, "walrus"), chunk(0, "walrus"), chunk(1, "walrus", weight=3)])

    ranking = await api.search("walrus")

    assert ids(ranking) == [1, 2, 0]
    assert ranking["hits"][0]["score"] == pytest.approx(3 * ranking["hits"][1]["score"])


async def test_titles_score_by_their_weight(api):
    await api.fill([{"content": "other words", "file_path": "src/walrus.py"}, "a walrus"])

    assert ids(await api.search("walrus", title_weight=10)) == [0, 1]
    assert ids(await api.search("walrus", title_weight=0.01)) == [1, 0]
    assert ids(await api.search("walrus", title_weight=0)) == [1]


async def test_a_hit_has_the_contracts_fields(api):
    fields = {"file_path": "a.py", "line_number": 7, "role": "user", "meta": {"a": 1}, "b": 2}
    await api.fill([{"content": "😀 ERROR disk full\non /var\n", **fields}])

    [hit] = (await api.search("disk full"))["hits"]

    assert hit.pop("passage_id") and hit.pop("score") > 0
    assert hit == {
        "session": "s",
        "document": "doc",
        "chunk_id": 0,
        "title": "a.py",
        "file_path": "a.py",
        "role": "user",
        "snippet": "😀 ERROR disk full\non /var\n",
        "snippet_line": 7,
        "highlights": [[8, 12], [13, 17]],
        "location": {"line": 7, "end_line": 8},
        "meta": {"a": 1, "b": 2},
    }


async def test_sources_add_up_with_diminishing_returns(api):
    await api.fill(
        [*[{"content": "walrus", "file_path": "a"}] * 3, {"content": "walrus", "weight": 1.5}]
    )

    ranking = await api.search("walrus")

    one = ranking["hits"][-1]["score"]
    assert ranking["sources"] == [
        {"source": "a", "score": pytest.approx(1.75 * one), "hits": 3},
        {"source": "doc", "score": pytest.approx(1.5 * one), "hits": 1},
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"role": "user"}, [30]),
        ({"document": "other"}, [0]),
        ({"meta": {"level": "warn", "n": 1.0}}, [31]),
        ({"meta": {"n": True}}, [32]),
        ({"meta": {'odd "key".$': [1]}}, [32]),
        ({"under": "a"}, [33]),
        ({"role": "user", "meta": {"level": "warn"}}, []),
    ],
)
async def test_filters_apply_before_the_cut_and_change_no_score(api, options, expected):
    weak = "a walrus among many other words"
    await api.fill([weak], "other")
    await api.fill(
        [
            *["walrus walrus"] * 30,
            {"content": weak, "role": "user"},
            {"content": weak, "level": "warn", "n": 1},
            {"content": weak, "n": True, 'odd "key".$': [1]},
            {"content": weak, "node_id": "b", "parent_id": "a"},
        ]
    )
    weak_score = (await api.search("walrus", k=100))["hits"][-1]["score"]

    ranking = await api.search("walrus", k=1, **options)

    assert (ids(ranking), ranking["matches"]) == (expected, len(expected))
    assert all(hit["score"] == pytest.approx(weak_score) for hit in ranking["hits"])


async def test_complete_concerns_the_documents_in_scope(api):
    await api.fill(["walrus"], "whole")
    await api.post([chunk(0, "walrus")], "unfinished")

    assert (await api.search("walrus"))["complete"] is False
    assert (await api.search("walrus", document="whole"))["complete"] is True


async def test_other_orders(api):
    await api.fill([{"content": "walrus", "n": n} for n in (10, "b", None, 9, "a")])

    assert ids(await api.search("walrus", order="newest")) == [4, 3, 2, 1, 0]
    assert ids(await api.search("walrus", order="meta.n")) == [3, 0, 4, 1, 2]


@pytest.mark.parametrize(
    "options", [{"k": 4}, {"max_chars": 150}, {"max_chars": 5}, {"order": "newest"}]
)
async def test_pages_hold_every_match_once(api, options):
    await api.fill(["walrus " * (n % 5 + 1) + "and some other words" for n in range(23)])
    everything = ids(await api.search("walrus", k=100, order=options.get("order", "score")))

    found, cursor = [], {}
    while cursor is not None:
        page = await api.search("walrus", **options, **cursor)
        assert sum(len(hit["snippet"]) for hit in page["hits"]) <= options.get("max_chars", 3000)
        found += ids(page)
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}

    assert found == everything


async def test_a_reference_narrows_a_later_search(api):
    await api.fill(["disk full", "disk slow", "queue full"])
    ref = (await api.search("disk"))["context_ref"]
    nothing = (await api.search("walrus"))["context_ref"]

    assert ids(await api.search("full", context_ref=ref)) == [0]
    assert ids(await api.search("full", context_ref=nothing)) == []


async def test_several_sessions_rank_as_one_collection(api):
    texts = ["walrus", "a walrus and a seal", "seal", "walrus walrus ice", "ice"]
    await api.fill(texts[:2], session="a")
    await api.fill(texts[2:], session="b")
    await api.fill(texts, session="both")

    body = {"q": "walrus ice", "sessions": ["a", "b", "a"]}
    joint = (await api.request("POST", "/v1/search", json=body)).ok["hits"]

    alone = (await api.search("walrus ice", "both"))["hits"]
    assert [(h["snippet"], pytest.approx(h["score"], rel=1e-5)) for h in alone] == [
        (h["snippet"], h["score"]) for h in joint
    ]


async def test_reading_goes_by_chunk_order_within_one_document(api):
    await api.post([chunk(n, f"text {n}") for n in (3, 1, 0)])
    await api.fill(["text elsewhere"], "other")
    await api.post([chunk(2, "walrus", annotations=["note"])])
    path = f"/v1/sessions/s/passages/{(await api.search('walrus'))['hits'][0]['passage_id']}"

    passages = (await api.request("GET", path, before=1, after=5)).ok["passages"]

    assert [each["content"] for each in passages] == ["text 1", "walrus", "text 3"]
    assert passages[1]["annotations"] == ["note"]


async def test_links_that_run_in_a_circle_end(api):
    nodes = [{"content": "x", "title": a, "node_id": a, "parent_id": b} for a, b in ("ab", "ba")]
    await api.fill(nodes)

    hits = (await api.search("x", under="a", related="tree"))["hits"]

    assert [hit["location"]["trail"] for hit in hits] == [["b"], ["a"]]


async def test_a_nodes_neighbours_are_its_siblings(api):
    links = [("a", "root"), ("a1", "a"), ("b", "root"), ("c1", "c"), ("c", "root")]
    await api.fill([{"content": f"node{a}", "node_id": a, "parent_id": b} for a, b in links])

    [hit] = (await api.search("nodeb", related="near"))["hits"]

    assert [(p["relation"], p["content"]) for p in hit["related"]] == [
        ("before", "nodea"),
        ("after", "nodec"),
    ]


async def test_listings_page_by_name_and_any_text_is_a_name(api):
    names = sorted(["a/b.md", "100%2F {x}?#+", "说明 1.txt", "a\nb", "...", "x" * 512])
    for name in names:
        assert (await api.put("walrus", name, format="text")).ok["document"] == name
    await api.put("seal", session="S")

    first = (await api.request("GET", "/v1/sessions/s/documents", limit=4)).ok
    rest = (await api.request("GET", "/v1/sessions/s/documents", cursor=first["next_cursor"])).ok
    sessions = (await api.request("GET", "/v1/sessions", limit=1)).ok
    more = (await api.request("GET", "/v1/sessions", cursor=sessions["next_cursor"])).ok

    assert [each["document"] for each in first["documents"] + rest["documents"]] == names
    assert rest["next_cursor"] is more["next_cursor"] is None
    assert sessions["sessions"][0]["session"] == "S"
    assert more["sessions"] == [
        {"session": "s", "documents": 6, "passages": 6, "bytes": 36, "complete": True}
    ]


async def test_matches_in_a_title_are_marked_as_far_as_it_is_shown(api):
    await api.fill([{"title": "Café of the walruses", "content": "x"}, {"content": "walrus"}])

    whole = {hit["chunk_id"]: hit for hit in (await api.search("walrus cafe"))["hits"]}
    (cut,) = (await api.search("+cafe walrus", max_chars=12))["hits"]

    assert whole[0]["title_highlights"] == [[0, 4], [12, 20]]
    assert "title_highlights" not in whole[1]
    assert cut["title_highlights"] == [[0, 4]]
