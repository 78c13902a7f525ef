"""Searching by time: ranges, merged logs, the histogram, and dates that need their file."""

from datetime import UTC, datetime, timedelta

import orjson
import pytest

from tests.logs import START, line_numbers, log, stamp
from tests.shared import SHARED, needs_shared


def codes(ranking):
    return [note["code"] for note in ranking["notes"]]


async def test_since_is_inclusive_and_until_is_not(api):
    await api.store(log(["tick"] * 900), "a.log")
    hits = await api.all_hits(
        by="line", since="2024-03-05T10:05", until="2024-03-05 11:05:03+01:00"
    )
    assert [hit["time"] for hit in hits] == [stamp(300), stamp(301), stamp(302)]


async def test_a_span_counts_back_from_now(api):
    times = (datetime.now(UTC) - timedelta(minutes=minutes) for minutes in (60, 20, 10))
    lines = (f"{time:%b %d %H:%M:%S} host cron: run\n" for time in times)
    await api.store("".join(lines), "syslog")
    assert line_numbers(await api.all_hits(by="line", since="15m")) == [3]
    assert line_numbers(await api.all_hits(by="line", since="30m", until="15m")) == [2]


async def test_order_by_time_merges_logs_records_and_chunks(api):
    await api.store("no time here\n" + log(["a"] * 200, step=3), "a.log")
    epoch = START.timestamp()
    records = [{"created": "2001-01-01 00:00:00", "ts": epoch + 1 + 3 * n} for n in range(200)]
    await api.store(b"\n".join(map(orjson.dumps, records)), "b.jsonl")
    await api.fill([{"content": "c", "meta": {"time": stamp(2 + 3 * n)}} for n in range(200)], "c")
    hits = await api.all_hits(by="line", order="time", k=250)
    assert [hit["time"] for hit in hits] == [*map(stamp, range(600)), None]


async def test_passages_are_filtered_and_ordered_by_their_entries_times(api):
    await api.store(log(["disk late"] * 100, first=1000), "late.log")
    await api.store(log(["disk early"] * 100), "early.log")
    everything = await api.all_hits("disk", order="time", k=2)
    documents = [hit["document"] for hit in everything]
    assert documents == sorted(documents)
    [hit] = await api.all_hits("disk", since=stamp(50), until=stamp(51))
    assert hit["location"]["line"] <= 51 <= hit["location"]["end_line"]
    assert hit in everything


async def test_a_document_without_times_is_named_in_a_note(api):
    await api.store(log(["disk"]), "timed.log")
    await api.store("disk\n", "plain.log")
    for options in ({"since": "2020-01-01"}, {"order": "time"}, {"by": "pattern", "until": "1m"}):
        [note] = (await api.search("disk", **options))["notes"]
        assert note["code"] == "no_times"
        assert "'plain.log'" in note["message"]
        assert "timed" not in note["message"]
    assert codes(await api.search("disk", by="line")) == []


@pytest.mark.parametrize(
    ("last_date", "first_time"), [("13/04/2024", "2024-04-03"), ("03/14/2024", "2024-03-04")]
)
async def test_day_and_month_are_settled_by_lines_that_the_query_does_not_match(
    api, last_date, first_time
):
    lines = ["03/04/2024 10:00:00 started", *["03/04/2024 10:00:01 tick"] * 9000]
    await api.store("\n".join(lines), "a.log")
    assert codes(await api.search("started", by="line")) == ["ambiguous_dates"]
    await api.store(f"\n{last_date} 10:00:02 tick\n", "a.log", append=True)
    ranking = await api.search("started", by="line")
    assert (ranking["hits"][0]["time"], codes(ranking)) == (f"{first_time}T10:00:00Z", [])


async def test_each_step_of_the_histogram_counts_what_its_range_lists(api):
    await api.store(log(["disk", "net", "disk"] * 4000, step=7), "a.log")
    histogram = (await api.search("disk", by="line", histogram=True))["histogram"]
    assert (sum(histogram["counts"]), histogram["step_s"]) == (8000, 900)
    assert histogram == (await api.search("disk", by="pattern", histogram=True))["histogram"]
    start = (datetime.fromisoformat(histogram["start"]) - START).total_seconds()
    for n in (0, 40, len(histogram["counts"]) - 1):
        since, until = stamp(start + 900 * n), stamp(start + 900 * (n + 1))
        ranking = await api.search("disk", by="line", since=since, until=until)
        assert ranking["matches"] == histogram["counts"][n]


@needs_shared
async def test_every_line_of_the_shared_logs_has_a_time(api):
    for path in (SHARED / "data/logs").glob("*.log"):
        await api.store(path.read_bytes(), path.name)
    ranking = await api.search(by="line", since="2003-01-01", until="0s")
    assert ranking["matches"] == 16_000


async def test_entries_are_ordered_by_a_field(api):
    values = [5, 100, None, 20.5, "slow", -1, 100]
    await api.store("".join(f"ms={v}\n" if v else "none\n" for v in values), "a.log")
    assert line_numbers(await api.all_hits(by="line", order="meta.ms", k=2)) == [
        6,
        1,
        4,
        2,
        7,
        5,
        3,
    ]
    descending = line_numbers(await api.all_hits(by="line", order="-meta.ms", k=2))
    assert [line for line in descending if line != 5] == [2, 7, 4, 1, 6, 3]
