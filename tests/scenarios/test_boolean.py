"""`syntax=boolean` against a reference evaluator, and beside the other options."""

import random
from collections import Counter
from contextlib import AsyncExitStack
from itertools import accumulate

import pytest

from ctxstream.text.boolean import MAX_DEPTH, MAX_OPERANDS
from tests.api_calls import chunk, ids
from tests.embedding_model import needs_model
from tests.expressions import Expression, random_text
from tests.logs import line_numbers, log

BOOLEAN = {"syntax": "boolean", "k": 1000}
FOLLOW = {"by": "line", "order": "newest"}


def queries(rng, count, **options):
    expressions = [Expression.random(rng, **options) for _ in range(count)]
    return [(each.typed(rng), each) for each in expressions]


def random_chunks(rng, count):
    titles = [random_text(rng, 2) if rng.random() < 0.3 else "" for _ in range(count)]
    weights = rng.choices([1, 1, 2.5], k=count)
    return [chunk(n, random_text(rng), title=titles[n], weight=weights[n]) for n in range(count)]


def passing(expression, chunks):
    return [c["chunk_id"] for c in chunks if expression.holds(c["content"], c["title"])]


def random_entries(rng, count):
    """Some have a stack trace that runs through several passages, with words at its ends."""
    frames = "\n\tat some frame that is long enough to fill up a passage before long" * 130
    return [
        random_text(rng) + (f"{frames} {random_text(rng, 2)}" if rng.random() < 0.1 else "")
        for _ in range(count)
    ]


def lines_passing(expression, entries):
    found, line = [], 1
    for entry in entries:
        found += [line] * expression.holds(entry)
        line += entry.count("\n") + 1
    return found


def scores(ranking):
    return {hit["chunk_id"]: hit["score"] for hit in ranking["hits"]}


def marked(hit):
    return [hit["snippet"][start:end] for start, end in hit["highlights"]]


def codes(ranking):
    return [note["code"] for note in ranking["notes"]]


async def refusal(api, q, route="search", **params):
    return await api.request("GET", f"/v1/sessions/s/{route}", q=q, syntax="boolean", **params)


async def test_passages_match_as_the_reference_says(api):
    rng = random.Random(1)
    await api.fill(chunks := random_chunks(rng, 60))
    await api.fill(random_chunks(rng, 20), "gone")  # its passages lack words too, but never match
    assert (await api.search("NOT yak", **BOOLEAN))["matches"] == 80
    assert (await api.delete("gone")).status < 300
    for q, expression in queries(rng, 80):
        order, k = rng.choice(["score", "score", "newest", "meta.n"]), rng.choice([20, 1000])
        hits = await api.all_hits(q, syntax="boolean", order=order, k=k)
        assert sorted(hit["chunk_id"] for hit in hits) == passing(expression, chunks), q


async def test_only_operands_that_are_not_negated_score_and_are_marked(api):
    rng, words = random.Random(2), ("ant", "bee", "cat", "dog")
    await api.fill([{"content": random_text(rng), "weight": 1 + n % 2} for n in range(40)])
    for q, expression in queries(rng, 25, operands=words):
        ranking, wanted = await api.search(q, **BOOLEAN), expression.unnegated()
        plain = scores(await api.search(" ".join(wanted), k=1000))
        assert scores(ranking) == pytest.approx({n: plain.get(n, 0) for n in ids(ranking)}, 1e-4)
        assert ids(ranking) == sorted(ids(ranking), key=lambda n: (-scores(ranking)[n], n)), q
        for hit in ranking["hits"]:
            assert set(" ".join(marked(hit)).split()) == wanted & set(hit["snippet"].split()), q


async def test_a_stop_word_scores(api):
    await api.fill(["ant bee", "the ant", "cat"])
    ranking = await api.search("ant OR the", **BOOLEAN)
    assert (ids(ranking), marked(ranking["hits"][0])[0][:3]) == ([1, 0], "the")


async def test_lines_and_patterns_match_as_the_reference_says(api):
    rng = random.Random(3)
    entries = random_entries(rng, 80)
    await api.store("\n".join(entries), "a.log")
    for q, expression in queries(rng, 60):
        expected = lines_passing(expression, entries)
        hits = await api.all_hits(q, syntax="boolean", by="line", k=rng.choice([30, 1000]))
        assert sorted(line_numbers(hits)) == expected, q
        if rng.random() < 0.3:
            assert (await api.search(q, **BOOLEAN, by="pattern"))["matches"] == len(expected), q


