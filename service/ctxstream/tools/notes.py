"""Notes and error texts, which tell a model what is missing and what to do next. No I/O."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from ctxstream.errors import CtxstreamError
from ctxstream.model.replies import Hit, Location, Note, OutlineEntry, Ranking, Receipt
from ctxstream.tools.arguments import (
    DEFAULT_SESSION,
    LOWEST_MAX_CHARS,
    IngestArguments,
    SearchArguments,
)
from ctxstream.tools.budget import clipped, data_chars, text_chars
from ctxstream.tools.rows import has_lines
from ctxstream.tools.shortening import MAX_LABEL_CHARS
from ctxstream.tools.wording import counted, quoted

INCOMPLETE = "A document is still incomplete, so text may be missing; list shows which."
INCOMPLETE_IN_BRIEF = "A document is incomplete."
LARGE_META = "Large meta was left out; read gives it."
BARE_PATTERNS = "Examples were left out to fit max_chars."
OTHER_WORDS = "Try other words, a prefix* or fewer filters."
NO_TEXT = "There is no text here."
NO_OUTLINE = Note(code="no_outline", message="This is its start: it has no outline.")

_MAX_ERROR_CHARS = 1000
_LINES_ROUND = 10
_WORD = regex.compile(r"\w+")
# The service's messages speak of uploads and routes. These add the step in the tools' own terms.
_NEXT_STEPS = {
    "unknown_session": "Call ingest first, or list to see the sessions.",
    "unknown_passage": "Pass the session that the hit came from.",
    "no_such_node": "For the outline, call read with document alone.",
    "no_such_part": "For the outline, call read with document alone.",
    "token_required": "Ask the user to set CTXSTREAM_TOKEN for `ctxstream mcp`.",
}


def as_sentences(said: Iterable[Note], max_chars: int) -> list[str]:
    """The service's notes, each clipped to `max_chars` but never within its code."""
    return [
        clipped(f"{note['code']}: {note['message']}", max(max_chars, len(note["code"]) + 3))
        for note in said
    ]


def on_state(receipt: Receipt) -> list[str]:
    return [] if receipt["state"] == "complete" else ["This document is still incomplete."]


def taken_from(receipt: Receipt, max_chars: int) -> tuple[Receipt, list[str]]:
    """The receipt's notes and skipped parts as sentences, and the receipt with what else fits."""
    lean, room = receipt.copy(), max_chars // 6
    lean.pop("origin", None)  # it means nothing to a model
    sentences = as_sentences(lean.pop("notes", ()), room)
    if skipped := lean.pop("skipped", None):
        named = ", ".join(f"{quoted(part['name'])} ({part['code']})" for part in skipped)
        sentences.append(clipped(f"Not read: {named}.", room))
        sizes = accumulate(map(data_chars, skipped))
        lean["skipped"] = [part for part, size in zip(skipped, sizes, strict=True) if size <= room]
    return lean, sentences


class Suggested(NamedTuple):
    """A ranking's `did_you_mean` before it is clipped, and the words that are new in it."""

    text: str
    changed_words: list[str]


def suggested_by(ranking: Ranking) -> Suggested | None:
    if not (text := ranking.get("did_you_mean")):  # an older server sends none
        return None
    changed = Counter(_WORD.findall(text)) - Counter(_WORD.findall(ranking["query"]))
    return Suggested(text, list(changed))


def on_suggestion(suggested: Suggested | None, was_searched: bool, max_chars: int) -> list[Note]:
    """One that is too long gives only its changed words, which clipping might cut off."""
    if not suggested:
        return []
    q = quoted(suggested.text)
    message = f"Searched for {q} instead." if was_searched else f"{q}? Search with typos=true."
    is_long = text_chars(suggested.text) > MAX_LABEL_CHARS
    if is_long or text_chars(f"did_you_mean: {message}") > max_chars:
        words = clipped(", ".join(map(quoted, suggested.changed_words)), MAX_LABEL_CHARS)
        offer = f"{words} in q? Search with typos=true."
        message = f"Searched with {words} in q." if was_searched else offer
    return [Note(code="did_you_mean", message=message)]


