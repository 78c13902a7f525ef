"""Which lines of a watch by line, newest first, are yet to be printed. No I/O."""

from collections import OrderedDict
from collections.abc import Sequence

from ctxstream.cli.display import lines
from ctxstream.model.replies import Hit
from ctxstream.tools.rows import Row, groups_of, has_context, has_lines, rows_of, source_of

_REMEMBERED_ROWS = 100_000


class Tail:
    """Gives each line once, though its entry grows or is sent again after a reconnection."""

    def __init__(self) -> None:
        self._seen: OrderedDict[tuple[object, ...], bool] = OrderedDict()
        """For each of the latest rows, whether it was only context."""
        self._last: Row | None = None

    def has_seen(self, hit: Hit) -> bool:
        return self._seen.get(_key(_own_rows(hit)[0])) is False

    def advance(self, hits: Sequence[Hit], count: int) -> str:
        """The text to print, oldest first, for the first `count` hits. The rest are passed over."""
        is_start = not self._seen
        # The latest hit that was printed may have gained lines of its own, or of context.
        latest = [hit for hit in hits[count : count + 1] if has_lines(hit)]
        text = self._new_text([*filter(self.has_seen, latest), *reversed(hits[:count])])
        for hit in hits[count:] if is_start else ():
            self._remember(_own_rows(hit))
        return text

    def _new_text(self, hits: Sequence[Hit]) -> str:
        texts, are_apart = [], has_context(hits)
        for group in groups_of(hits):
            if rows := list(filter(self._is_new, group)):
                is_apart = are_apart and self._last is not None and not self._follows(rows[0])
                texts.append(lines.group_text(rows, is_apart=is_apart))
                self._last = rows[-1]
                self._remember(rows)
        return "\n".join(texts)

    def _is_new(self, row: Row) -> bool:
        """A row with no number is taken for new, since two entries may have the same text."""
        was_context = self._seen.get(_key(row))
        return row.number is None or was_context is None or (was_context and not row.is_context)

    def _follows(self, row: Row) -> bool:
        last = self._last
        if not (last and last.number and row.number):
            return False
        return source_of(last.hit) == source_of(row.hit) and row.number <= last.number + 1

    def _remember(self, rows: Sequence[Row]) -> None:
        for row in rows:
            if row.number or not row.is_context:
                self._seen[_key(row)] = row.is_context
        while len(self._seen) > _REMEMBERED_ROWS:
            self._seen.popitem(last=False)


def _own_rows(hit: Hit) -> list[Row]:
    return [row for row in rows_of(hit) if not row.is_context]


def _key(row: Row) -> tuple[object, ...]:
    """Chunks may give the same line numbers again, as each edit of one file does."""
    hit = row.hit
    if row.number is None:
        return hit["passage_id"], hit["snippet"]
    return *source_of(hit), row.number, None if hit["chunk_id"] is None else row.text
