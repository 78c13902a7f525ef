"""Hits by line as grep's rows, with their context merged, for the tools and the CLI. No I/O."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ctxstream.model.replies import Hit

_PARTS = ("member", "sheet", "page", "cell")
_MAX_PATTERN_CHARS = 300


class Row(NamedTuple):
    hit: Hit
    """The hit that it is a line of, or stands beside."""
    number: int | None
    """None where the source has no lines."""
    text: str
    highlights: Sequence[tuple[int, int]] = ()
    is_context: bool = False


def source_of(hit: Hit) -> tuple[object, ...]:
    """Hits that share this number their lines alike. A version's passage ids start the same."""
    version = hit["passage_id"].partition(".")[0]
    parts = map(hit["location"].get, _PARTS)
    return (hit["session"], hit["document"], version, hit.get("file_path"), *parts)


def has_lines(hit: Hit) -> bool:
    """If not, any lines in its `location` are those of its passage, as in HTML."""
    return "snippet_line" in hit


def has_context(hits: Iterable[Hit]) -> bool:
    return any("before" in hit for hit in hits)


def pattern_line(hit: Hit) -> str:
    """Nothing varies in a pattern of one entry, so that is shown as it was written."""
    text = hit["snippet"] if hit["count"] == 1 else hit["pattern"]
    return without_middle(text.partition("\n")[0].removesuffix("\r"))


def without_middle(text: str, max_chars: int = _MAX_PATTERN_CHARS) -> str:
    """A log's long lines tend to start alike, and differ at their ends."""
    if len(text) <= max_chars:
        return text
    start = max_chars // 3
    return f"{text[:start]}…{text[start + 1 - max_chars :]}"


def snippet_rows(hit: Hit) -> Iterator[Row]:
    first, start = hit.get("snippet_line"), 0
    for index, text in enumerate(hit["snippet"].split("\n")):
        end = start + len(text.removesuffix("\r"))
        within = [
            (max(low, start) - start, min(high, end) - start)
            for low, high in hit["highlights"]
            if low < end and high > start
        ]
        yield Row(hit, first + index if first else None, text[: end - start], within)
        start += len(text) + 1


def rows_of(hit: Hit) -> list[Row]:
    """An entry's lines, between those of its context."""
    before, own = hit.get("before", []), list(snippet_rows(hit))
    first = last = None
    if has_lines(hit):
        first, last = hit["location"]["line"], hit["location"]["end_line"]

    def context(texts: list[str], start: int | None) -> Iterator[Row]:
        for index, text in enumerate(texts):
            yield Row(hit, None if start is None else start + index, text, is_context=True)

    return [
        *context(before, first and first - len(before)),
        *own,
        *context(hit.get("after", []), last and last + 1),
    ]


def groups_of(hits: Sequence[Hit]) -> list[list[Row]]:
    """A group for each hit, or with context for each run of hits whose lines touch.

    Lines are in their source's order, and groups in that of the first hit of each.
    """
    if not has_context(hits):
        return list(map(rows_of, hits))
    ranked: list[tuple[int, list[Row]]] = []
    by_source: dict[tuple[object, ...], list[int]] = {}
    latest: dict[str, list[Row]] = {}  # of each passage whose lines have no numbers
    for rank, hit in enumerate(hits):
        if has_lines(hit):
            by_source.setdefault(source_of(hit), []).append(rank)
        elif joined := _joined(latest.get(hit["passage_id"], []), rows := rows_of(hit)):
            latest[hit["passage_id"]][:] = joined
        else:
            latest[hit["passage_id"]] = rows
            ranked.append((rank, rows))
    for ranks in by_source.values():
        ranked += [(min(run), _merged(hits[rank] for rank in run)) for run in _runs(hits, ranks)]
    return [rows for _, rows in sorted(ranked, key=lambda group: group[0])]


def _joined(group: list[Row], rows: list[Row]) -> list[Row] | None:
    """One group of both, if its end has the text that these rows start with, and no match twice."""
    for size in range(min(len(group), len(rows)), 0, -1):
        pairs = list(zip(group[-size:], rows, strict=False))
        is_same = all(a.text == b.text and (a.is_context or b.is_context) for a, b in pairs)
        if is_same and any(a.text.strip() for a, _ in pairs):
            return [*group[:-size], *(b if a.is_context else a for a, b in pairs), *rows[size:]]
    return None


def _runs(hits: Sequence[Hit], ranks: list[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    reach = 0
    for first, last, rank in sorted((*_span(hits[rank]), rank) for rank in ranks):
        if not runs or first > reach + 1:
            runs.append([])
        runs[-1].append(rank)
        reach = max(reach, last)
    return runs


def _span(hit: Hit) -> tuple[int, int]:
    first, last = hit["location"]["line"], hit["location"]["end_line"]
    return first - len(hit.get("before", ())), last + len(hit.get("after", ()))


def _merged(hits: Iterable[Hit]) -> list[Row]:
    """Every line of an entry, and once each the lines that are only context."""
    own: list[Row] = []
    context: dict[int | None, Row] = {}
    for hit in hits:
        for row in rows_of(hit):
            if row.is_context:
                context.setdefault(row.number, row)
            else:
                own.append(row)
    for row in own:
        context.pop(row.number, None)
    return sorted([*own, *context.values()], key=lambda row: row.number or 0)