async def test_a_phrase_is_found_where_a_passage_ends_within_it(api):
    await api.store("failed\n" + "".join(f"\tthe frame{n} of\n" for n in range(900)), "a.log")
    [first] = (await api.search("failed"))["hits"]
    last = first["location"]["end_line"] - 2
    assert last < 899
    for q in (f'"frame{last} of the frame{last + 1}"', '"of the" NOT yak', "failed frame899"):
        assert line_numbers((await api.search(q, **BOOLEAN, by="line"))["hits"]) == [1]
    assert (await api.search("failed NOT frame899", **BOOLEAN, by="line"))["matches"] == 0


async def test_one_word_is_not_merely_counted_when_it_is_negated(api):
    await api.store(log(["disk " + "x" * 300, "fine", "fine"] * 400), "a.log")
    expected = {"disk": 400, "NOT disk": 800, "-disk": 800, "disk OR -disk": 1200, "disk -disk": 0}
    for q, count in expected.items():
        assert (await api.search(q, syntax="boolean", by="line"))["matches"] == count


async def test_watches_roll_as_the_reference_says(api):
    rng = random.Random(4)
    chunks, watched = random_chunks(rng, 36), queries(rng, 12)
    async with AsyncExitStack() as stack:
        watches = [await stack.enter_async_context(api.watch(q, **BOOLEAN)) for q, _ in watched]
        before = [ids(await events.next("ranking")) for events in watches]
        for end in (12, 24, 36):
            assert (await api.post(chunks[end - 12 : end])).ok
            for n, (q, expression) in enumerate(watched):
                if (expected := passing(expression, chunks[:end])) == before[n]:
                    continue  # no ranking is due
                ranking = await watches[n].next("ranking", passages=end)
                assert (sorted(ids(ranking)), ranking["matches"]) == (expected, len(expected)), q
                exact = scores(await api.search(q, **BOOLEAN))
                assert scores(ranking) == pytest.approx(exact, 1e-4), q
                before[n] = expected


async def test_watches_by_line_send_what_the_reference_says(api):
    rng = random.Random(5)
    entries, watched = random_entries(rng, 45), queries(rng, 12)
    starts = accumulate((entry.count("\n") + 1 for entry in entries), initial=1)
    long_entries = {line for line, entry in zip(starts, entries, strict=False) if "\n" in entry}
    await api.store("\n".join(entries[:15]) + "\n", "a.log", append=True)
    async with AsyncExitStack() as stack:
        opening = (api.watch(q, **BOOLEAN, **FOLLOW) for q, _ in watched)
        watches = [await stack.enter_async_context(each) for each in opening]
        for events in watches:
            await events.next("ranking")
        await api.store("\n".join(entries[15:]) + "\n", "a.log", append=True)
        for events, (q, expression) in zip(watches, watched, strict=True):
            await events.next("receipt")
            rankings = [event for event in events.seen if event["event"] == "ranking"]
            sent = [hit for each in rankings for hit in each["hits"][: each["new_hits"]]]
            lines, expected = (
                Counter(line_numbers(sent)),
                Counter(lines_passing(expression, entries)),
            )
            assert lines >= expected, q
            # A commit may end inside a long entry, which is then judged by the part that has come.
            assert (lines - expected).keys() <= long_entries, q


@pytest.mark.parametrize("q", ["ant AND (bee OR NOT cat)", "(ant OR yak) AND (bee OR yak)"])
async def test_a_followed_entry_may_become_a_match_by_its_commonest_word(api, q):
    await api.store("bee\n" * 2000 + "ant cat\n" + "\tat some frame\n" * 300, "a.log", append=True)
    async with api.watch(q, syntax="boolean", **FOLLOW) as events:
        assert (await events.next("ranking"))["hits"] == []
        await api.store("\tat bee\n", "a.log", append=True)
        assert line_numbers((await events.next("ranking", new_hits=1))["hits"]) == [2001]


