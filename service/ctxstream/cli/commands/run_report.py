"""What `ctxstream run` prints. However long the output and its lines are, this stays short."""

import shlex
import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, NotRequired, TypedDict

from ctxstream.cli.display import layout
from ctxstream.cli.display.results import hits_text, show_histogram, tell_notes
from ctxstream.cli.display.suggestions import Suggestions
from ctxstream.cli.display.terminal import harmless, harmless_text, show, show_json, styled, tell
from ctxstream.client.endpoint import Endpoint
from ctxstream.errors import CtxstreamError
from ctxstream.model.replies import ErrorDetail, Hit, Note, Ranking
from ctxstream.tools.rows import Row, groups_of, has_context, without_middle

_LINE_CHARS = 300
_LINES_ROUND = 20


class Report(TypedDict):
    """As `--json` prints it."""

    status: int
    signal: int | None
    session: str
    document: str | None
    """None unless the output was stored."""
    lines: int
    tail: list[str]
    ranking: Ranking | None
    notes: list[Note]
    error: NotRequired[ErrorDetail]
    """A failure of ctxstream, and never of the command."""
    file: NotRequired[str]
    """Where the output is kept, if it was not stored."""


class _Line(NamedTuple):
    number: int
    text: str
    is_match: bool = False


def show_report(report: Report, searching: Mapping[str, Any], url: str, as_json: bool) -> None:
    """Matches are in the order of their lines, unless the search has an `order`."""
    ranking, error = report["ranking"], report.get("error")
    if as_json:
        short = ranking and {**ranking, "hits": list(map(_with_short_context, ranking["hits"]))}
        show_json({**report, "ranking": short})
    elif report["document"] or "file" in report:
        for text in _listing(report, keeps_order="order" in searching):
            show(text)
        if ranking:
            show_histogram(ranking)
        show(harmless(_summary(report)))
        if report["document"] and report["lines"]:
            show(harmless(_next_steps(report, report["document"], url)))
        tell_notes([*report["notes"], *(ranking["notes"] if ranking else ())])
        if ranking:
            Suggestions(searching.get("typos", False)).tell(ranking)
    if error:
        kept = f" The output is in {report['file']}" if "file" in report else ""
        tell(f"ctxstream: {error['message']}{kept}")


def _listing(report: Report, keeps_order: bool) -> Iterator[str]:
    """As grep prints: `7:` before a match, `8-` before any other line, and `--` at a gap."""
    ranking, separator = report["ranking"], styled("--", fg="cyan")
    first_of_tail = report["lines"] - len(report["tail"]) + 1
    tail = [_Line(n, harmless_text(text)) for n, text in enumerate(report["tail"], first_of_tail)]
    hits = ranking["hits"] if ranking else []
    found: list[_Line] = []
    if ranking and ranking.get("by") == "line":
        found = [_line_of(row) for group in groups_of(hits) for row in group]
    elif ranking and hits:
        yield from [hits_text(ranking), *[separator] * bool(tail)]
    last = None
    for line in [*found, *tail] if keeps_order else _merged(found, tail):
        is_apart = has_context(hits) or not line.is_match
        if last is not None and line.number != last + 1 and is_apart:
            yield separator
        yield f"{styled(str(line.number), fg='green')}{':' if line.is_match else '-'}{line.text}"
        last = line.number


def _merged(found: Iterable[_Line], tail: Iterable[_Line]) -> list[_Line]:
    return sorted({line.number: line for line in [*tail, *found]}.values())


def _line_of(row: Row) -> _Line:
    number = row.number or row.hit["location"]["line"]
    return _Line(number, layout.highlighted(_shortened(row)), not row.is_context)


def _shortened(row: Row) -> Row:
    """A long line keeps the part round its first match."""
    if len(row.text) <= _LINE_CHARS or not row.highlights:
        return row._replace(text=without_middle(row.text))
    start = max(min(row.highlights[0][0] - _LINE_CHARS // 3, len(row.text) - _LINE_CHARS), 0)
    end, before = start + _LINE_CHARS, "…" * (start > 0)
    shift = len(before) - start
    return row._replace(
        text=before + row.text[start:end] + "…" * (end < len(row.text)),
        highlights=[(low + shift, high + shift) for low, high in row.highlights if high <= end],
    )


def _with_short_context(hit: Hit) -> Hit:
    if "before" not in hit:
        return hit
    before, after = (list(map(without_middle, lines)) for lines in (hit["before"], hit["after"]))
    return {**hit, "before": before, "after": after}


def _summary(report: Report) -> str:
    ending = f"Exit status {report['status']}"
    if number := report["signal"]:
        with suppress(ValueError):  # real-time signals have no name
            ending += f" ({signal.Signals(number).name})"
    counts = layout.counted(report["lines"], "line")
    if ranking := report["ranking"]:
        matches, shown = ranking["matches"], len(ranking["hits"])
        counts += f", {matches:,} match{'' if matches == 1 else 'es'}"
        if "patterns" in ranking:
            counts += f" in {layout.counted(ranking['patterns'], 'pattern')}"
        counts += f" ({shown:,} shown)" * bool(ranking["next_cursor"])
    if not report["document"]:
        return f"{ending}. {counts}, not stored."
    return f"{ending}. {counts}, stored in session {report['session']} as {report['document']}"


def _next_steps(report: Report, document: str, url: str) -> str:
    """A command that reads round the first match, or else what comes before the tail."""
    last = max(report["lines"] - len(report["tail"]), 2 * _LINES_ROUND)
    if (ranking := report["ranking"]) and ranking["hits"]:
        last = ranking["hits"][0]["location"]["line"] + _LINES_ROUND
    first, last = max(last - 2 * _LINES_ROUND, 1), min(last, report["lines"])
    words = ["--document", document, "--lines", f"{first}-{last}"]
    words += ["-s", report["session"]] * (report["session"] != "default")
    with suppress(CtxstreamError):
        if Endpoint(url, "").url == Endpoint(None, "").url:
            url = ""
    words += ["--url", url] * bool(url)
    return f"More: ctxstream read {shlex.join(words)}"
