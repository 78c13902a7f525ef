"""Wherever a session's mark stands, answers equal those of a BM25 written from the formula."""

import asyncio
import math
import random
import shutil
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from ctxstream.model.passage import Passage, PassageId
from ctxstream.store.sqlite import about, indexer, maintenance, meta_columns, postings, view_cache
from ctxstream.store.sqlite.store import SqliteStore
from ctxstream.text import analysis
from ctxstream.text.query_parsing import parse_query
from tests.api_calls import Api, chunk, eventually

WORDS = "ant ants cat dog elk fox antEater cat.dog 10.0.1 数据 据库".split()
QUERIES = [
    *("ant", "cat dog elk", "+fox ant -elk", "an*", "eater 数据库", "cat.dog", "10.0*"),
    *('"cat dog"', '"ant ant" fox', '"' + "ant " * 2 + '" -"' + "dog " * 30 + '"'),
]


def brute_force(chunks, q, group=None):
    """Each matching chunk's score, by its serial number."""
    query = parse_query(q)
    terms = analysis.analyze(Passage(each["content"], each["title"]) for each in chunks)

    def count(feature, analysed):
        words = getattr(analysed, feature.field).split()
        if feature.is_prefix:
            return any(word.startswith(feature.terms[0]) for word in words)
        size = len(feature.terms)
        found = sum(tuple(words[n : n + size]) == feature.terms for n in range(len(words)))
        return found if size == 1 else bool(found)

    def length(feature, analysed):
        return analysed.title_length if feature.field == "title" else analysed.length

    counts = {feature: [count(feature, each) for each in terms] for feature in query.features}
    scores = [0.0] * len(chunks)
    for feature, boost in query.scored.items():
        having, total = sum(map(bool, counts[feature])), sum(length(feature, t) for t in terms)
        for row, tf in enumerate(counts[feature]):
            if tf:
                idf = math.log(1 + (len(terms) - having + 0.5) / (having + 0.5))
                norm = 0.25 + 0.75 * length(feature, terms[row]) * len(terms) / total
                scores[row] += boost * idf * tf * 2.2 / (tf + 1.2 * norm)
    return {
        each["meta"]["serial"]: score
        for row, (each, score) in enumerate(zip(chunks, scores, strict=True))
        if score
        and all(any(counts[feature][row] for feature in some) for some in query.required)
        and not any(counts[feature][row] for feature in query.excluded)
        and group in (None, each["meta"]["group"])
    }


