"""Which time an entry has."""

import random
import re
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.lines.entries import Entries
from ctxstream.lines.times.bounds import iso, parse_bound
from ctxstream.lines.times.reading import NO_TIME, read_times
from tests.lines.times.reference import microseconds, time_of
from tests.shared import SHARED, needs_shared

ARRIVED_US = microseconds(datetime(2025, 6, 1, tzinfo=UTC))


def read(*texts, order=None, arrived_us=ARRIVED_US):
    times = read_times(Entries.of(texts), np.full(len(texts), arrived_us), order)
    return [None if us == NO_TIME else iso(us) for us in times.us.tolist()]


SPELLED = {
    "2024-03-05T14:07:09Z": [
        "2024-03-05T14:07:09Z",
        "2024-03-05t14:07:09z",
        "2024-03-05 14:07:09, Info",
        "2024-03-05T15:07:09+01",
        "2024-03-05T19:37:09+0530",
        "2024-03-05T06:07:09-08:00 started",
        "2024-03-05 15:07:09 +0100 CET m=+0.1",
        "2024-03-05 14:07:09 UTC [77] LOG:  checkpoint",
        "2024-03-05 16:07:09 CEST [77] LOG:  checkpoint",
        "2024-03-05 17:07:09 +03 [77] LOG:  checkpoint",
        "2024-03-05 14:07:09 -12 degrees",
        "2024-03-05 14:07:09 -5000",
        "2024-03-05 14:07:09 AMQP closed",
        "2024-03-05 14:07:09 ESTABLISHED",
        "2024-03-05 14:07:09,12.5,7",
        "2024-03-05\t14:07:09\tFRA2",
        "2024-03-05_14-07-09",
        "20240305T140709Z",
        "20240305T150709+0100",
        "20240305140709",
        "2024/03/05 14:07:09 [error] 7#7: *1 open() failed",
        '10.1.2.3 - ann [05/Mar/2024:07:07:09 -0700] "GET / HTTP/1.1" 200 12',
        "[Tue Mar 05 14:07:09 2024] [notice] resuming",
        "Tue Mar  5 14:07:09 2024",
        "Tue Mar  5 09:07:09 EST 2024",
        "Tue, 05 Mar 2024 15:07:09 +0100",
        "Tue, 5 Mar 24 14:07:09 GMT",
        "Tuesday, 05-Mar-24 14:07:09 GMT",
        "Tue Mar 05 2024 15:07:09 GMT+0100 (CET)",
        "Mar 05, 2024 2:07:09 PM org.apache.catalina.startup.Catalina start",
        "March 5th, 2024 at 2:07:09pm",
        "3/5/2024 2:07:09 PM",
        "05.03.2024 14:07:09",
        "2024年3月5日 14:07:09 连接失败",
        "[2024年03月05日14:07:09] 接続エラー",
        "05-03-2024 14:07:09",
        "24/03/05 14:07:09 INFO",
        "240305 140709 148 INFO dfs.DataNode",
        "240305 14:07:09 [Note] mysqld: ready",
        "240305  14:07:09",
        "1709647629",
        "1709647629\r",
        "134681 node-246 action start 1709647629 1 boot",
        "level=info ts=1709647629 msg=up",
        '{"createdAt": 1709647629}',
        "\x1b[32m2024-03-05 14:07:09\x1b[0m up",
        "\ufeff2024-03-05 14:07:09 up",
        "【2024-03-05 14:07:09】",
        "app.log.1.2020-01-01_13:53:08 2024-03-05 14:07:09 up",
        "2020-01-01.log:2024-03-05 14:07:09 up",
        "2020-01-01 was moved to 2024-03-05 14:07:09",
        "2024-03-05 14:07:09 next at 2024-04-01 00:00:00",
        "2024-02-30 10:00:00 is not 2024-03-05 14:07:09",
    ],
    "2024-03-05T14:07:09.120Z": [
        "2024-03-05T14:07:09.12Z",
        "2024-03-05 14:07:09,120 INFO",
        "2024-03-05-14.07.09.120000",
        "<165>1 2024-03-05T14:07:09.120Z host app - ID47",
        "05-Mar-2024 14:07:09.120 INFO [main]",
        "05-MAR-24 02.07.09.120000 PM",
        "1:M 05 Mar 2024 14:07:09.120 * Ready",
        "20240305-14:7:9:120|Step",
        "1709647629.12 TCP_MISS",
        "1709647629120",
        "1709647629120.0",
        "type=SYSCALL msg=audit(1709647629.120:24287): arch=c000003e",
    ],
    "2024-03-05T14:07:09.007Z": ["20240305-14:07:09:7|Step"],
    "2024-03-05T14:07:09.123456Z": [
        "2024-03-05T14:07:09.123456789Z",
        "[Tue Mar 05 14:07:09.123456 2024] [core:error]",
        "I20240305 14:07:09.123456 7 main.cc:1] up",
        "1709647629123456",
        "1709647629123456789",
    ],
    "2024-03-05T14:07:00Z": ["2024-03-05T14:07", "2024-03-05 15:07+01:00", "20240305T1407Z"],
    "2024-03-05T00:07:00Z": ["03/05/2024 12:07 AM"],
    "2024-03-05T12:07:00Z": ["03/05/2024 12:07 PM"],
    "2024-03-05T00:00:00Z": [
        "2024-03-05",
        "20240305",
        "5.3.2024",
        "3/5/24",
        "5 March 2024",
        "Mar 5, 2024",
        "name: Ann | joined: 2024-03-05 | left: 2024-04-01",
        "2024-03-05 10.20.30.40 GET",
        "2024-03-05 1500000000",
        "2024-03-04T24:00:00",
        "2024-03-04T23:59:60Z",
    ],
    "2025-03-05T14:07:09Z": [
        "Mar  5 14:07:09 host sshd[1]: up",
        "<34>Mar 5 14:07:09 host su: up",
        "12 Mar 05 14:07:09 host up",
        "Mar  5 14:07:09 1234 up",
        "[03.05 14:07:09] chrome.exe",
    ],
    "2025-03-05T14:07:09.120Z": [
        "E0305 14:07:09.120000    1 main.go:7] down",
        "03-05 14:07:09.120  1702  2395 D Window: up",
        "[7] 05 Mar 14:07:09.120 * Ready",
    ],
}
TIMELESS = [
    "",
    "no time at all",
    "14:07:09 a clock alone",
    "Python 3.11.12",
    "3.11.12",
    "idea 2024.1.5",
    "v2024.03.05",
    "10.11.12.13 - -",
    "00-11-22-10-20-30",
    "rtt min/avg/max = 1/2/10",
    "timers 10/10/30/69/109",
    "+1709647629",
    "call 1709647629",
    "+44 1709647629",
    "555-867-5309",
    "4155550123",
    "01.02.03.04.05",
    "id=1709647629",
    '{"user_id": 1709647629}',
    "order 1709647629 shipped",
    "task[1709647629] done",
    "blk_1709647629123456789",
    "wrote 1073741824 bytes",
    "17096476291",
    "1709647629abc",
    "item 20240305 sold",
    "backup-2024-03-05.tar",
    "/var/2024/03/05/x",
    "2023-02-29 10:00:00",
    "2024-13-01",
    "2024-03-05 25:00:00",
    "2024-03-05 10:61:00",
    "13/13/2024",
    "Feb 30 10:00:00",
    "0001-01-01T00:00:00Z",
    "first line\n2024-03-05 14:07:09",
    "x" * 119 + " 2024-03-05 14:07:09",
]
EXAMPLES = [text for texts in SPELLED.values() for text in texts]


