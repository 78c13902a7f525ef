"""Results as compact text for a model. No I/O."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ctxstream.model.replies import (
    FullPassage,
    Hit,
    Location,
    PassageFields,
    Ranking,
    Receipt,
    SessionTotals,
)
from ctxstream.tools.arguments import DEFAULT_SESSION
from ctxstream.tools.results import DocumentSummary

INCOMPLETE = "A document is still incomplete, so text may be missing; list shows which."
_MAX_META_CHARS = 200
_MAX_NAME_CHARS = 200


def quoted(value: object) -> str:
    """On one line, and as it would be written in a call."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def clipped(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else text[: max(max_chars - 1, 0)] + "…"


def within(max_chars: int, body: str, notes: Sequence[str]) -> str:
    """The last resort for a text that is too long: the notes outlast the body."""
    ending = "".join(f"\n{note}" for note in notes)
    return clipped(clipped(body, max(max_chars - len(ending), max_chars // 3)) + ending, max_chars)


def ranking_text(ranking: Ranking, session: str | None) -> str:
    """Hits name their session unless it is this one, and their document unless all share it."""
    hits = ranking["hits"]
    searched = counted(ranking["passages"], "passage")
    if not hits:
        found = "No more matches" if ranking["matches"] else "No matches"
        return f"{found} in {searched}. Try other words, a prefix* or fewer filters."
    heading = f"{len(hits)} of {counted(ranking['matches'], 'match')} in {searched}"
    document = None
    if len(hits) > 1 and len({(hit["session"], hit["document"]) for hit in hits}) == 1:
        document = hits[0]["document"]
        heading += f", these from {quoted(document)}"
    if weights := ranking.get("weights"):
        heading += f", weights {quoted(weights)}"
    return "\n\n".join([f"{heading}:", *(_hit(hit, session, document) for hit in hits)]) + "\n"


def ranking_notes(ranking: Ranking, session: str | None, is_cut: bool) -> list[str]:
    notes = [] if ranking["complete"] else [INCOMPLETE]
    if cursor := ranking["next_cursor"]:
        cause = "Hits were left out to fit max_chars" if is_cut else "More matches"
        notes.append(f"{cause}: search again with cursor={quoted(cursor)}.")
    if ranking["hits"]:
        where = "" if session == DEFAULT_SESSION else f", session={quoted(session or '…')}"
        notes.append(f"Full text: read(passage_id{where}).")
    return notes


def shortened_notes(ranking: Ranking) -> list[str]:
    """For a lone hit that was too long, where every character counts."""
    cursor = ranking["next_cursor"]
    notes = ["Cut short: raise max_chars." + (f" Next: cursor={quoted(cursor)}." if cursor else "")]
    return notes if ranking["complete"] else [*notes, "A document is incomplete."]


def passages_text(passages: Iterable[FullPassage], session: str) -> str:
    return "\n\n".join(_passage(passage, session) for passage in passages)


def receipt_text(receipt: Receipt) -> str:
    return f"Stored in session {receipt['session']}: {document_line(receipt)}."


def document_line(document: DocumentSummary | Receipt) -> str:
    state = document["state"]
    size = f"{counted(document['passages'], 'passage')}, {counted(document['bytes'], 'byte')}"
    condition = state if state == "complete" else f"{state} (incomplete)"
    return f"{quoted(document['document'])}, {condition}, {size}"


def session_line(totals: SessionTotals) -> str:
    size = f"{counted(totals['documents'], 'document')}, {counted(totals['passages'], 'passage')}"
    return f"{totals['session']}: {size}" + ("" if totals["complete"] else ", some incomplete")


def _hit(hit: Hit, session: str | None, document: str | None) -> str:
    place = _heading(hit, session, document)
    if (line := hit.get("snippet_line")) and line != hit["location"].get("line"):
        place += f" (shown from line {line})"
    related = (
        f"{each['relation']}: {_passage(each, session, document)}"
        for each in hit.get("related", ())
    )
    return "\n".join([place, hit["snippet"].rstrip(), *related])


def _passage(passage: FullPassage, session: str | None, document: str | None = None) -> str:
    fields: Mapping[str, Any] = passage
    extras = (
        f"{key}: {quoted(fields[key])}" for key in ("annotations", "syntax_tree") if key in fields
    )
    return "\n".join([_heading(passage, session, document), passage["content"].rstrip(), *extras])


def _heading(passage: PassageFields, session: str | None, document: str | None) -> str:
    location, chunk_id = passage["location"], passage["chunk_id"]
    names = [*location.get("trail", ()), passage["title"]]
    path = passage.get("file_path")
    parts = [
        f"[{passage['passage_id']}]",
        "" if passage["session"] == session else f"session {passage['session']}:",
        "" if passage["document"] == document else passage["document"],
        "" if chunk_id is None else f"chunk {chunk_id}",
        *_places(location),
        "items {}-{}".format(*passage["item_range"]) if "item_range" in passage else "",
        passage.get("role", ""),
        clipped(path, _MAX_NAME_CHARS) if path and path != passage["title"] else "",
        f"| {_end_of(' > '.join(filter(None, names)))}" if any(names) else "",
        clipped(quoted(passage["meta"]), _MAX_META_CHARS) if passage["meta"] else "",
    ]
    return " ".join(" ".join(filter(None, parts)).splitlines())


def _places(location: Location) -> Iterable[str]:
    if "line" in location:
        first, last = location["line"], location["end_line"]
        yield f"line {first}" if first == last else f"lines {first}-{last}"
    if "pointer" in location and "node_id" not in location:
        yield f"at {_end_of(location['pointer']) or 'the root'}"
    if "node_id" in location:
        yield f"node {_end_of(location['node_id'])}"


def _end_of(name: str) -> str:
    return name if len(name) <= _MAX_NAME_CHARS else "…" + name[1 - _MAX_NAME_CHARS :]
