"""Hits by line and by pattern as compact text for a model. No I/O."""

from collections.abc import Iterator, Sequence

from ctxstream.model.places import places_in
from ctxstream.model.replies import Histogram, Hit, Location, Occurrence, Ranking
from ctxstream.tools import wording
from ctxstream.tools.budget import end_of
from ctxstream.tools.rows import groups_of, has_context, has_lines, pattern_line
from ctxstream.tools.shortening import MAX_LABEL_CHARS
from ctxstream.tools.wording import counted, quoted


def ranking_text(ranking: Ranking, session: str | None) -> str:
    """For a ranking of any kind."""
    hits = ranking["hits"]
    if not (hits and "by" in ranking):
        return wording.ranking_text(ranking, session)
    matches = counted(ranking["matches"], "matching line")
    if ranking["by"] == "line":
        rows = [f"{len(hits)} of {matches}:", *_entry_rows(hits, session)]
    else:
        heading = f"{len(hits)} of {counted(ranking['patterns'], 'pattern')} in {matches}"
        seen = {(each["session"], each["document"]) for hit in hits for each in _ends(hit)}
        document = hits[0]["document"] if len(seen) == 1 else None
        heading += f", these from {quoted(document)}" if document else ""
        rows = [f"{heading}:", *(_pattern_text(hit, session, document) for hit in hits)]
    if histogram := ranking.get("histogram"):
        rows.append(_histogram_text(histogram))
    return "\n".join(rows)


def hit_text(ranking: Ranking, hit: Hit, session: str | None) -> str:
    """One hit of the ranking, with no heading."""
    if "by" not in ranking:
        return wording.hit_text(hit, session)
    if ranking["by"] == "line":
        return "\n".join(_entry_rows([hit], session))
    return _pattern_text(hit, session, None)


def _entry_rows(hits: Sequence[Hit], session: str | None) -> Iterator[str]:
    """As ripgrep prints: a source's name, and below it `7:a match` and `8-context`."""
    heading, are_apart = None, has_context(hits)
    for group in groups_of(hits):
        if heading != (heading := _source_text(group[0].hit, session)):
            yield heading
        elif are_apart:
            yield "--"
        for row in group:
            yield f"{row.number or ''}{'-' if row.is_context else ':'}{row.text}"


def _source_text(hit: Hit, session: str | None) -> str:
    """Without lines, a passage's id is the way to read on."""
    if not has_lines(hit) or hit["chunk_id"] is not None:
        return wording.heading(hit, session, None, MAX_LABEL_CHARS)
    return " ".join([*_names(hit, session, None), *_parts(hit["location"])])


def _pattern_text(hit: Hit, session: str | None, document: str | None) -> str:
    first, last = (_occurrence_text(each, session, document) for each in _ends(hit))
    seen = first if hit["count"] == 1 else f"first {first}, last {last}"
    return f"[{hit['pattern_id']}] {hit['count']:,}x {pattern_line(hit)}\n  {seen}".rstrip()


def _ends(hit: Hit) -> tuple[Occurrence, Occurrence]:
    return hit["first"], hit["last"]


def _occurrence_text(occurrence: Occurrence, session: str | None, document: str | None) -> str:
    location, time = occurrence["location"], occurrence["time"]
    words = [*_names(occurrence, session, document), *_parts(location)]
    return " ".join([*words, *places_in(location, ["line"]), *([f"{time[:19]}Z"] if time else [])])


def _names(place: Hit | Occurrence, session: str | None, document: str | None) -> Iterator[str]:
    if place["session"] != session:
        yield f"session {place['session']}:"
    if place["document"] != document:
        yield quoted(place["document"])


def _parts(location: Location) -> Iterator[str]:
    for name in ("member", "sheet"):
        if value := location.get(name):
            yield f"{name} {quoted(end_of(str(value), MAX_LABEL_CHARS))}"
    yield from places_in(location, ("page", "cell"))


def _histogram_text(histogram: Histogram) -> str:
    counts = " ".join(map(str, histogram["counts"]))
    return f"Matches in each {histogram['step_s']} s from {histogram['start']}: {counts}"
