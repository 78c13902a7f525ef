"""The fields of a log's lines: logfmt pairs, and JSON at the end."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.lines.entries import Entries
from ctxstream.lines.fields.values import some_keys, values_of
from tests.lines.fields.stored import passing

KEYS = ["level", "loglevel", "level.name", "msg", "größe"]
PARTS = [" level=error ", "level=", '"', "\\", " ", "=", "\n", "é", "a", '{"level":"x"}']


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("level=info", "info"),
        ("10:00 app[7]: done\tlevel=info took=3ms", "info"),
        ('msg="a level=error b" level=info', "info"),
        (r'msg="a \" level=error \\" level=info', "info"),
        ('a 5" disk level=info msg="x"', "info"),
        ('msg="never closed level=info', "info"),
        (r'level="C:\dir \"x\""', r'C:\dir "x"'),
        ("level= next=1", ""),
        ("opened (level=3) by x", "3"),
        ("a=1, level=info, b=2", "info"),
        ("level=f(x)", "f(x)"),
        ("level=info level=error", "info"),
        ("loglevel=info a.level=info url=/?level=info x=f(level=info)", None),
        ("failed\n  level=info", None),
        ("level=info\r\n  at x", "info"),
        ('{"msg":"a level=error","level":"info"}', "info"),
        ('10:00 INFO {a} {"x":1} done { "user":{"level":1},"level":"info"} ', "info"),
        ('level=info body={"level":"error"}', "info"),
        ('{"user":{"level":"admin"}}', None),
        ('{"level":"info"} and more', None),
        ('{"level":null}', "null"),
        ('{"level":[1,[true,"a"]]}', ["1", "true", "a"]),
        ('{"level":123456789012345678901234567891}', "123456789012345678901234567891"),
        ('{"level":"info","x":NaN}', "info"),
    ],
)
def test_a_line_has_this_level(line, value):
    assert values_of(Entries.of(["before", line, "level"]), "level") == [None, value, None]


texts = st.lists(st.sampled_from(PARTS), max_size=5).map("".join)


@given(st.lists(st.dictionaries(st.sampled_from(KEYS), texts), max_size=5), st.booleans())
def test_pairs_and_objects_are_read_as_they_were_written(records, is_ascii):
    def spelled(value):
        return json.dumps(value, ensure_ascii=is_ascii)

    pairs = [" ".join(f"{key}={spelled(text)}" for key, text in each.items()) for each in records]
    for lines in (pairs, map(spelled, records), (f"INFO {spelled(each)}" for each in records)):
        entries = Entries.of(lines)
        for key in KEYS:
            assert values_of(entries, key) == [each.get(key) for each in records]


def test_a_dot_is_a_step_or_part_of_a_name():
    lines = ['{"a":{"b.c":1}}', '{"a.b":[{"c":1}]}', "a.b.c=1", '{"a":{"c":1}}', '{"a":1}']

    assert passing(Entries.of(lines), "a.b.c=1") == [0, 1, 2]


@pytest.mark.parametrize("unit", ['\\" ', ' "', '{"a":', "l", " xlevel=1", "level", '="'])
def test_a_long_line_of_one_mark_is_read(unit):
    line = unit * 100_000 + ' level=info "level"}'

    assert values_of(Entries.of([line]), "level") == ["info"]


def test_given_fields_win_over_the_text():
    entries = Entries.of(["level=info n=1", "level=info", "level=info"])
    entries.owners[:] = np.arange(3)
    given = [{"level": "error", "user": {"id": 7}}, None, {"level": None}]

    assert values_of(entries, "level", given) == ["error", "info", "null"]
    assert values_of(entries, "user.id", given) == [7, None, None]
    assert some_keys(entries, given) == ["level", "user.id", "n"]


def test_keys_are_those_outside_quotes():
    entries = Entries.of(['a=1 msg="b=2" (c=3)', 'INFO {"user":{"id":1}}'])

    assert some_keys(entries) == ["a", "msg", "c", "user.id"]
