"""Parses a query in which AND, OR, NOT and brackets are operators."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ctxstream.errors import BadRequest
from ctxstream.text.clauses import Clause, clauses_of
from ctxstream.text.features import clause_features
from ctxstream.text.query import AllOf, AnyOf, Lacks, Query, Requirement
from ctxstream.text.query_parsing import scoring_query

MAX_DEPTH = 16
MAX_OPERANDS = 64

OPERATORS = ("AND", "OR", "NOT")
_MAX_SHOWN_CHARS = 30
# A sign counts where it does in a plain query, and also on either side of an opening bracket.
_TOKEN = re.compile(
    r"""(?P<sign> (?<![^\s(（]) (?: \+ (?=[^\s)）]) | - (?=[^\W\d_]|["“(（]) ) )?
        (?: (?P<open>[(（]) | (?P<close>[)）])
          | (?P<operand> ["“][^"“”]*["”] | [^\s"“”()（）]+ ) | (?P<quote>["“”]) )""",
    re.VERBOSE,
)
_ANY_OPERATOR = re.compile(r"\b(?:AND|OR|NOT)\b")


class _Token(NamedTuple):
    kind: str
    """An operator, the name of a group in `_TOKEN`, or `end`."""
    text: str
    """Without its sign."""
    start: int
    sign: str = ""


def parse_boolean(text: str, title_weight: float = 0.75) -> Query:
    """It matches where the expression is true, and scores the operands that are not negated."""
    parser = _Parser(text, title_weight)
    requirement = parser.whole()
    subject = " ".join(clause.text for clause in parser.wanted)
    query = scoring_query(subject, parser.wanted, title_weight)
    return replace(query, text=text, required=[requirement], unnegated_text=subject)


def operators_in(text: str) -> list[str]:
    """Those words of a plain query that stand where an operator would."""
    if not _ANY_OPERATOR.search(text):
        return []
    kinds = [token.kind for token in _tokens(text)]
    found = (
        kind
        for before, kind, after in zip(["", *kinds], kinds, kinds[1:], strict=False)
        if kind in OPERATORS
        and after in ("operand", "open", "NOT")
        and (kind == "NOT" or before in ("operand", "close"))
    )
    return list(dict.fromkeys(found))


def lower_case_operators_in(text: str) -> list[str]:
    """Those words of a boolean query that would be operators in capitals."""
    words = (token.text for token in _tokens(text) if token.kind == "operand" and not token.sign)
    found = dict.fromkeys(word for word in words if word.upper() in OPERATORS)
    return [word for word in found if word != text.strip()]


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        kind, sign = match.lastgroup or "", match["sign"] or ""
        body = match[kind]
        yield _Token(body if body in OPERATORS and not sign else kind, body, match.start(), sign)
    yield _Token("end", "", len(text))


class _Parser:
    """Recursive descent, with a method for each level of precedence.

    Each is told whether it is negated, and applies De Morgan's laws, so only operands end up so.
    """

    def __init__(self, text: str, title_weight: float) -> None:
        self.wanted: list[Clause] = []
        """The operands that are not negated."""
        self._text = text
        self._blank = Query(text, title_weight)
        self._tokens = _tokens(text)
        self._last, self._next = _Token("", "", 0), next(self._tokens)
        self._depth = self._operands = 0

    def whole(self) -> Requirement:
        requirement = self._alternatives(is_negated=False)
        if self._next.kind != "end":
            raise self._unopened()
        return requirement

    def _alternatives(self, is_negated: bool) -> Requirement:
        parts = [self._conjunction(is_negated)]
        while self._skip("OR"):
            parts.append(self._conjunction(is_negated))
        return _joined(AllOf if is_negated else AnyOf, parts)

    def _conjunction(self, is_negated: bool) -> Requirement:
        parts = [self._negation(is_negated)]
        while self._next.kind not in ("OR", "close", "end"):
            self._skip("AND")
            parts.append(self._negation(is_negated))
        return _joined(AnyOf if is_negated else AllOf, parts)

    def _negation(self, is_negated: bool) -> Requirement:
        while self._skip("NOT"):
            is_negated = not is_negated
        token = self._next
        is_negated ^= token.sign == "-"
        if self._skip("open"):
            return self._bracketed(token, is_negated)
        if self._skip("operand"):
            return self._operand(token, is_negated)
        raise self._no_operand()

    def _bracketed(self, opening: _Token, is_negated: bool) -> Requirement:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._error(opening, f"Brackets may be {MAX_DEPTH} deep. Use fewer.")
        requirement = self._alternatives(is_negated)
        if not self._skip("close"):
            raise self._unclosed(opening)
        self._depth -= 1
        return requirement

    def _operand(self, token: _Token, is_negated: bool) -> Requirement:
        self._operands += 1
        if self._operands > MAX_OPERANDS:
            raise self._error(
                token, f"A query may have {MAX_OPERANDS} operands. Split it into several."
            )
        if (clause := next(clauses_of(token.text), None)) is None:
            raise self._error(
                token, "This has no word to search for. Remove it, or write AND, OR or NOT."
            )
        features = clause_features(self._blank, clause)
        if is_negated:
            return Lacks(features)
        # With a plus, a stop word scores too.
        self.wanted.append(clause._replace(sign="+"))
        return features

    def _skip(self, kind: str) -> bool:
        if self._next.kind != kind:
            return False
        self._last, self._next = self._next, next(self._tokens)
        return True

    def _no_operand(self) -> BadRequest:
        last, token = self._last, self._next
        if token.kind == "quote":
            return self._error(token, "This quote mark has no partner. Add one, or remove it.")
        if last.kind in OPERATORS or token.kind in OPERATORS:
            operator, side = (last, "after") if last.kind in OPERATORS else (token, "before")
            return self._error(
                operator,
                f"{operator.text} needs a word or a phrase {side} it."
                f" Add one, or put {operator.text} in quotes to search for it.",
            )
        if last.kind == "open" and token.kind == "close":
            return self._error(
                last, "These brackets are empty. Remove them, or quote the text that has them."
            )
        if last.kind == "open":
            return self._unclosed(last)
        if token.kind == "close":
            return self._unopened()
        return BadRequest("bad_query", "The query is empty. Say what to search for.")

    def _unclosed(self, opening: _Token) -> BadRequest:
        return self._error(opening, "This bracket is never closed. Add a ), or remove it.")

    def _unopened(self) -> BadRequest:
        return self._error(self._next, "This bracket closes nothing. Add a (, or remove it.")

    def _error(self, token: _Token, advice: str) -> BadRequest:
        shown = self._text[token.start : token.start + _MAX_SHOWN_CHARS]
        return BadRequest("bad_query", f"At character {token.start + 1}, {shown!r}: {advice}")


def _joined(kind: type[AllOf | AnyOf], parts: list[Requirement]) -> Requirement:
    return parts[0] if len(parts) == 1 else kind(tuple(parts))
