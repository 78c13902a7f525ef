"""What every store promises, asked through the protocol alone."""

import itertools
import math
import random
from dataclasses import replace

import pytest

from ctxstream.model.document import Address
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Passage, PassageId
from ctxstream.ranking.filters import (
    HasId,
    HasKind,
    HasMeta,
    HasRole,
    InDocuments,
    IsComplete,
    Under,
)
from ctxstream.store.protocol import Change
from ctxstream.text.query import Feature
from tests.stores import DOC, add, change_of, delete, found, opened, rank, tidy

OTHER = Address("s", "other")


@pytest.fixture
async def store(db):
    async with opened(db) as store:
        yield store


def contents(passages):
    return [stored.passage.content for stored in passages]


async def test_a_commit_is_searchable_at_once_and_outlasts_the_store(db):
    async with opened(db) as store:
        version = await add(store, ["a walrus", "a seal"], state="complete")
        assert await found(store, "walrus") == ["a walrus"]

    async with opened(db) as store:
        assert (await store.documents([DOC, OTHER]))[DOC].current == version
        assert await found(store, "seal") == ["a seal"]


async def test_documents_that_take_turns_in_a_commit_keep_their_order_of_arrival(store):
    first, between = change_of(None, ["one"]), change_of(None, ["two"], OTHER)
    last = change_of(first.after, ["three"])
    both = Change(DOC, None, last.after, first.additions + last.additions)

    await store.commit([both, between])

    assert await found(store, order="newest", limit=1) == ["three"]
    assert await found(store) == ["one", "two", "three"]
    # A watch takes whatever arrived after this for new, and would show it twice.
    assert (await rank(store, "three")).newest_us == last.additions[0].arrived_us


async def test_phrases_that_repeat_their_words_match_as_any_other(store):
    rng = random.Random(1)
    units = ["cat", "cat dog", "dog dog cat"]
    runs = [" ".join([rng.choice(units)] * rng.randrange(1, 60)) for _ in range(80)]
    texts = [f"{first} owl {second}" for first, second in zip(runs[::2], runs[1::2], strict=True)]
    await add(store, texts[:20])
    await add(store, texts, Address("t", "doc"))
    await add(store, texts[20:])

    for unit, times in itertools.product(units, [30, 45, 200]):
        phrase = " ".join([unit] * times)
        having = [text for text in texts if phrase in text]
        assert sorted(await found(store, f'"{phrase}"')) == sorted(having)
        assert len(await found(store, f'owl -"{phrase}"')) == len(texts) - len(having)
        assert bool(having) == (times < 200)


async def test_a_passage_comes_back_as_it_went_in(store):
    passage = Passage(
        "\0é😀 " + "x" * (MAX_PASSAGE_BYTES - 8),
        title="T",
        meta={"": 1, "a.b": {"_id": [None, 2**63]}, "long": "é" * 40_000},
        weight=2.5,
        syntax_tree={"a": 1},
    )
    address = Address("s", "é/" * 170)
    version = await add(store, [passage], address)

    (hit,) = (await rank(store)).hits
    (read,) = await store.around("s", hit.stored.id, 0, 0)
    assert read.passage == passage == replace(hit.stored.passage, syntax_tree={"a": 1})
    assert (hit.stored.id, hit.stored.document) == (PassageId(version.key, 0), address.document)


async def test_scores_follow_the_formula_over_the_sessions_asked(store):
    await add(store, ["cat cat dog", Passage("cat", weight=3), "bird bird"])
    await add(store, ["cat"] * 5, Address("t", "doc"))

    def score(count, length, having, passages, words):
        idf = math.log(1 + (passages - having + 0.5) / (having + 0.5))
        return idf * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length * passages / words))

    alone, both = await rank(store, "cat"), await rank(store, "cat", ("s", "t", "none"), limit=1)
    assert [hit.score for hit in alone.hits] == pytest.approx(
        [3 * score(1, 1, 2, 3, 6), score(2, 3, 2, 3, 6)]
    )
    assert both.hits[0].score == pytest.approx(3 * score(1, 1, 7, 8, 11))
    assert (both.matches, both.absent_sessions) == (7, ("none",))


async def test_searches_between_commits_change_no_later_answer(store):
    """What a store remembers of a session must catch up, by a little or by a lot."""
    queries = ["walrus seal", '"walrus seal"', "wal*", "walrus.seal -ice"]

    async def answers(session):
        ranked = [await rank(store, q, (session,), limit=500) for q in queries]
        return [[(hit.stored.passage, round(hit.score, 4)) for hit in r.hits] for r in ranked]

    steps = [
        ["walrus seal"] * 40,
        ["walrus walrus.seal"],
        [f"{'walrus ' * (n % 4)}seal {'ice' * (n % 3)}" for n in range(100)],
        [Passage("walnut", title="walrus seal", weight=2)] * 50,
    ]
    await add(store, ["old"], OTHER, state="complete")
    await add(store, ["old"], Address("t", "other"), state="complete")
    for passages in steps:
        await add(store, passages)
        await add(store, ["walrus seal"], OTHER, start="pending")  # leaves a gap
        watched = await answers("s")
        await add(store, passages, Address("t", "doc"))

    assert watched == await answers("t")
    assert [len(hits) for hits in watched] == [191, 166, 166, 158]


