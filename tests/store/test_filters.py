"""Each store's filtering and ordering, against the rules applied to every passage."""

import random
import time
from dataclasses import dataclass

import pytest

from ctxstream.errors import Unavailable
from ctxstream.model.document import Address
from ctxstream.model.passage import Passage
from ctxstream.ranking.filters import (
    DocumentFilter,
    DocumentState,
    HasId,
    HasKind,
    HasMeta,
    HasRole,
    InDocuments,
    IsComplete,
    Node,
    PassageFilter,
    TreeFilter,
    Under,
    all_admit,
    covers,
)
from ctxstream.ranking.order import Order
from ctxstream.settings import load_settings
from ctxstream.store.opening import open_store
from tests.cluster import CLUSTER
from tests.stores import add, found, opened, rank

pytestmark = pytest.mark.parametrize(
    "db", ["sqlite", "opensearch"] if CLUSTER else ["sqlite"], indirect=True
)


# Three filters that no store knows, one of each kind.


@dataclass
class LengthDividesBy(PassageFilter):
    divisor: int

    def admits(self, stored):
        return len(stored.passage.content) % self.divisor == 0


class IsUnfinished(DocumentFilter):
    def admits(self, document):
        return not document.is_complete


@dataclass
class HasAncestors(TreeFilter):
    at_least: int

    def admits(self, stored, ancestors):
        return len(set(ancestors)) >= self.at_least


SESSIONS = ("s", "t")
DOCUMENTS = {("s", "a"): True, ("s", "b"): False, ("s", "c"): True, ("t", "a"): False}
"""Each with whether it is complete."""
KEYS = ["v", "w", "a.b", 'q"\\', "é [0]", ""]
VALUES = [
    *(None, True, False, 0, -0.0, 1, 1.0, -7, 0.5, 1e-7, 1e15, 10**15, 2**63 + 1, 2**63 + 2),
    *("", "1", "null", 'é "\\', "a\n", "\x7f😀"),
    *(
        [],
        {},
        [1],
        [1.0],
        [True],
        [1, 2],
        [None],
        ["a", "é"],
        ["a"],
        {"0": 1},
        [[[[1]]]],
        [[[[2]]]],
    ),
    *({"a": 1, "b": None}, {"b": None, "a": 1.0}, {"a": 1}),
]
NODES = [f"n{n}" for n in range(12)]
DEEP = "/d" * 300
POINTERS = ["/x", "/x/0", "/x/0/k", "/x/1", "/xx", "/y/k", DEEP[:540], DEEP]


def random_passage(rng):
    passage = Passage(" ".join(rng.choices(["cat", "dog", "walrus"], k=rng.randint(1, 5))))
    passage.role = rng.choice([None, None, "user", "system"])
    if rng.random() < 0.8:
        passage.meta = {key: rng.choice(VALUES) for key in rng.sample(KEYS, 4)}
        passage.meta |= rng.choice([{}, {}, {"kind": "event"}])
    if rng.random() < 0.4:
        passage.node_id = rng.choice(NODES)
        passage.link = rng.choice([passage.node_id, f"#{passage.node_id}"])
        passage.parent_link = rng.choice([None, "unsent", "#n1", "#n2", *NODES])
    elif rng.random() < 0.6:
        passage.pointer = rng.choice(["", *POINTERS])
        passage.members = rng.choice([None, ["0", "k"]])
    return passage


def random_filter(rng, everything):
    def some(values, most):
        return frozenset(rng.sample(values, rng.randint(1, most)))

    return rng.choice(
        [
            HasRole(rng.choice(["user", "system", "assistant"])),
            HasKind(rng.choice(["document", "chat", "event"])),
            HasId(some([stored.id for stored in everything], 90)),
            InDocuments(some(["a", "b", "c", "absent"], 3)),
            IsComplete(),
            HasMeta({rng.choice(KEYS): rng.choice(VALUES)}),
            HasMeta({rng.choice(KEYS): None, rng.choice(KEYS): rng.choice(VALUES)}),
            Under(some([*NODES, "unsent"], 2), rng.random() < 0.7),
            Under(some([*POINTERS, "n1"], 2)),
            LengthDividesBy(rng.randint(2, 3)),
            IsUnfinished(),
            HasAncestors(rng.randint(1, 5)),
        ]
    )