@pytest.mark.parametrize(
    ("text", "expected"), [(text, time) for time, texts in SPELLED.items() for text in texts]
)
def test_a_spelling_is_read(text, expected):
    assert read(text) == [expected]


@pytest.mark.parametrize("text", TIMELESS)
def test_what_only_looks_like_a_time_is_none(text):
    assert read(text) == [None]


def test_a_timestamp_is_found_at_each_offset_of_the_head():
    texts = [" " * offset + "2024-03-05 14:07:09" for offset in range(120)]

    assert set(read(*texts)) == {"2024-03-05T14:07:09Z"}


@pytest.mark.parametrize(
    ("text", "arrived", "expected"),
    [
        ("Dec 31 23:59:59", "2025-01-01T00:05", "2024-12-31T23:59:59Z"),
        ("Jan  1 00:00:01", "2025-01-01T00:05", "2025-01-01T00:00:01Z"),
        ("Jan  1 08:00:00", "2024-12-31T23:00", "2025-01-01T08:00:00Z"),
        ("Jun  2 00:00:00", "2025-06-01", "2025-06-02T00:00:00Z"),
        ("Jun  2 00:00:01", "2025-06-01", "2024-06-02T00:00:01Z"),
        ("Feb 29 10:00:00", "2027-06-01", "2024-02-29T10:00:00Z"),
        ("Feb 29 10:00:00", "2028-01-01", "2024-02-29T10:00:00Z"),
    ],
)
def test_a_missing_year_is_the_last_up_to_a_day_after_the_upload(text, arrived, expected):
    assert read(text, arrived_us=parse_bound("arrived", arrived, 0)) == [expected]


