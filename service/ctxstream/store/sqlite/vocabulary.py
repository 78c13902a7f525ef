"""Which of many terms a session may have, without a look in FTS5 for each.

A correction asks for some 500 terms, of which a few exist. So the first one in a session starts a
Bloom filter of the session's terms, in memory. It gets the tail's terms at once, and FTS5's a step
at a time, in their order. Terms beyond the last step are looked up in FTS5 meanwhile. A filter only
rules terms out: postings decide the rest.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from threading import Lock

from ctxstream.lru import Lru
from ctxstream.settings import MiB
from ctxstream.store.sqlite.columns import term_prefix
from ctxstream.store.sqlite.database import Db, scalar
from ctxstream.store.sqlite.deadline import Deadline
from ctxstream.store.sqlite.tails import Tails
from ctxstream.store.sqlite.term_lookup import terms_in_index
from ctxstream.store.sqlite.views import View
from ctxstream.text.scanning import TermFilter

_MIN_FILTER_BYTES, _MAX_FILTER_BYTES = 4096, 2 * MiB
_FILTER_BYTES_A_WORD = 2
_ENTRY_BYTES = 1000
_MAX_GROWTH = 4
"""A session that has outgrown its filter by this factor gets a new one."""
_TERMS_A_STEP = 50_000
_SCANNED_AT_ONCE_WORDS = 20_000
"""A session with no more words is scanned by its first correction, as that is quicker."""
_CATCH_UP_PASSAGES = 256
"""Up to this many that FTS5 took in since the last correction are analysed again."""

_LIST_TERMS = "CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary USING fts5vocab(main, terms, row)"
_SCAN = """SELECT cast(group_concat(term, ' ') AS BLOB), count(*) FROM (
                SELECT substr(term, length(?1) + 1) AS term FROM temp.vocabulary AS each
                WHERE each.term >= ?1 || ?2 AND each.term < ?1 || char(0x10ffff)
                ORDER BY each.term LIMIT ?3)"""


@dataclass(slots=True, eq=False)
class Vocabulary:
    """A session's filter. It may have the terms of passages that are staged or gone."""

    terms: TermFilter
    end: int
    """It has the terms of the passages before this position, but for those in `unscanned`."""
    unscanned: dict[str, bytes]
    """For each of the session's prefixes in FTS5, the first term that no step has reached."""
    lock: Lock = field(default_factory=Lock)


class Vocabularies:
    """The filters that are in memory. Its methods run on several threads."""

    def __init__(self, tails: Tails, max_bytes: int) -> None:
        self.unfinished: dict[int, int] = {}
        """By session id, the serial of a view whose filter `scan_some` should go on with."""
        self._tails = tails
        self._cache: Lru[int, Vocabulary] = Lru(max_bytes)
        self._max_bytes = max_bytes

    def possible(
        self, db: Db, views: Iterable[View], terms: list[bytes], deadline: Deadline
    ) -> Iterator[tuple[View, set[bytes]]]:
        """For each session, all of these terms that it has, and perhaps a few more."""
        free_bytes = self._max_bytes
        for view in views:
            deadline.check()
            # Filters past the cache's size are not kept, or each would push out one of the others.
            free_bytes -= _ENTRY_BYTES + self._size_for(view)
            vocabulary = self._of(db, view, free_bytes >= 0, deadline)
            if vocabulary.unscanned and free_bytes >= 0:
                self.unfinished[view.session_id] = view.serial
            yield view, _possible_in(db, vocabulary, terms)

    def scan_some(self, db: Db, serial: int) -> bool:
        """Take one step for a filter. True if more are due."""
        vocabulary = self._cache.get(serial)
        if vocabulary:
            _scan_some(db, vocabulary)
        return bool(vocabulary and vocabulary.unscanned)

    def _size_for(self, view: View) -> int:
        wanted_bytes = (view.length + view.title_length) * _FILTER_BYTES_A_WORD
        return max(min(wanted_bytes, _MAX_FILTER_BYTES, self._max_bytes // 2), _MIN_FILTER_BYTES)

    def _of(self, db: Db, view: View, is_kept: bool, deadline: Deadline) -> Vocabulary:
        words, size_bytes = view.length + view.title_length, self._size_for(view)
        vocabulary = self._cache.get(view.serial)
        is_new = (
            vocabulary is None
            or vocabulary.end < view.mark - _CATCH_UP_PASSAGES
            or vocabulary.terms.size_bytes * _MAX_GROWTH < size_bytes
        )
        if vocabulary is None or is_new:
            vocabulary = Vocabulary(TermFilter(size_bytes), view.mark, _all_of_index(db, view))
            while vocabulary.unscanned and words <= _SCANNED_AT_ONCE_WORDS:
                _scan_some(db, vocabulary)
            if is_kept:
                self._cache.put(view.serial, vocabulary, _ENTRY_BYTES + size_bytes)
        span = vocabulary.end, view.next_position
        if vocabulary.end < view.next_position:
            for stretches in self._tails.read(db, view.session_id, view.epoch, *span, deadline):
                segments = [s for each in stretches for s in (each.terms.content, each.terms.title)]
                with vocabulary.lock:
                    vocabulary.terms.add_segments(segments)
                    reached = min(stretches[-1].end, view.next_position)
                    vocabulary.end = max(vocabulary.end, reached)
        return vocabulary


def _possible_in(db: Db, vocabulary: Vocabulary, terms: list[bytes]) -> set[bytes]:
    unscanned = dict(vocabulary.unscanned)  # before the filter is read: a step may end between
    found = set(vocabulary.terms.possible(terms))
    for prefix, first in unscanned.items():
        beyond = [term.decode() for term in terms if term >= first]
        found.update(map(str.encode, terms_in_index(db, prefix, beyond)))
    return found


def _all_of_index(db: Db, view: View) -> dict[str, bytes]:
    """Each prefix that FTS5 has terms with. Terms before `a` start with a digit or a sign."""
    sql = (
        "SELECT 1 FROM occurrences WHERE term >= ?1 || 'a' AND term < ?1 || char(0x10ffff) LIMIT 1"
    )
    prefixes = (term_prefix(view.session_id, each).decode() for each in ("content", "title"))
    return {prefix: b"a" for prefix in prefixes if view.mark and scalar(db, sql, prefix)}


def _scan_some(db: Db, vocabulary: Vocabulary) -> None:
    for prefix, first in list(vocabulary.unscanned.items())[:1]:
        db.execute(_LIST_TERMS)
        [(terms, count)] = db.execute(_SCAN, (prefix, first.decode(), _TERMS_A_STEP)).fetchall()
        with vocabulary.lock:
            vocabulary.terms.add_text(terms or b"")
            if count < _TERMS_A_STEP:
                vocabulary.unscanned.pop(prefix, None)
            else:
                vocabulary.unscanned[prefix] = terms.rpartition(b" ")[2]
