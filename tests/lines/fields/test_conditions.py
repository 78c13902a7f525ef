"""How a condition is written, and which values pass it."""

import operator
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.errors import BadRequest
from ctxstream.lines.fields.conditions import parse_condition

SIGNS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@pytest.mark.parametrize(
    ("condition", "passing", "failing"),
    [
        ("a=error", ["error", "ERROR", ["x", ["Error"]]], ["errors", "", [], {"error": 1}]),
        ("a!=error", ["info", "", "null", 1, [], ["x"]], ["ERROR", ["x", "error"]]),
        ('a="Error"', ["Error"], ["error"]),
        ("a='007'", ["007"], ["7", 7]),
        ('a=""', ["", " "], ["x"]),
        ('a="<none>"', ["<none>"], ["none"]),
        ("a=zürich", ["ZÜRICH", "Zu\u0308rich"], ["Zurich"]),
        (" a = two  words ", ["two words", "two\nwords "], ["twowords"]),
        ("a=x=y", ["x=y"], ["x"]),
        ("a=1", ["1", "1.0", "01", "+1", "10e-1", 1, 1.0], [True, "1x", "١", "true"]),
        ("a=true", [True, "true", "TRUE"], [1, "1", False]),
        ("a=null", ["null", [None]], ["", 0]),
        ("a=9007199254740993", ["9007199254740993", 2**53 + 1], ["9007199254740992"]),
        ("a=0.1", ["0.10", 0.1], ["0.10000000000000001"]),
        ("a>=500", ["500", "1e3", 503, ["1", "600"]], ["60", "abc", "inf", "5_000", "900ms"]),
        ("a<5", ["-7", ".5", 0], ["", "null", "NaN", False, "1e99999999999999999999"]),
        ("a>=2024-03-01", ["2024-03-01T00:00:00Z", "2025-01-01"], ["2024-02-29", "null"]),
        ("a<2024-03-01", ["2024-02-29 23:59"], ["2024-03-01", "", "01/02/2025"]),
        ("a>2024-03-01T10:00", ["2024-03-01 11:00"], ["2024-03-01T09:00", "45000"]),
        ("a<m", ["Ada", "1"], ["Zoe", "M", "", "null"]),
        ("a=ok", ["ＯＫ"], ["ok."]),
        ("a>100", ["１２０"], ["1,200", "11²"]),
    ],
)
def test_values_that_pass(condition, passing, failing):
    values = [*passing, *failing, None] * 2

    admitted = parse_condition(condition).admits(values).tolist()

    assert admitted == ([True] * len(passing) + [False] * (len(failing) + 1)) * 2


@pytest.mark.parametrize(
    ("condition", "values", "skipped"),
    [
        ("a>5", [None, "0", "n/a", 7, "1,200"], "1,200"),
        ("a>5", ["0", "null"], None),
        ("a=5", ["1,200"], None),
        ("a>=2024-03", ["2024-01-01", "3/4/2024"], "3/4/2024"),
        ("a>m", ["x1"], None),
    ],
)
def test_an_ordering_tells_of_a_value_that_it_could_not_read(condition, values, skipped):
    assert parse_condition(condition).first_skipped(values) == skipped


numbers = st.builds(
    "{}{}".format,
    st.integers(-3, 3) | st.integers(2**53 - 2, 2**53 + 2) | st.integers(10**25, 10**25 + 2),
    st.sampled_from(["", "", ".0", ".5", ".50", ".1", ".10000000000000001", "e1", "0e-1", "e400"]),
)


@given(st.lists(numbers), st.sampled_from(list(SIGNS)), numbers)
def test_numbers_compare_as_fractions_do(values, sign, operand):
    admitted = parse_condition(f"n{sign}{operand}").admits(values).tolist()

    assert admitted == [SIGNS[sign](Fraction(each), Fraction(operand)) for each in values]


@pytest.mark.parametrize(
    ("condition", "key"),
    [("user.id!=7", "user.id"), ("Größe in m² >= 2", "Größe in m²"), ('"a<b" = 1', "a<b")],
)
def test_the_key(condition, key):
    assert parse_condition(condition).key == key


@pytest.mark.parametrize(
    ("condition", "fault"),
    [
        ("", "has no comparison"),
        ("level:error", "has no comparison"),
        ("=error", "names no field"),
        ("level=", "has no value"),
        ("level==error", "unknown comparison =="),
        ("status=>5", "unknown comparison =>"),
        ("status<>5", "unknown comparison <>"),
        ("msg=~x", "unknown comparison =~"),
        ('msg="a b', "never closed"),
        ("status>=500 and level=error", "repeat where"),
        ("level=warn OR level = error", "repeat where"),
        ("k" * 300 + "=1", "more than 256"),
    ],
)
def test_a_malformed_condition_is_refused_with_the_form(condition, fault):
    with pytest.raises(BadRequest, match=f"{fault}.*status>=500") as refusal:
        parse_condition(condition)

    assert refusal.value.code == "bad_parameter"