class Model:
    """Makes random changes to a session, and knows what it should then hold."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.current, self.staged, self.complete = {}, {}, set()
        self._serial = 0

    def assert_right(self, ranking, q, group=None):
        chunks = [each for some in self.current.values() for each in some]
        expected = brute_force(chunks, q, group)
        found = {hit["meta"]["serial"]: hit["score"] for hit in ranking["hits"]}
        assert (q, found) == (q, pytest.approx(expected))
        assert (ranking["matches"], ranking["passages"]) == (len(expected), len(chunks))

    async def change(self, api, q=None):
        """Returns the receipt, if a version was completed."""
        rng, name = self.rng, self.rng.choice("abc")
        if name in self.current and rng.random() < 0.12:
            assert (await api.delete(name)).status < 300
            del self.current[name]
            self.staged.pop(name, None)
            self.complete.discard(name)
            return None
        is_staged, is_last = name in self.complete, rng.random() < 0.4
        starts = is_staged and (name not in self.staged or rng.random() < 0.2)
        if starts:
            self.staged[name] = []
        held = self.staged[name] if is_staged else self.current.setdefault(name, [])
        new = [self._chunk(len(held) + n) for n in range(rng.randint(1, 9))]
        new[-1]["is_last"] = is_last
        ranking = {"q": q, "k": 1000} if q else {}
        receipt = (await api.post(new, name, replace=starts, **ranking)).ok
        held += new
        if is_last:
            self.current[name] = self.staged.pop(name, held)
            self.complete.add(name)
        return receipt if is_last else None

    async def search(self, api):
        q, group = self.rng.choice(QUERIES), self.rng.choice([None, None, 0, 1])
        meta = {} if group is None else {"meta": {"group": group}}
        self.assert_right(await api.search(q, k=1000, **meta), q, group)

    def _chunk(self, chunk_id):
        self._serial += 1
        content, title = (
            " ".join(self.rng.choices(WORDS, k=self.rng.randrange(most))) for most in (12, 3)
        )
        meta = {"serial": self._serial, "group": self._serial % 2}
        return chunk(chunk_id, content, title=title, meta=meta)


async def unindexed(api):
    return (await api.request("GET", "/v1/sessions/s")).ok["unindexed"]


async def until_indexed(api):
    await api.until_metric("unindexed", 0)


async def problems(api):
    return (await api.request("POST", "/v1/admin/check")).ok["problems"]


@pytest.fixture
def paused(monkeypatch):
    """The writer does no upkeep, so the marks stay where they are. Gives the real `tidy`."""
    tidy = SqliteStore.tidy

    async def nothing(self, is_idle):
        return False

    monkeypatch.setattr(SqliteStore, "tidy", nothing)
    return tidy


@pytest.mark.parametrize("seed", range(12))
async def test_searches_watches_and_receipts_equal_brute_force(
    serving, tmp_path, paused, monkeypatch, seed
):
    model, stack = Model(seed), AsyncExitStack()
    rng, watched = model.rng, model.rng.choice(QUERIES)
    monkeypatch.setattr(indexer, "_STEP_BYTES", rng.choice([1, 1000]))
    monkeypatch.setattr(maintenance, "_ROWS_A_STEP", 1)
    monkeypatch.setattr(postings, "_CATCH_UP_PASSAGES", rng.choice([0, 64]))
    monkeypatch.setattr(view_cache, "_FREE_DROPPED_ROWS", rng.choice([0, 1024]))
    monkeypatch.setattr(meta_columns, "_FEW_ROWS", rng.choice([0, 4]))

    async def start(number):
        """On a copy of the last server's files as they are, which is what a kill leaves."""
        for file in tmp_path.glob(f"{number - 1}.db*"):
            if file.suffix in (".db", ".db-wal"):
                shutil.copy(file, file.with_stem(str(number)))
        await stack.aclose()
        store = {"db": str(tmp_path / f"{number}.db"), "cache_bytes": rng.choice([9000, 2**24])}
        api = await stack.enter_async_context(serving(store=store, stream={"idle_timeout_s": 99}))
        return api, await stack.enter_async_context(api.watch(watched, k=1000))

    async with stack:
        for number in range(4):
            if rng.random() < 0.3:
                monkeypatch.setattr(about, "ANALYZER_VERSION", f"another {number}")
            api, watch = await start(number)
            for _ in range(12):
                q = rng.choice(QUERIES)
                if receipt := await model.change(api, q):
                    model.assert_right(receipt["ranking"], q)
                    model.assert_right(await final_ranking(watch, receipt), watched)
                for _ in range(rng.choice([0, 0, 1, 3])):
                    await paused(api.engine.store, is_idle=True)
                for _ in range(rng.choice([0, 3])):
                    await model.search(api)
            assert await problems(api) == []
        while await paused(api.engine.store, is_idle=True):
            await model.search(api)
        assert (await unindexed(api), await problems(api)) == (0, [])


async def final_ranking(watch, receipt):
    """The ranking that a watch gets just before this receipt."""
    ranking = None
    while True:
        event = await watch.next()
        if event["event"] == "ranking":
            ranking = event
        elif event.get("generation") == receipt["generation"] and event["state"] == "complete":
            assert ranking["final"]
            return ranking


async def test_answers_equal_brute_force_after_real_kills(spawn, http):
    """With no room past the mark, each commit is followed by indexing, which the kill cuts off."""
    model, server = Model(1), spawn(store={"max_unindexed_bytes": 0})
    api = Api(server.url, http)
    for _ in range(4):
        for _ in range(8):
            await model.change(api)
        server.kill()
        await asyncio.to_thread(server.start)
        for _ in range(8):
            await model.search(api)
        assert await problems(api) == []


async def test_a_receipt_does_not_wait_for_the_index_which_says_how_far_behind_it_is(paused, api):
    await api.fill(["walrus"] * 3)
    await api.fill(["walrus"] * 2, session="other")
    await api.fill(["replaced"] * 5, "twice")
    await api.fill(["walrus"], "twice", replace=True)

    assert (await unindexed(api), await api.metric("unindexed")) == (4, 6)
    assert (await api.search("walrus"))["matches"] == 4


@pytest.mark.parametrize("is_last", [True, False], ids=["is_last", "timeout"])
async def test_the_end_of_a_version_has_it_indexed_while_the_writer_is_never_idle(
    serve, paused, monkeypatch, is_last
):
    monkeypatch.setattr(SqliteStore, "tidy", lambda self, is_idle: paused(self, False))
    monkeypatch.setattr("ctxstream.store.sqlite.backlog._LONGEST_WAIT_S", 0)
    api = await serve(stream={"idle_timeout_s": 0.1})

    await api.post([chunk(0, "walrus", is_last=is_last)])

    await until_indexed(api)