async def fill(store, rng):
    """Returns every searchable passage."""
    for (session, name), is_complete in DOCUMENTS.items():
        passages = [random_passage(rng) for _ in range(60)]
        state = "complete" if is_complete else "open"
        await add(store, passages, Address(session, name), state=state)
    await add(store, [random_passage(rng) for _ in range(20)], Address("s", "a"), start="pending")
    return [hit.stored for hit in (await rank(store, None, SESSIONS, limit=1000)).hits]


def admitted(filters, hits, everything):
    nodes = {}
    for stored in everything:
        passage = stored.passage
        node = Node(passage.node_id, passage.link, passage.parent_link)
        nodes.setdefault((stored.id.version, passage.link), []).append(node)

    def admits(rule, stored):
        if isinstance(rule, DocumentFilter):
            is_complete = DOCUMENTS[stored.session, stored.document]
            return rule.admits(DocumentState(stored.document, is_complete))
        return all_admit([rule], stored, lambda *key: nodes.get(key, []))

    return [hit for hit in hits if all(admits(rule, hit.stored) for rule in filters)]


async def test_a_store_answers_as_the_rules_do(db):
    rng = random.Random(1)
    async with opened(db) as store:
        everything = await fill(store, rng)
        unfiltered = {q: await rank(store, q, SESSIONS, limit=1000) for q in (None, "cat dog")}
        cases = [[HasMeta({"v": value})] for value in VALUES]
        cases += [[Under({pointer})] for pointer in POINTERS]
        cases += [
            [random_filter(rng, everything) for _ in range(rng.choice([1, 1, 2, 3]))]
            for _ in range(100)
        ]

        with_hits = 0
        for filters in cases:
            q, order = rng.choice(list(unfiltered)), rng.choice(["score", "newest", "meta.w"])
            offset, limit = rng.choice([0, 0, 3]), rng.choice([4, 1000])
            key = Order.parse(order).key
            expected = sorted(
                admitted(filters, unfiltered[q].hits, everything),
                key=lambda hit: key(hit.score, hit.stored.arrived_us, hit.stored.passage.meta),
            )
            unfinished = [DocumentState(name, False) for (_, name), c in DOCUMENTS.items() if not c]

            ranked = await rank(store, q, SESSIONS, limit, offset, order, where=filters)

            assert ranked.hits == expected[offset : offset + limit], (filters, q, order)
            assert ranked.matches == len(expected), filters
            assert ranked.statistics == unfiltered[q].statistics
            assert ranked.complete != any(covers(filters, each) for each in unfinished), filters
            with_hits += bool(ranked.hits)
        assert with_hits > 0.6 * len(cases)


async def test_a_meta_key_is_not_taken_for_one_that_goes_on_after_a_nul(db):
    metas = [{"v\0w": 1}, {"v\0w": 2, "v": 1}, {"v": 1}]
    async with opened(db) as store:
        await add(store, [Passage(str(n), meta=meta) for n, meta in enumerate(metas)])

        assert await found(store, meta={"v": 1}) == ["1", "2"]
        assert await found(store, meta={"v": None}) == ["0"]
        assert await found(store, meta={"v\0w": 1}) == ["0"]


async def test_an_unknown_filter_pages_through_more_candidates_than_are_read_at_once(db):
    texts = [f"cat {'x' * (n % 2)}{n:04}" for n in range(2100)]
    async with opened(db) as store:
        await add(store, texts)

        ranked = await rank(store, "cat", offset=490, limit=520, where=LengthDividesBy(2))

    assert [hit.stored.passage.content for hit in ranked.hits] == texts[::2][490:1010]
    assert ranked.matches == 1050


async def test_large_candidates_that_are_not_hits_do_not_make_the_answer_too_large(db):
    large = [Passage("cat", meta={"text": "x" * 2**20}) for _ in range(18)]
    async with opened(db) as store:
        await add(store, [*large, "cats"])

        assert await found(store, "cat", where=LengthDividesBy(2)) == ["cats"]


async def test_a_slow_filter_is_stopped_at_the_search_timeout(db):
    class Slow(PassageFilter):
        calls = 0

        def admits(self, stored):
            self.calls += 1
            time.sleep(0.01)
            return True

    flags = {"store": {"db": db}, "opensearch": {"shards": 1}, "limits": {"search_timeout_s": 0.3}}
    async with opened(db) as store:
        await add(store, ["cat"] * 200)
    store, slow = await open_store(load_settings(None, flags, environ={}), "a test"), Slow()
    try:
        with pytest.raises(Unavailable, match="search_timeout_s"):
            await rank(store, "cat", where=slow)
    finally:
        await store.close()

    assert slow.calls < 200