def on_ranking(
    ranking: Ranking, session: str | None, is_cut: bool, call: SearchArguments | IngestArguments
) -> list[str]:
    notes = [] if ranking["complete"] else [INCOMPLETE]
    if not ranking["hits"]:
        return [*notes, OTHER_WORDS]
    if cursor := ranking["next_cursor"]:
        cause = "Hits were left out to fit max_chars" if is_cut else "More matches"
        notes.append(f"{cause}: {_same_search(ranking, call)} cursor={quoted(cursor)}.")
    if ranking.get("by") == "pattern":
        return [*notes, _on_patterns(ranking["hits"], call)]
    if "by" in ranking:
        return [*notes, _on_lines(ranking["hits"], session)]
    notes.append(f"Full text: read(passage_id{_where(session)}).")
    if places := _places_in(hit["location"] for hit in ranking["hits"]):
        notes.append(f"More of it: read(document, {places}{_where(session)}).")
    return notes


def _same_search(ranking: Ranking, call: SearchArguments | IngestArguments) -> str:
    if isinstance(call, SearchArguments):
        return "search again with"
    by = f", by={quoted(ranking['by'])}" if "by" in ranking else ""
    return f"call search with this q{_query_options(call)}{by} and"


def _query_options(call: SearchArguments | IngestArguments) -> str:
    """Those that change how `q` is read, each after a comma."""
    options = call.model_dump(include={"syntax", "typos"}, exclude_defaults=True)
    return "".join(f", {name}={quoted(value)}" for name, value in options.items())


def _on_patterns(hits: Sequence[Hit], call: SearchArguments | IngestArguments) -> str:
    example = f'by="line", pattern_id={quoted(hits[0]["pattern_id"])}'
    same = f"the same q and filters{_query_options(call)}"
    return f"A pattern's lines: search with {same}, and {example}."


def _on_lines(hits: Sequence[Hit], session: str | None) -> str:
    """It shows by the first hit how to read round any."""
    location, call = hits[0]["location"], "passage_id"
    if has_lines(hits[0]) and hits[0]["chunk_id"] is None:
        parts = "".join(f"{name}, " for name in ("member", "sheet") if name in location)
        first, last = max(location["line"] - _LINES_ROUND, 1), location["end_line"] + _LINES_ROUND
        call = f'document, {parts}lines="{first}-{last}"'
    return f"Round a line: context_lines, or read({call}{_where(session)})."


def on_entries(entries: Iterable[OutlineEntry], session: str) -> list[str]:
    places = _places_in(entry["location"] for entry in entries)
    return [f"An entry: read(document, {places}{_where(session)})."] if places else []


def _where(session: str | None) -> str:
    return "" if session == DEFAULT_SESSION else f", session={quoted(session or '…')}"


def _places_in(locations: Iterable[Location]) -> str:
    """The arguments of `read` that these locations have values for."""
    names, parts = set(), set()
    for location in locations:
        parts |= location.keys() & {"member", "sheet"}
        names |= location.keys() & {"page", "cell"}
        if "line" in location:
            names.add("lines")
        if "node_id" in location or (location.get("pointer") and "line" not in location):
            names.add("node")
    return ", ".join(filter(None, [*sorted(parts), " or ".join(sorted(names))]))


def read_on(cursor: str) -> str:
    return f"More: repeat with cursor={quoted(cursor)}."


def next_page(cursor: str) -> str:
    return f"More: search, cursor={quoted(cursor)}."


def cut(fields: Sequence[str]) -> str:
    return f"Cut short: {', '.join(fields)}."


def left_out(count: int, noun: str) -> str:
    return f"{counted(count, noun)} left out."


def failure_text(error: CtxstreamError, max_chars: object) -> str:
    """An error's code, cause and next step. If it is too long, the cause is cut first.

    `max_chars` is the call's raw argument, and may itself be invalid.
    """
    room = _MAX_ERROR_CHARS
    if isinstance(max_chars, int) and max_chars >= LOWEST_MAX_CHARS:
        room = min(room, max_chars)
    text = f"{error.code}: {error.message} {_NEXT_STEPS.get(error.code, '')}".strip()
    cause, _, next_step = text.rpartition(". ")
    if text_chars(text) <= room or not cause:
        return clipped(text, room)
    start = clipped(f"{cause}.", max(room - text_chars(next_step) - 1, room // 2))
    return clipped(f"{start} {next_step}", room)
