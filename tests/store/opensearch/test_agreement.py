"""The two stores give the same answers."""

import random

import aiohttp
import pytest

from loadtest.relevance import measure
from tests.api_calls import chunk
from tests.shared import SHARED, needs_shared

WORDS = (
    "disk full error errors timeout the of running run borderRadius border radius foo.bar foo bar"
    " C++ 10.0.0.1 snake_case café 数据库连接 数据 検索エンジン ภาษาไทย Привет 😀 well-known"
).split()
QUERIES = [
    "disk full",
    "the of",
    '"disk full" error',
    "+foo bar -timeout",
    "err* run",
    "-disk",
    "!!",
    "foo.bar",
    "borderRadius c++",
    "10.0.0.1 well-known",
    "数据库",
    "エンジン ภาษา",
    "CAFE привет 😀",
    'disk -"foo bar"',
    "+absent disk",
    "Disk",
    " ".join(f"w{n} disk" for n in range(400)),
]
OPTIONS = [
    {},
    {"k1": 0},
    {"k1": 1000, "b": 1},
    {"b": 0},
    {"title_weight": 0},
    {"title_weight": 4},
    {"role": "user"},
    {"kind": "event"},
    {"meta": {"n": 2}},
    {"document": ["a", "c.md"]},
    {"state": "complete"},
    {"under": "n3"},
    {"under": "n3", "descendants": False},
    {"order": "newest"},
    {"order": "meta.n"},
    {"related": "near"},
    {"related": "tree"},
    {"expand": True},
    {"blend": True, "sessions": ["t"]},
    {"sessions": ["s", "t"]},
    {"mode": "narrow"},
    {"mode": "query-relevant"},
    {"cursor": "p3"},
    {"max_chars": 300},
    {"k": 1000},
]


@pytest.fixture
async def both(serve, tmp_path):
    patient = {"idle_timeout_s": 600}
    file = await serve(store={"db": str(tmp_path / "file.db")}, stream=patient)
    return file, await serve(opensearch={"shards": 2}, stream=patient)


async def fill(api):
    rng = random.Random(1)

    def text(most):
        return " ".join(rng.choices(WORDS, k=rng.randint(0, most)))

    for session, document, is_whole in (("s", "a", True), ("t", "a", True), ("s", "b", False)):
        kinds = ["other", "event" if session == "s" else "other"]  # a blend goes by events' age
        chunks = [
            chunk(n, text(20), title=text(2), weight=rng.choice([1, 1, 0.3, 7]))
            | {"role": rng.choice([None, "user"]), "node_id": f"n{n}", "parent_id": f"n{n // 2}"}
            | {"meta": {"n": rng.randint(0, 4), "kind": rng.choice(kinds)}}
            | {"is_last": is_whole and n == 29}
            for n in range(30)
        ]
        assert (await api.post(chunks, document, session)).ok
    assert (await api.put("".join(f"# {text(3)}\n{text(30)}\n" for _ in range(9)), "c.md")).ok


def comparable(value, score):
    """Without the ids and cursors, which are opaque."""
    if isinstance(value, list):
        return [comparable(each, score) for each in value]
    if isinstance(value, dict):
        kept = value.keys() - {"passage_id", "passage_ids", "context_ref", "next_cursor"}
        return {key: comparable(value[key], score) for key in kept}
    return score(value) if isinstance(value, float) else value


async def test_every_query_and_option_gives_the_same_ranking(both):
    for api in both:
        await fill(api)
    searches = [{"q": q} for q in QUERIES] + [
        {"q": q, **options} for options in OPTIONS for q in ("disk error*", '"foo bar" 数据 run')
    ]

    matches = 0
    for search in searches:
        body = {"sessions": ["s"], **search}
        file, cluster = [(await api.request("POST", "/v1/search", json=body)).ok for api in both]
        expected = comparable(file, lambda score: pytest.approx(score, abs=1e-3))
        assert comparable(cluster, float) == expected, search
        matches += bool(file["hits"])
    assert matches > 0.8 * len(searches)


async def test_a_query_past_the_clusters_clause_limit_says_what_to_raise(api):
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 1000)))
    await api.fill([text])

    reply = await api.request("POST", "/v1/search", json={"q": text, "sessions": ["s"]})

    assert reply.error == (413, "query_too_long")
    assert "max_clause_count" in reply.body["error"]["message"]


@needs_shared
@pytest.mark.timeout(600)
async def test_scifact_is_ranked_as_well(both):
    figures = []
    for api in both:
        async with aiohttp.ClientSession(api.url) as http:
            line = await measure(http, SHARED / "data/relevance/scifact", {})
        figures.append(float(line.split()[2]))

    assert figures[0] > 0.65
    assert figures[1] == pytest.approx(figures[0], abs=0.002)
