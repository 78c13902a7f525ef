"""Results as compact text for a model. No I/O."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ctxstream.model.places import names_of, places_in
from ctxstream.model.replies import (
    FullPassage,
    Hit,
    Location,
    OutlineEntry,
    PassageFields,
    Ranking,
    Receipt,
    SessionTotals,
)
from ctxstream.tools.budget import clipped, end_of, text_chars
from ctxstream.tools.results import DocumentSummary

_MAX_LABEL_CHARS = 200
_UNLIMITED = sys.maxsize
_MIN_BODY_CHARS = 25


def quoted(value: object) -> str:
    """On one line, and as it would be written in a call."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def within(max_chars: int, body: str, notes: Sequence[str]) -> str:
    """Clip the body so that it and the notes fit, as a last resort. Earlier notes have priority.

    A note is given whole or not at all, as half a cursor would mislead. Room is kept for the
    body's first word, which may be an id.
    """
    kept_for_body = max(text_chars(body.partition(" ")[0]) + 1, _MIN_BODY_CHARS)
    ending = ""
    for note in notes:
        if kept_for_body + text_chars(f"{ending}\n{note}") <= max_chars:
            ending += f"\n{note}"
    return clipped(body, max_chars - text_chars(ending)) + ending


def ranking_text(ranking: Ranking, session: str | None) -> str:
    """A hit names its session unless that is `session`, and its document unless all share it."""
    hits = ranking["hits"]
    searched = counted(ranking["passages"], "passage")
    if not hits:
        found = "No more matches" if ranking["matches"] else "No matches"
        return f"{found} in {searched}."
    summary = f"{len(hits)} of {counted(ranking['matches'], 'match')} in {searched}"
    document = None
    if len(hits) > 1 and len({(hit["session"], hit["document"]) for hit in hits}) == 1:
        document = hits[0]["document"]
        summary += f", these from {quoted(document)}"
    if weights := ranking.get("weights"):
        summary += f", weights {quoted(weights)}"
    ref = f"To search within these hits: context_ref={quoted(ranking['context_ref'])}."
    return "\n\n".join([f"{summary}:", *(hit_text(hit, session, document) for hit in hits), ref])


def passages_text(passages: Iterable[FullPassage], session: str) -> str:
    """With titles, places and meta in full, unlike hits."""
    return "\n\n".join(_passage(passage, session, None, _UNLIMITED) for passage in passages)


def receipt_text(receipt: Receipt) -> str:
    return f"Stored in session {receipt['session']}: {document_line(receipt)}."


def document_line(document: DocumentSummary | Receipt) -> str:
    state = document["state"]
    size = f"{counted(document['passages'], 'passage')}, {counted(document['bytes'], 'byte')}"
    condition = state if state == "complete" else f"{state} (incomplete)"
    return f"{quoted(document['document'])}, {condition}, {size}"


def entry_line(entry: OutlineEntry) -> str:
    """It starts with what `read` takes as `node`, or with its kind of place."""
    location = entry["location"]
    place = " ".join(places_in(location, ("page", "cell", "line")))
    kind = next((name for name in ("sheet", "member") if location.get(name) == entry["title"]), "")
    parts = [
        location.get("node_id") or location.get("pointer") or kind or place,
        quoted(entry["title"]),
        "hidden" if entry.get("hidden") else "",
        f"+{counted(entry['layers'], 'layer')}" if entry.get("layers") else "",
    ]
    return "  " * (entry["depth"] - 1) + " ".join(" ".join(filter(None, parts)).splitlines())


def session_line(totals: SessionTotals) -> str:
    size = f"{counted(totals['documents'], 'document')}, {counted(totals['passages'], 'passage')}"
    return f"{totals['session']}: {size}" + ("" if totals["complete"] else ", some incomplete")


def hit_text(hit: Hit, session: str | None, document: str | None = None) -> str:
    place = heading(hit, session, document, _MAX_LABEL_CHARS)
    if (line := hit.get("snippet_line")) and line != hit["location"].get("line"):
        place += f" (shown from line {line})"
    related = (
        f"{each['relation']}: {_passage(each, session, document, _MAX_LABEL_CHARS)}"
        for each in hit.get("related", ())
    )
    return "\n".join([place, hit["snippet"].rstrip(), *related])


def _passage(
    passage: FullPassage, session: str | None, document: str | None, label_chars: int
) -> str:
    fields: Mapping[str, Any] = passage
    extras = (
        f"{key}: {quoted(fields[key])}" for key in ("annotations", "syntax_tree") if key in fields
    )
    place = heading(passage, session, document, label_chars)
    return "\n".join([place, passage["content"].rstrip(), *extras])


def heading(
    passage: PassageFields, session: str | None, document: str | None, label_chars: int
) -> str:
    location, chunk_id = passage["location"], passage["chunk_id"]
    shown = (location.get("member"), location.get("sheet"))
    names = [name for name in names_of(passage) if name not in shown]
    path = passage.get("file_path")
    parts = [
        f"[{passage['passage_id']}]",
        "" if passage["session"] == session else f"session {passage['session']}:",
        "" if passage["document"] == document else passage["document"],
        "" if chunk_id is None else f"chunk {chunk_id}",
        *_places(location, label_chars),
        "items {}-{}".format(*passage["item_range"]) if "item_range" in passage else "",
        "hidden" if passage.get("hidden") else "",
        passage.get("role", ""),
        clipped(path, label_chars) if path and path != passage["title"] else "",
        f"| {end_of(' > '.join(names), label_chars)}" if names else "",
        clipped(quoted(passage["meta"]), label_chars) if passage["meta"] else "",
    ]
    return " ".join(" ".join(filter(None, parts)).splitlines())


def _places(location: Location, label_chars: int) -> Iterable[str]:
    for name in ("member", "sheet"):
        if value := location.get(name):
            yield f"{name} {quoted(end_of(str(value), label_chars))}"
    yield from places_in(location, ("page", "cell", "time"))
    if "line" in location:
        first, last = location["line"], location["end_line"]
        yield f"line {first}" if first == last else f"lines {first}-{last}"
    if "pointer" in location and "node_id" not in location:
        yield f"at {end_of(location['pointer'], label_chars) or 'the root'}"
    if "node_id" in location:
        yield f"node {end_of(location['node_id'], label_chars)}"
