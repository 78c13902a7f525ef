"""The grammar of boolean queries. tests/scenarios/test_boolean.py has what they match."""

import random

import pytest

from ctxstream.errors import BadRequest
from ctxstream.text.boolean import (
    MAX_DEPTH,
    MAX_OPERANDS,
    lower_case_operators_in,
    operators_in,
    parse_boolean,
)


@pytest.mark.parametrize(
    ("q", "same"),
    [
        ("x OR y AND z", "x OR (y AND z)"),
        ("x y OR z", "(x AND y) OR z"),
        ("NOT x AND y", "(NOT x) AND y"),
        ("x NOT y", "x AND (NOT y)"),
        ("x OR y NOT z", "x OR (y AND NOT z)"),
        ("NOT (x OR y)", "NOT x AND NOT y"),
        ("NOT NOT x", "x"),
        ("NOT " * 1001 + "x", "NOT x"),
        ('+x -y -"y z"', 'x AND NOT y AND NOT "y z"'),
        ("+(x OR y) -(-z)", "(x OR y) AND z"),
        ("NOT(x)AND(y)", "NOT x AND y"),
        ("（x OR y）\n“y z”", '(x OR y) AND "y z"'),
        ("x -1 --force", "x AND 1 AND force"),
        ("f(x)-y", "f AND x AND y"),
        ('"x OR (y)"', '"x or y"'),
        ('x "NOT" +OR y', "x AND not AND or AND y"),
        ("(" * MAX_DEPTH + "x" + ")" * MAX_DEPTH, "x"),
    ],
    ids=lambda text: text[:30],
)
def test_spellings_of_one_expression_require_the_same(q, same):
    assert parse_boolean(q).required == parse_boolean(same).required


@pytest.mark.parametrize(
    ("q", "start"),
    [
        ("x AND", "At character 3, 'AND': AND needs a word or a phrase after it."),
        ("x AND OR y", "At character 3, 'AND OR y': AND needs a word or a phrase after it."),
        ("(x NOT)", "At character 4, 'NOT)': NOT needs a word or a phrase after it."),
        ("OR x", "At character 1, 'OR x': OR needs a word or a phrase before it."),
        ("x (AND y)", "At character 4, 'AND y)': AND needs a word or a phrase before it."),
        ("x (y OR (z)", "At character 3, '(y OR (z)': This bracket is never closed."),
        ("x (", "At character 3, '(': This bracket is never closed."),
        ("北京) y", "At character 3, ') y': This bracket closes nothing."),
        (")", "At character 1, ')': This bracket closes nothing."),
        ("wait()", "At character 5, '()': These brackets are empty."),
        ('x OR "y z', "At character 6, '\"y z': This quote mark has no partner."),
        ("x || y", "At character 3, '|| y': This has no word to search for."),
        ('x ""', "At character 3, '\"\"': This has no word to search for."),
        ("x \x1b", "At character 3, '\\x1b': This has no word to search for."),
        (" ", "The query is empty."),
        ("(" * 4000, f"At character {MAX_DEPTH + 1}, '{'(' * 30}': Brackets may be"),
        ("x " * MAX_OPERANDS + "y", f"At character {2 * MAX_OPERANDS + 1}, 'y': A query may have"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_query_is_told_where(q, start):
    with pytest.raises(BadRequest) as refusal:
        parse_boolean(q)
    assert refusal.value.code == "bad_query"
    assert refusal.value.message.startswith(start)


def test_any_text_is_parsed_or_refused():
    rng, outcomes = random.Random(0), set()
    pieces = ["AND", "OR", "NOT", "x", "北", "%20", "\\u0022", *'()"“”+-*', *" " * 8]
    for _ in range(3000):
        q = "".join(rng.choices(pieces, k=rng.randint(0, 8)))
        try:
            outcomes.add(bool(parse_boolean(q).features))
        except BadRequest as error:
            outcomes.add(error.code)
    assert outcomes == {True, "bad_query"}


def test_stages_read_the_operands_that_are_not_negated():
    assert parse_boolean('(x OR "y z") NOT (v NOT w)').subject == "x y z w"


@pytest.mark.parametrize(
    ("q", "operators"),
    [
        ("x AND y", ["AND"]),
        ("NOT x", ["NOT"]),
        ("(x OR y) z", ["OR"]),
        ('"x y" OR (z AND NOT w', ["OR", "AND", "NOT"]),
        *((q, []) for q in ("x and y", '"x OR y"', "AND", "Portland OR", "OR gate", "x +AND y")),
        *((q, []) for q in ("f(x) (y)", "x AND/OR y", "NOT_FOUND x", "x ORDER y")),
    ],
)
def test_a_plain_query_looks_boolean_by_its_operators(q, operators):
    assert operators_in(q) == operators


@pytest.mark.parametrize(
    ("q", "words"), [("x or y Not z", ["or", "Not"]), ('x "or" +and y', []), ("not", [])]
)
def test_operators_in_lower_case_are_noticed(q, words):
    assert lower_case_operators_in(q) == words