async def test_a_busy_writer_keeps_the_tails_within_their_bound(serve, paused, monkeypatch):
    monkeypatch.setattr(SqliteStore, "tidy", lambda self, is_idle: paused(self, False))
    monkeypatch.setattr(indexer, "_STEP_BYTES", 1)
    monkeypatch.setattr("ctxstream.store.sqlite.store._PYTHON_SCANNER_SLOWDOWN", 1)
    api = await serve(store={"max_unindexed_bytes": 50_000}, stream={"idle_timeout_s": 99})

    behind = []
    for n in range(0, 200, 10):
        await api.post([chunk(n + each, "word " * 200) for each in range(10)])
        behind.append(await unindexed(api))

    assert behind[:4] == [10, 20, 30, 40]
    assert max(behind) <= 60


async def test_a_busy_writer_keeps_the_tails_within_their_memory(serve, paused, monkeypatch):
    monkeypatch.setattr(SqliteStore, "tidy", lambda self, is_idle: paused(self, False))
    monkeypatch.setattr(indexer, "_STEP_BYTES", 1)
    api = await serve(store={"cache_bytes": 30_000}, stream={"idle_timeout_s": 99})

    behind = []
    for n in range(100):
        await api.post([chunk(n, " ".join(f"w{n}x{each}" for each in range(100)))])
        behind.append(await unindexed(api))

    assert behind[0] == 1
    assert max(behind) < 50


async def test_a_new_analyzers_lengths_count_before_the_index_has_caught_up(
    serving, paused, monkeypatch
):
    model = Model(2)
    async with serving() as api:
        for _ in range(10):
            await model.change(api)
        await paused(api.engine.store, is_idle=True)
    scannable = analysis.scannable
    monkeypatch.setattr(analysis, "scannable", lambda text: scannable(text.replace("elk", "e l k")))
    monkeypatch.setattr(about, "ANALYZER_VERSION", "later")
    monkeypatch.setattr(indexer, "_STEP_BYTES", 1)

    for _ in range(2):  # the second start goes on from where the first stopped
        async with serving() as api:
            before = await unindexed(api)
            await model.search(api)
            assert await problems(api) == []
            while await unindexed(api) == before:
                await paused(api.engine.store, is_idle=True)
    async with serving() as api:
        assert 0 < await unindexed(api) < before
        while await paused(api.engine.store, is_idle=True):
            await model.search(api)
    async with serving() as api:
        await model.search(api)
        assert await problems(api) == []


async def test_a_passage_is_read_with_its_neighbours_without_analysing_the_session_anew(
    serving, paused, monkeypatch
):
    async with serving() as api:
        await api.fill(["seal", "walrus", "ice"])
        (hit,) = (await api.search("walrus"))["hits"]
    monkeypatch.setattr(about, "ANALYZER_VERSION", "later")

    async with serving(limits={"search_timeout_s": 1e-9}) as api:
        found = await api.engine.store.around("s", PassageId.parse(hit["passage_id"]), 1, 1)

    assert [each.passage.content for each in found] == ["seal", "walrus", "ice"]


async def test_a_replaced_version_in_a_tail_does_not_make_a_prefix_too_broad(serve, paused):
    api = await serve(limits={"max_prefix_matches": 5})
    for _ in range(3):
        await api.fill([f"word{letter}" for letter in "abcd"], replace=True)

    assert (await api.search("word*"))["matches"] == 4


async def test_a_backup_holds_the_tail(serving, paused, tmp_path):
    async with serving() as api:
        await api.fill(["walrus"] * 3)
        Path(tmp_path, "copy.db").write_bytes((await api.request("POST", "/v1/admin/backup")).ok)

    async with serving(store={"db": str(tmp_path / "copy.db")}) as api:
        assert (await unindexed(api), await problems(api)) == (3, [])
        assert (await api.search("walrus"))["matches"] == 3


async def test_searches_are_right_while_the_indexer_and_uploads_run(serve, monkeypatch):
    monkeypatch.setattr(indexer, "_STEP_BYTES", 1)
    api = await serve(store={"max_unindexed_bytes": 3000, "cache_bytes": 30_000})
    await api.fill(["walrus seal"])

    async def upload(name):
        for n in range(30):
            await api.fill([f"walrus n{n}"] * (n % 7 + 1), name, replace=True)

    async def all_passages_match():
        for q in ("walrus", "wal*", "walrus n3"):
            ranking = await api.search(q)
            assert ranking["matches"] == ranking["passages"]
        return uploads.done()

    uploads = asyncio.gather(upload("a"), upload("b"))
    await asyncio.gather(*(eventually(all_passages_match) for _ in range(3)), uploads)
    await until_indexed(api)
    assert await problems(api) == []
