"""Searching by pattern."""

import random

import pytest

from tests.logs import java_trace, line_numbers, log, stamp
from tests.shared import SHARED, needs_shared

MESSAGES = [
    *(f"INFO served request {n} in {n % 7} ms" for n in range(500)),
    "ERROR checksum mismatch, giving up\n" + java_trace(200),
    *(f"WARN retry {n} of upload" for n in range(30)),
    "INFO served request 9999 in 1 ms",
]


async def test_patterns_have_counts_ends_and_an_example(api):
    await api.store(log(MESSAGES), "a.log")
    ranking = await api.search(by="pattern")
    assert (ranking["by"], ranking["matches"], ranking["patterns"]) == ("pattern", 532, 3)
    assert [hit["count"] for hit in ranking["hits"]] == [501, 30, 1]
    served = ranking["hits"][0]
    assert served["pattern"].endswith("INFO served request <*> in <*> ms")
    assert served["snippet"] == f"{stamp(0)} {MESSAGES[0]}"
    place = {"session": "s", "document": "a.log"}
    assert served["first"] == place | {"location": {"line": 1, "end_line": 1}, "time": stamp(0)}
    assert (served["last"]["location"]["line"], served["last"]["time"]) == (735, stamp(531))


@pytest.mark.parametrize(
    ("order", "counts"),
    [("rarest", [1, 30, 501]), ("newest", [501, 30, 1]), ("oldest", [501, 1, 30])],
)
async def test_orders_and_pages(api, order, counts):
    await api.store(log(MESSAGES), "a.log")
    for paging in ({"k": 2}, {"max_chars": 30}):
        hits = await api.all_hits(by="pattern", order=order, **paging)
        assert [hit["count"] for hit in hits] == counts


async def test_first_and_last_go_by_time_between_documents(api):
    await api.store(log(["disk 1 full"] * 3, first=100), "app.log")
    await api.store(log(["disk 2 full"] * 3), "app.log.1")
    [hit] = await api.all_hits(by="pattern")
    assert (hit["first"]["time"], hit["last"]["time"]) == (stamp(0), stamp(102))


@needs_shared
@pytest.mark.parametrize(
    ("system", "options"),
    [("Spark", {}), ("Mac", {"q": "error -kernel"}), ("HPC", {"since": "2005-09-01"})],
)
async def test_patterns_divide_the_matching_entries(api, system, options):
    await api.store((SHARED / "data/logs" / f"{system}.log").read_bytes(), "a.log")
    listed = []
    for pattern in await api.all_hits(by="pattern", k=20, **options):
        options["pattern_id"] = pattern["pattern_id"]
        own = line_numbers(await api.all_hits(by="line", order="oldest", k=1000, **options))
        assert len(own) == pattern["count"]
        assert [own[0], own[-1]] == line_numbers([pattern["first"], pattern["last"]])
        listed += own
        del options["pattern_id"]
    assert sorted(listed) == sorted(line_numbers(await api.all_hits(by="line", k=1000, **options)))


@needs_shared
async def test_a_pattern_can_be_narrowed_to_a_range_of_time(api):
    await api.store((SHARED / "data/logs/OpenStack.log").read_bytes(), "a.log")
    for pattern in (await api.search(by="pattern", k=5))["hits"]:
        own = {"by": "line", "pattern_id": pattern["pattern_id"]}
        ranking = await api.search(**own, since=pattern["last"]["time"])
        assert line_numbers(ranking["hits"])[-1:] == line_numbers([pattern["last"]])


async def test_entries_too_varied_for_patterns_get_a_note_and_are_still_divided(api):
    rng = random.Random(1)
    words = ["".join(rng.choices("ghijklmnopqrstuvwxyz", k=6)) for _ in range(3000)]
    await api.store("".join(" ".join(rng.sample(words, 4)) + "\n" for _ in range(40_000)), "a.log")
    ranking = await api.search(by="pattern", k=1)
    assert [note["code"] for note in ranking["notes"]] == ["coarse_patterns"]
    [hit] = ranking["hits"]
    assert (await api.search(by="line", pattern_id=hit["pattern_id"]))["matches"] == hit["count"]


async def test_an_unknown_pattern_gets_a_note(api):
    await api.store(log(MESSAGES), "a.log")
    ranking = await api.search(by="line", pattern_id="gone")
    assert (ranking["hits"], [n["code"] for n in ranking["notes"]]) == ([], ["unknown_pattern"])
    assert (await api.search("absent", by="pattern"))["patterns"] == 0
