"""Notes on what a scan met that could pass for "no matches", or for a sure time. No I/O."""

from collections.abc import Iterable, Iterator

from ctxstream.engine.reading.notes import upload_again
from ctxstream.engine.search.lines.scan import Scan
from ctxstream.engine.search.planning import SCORING_OPTIONS, Search, in_use
from ctxstream.model.replies import Note

_MAX_NAMED, _MAX_KEYS = 10, 20
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def notes_on(search: Search, scan: Scan) -> list[Note]:
    notes = [*_on_fields(search, scan), *_on_times(search, scan), *_on_dates(scan)]
    if names := _names(scan, scan.sieve.one_line_versions):
        message = (
            f"In {_listed(names)}, lines end in a carriage return alone, so they count as one."
            " Convert the line ends, as with tr '\\r' '\\n', and upload it again."
        )
        notes.append({"code": "carriage_returns", "message": message})
    if search.by != "passage" and (unused := in_use(search.options, SCORING_OPTIONS)):
        message = f"{', '.join(unused)}: only passages are scored by BM25, so this had no effect."
        notes.append({"code": "option_unused", "message": message})
    return notes


def unknown_pattern() -> Note:
    return {
        "code": "unknown_pattern",
        "message": "These matches have no such pattern. Keep the query and filters that gave its"
        " id. If the data has changed since, list the patterns again.",
    }


def unknown_order_field(key: str) -> Note:
    message = f"No match has the field {_listed([key])}, so they are in order of arrival."
    return {"code": "unknown_field", "message": message}


def coarse_patterns() -> Note:
    return {
        "code": "coarse_patterns",
        "message": "The matches are too varied to tell all their kinds apart, so rare ones share a"
        " pattern. Narrow the search to see those.",
    }


def _on_fields(search: Search, scan: Scan) -> Iterator[Note]:
    keys = dict.fromkeys(condition.key for condition in search.conditions)
    if scan.reader.origins and (unmet := [key for key in keys if key not in scan.sieve.keys_met]):
        which = "entry with the query's words" if search.plan.query else "entry"
        message = f"No {which} has the field {_listed(unmet)}."
        if others := list(scan.sieve.other_keys):
            message += f" Some have {_listed(others[:_MAX_KEYS], _MAX_KEYS)}."
        yield {"code": "unknown_field", "message": message}
    for name in _names(scan, scan.sieve.guessed_versions)[:_MAX_NAMED]:
        yield upload_again(name, "the quotes that tell a field from text like it in a value")
    for key, value in scan.sieve.skipped_values.items():
        yield {
            "code": "values_skipped",
            "message": f"Values of {key!r} such as {value[:80]!r} were left out. Only plain numbers"
            " compare with a number, and only ISO dates with a date.",
        }


def _on_times(search: Search, scan: Scan) -> Iterator[Note]:
    options = search.options
    if options.since or options.until:
        outcome = "since and until leave them out"
    elif options.order == "time":
        outcome = "they come last, in order of arrival"
    elif options.histogram:
        outcome = "the histogram leaves them out"
    else:
        return
    if lacking := _names(scan, (key for key, has in scan.sieve.has_times.items() if not has)):
        message = f"No timestamp was found in the matches in {_listed(lacking)}, so {outcome}."
        yield {"code": "no_times", "message": message}


def _on_dates(scan: Scan) -> Iterator[Note]:
    for order, name in _ORDER_NAMES.items():
        doubts = {
            key: settled.example
            for key, settled in scan.sieve.date_orders.items()
            if settled.order == order and not settled.is_certain
        }
        if doubts:
            yield {
                "code": "ambiguous_dates",
                "message": f"Dates such as {doubts[min(doubts)]} in {_listed(_names(scan, doubts))}"
                f" could be in another order, and nothing there settles it. They were read {name}.",
            }


def _names(scan: Scan, versions: Iterable[int]) -> list[str]:
    return sorted(scan.reader.addresses[key].document for key in versions)


def _listed(names: list[str], most: int = _MAX_NAMED) -> str:
    others = f" and {len(names) - most} others" if len(names) > most else ""
    return ", ".join(repr(name[:200]) for name in names[:most]) + others