async def test_a_negation_goes_with_fields_times_and_a_histogram(api):
    await api.store(log(["ant n=1", "bee n=1", "bee n=2", "cat n=1"]), "a.log")
    await api.store(log(["dog n=1"], first=2), "b.log")
    narrow = {"where": "n=1", "since": "2024-03-05T10:00:01Z", **BOOLEAN}
    by_line = await api.search("NOT cat", by="line", histogram=True, **narrow)
    assert [hit["snippet"][21:24] for hit in by_line["hits"]] == ["bee", "dog"]
    assert sum(by_line["histogram"]["counts"]) == 2
    by_passage = await api.search("NOT cat", order="time", **narrow)
    assert [hit["document"] for hit in by_passage["hits"]] == ["b.log"]


async def test_expand_reorders_the_matches_and_never_adds_a_negated_word(api):
    await api.fill(["ant elk dog", "ant bee dog", "bee dog", "cat", "dog"])
    assert ids(await api.search("ant OR NOT bee", **BOOLEAN)) == [0, 1, 3, 4]
    expanded = await api.search("ant OR NOT bee", **BOOLEAN, expand=True)
    assert ids(expanded) == [0, 1, 4, 3]
    assert scores(expanded)[0] == scores(expanded)[1]
    for stage in ("expand", "rerank"):
        reply = await refusal(api, "NOT bee", **{stage: True})
        assert reply.error == (400, "bad_parameter")
        assert "not negated" in reply.body["error"]["message"]


@needs_model
async def test_rerank_reorders_the_matches_by_the_words_that_are_not_negated(api):
    await api.fill(["invoice and payment", "a puppy", "dog money", "dog"])
    q = 'dog NOT money OR NOT (money OR bank OR "tax bill")'
    assert ids(await api.search(q, **BOOLEAN)) == [3, 0, 1]
    assert ids(await api.search(q, **BOOLEAN, rerank=True)) == [3, 1, 0]


async def test_every_part_of_a_blend_meets_the_query(api):
    kinds = {"doc": {}, "chat": {"role": "user"}, "event": {"meta": {"kind": "event"}}}
    for kind, fields in kinds.items():
        await api.fill([{"content": f"{kind} {word}", **fields} for word in ("ant", "bee")], kind)
    blended = await api.snippets("NOT bee", **BOOLEAN, blend=True)
    assert sorted(blended) == ["chat ant", "doc ant", "event ant"]


async def test_the_largest_queries_run(api):
    texts = [f"x{n}y.q{n}z" for n in range(MAX_OPERANDS)]
    await api.fill([{"content": text, "title": text} for text in [*texts, "ant", "bee"]])
    deep = "ant"
    for _ in range(MAX_DEPTH):
        deep = f"bee OR NOT bee AND NOT ({deep})"
    for by in ("passage", "line"):
        assert (await api.search(" OR ".join(texts), **BOOLEAN, by=by))["matches"] == len(texts)
        assert sorted(await api.snippets(deep, **BOOLEAN, by=by)) == ["ant", "bee"]


async def test_a_malformed_query_is_refused_at_once(api):
    for route in ("search", "watch"):
        reply = await refusal(api, "ant AND (bee", route)
        assert reply.error == (400, "bad_query")
        assert "character 9, '(bee'" in reply.body["error"]["message"]
    assert (await refusal(api, "x" * 4097)).error == (413, "query_too_long")


@pytest.mark.parametrize("by", ["passage", "line", "pattern"])
async def test_operators_that_were_read_as_words_get_a_note(api, by):
    await api.store("404 NOT FOUND\n", "a.log")
    pasted = await api.search("404 NOT FOUND", by=by)
    assert (pasted["matches"], codes(pasted)) == (1, ["operators_as_text"])
    assert codes(await api.search('"404 NOT FOUND"', by=by)) == []
    assert codes(await api.search("404 NOT FOUND", by=by, **BOOLEAN)) == []
    assert codes(await api.search("404 or 500", by=by, **BOOLEAN)) == ["operators_as_text"]
    assert codes(await api.search(by=by, order="newest", **BOOLEAN)) == ["option_unused"]
    async with api.watch("404 OR 500", by=by, order="newest") as events:
        await api.store("500\n", "b.log")
        assert codes(await events.next("ranking", matches=2)) == ["operators_as_text"]
