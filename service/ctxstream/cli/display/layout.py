"""Replies as lines for people to read. All text from documents passes through `harmless`."""

from collections.abc import Iterator, Sequence

from ctxstream.cli.display.terminal import harmless, harmless_text, styled
from ctxstream.model.places import names_of, places_in
from ctxstream.model.replies import (
    FullPassage,
    Hit,
    Location,
    OutlineEntry,
    PassageFields,
    Ranking,
    Receipt,
)
from ctxstream.text.surroundings import found_in
from ctxstream.tools.rows import Row, snippet_rows


def ranking_text(ranking: Ranking, *, with_ids: bool = True, with_sessions: bool = False) -> str:
    blocks = ("\n".join(_hit_lines(hit, with_ids, with_sessions)) for hit in ranking["hits"])
    return "\n\n".join(blocks)


def ranking_rows(ranking: Ranking) -> list[str]:
    """One line for each hit, for the view that is redrawn in place."""
    rows = []
    for hit in ranking["hits"]:
        if "pattern" in hit:
            rows.append(f"{hit['count']:>9,}  {harmless(hit['pattern'])}")
            continue
        line = _best_line(hit)
        start = max(line.highlights[0][0] - 24, 0) if line.highlights else 0
        place = place_text(hit, line.number)
        place = place if len(place) <= 32 else f"…{place[-31:]}"
        heading = harmless(hit["title"].rpartition(" > ")[2])
        heading = heading if len(heading) <= 24 else f"{heading[:23]}…"
        title = styled(f"{heading}  ", bold=True) if heading else ""
        title += styled("(hidden)  ", dim=True) if hit.get("hidden") else ""
        text = ("…" if start else "") + highlighted(line, start).replace("\t", " ").lstrip()
        rows.append(f"{hit['score']:6.2f}  {styled(place, fg='magenta')}  {title}{text}")
    return rows


def ranking_summary(ranking: Ranking, shown: int = 0) -> str:
    """`shown` counts the hits, if they came on several pages."""
    shown, matches = shown or len(ranking["hits"]), counted(ranking["matches"], "match")
    searched = "" if "by" in ranking else f" in {counted(ranking['passages'], 'passage')}"
    if not shown:
        summary = f"No matches{searched}"
    elif "patterns" in ranking:
        summary = f"{shown:,} of {counted(ranking['patterns'], 'pattern')} in {matches}"
    else:
        summary = f"{shown:,} of {matches}{searched}"
    if not ranking["final"]:
        return f"{summary} so far."
    return f"{summary}." if ranking["complete"] else f"{summary}; not every document is complete."


def passage_text(passage: FullPassage) -> str:
    """A heading, then the content with no indent or line numbers, so that it can be copied."""
    heading = _heading(passage, passage["location"].get("line"), passage["passage_id"])
    return f"{heading}\n{harmless_text(passage['content']).rstrip()}"


def entry_text(entry: OutlineEntry) -> str:
    """Its place comes first, in the words of the flag that reads it."""
    location = entry["location"]
    node = location.get("node_id", location.get("pointer"))
    place = (
        f"node {node}"
        if node
        else " ".join(places_in(location, ("member", "sheet", "page", "cell", "line")))
    )
    notes = ["hidden"] if entry.get("hidden") else []
    notes += [counted(entry["layers"], "layer")] if entry.get("layers") else []
    parts = [
        place and styled(harmless(place), fg="magenta"),
        ""
        if entry["title"] in map(location.get, ("member", "sheet"))
        else harmless(entry["title"]),
        styled(f"({', '.join(notes)})", dim=True) if notes else "",
    ]
    return "  " * (entry["depth"] - 1) + "  ".join(filter(None, parts))


def receipt_text(receipt: Receipt) -> str:
    totals = f"{counted(receipt['passages'], 'passage')}, {size(receipt['bytes'])}"
    return f"{harmless(receipt['document'])}: {receipt['state']}, {totals}"


def state_text(receipt: Receipt) -> str:
    if pending := receipt["pending"]:
        return f"{receipt['state']}, replacement {pending['state']}"
    return f"partial ({receipt['reason']})" if receipt["state"] == "partial" else receipt["state"]


def table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns. The last holds names of any length, so it is not padded."""
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]) - 1)]
    return "\n".join("  ".join([*map(str.ljust, row, widths), harmless(row[-1])]) for row in rows)


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def size(size_bytes: int) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size_bytes >= factor:
            return f"{size_bytes / factor:.1f} {unit}"
    return f"{size_bytes} B"


def _hit_lines(hit: Hit, with_ids: bool, with_sessions: bool) -> Iterator[str]:
    notes = [f"score {hit['score']:.2f}"]
    notes += [f"session {hit['session']}"] if with_sessions else []
    notes += [f"passage {hit['passage_id']}"] if with_ids else []
    yield _heading(hit, _best_line(hit).number, ", ".join(notes))
    lines = [line for line in snippet_rows(hit) if line.text.strip()]
    width = max((len(str(line.number)) for line in lines), default=0)
    for line in lines:
        gutter = f"{line.number:>{width}}{':' if line.highlights else '-'} " if line.number else ""
        yield f"  {styled(gutter, fg='green')}{highlighted(line)}"
    for other in hit.get("related", ()):
        yield f"  {other['relation']}: " + passage_text(other).replace("\n", "\n    ")


def _heading(passage: PassageFields, line: int | None, note: str) -> str:
    shown = (passage.get("file_path"), *map(passage["location"].get, ("member", "sheet")))
    title = " > ".join(name for name in names_of(passage) if name not in shown)
    parts = [styled(place_text(passage, line), fg="magenta")]
    parts += [styled(harmless(title), bold=True)] if title else []
    note = f"hidden, {note}" if passage.get("hidden") else note
    return "  ".join([*parts, styled(f"({harmless(note)})", dim=True)])


def file_text(name: str, location: Location) -> str:
    """A document's name, with the member and the sheet."""
    if "member" in location:
        name += f"/{location['member']}"
    if "sheet" in location:
        name += f"[{location['sheet']}]"
    return harmless(name)


def place_text(passage: PassageFields, line: int | None) -> str:
    location = passage["location"]
    place = file_text(passage.get("file_path") or passage["document"], location)
    if numbered := places_in(location, ("page", "cell")):
        place += f" {numbered[0]}"
    elif "time" in location:
        place += f" at {location['time'].partition('.')[0]}"
    elif (line := line or location.get("line")) is not None:
        place += f":{line}"
    elif "node_id" in location:
        place += f" node {location['node_id']}"
    elif "pointer" in location:
        place += f"#{location['pointer']}"
        if items := passage.get("item_range"):
            place += f" items {items[0]}-{items[1]}"
    elif passage["chunk_id"] is not None:
        place += f" chunk {passage['chunk_id']}"
    return harmless(place)


def _best_line(hit: Hit) -> Row:
    rows = list(snippet_rows(hit))
    if definition := found_in(hit).focus:
        return rows[hit["snippet"].count("\n", 0, definition[0])]
    return max(rows, key=_matched_chars)


def _matched_chars(line: Row) -> int:
    """The total length of its distinct highlighted words."""
    return sum(map(len, {line.text[start:end].lower() for start, end in line.highlights}))


def highlighted(line: Row, position: int = 0) -> str:
    text, parts = harmless_text(line.text), []
    for start, end in line.highlights:
        parts += [text[position:start], styled(text[start:end], fg="red", bold=True)]
        position = end
    return "".join([*parts, text[position:]])