async def test_a_phrase_or_prefix_counts_once_however_often_it_occurs(store):
    await add(store, ["walrus walnut", "walrus seal", "seal walrus"])

    first, second, third = (hit.score for hit in (await rank(store, "wal*")).hits)
    assert first == second == third
    assert await found(store, '"walrus seal"') == ["walrus seal"]
    assert await found(store, "walrus -seal") == ["walrus walnut"]


async def test_filters_narrow_the_hits_and_not_the_statistics(store):
    await add(store, [Passage("cat one", role="user"), "cat two"], state="complete")
    await add(store, [Passage("cat three", meta={"kind": "event"})], OTHER)

    ranked = await rank(store, "cat", where=InDocuments({"doc"}))
    assert (ranked.matches, ranked.complete, ranked.statistics.passages) == (2, True, 3)
    assert ranked.statistics.frequencies == {Feature("content", (b"cat",)): 3}
    assert not (await rank(store, "cat")).complete
    assert await found(store, where=HasRole("user")) == ["cat one"]
    assert await found(store, where=HasKind("chat")) == ["cat one"]
    assert await found(store, where=HasKind("event")) == ["cat three"]
    assert await found(store, where=IsComplete()) == ["cat one", "cat two"]
    assert await found(store, where=HasId({ranked.hits[1].stored.id})) == ["cat two"]
    assert await found(store, where=HasId(set())) == []
    assert await found(store, where=InDocuments({"none"})) == []


async def test_meta_is_compared_as_json(store):
    values = [1, 1.0, True, "1", None, [1.0], {"a": 1, "b": 2}, 2**63 + 1, 2**63 + 2]
    await add(store, [Passage(str(n), meta={"v": value}) for n, value in enumerate(values)] + ["x"])

    async def having(value):
        return "".join(await found(store, where=HasMeta({"v": value})))

    wanted = [1, True, "1", None, [1], {"b": 2.0, "a": 1}, 2**63 + 1, 10**30]
    assert [await having(each) for each in wanted] == ["01", "2", "3", "4x", "5", "6", "7", ""]


async def test_meta_orders_numbers_then_strings_then_the_rest(store):
    ordered = [-1e300, -2, -0.5, 0, 0.5, 2, 10, 2**60, 2**60 + 1, "", "B", "a", "ab", "￿", "😀"]
    await add(store, [Passage(repr(v), meta={"v": v}) for v in [True, *reversed(ordered), None]])

    assert await found(store, order="meta.v") == [*map(repr, ordered), "True", "None"]


async def test_ties_go_to_the_earlier_arrival_and_pages_add_up(store):
    await add(store, ["cat c", "cat b"], ids=[5, 3])
    await add(store, ["cat z"], OTHER)
    await add(store, ["cat d"], ids=[0])
    arrived = ["cat c", "cat b", "cat z", "cat d"]

    assert [(await found(store, "cat", limit=1, offset=n))[0] for n in range(4)] == arrived
    assert await found(store, "cat", order="newest") == arrived[::-1]
    assert await found(store, "cat", offset=10**9) == []


async def test_pages_and_exports_go_on_past_ten_thousand(store):
    texts = [f"cat {n}" for n in range(10_050)]
    version = await add(store, texts)

    assert await found(store, "cat", offset=9_990, limit=20) == texts[9_990:10_010]
    assert await found(store, "cat", offset=10_040) == texts[10_040:]
    assert [t async for page in store.export("s", version.key) for t in contents(page)] == texts


async def test_a_session_may_hold_thousands_of_documents(store):
    changes = [change_of(None, [f"cat n{n}"], Address("s", f"{n:04}")) for n in range(2501)]
    assert await store.commit(changes) == set()
    assert (await rank(store, "cat")).matches == 2501

    await delete(store, Address("s", "0007"))
    await add(store, ["dog"], Address("s", "0008"), start="current")

    assert await found(store, "n7 n8 n9 dog") == ["dog", "cat n9"]
    assert (await rank(store, "cat")).statistics.passages == 2500
    listed = await store.list_documents("s", "0005", 1001)
    assert (len(listed), listed[1].address.document) == (1001, "0008")


async def test_under_takes_subtrees_within_a_version_and_overlapping_pointers(store):
    def node(name, parent=None):
        return Passage(name, node_id=name, link=name, parent_link=parent)

    await add(store, [node("a", "c"), node("b", "a"), node("c", "b"), node("d", "unsent")])
    await add(store, [node("stranger", "b")], OTHER)
    places = [("", ["x"]), ("/y/0", None), ("/y/1", ["k", "l"]), ("/yy", None)]
    values = [Passage(f"at {p}", pointer=p, members=members) for p, members in places]
    await add(store, values, Address("s", "json"))

    assert await found(store, where=Under({"a"})) == ["a", "b", "c"]
    assert await found(store, where=Under({"a"}, descendants=False)) == ["a"]
    assert await found(store, where=Under({"unsent", "/y"})) == ["d", "at /y/0", "at /y/1"]
    assert await found(store, where=Under({"/x/deep/er", "/y/1/m"})) == ["at "]


