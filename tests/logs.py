"""Logs for the tests of searching by line, and a reference that takes one line at a time."""

from datetime import UTC, datetime, timedelta

from ctxstream.text.analysis import terms_of
from ctxstream.text.query_parsing import parse_query

START = datetime(2024, 3, 5, 10, tzinfo=UTC)


def stamp(seconds):
    return (START + timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def log(messages, first=0, step=1):
    """A line for each message, a second apart."""
    return "".join(f"{stamp(first + n * step)} {text}\n" for n, text in enumerate(messages))


def java_trace(frames, deepest="open"):
    lines = [f"\tat com.shop.Layer{n}.call(Layer{n}.java:{n})" for n in range(frames)]
    cause = ["Caused by: java.io.IOException: closed", f"\tat com.shop.Disk.{deepest}(Disk.java:1)"]
    return "\n".join(["java.lang.IllegalStateException: no stock", *lines, *cause])


def spans(hits):
    return [(hit["location"]["line"], hit["location"]["end_line"]) for hit in hits]


def line_numbers(hits):
    return [hit["location"]["line"] for hit in hits]


class Reference:
    def __init__(self, entries):
        self._terms = [terms_of(entry)[0] + b" " for entry in entries]

    def matching(self, q):
        """The numbers, from 1, of the entries that match."""
        query = parse_query(q, title_weight=0)

        def has_any(terms, features):
            return any(
                b" " + b" ".join(each.terms) + b" " * (not each.is_prefix) in terms
                for each in features
            )

        return [
            number
            for number, terms in enumerate(self._terms, 1)
            if all(has_any(terms, group) for group in (query.scored, *query.required))
            and not has_any(terms, query.excluded)
        ]