def test_each_entry_has_its_own_arrival():
    arrivals = np.array([ARRIVED_US, parse_bound("arrived", "2020-06-01", 0)])
    times = read_times(Entries.of(["Mar 5 10:00:00"] * 2), arrivals)

    assert list(map(iso, times.us)) == ["2025-03-05T10:00:00Z", "2020-03-05T10:00:00Z"]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        (None, ["2003-04-05", "2024-03-04", "2024-12-25", "2024-04-03", "2024-03-04"]),
        ("mdy", ["2005-03-04", "2024-03-04", "2024-12-25", "2024-04-03", "2024-03-04"]),
        ("dmy", ["2005-04-03", "2024-04-03", "2024-12-25", "2024-04-03", "2024-03-04"]),
        ("ymd", ["2003-04-05", "2024-03-04", "2024-12-25", "2024-04-03", "2024-03-04"]),
    ],
)
def test_the_order_applies_to_the_dates_that_it_can(order, expected):
    texts = ["03/04/05 10:00:00", "03/04/2024", "25/12/2024", "03.04.2024", "2024-03-04"]
    times = read_times(Entries.of(texts), np.full(5, ARRIVED_US), order)

    assert [iso(us)[:10] for us in times.us] == expected
    assert times.is_ambiguous.tolist() == [True, True, True, False, False]


def test_only_the_entries_of_a_text_are_read():
    entries = Entries.of(["2020-01-01", "id=", "1709647629", "10:00:00"])

    assert read_times(entries.only(np.array([], int)), np.array([], int)).us.tolist() == []
    times = read_times(entries.only(np.array([1, 2])), np.full(2, ARRIVED_US))
    assert times.us.tolist() == [NO_TIME, 1709647629 * 10**6]


def test_many_entries_keep_their_places():
    seconds = range(1_600_000_000, 1_600_020_000)
    times = read_times(Entries.of(map(str, seconds)), np.full(len(seconds), ARRIVED_US))

    assert (times.us // 10**6).tolist() == list(seconds)


@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2068, 1, 1)),
    st.integers(-48, 56),
    st.sampled_from(
        [
            "%Y-%m-%dT%H:%M:%S.%f%z",
            "%Y%m%dT%H%M%S,%f%z",
            "[%d/%b/%Y:%H:%M:%S.%f %z]",
            "%a %b %d %H:%M:%S.%f %z %Y",
            "%B %d, %Y %I:%M:%S.%f %p %z",
            "%m/%d/%y %I:%M:%S.%f %p %z",
        ]
    ),
)
def test_what_strftime_writes_is_read_back(naive, quarters, spelling):
    moment = naive.replace(tzinfo=timezone(timedelta(minutes=15 * quarters)))

    assert read(moment.strftime(spelling)) == [iso(microseconds(moment))]


def mutated(rng):
    text = rng.choice(EXAMPLES + TIMELESS)
    for _ in range(rng.randrange(4)):
        at, other = rng.randint(0, len(text)), rng.choice(EXAMPLES + TIMELESS)
        start = rng.randint(0, len(other))
        piece = rng.choice([other[start : start + 6], f" {other} ", *"0139 :-./,TZm\n\0é", ""])
        text = text[:at] + piece + text[at + rng.randrange(2) :]
    return text


@pytest.mark.parametrize("order", [None, "dmy", "ymd"])
def test_reading_in_bulk_equals_reading_each_entry(order):
    rng = random.Random(str(order))
    texts = [mutated(rng) for _ in range(2000)]

    found = dict(zip(texts, read(*texts, order=order), strict=True))

    expected = {text: time_of(text, ARRIVED_US, order) for text in texts}
    assert found == {text: us if us is None else iso(us) for text, us in expected.items()}
    assert found == {text: read(text, order=order)[0] for text in texts}


@needs_shared
@pytest.mark.parametrize(
    ("name", "pattern", "spelling"),
    [
        ("Android", r"(.{18})", "%m-%d %H:%M:%S.%f"),
        ("BGL", r"\S+ (\d+)", None),
        ("HPC", r"(?:\S+ ){4}(\d+)", None),
        ("HealthApp", r"(.*?:\d+:\d+):(\d+)", "%Y%m%d-%H:%M:%S"),
        ("Mac", r"(.{15})", "%b %d %H:%M:%S"),
        ("OpenStack", r"\S+ (\S+ \S+)", "%Y-%m-%d %H:%M:%S.%f"),
        ("Spark", r"(.{17})", "%y/%m/%d %H:%M:%S"),
        ("Windows", r"(.{19})", "%Y-%m-%d %H:%M:%S"),
    ],
)
def test_every_line_of_a_real_log_has_its_time(name, pattern, spelling):
    def expected(line):
        written, *millis = re.match(pattern, line).groups()
        if spelling is None:
            return iso(int(written) * 10**6)
        year = ("", "") if "%y" in spelling.lower() else ("2024 ", "%Y ")
        moment = datetime.strptime(year[0] + written, year[1] + spelling).replace(tzinfo=UTC)
        return iso(microseconds(moment) + 1000 * sum(map(int, millis)))

    lines = (SHARED / "data" / "logs" / f"{name}.log").read_text().splitlines()

    arrived_us = parse_bound("arrived", "2024-12-01", 0)
    assert read(*lines, arrived_us=arrived_us) == list(map(expected, lines))
