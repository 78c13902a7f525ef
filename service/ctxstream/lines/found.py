"""One matching entry, taken out of its batch to be shown."""

from typing import NamedTuple

from ctxstream.lines.blocks import has_source_lines
from ctxstream.lines.sieve import Matches
from ctxstream.model.passage import PassageId, StoredPassage


class EntryId(NamedTuple):
    passage: PassageId
    offset: int
    """See `Entries.offsets`."""


class Found(NamedTuple):
    stored: StoredPassage
    """The passage in which it starts."""
    offset: int
    last_passage: PassageId
    text: str
    line: int
    """Unless `has_source_lines`, it and `end_line` count from the start of the passage."""
    end_line: int
    has_source_lines: bool
    time_us: int
    score: float

    @property
    def id(self) -> EntryId:
        return EntryId(self.stored.id, self.offset)


def found_in(matches: Matches) -> list[Found]:
    entries, found = matches.entries, []
    text, passages, passage_starts = entries.text, entries.passages, entries.passage_starts.tolist()
    columns = entries.starts, entries.ends, entries.owners, entries.last_owners
    for start, end, owner, last_owner, time_us, score in zip(
        *(column.tolist() for column in (*columns, matches.times_us, matches.scores)), strict=True
    ):
        first, last = passages[owner], passages[last_owner]
        is_counted = has_source_lines(first.passage)
        line, end_line = (
            (stored.passage.line or 1 if is_counted else 1) + text.count(b"\n", begin, at)
            for stored, begin, at in (
                (first, passage_starts[owner], start),
                (last, passage_starts[last_owner], end),
            )
        )
        offset, own = start - passage_starts[owner], text[start:end].decode()
        found.append(Found(first, offset, last.id, own, line, end_line, is_counted, time_us, score))
    return found
