"""Rankings by line, as grep prints them, and by pattern. Users' text passes through `harmless`."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ctxstream.cli.display import layout
from ctxstream.cli.display.terminal import harmless, styled
from ctxstream.model.places import places_in
from ctxstream.model.replies import Histogram, Hit, Occurrence, Ranking
from ctxstream.tools.rows import Row, groups_of, has_context, pattern_line

_MAX_BARS = 25
_LONGEST_BAR = 40


def entries_text(hits: Sequence[Hit], with_sessions: bool = False) -> str:
    are_apart = has_context(hits)
    return "\n".join(
        group_text(group, is_apart=are_apart and index > 0, with_sessions=with_sessions)
        for index, group in enumerate(groups_of(hits))
    )


def group_text(rows: Sequence[Row], *, is_apart: bool, with_sessions: bool = False) -> str:
    """A group that `is_apart` from the one before it starts with grep's separator."""
    separator = [styled("--", fg="cyan")] if is_apart else []
    return "\n".join([*separator, *(_row_text(row, with_sessions) for row in rows)])


def _row_text(row: Row, with_sessions: bool) -> str:
    hit, mark = row.hit, "-" if row.is_context else ":"
    line = row.number or hit["location"].get("line")
    place, number = layout.place_text(hit, line), ""
    if line and place.endswith(f":{line}"):  # else it is a page, a cell or a time
        place, number = place.removesuffix(f":{line}"), styled(str(line), fg="green") + mark
    session = f"[{harmless(hit['session'])}] " if with_sessions else ""
    return f"{styled(session + place, fg='magenta')}{mark}{number}{layout.highlighted(row)}"


def patterns_text(ranking: Ranking, with_sessions: bool = False) -> str:
    width = len(f"{ranking['matches']:,}")
    return "\n".join(_pattern_text(hit, width, with_sessions) for hit in ranking["hits"])


def _pattern_text(hit: Hit, width: int, with_sessions: bool) -> str:
    text = harmless(pattern_line(hit).expandtabs(1))
    first, last = (_occurrence_text(each, with_sessions) for each in (hit["first"], hit["last"]))
    seen = f"at {first}" if hit["count"] == 1 else f"first {first}  last {last}"
    count = styled(f"{hit['count']:>{width},}", bold=True)
    below = styled(harmless(f"id {hit['pattern_id']}  {seen}"), dim=True)
    return f"{count}  {text}\n{'':{width}}  {below}"


def _occurrence_text(occurrence: Occurrence, with_sessions: bool) -> str:
    location, time = occurrence["location"], occurrence["time"]
    place = layout.file_text(occurrence["document"], location)
    if numbered := places_in(location, ("page", "cell")):
        place += f" {numbered[0]}"
    elif "line" in location:
        place += f":{location['line']}"
    session = f"[{occurrence['session']}] " if with_sessions else ""
    return f"{session}{place}" + (f" {time[:19]}Z" if time else "")


def histogram_rows(histogram: Histogram) -> list[str]:
    """A bar for each step, or for several together. Its time is one that `--since` takes."""
    counts, start = histogram["counts"], datetime.fromisoformat(histogram["start"])
    steps = -(-len(counts) // _MAX_BARS) or 1
    sums = [sum(counts[index : index + steps]) for index in range(0, len(counts), steps)]
    most = max([*sums, 1])
    rows = []
    for index, count in enumerate(sums):
        time = start + timedelta(seconds=index * steps * histogram["step_s"])
        bar = "█" * -(-count * _LONGEST_BAR // most)
        rows.append(f"{time:%Y-%m-%dT%H:%M:%S}Z  {count:>{len(f'{most:,}')},}  {bar}".rstrip())
    return rows