async def test_neighbours_and_links_are_in_the_order_of_ids(store):
    kids = [Passage(name, parent_link="p") for name in ("late id", "early id")]
    key = (await add(store, [kids[0], ["b0", "b1", "b2"], [], kids[1]], ids=[9, 4, 3, 2])).key

    around = await store.around("s", PassageId(key, 4, 1), 2, 5)
    assert contents(around) == ["early id", "b0", "b1", "b2", "late id"]
    assert contents(await store.around("s", PassageId(key, 4, 2), 0, 0)) == ["b2"]
    assert await store.around("s", PassageId(key, 3), 1, 1) == []
    assert await store.around("t", PassageId(key, 4), 1, 1) == []
    assert contents(await store.linked("s", key, "parent_link", ["p"], 9)) == [
        "early id",
        "late id",
    ]
    assert contents(await store.linked("s", key, "parent_link", ["p", "q"], 1)) == ["early id"]
    assert contents(await store.linked("s", key, "parent_link", ["p"], 9, from_place=3)) == [
        "late id"
    ]
    assert contents(await store.onward("s", PassageId(key, 4, 2), 9)) == ["b2", "late id"]


async def test_a_chunk_with_no_passage_has_a_digest_and_no_statistics(store):
    version = await add(store, [["a", "b"], []])

    assert await store.digests("s", version.key, [0, 1, 2]) == {0: hash("ab"), 1: hash("")}
    assert (await rank(store)).statistics.passages == 2
    assert await store.check() == {"ok": True, "passages": 2, "problems": []}


async def test_a_staged_version_is_unseen_until_it_swaps_in_whole(store):
    old = await add(store, ["old cat"], state="complete")
    staged = await add(store, [Passage("new cat", link="n")], start="pending")

    assert await found(store, "cat") == ["old cat"]
    assert await store.around("s", PassageId(staged.key, 0), 0, 0) == []
    assert await store.linked("s", staged.key, "link", ["n"], 1) == []
    assert [contents(page) async for page in store.export("s", staged.key)] == [["new cat"]]
    assert await store.session("s") == {
        "session": "s",
        "documents": 1,
        "passages": 1,
        "bytes": 14,
        "complete": True,
    }

    await add(store, ["last cat"], state="complete")
    await tidy(store)

    assert await found(store, "cat") == ["new cat", "last cat"]
    assert await store.around("s", PassageId(old.key, 0), 0, 0) == []
    assert (await store.check())["ok"]


async def test_a_session_outlasts_its_documents_and_starts_afresh_after_its_delete(store):
    await add(store, ["first"])
    await delete(store)
    assert (await store.session("s"))["documents"] == 0
    await add(store, ["second"])
    await add(store, ["third"], OTHER)
    assert await found(store) == ["second", "third"]

    assert [await store.delete_session("s") for _ in range(2)] == [True, False]
    assert (await rank(store)).absent_sessions == ("s",)
    assert await store.session("s") is None
    assert await store.documents([DOC]) == {}
    assert await store.open_documents(2**62) == await store.list_documents("s", "", 9) == []

    await add(store, ["fourth"])
    await tidy(store)
    assert await found(store) == ["fourth"]
    assert await store.check() == {"ok": True, "passages": 1, "problems": []}


async def test_sessions_are_listed_by_name_and_pattern(store):
    names = ["A", "a", "a-1", "a.2", "b"]
    await store.commit([Change(Address(name, ""), None, None, []) for name in reversed(names)])

    async def listed(*arguments):
        return [totals["session"] for totals in await store.list_sessions(*arguments)]

    assert await listed("", 9) == names
    assert await listed("a", 2) == ["a-1", "a.2"]
    assert await listed("", 9, ["a??", "b*"]) == ["a-1", "a.2", "b"]
    assert await listed("", 9, []) == []


async def test_open_documents_and_idle_sessions_go_by_the_last_write(store):
    early = await add(store, ["a"])
    await add(store, ["b"], Address("t", "done"), state="complete")
    late = await add(store, ["c"], OTHER)

    assert await store.open_documents(early.updated_us) == []
    assert [d.address for d in await store.open_documents(late.updated_us)] == [DOC]
    assert await store.idle_sessions(late.updated_us) == ["t"]


async def test_reindexing_changes_no_answer(store):
    version = await add(store, ["cat dog", Passage("cat", title="Cat", meta={"a": 1})])
    await add(store, ["cat"], OTHER)
    before = await rank(store, "cat")

    assert [await store.reindex("s", version.key), await store.reindex()] == [2, 3]
    assert await rank(store, "cat") == before
    assert await found(store, where=HasMeta({"a": 1})) == ["cat"]
    assert (await store.check())["ok"]
