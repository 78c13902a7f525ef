"""The fields of JSON lines are those that `json.loads` finds."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.lines.entries import Entries
from ctxstream.lines.fields.values import some_keys, values_of
from tests.formats.reading import read
from tests.lines.fields.stored import entries_in, passing, spaced

PARTS = [
    *(", level: error", "level: ", ", ", ": ", ",", ":", "{", "}", "[", "]", "{id: 7}", '"', "\\"),
    *(
        "\n",
        "\r\n",
        "\r",
        "\t",
        " ",
        "\\n",
        "\3\4",
        "a",
        "é",
        "熔",
        "📿",
        "\u2028",
        "x" * 70,
        "two words " * 9,
    ),
]
KEYS = ["level", "id", "user", "user.id", "a, level", "level: x", "{", "]", "a:", "b,", " c", "é"]
SPELLINGS = [(",", ":"), (", ", ": "), (" ,\t", "  :   ")]

texts = st.builds(
    lambda parts, times: "".join(parts) * times + "." * (not parts),
    st.lists(st.sampled_from(PARTS), max_size=5),
    st.sampled_from([1, 1, 1, 1, 1, 1, 90]),
).filter(str.strip)
scalars = texts | st.sampled_from([None, True, 0, -1.5, 2**70 + 1])
nested = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)
records = st.dictionaries(st.sampled_from(KEYS), nested, min_size=1, max_size=5)


def leaves(value, path=None):
    """Each value that is no array, with its dotted name."""
    if isinstance(value, list):
        yield path, []
        for each in value:
            yield from leaves(each, path)
    elif isinstance(value, dict):
        yield path, dict
        for key, each in value.items():
            yield from leaves(each, key.strip() if path is None else f"{path}.{key.strip()}")
    else:
        yield path, spaced(value if isinstance(value, str) else json.dumps(value))


def stored(source, is_from_earlier_release=False):
    return entries_in(read(source, "jsonl"), "jsonl", is_from_earlier_release)


@given(
    st.lists(records, min_size=1, max_size=8),
    st.sampled_from(SPELLINGS),
    st.booleans(),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.lists(st.integers(0, 20_000), max_size=4),
)
def test_fields_equal_those_of_json_loads(written, separators, is_ascii, ending, cuts):
    lines = [json.dumps(each, separators=separators, ensure_ascii=is_ascii) for each in written]

    entries = entries_in(read(ending.join(lines), "jsonl", cuts=cuts), "jsonl")

    expected = [list(leaves(json.loads(line))) for line in lines]
    for key in {*map(str.strip, KEYS), *(path for each in expected for path, _ in each if path)}:
        for value, own in zip(values_of(entries, key), expected, strict=True):
            wanted = [leaf for path, leaf in own if path == key]
            assert (value is None) == (not wanted)
            found = [value] if isinstance(value, str) else value or []
            for text, leaf in zip(found, filter(lambda leaf: leaf != [], wanted), strict=True):
                assert text[0] + text[-1] == "{}" if leaf is dict else spaced(text) == leaf


def test_only_passages_with_text_like_syntax_have_literals():
    plain = '{"time":"10:00:01","url":"http://a/b?c=1,2","user":{"ids":[1,2]}}\n'

    assert [passage.literals for passage in read(plain, "jsonl")] == [None]
    assert [passage.literals for passage in read('{"é":"a, b"}', "jsonl")] == [[5, 8]]


@pytest.mark.parametrize(
    "message",
    [
        r"a\u002c level\u003a error",
        r"a,\u0020level:\u0020error",
        r"a,\nlevel:\nerror",
        r"a,\u0000level:\u0000error",
        r"\u001b[31ma,\u001b[0m level: error\u001b[0m",
        r"\u001b]8;;http://a,b\u001b\\a, level: error\u001b(B",
        r"a\rlevel: error\r",
        r"\ud83d, level: error",
        "a, level: error" + " and so on, level: error" * 3500,
    ],
    ids=range(9),
)
def test_a_message_cannot_pass_for_a_field(message):
    entries = stored(f'{{"msg":"{message}","level":"info"}}\n' * 2)

    assert values_of(entries, "level") == ["info", "info"]


def test_lines_that_are_no_objects_have_no_fields():
    source = 'level: error\n"a, level: error"\n[{"level":"error"}]\n{"level":"error","cut\n'

    assert values_of(stored(source), "level") == [None] * 4


def test_a_stack_trace_below_a_record_is_no_part_of_its_last_value():
    source = '{"level":"error"}\nTraceback (most recent call last):\n  File "a", line: 1\nOops: x\n'

    assert values_of(stored(source), "level") == ["error"]


def test_records_may_end_with_a_lone_carriage_return():
    assert values_of(stored('{"a":1,"b":""}\r{"b":"x\\ry"}\r'), "b") == ["", "x\ry"]


def test_any_element_of_an_array_may_pass():
    entries = stored('{"t":["a","b, c"]}\n{"t":[{"n":1},{"n":[2,9]}]}\n{"t":[]}\n{"u":1}\n')

    assert passing(entries, "t=b, c") == [0]
    assert passing(entries, "t=c") == []
    assert passing(entries, "t.n>5") == [1]
    assert passing(entries, "t!=a") == [1, 2]


def test_an_earlier_release_is_read_as_far_as_its_text_allows():
    written = [
        {"level": "info", "msg": "failed, level: error", "user": {"level": "admin"}},
        {"msg": "[main] one, two, 1,000 at 10:00", "level": "warn"},
        {"msg": "cut [short {", "level": "error", "user": {"level": "guest"}},
        {"msg": "smile :-}", "level": "debug"},
    ]

    entries = stored("\n".join(map(json.dumps, written)), is_from_earlier_release=True)

    assert values_of(entries, "level") == ["info", "warn", "error", "debug"]
    assert values_of(entries, "user.level") == ["admin", None, "guest", None]
    assert values_of(entries, "msg")[1:] == [each["msg"] for each in written[1:]]


def test_some_entries_of_a_text_give_what_they_give_among_all():
    entries = stored("".join(f'{{"m":"a, n: 0","n":{n}}}\n' for n in range(400)))

    for picked in ([], [3, 399], list(range(0, 400, 2))):
        assert values_of(entries.only(picked), "n") == list(map(str, picked))


def test_very_deep_and_very_wide_records_are_read():
    deep = "a: " + "[" * 50_000 + "]" * 50_000 + ", b: 1"
    wide = "a: x, " * 50_000 + " " * 50_000 + "b: 2"

    assert values_of(Entries.of([deep, wide], "records"), "b") == ["1", "2"]
    assert values_of(Entries.of([deep, wide], "records"), "a.b") == [None, None]


def test_keys_are_named_as_a_condition_takes_them():
    entries = stored('{"msg":"a, b: c","user":{"id":7},"tags":[{"x":1}]}\n{"log.level":"x"}\n')

    assert some_keys(entries) == ["msg", "user.id", "tags", "log.level"]
