"""What is learned of a whole document from a few of its passages."""

import re

import numpy as np

from ctxstream.clock import now_us
from ctxstream.engine.search.lines.walk import PassageReader
from ctxstream.formats.registry import FORMATS
from ctxstream.lines.blocks import entries_of
from ctxstream.lines.entries import Entries
from ctxstream.lines.times.date_order import Settled, settle
from ctxstream.lines.times.reading import NO_TIME
from ctxstream.lines.timing import times_of, timestamps_in
from ctxstream.lru import Lru
from ctxstream.model.document import Document
from ctxstream.model.passage import PassageId, StoredPassage
from ctxstream.ranking.filters import DocumentState, covers
from ctxstream.ranking.plan import Plan
from ctxstream.settings import MiB
from ctxstream.store.protocol import Store

_SAMPLED_PLACES = 32
_FIRST_LISTING, _LATER_LISTINGS = 8, 1000
_MAX_SAMPLED_DOCUMENTS = 200
_LOG_NAME = re.compile(r"(?i)\.log(?:[.-](?:[\d_-]+|old|gz|zst|xz|bz2))*\Z")


class Samples:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._date_orders: Lru[tuple[int, int], Settled] = Lru(MiB)
        self._are_logs: Lru[int, bool] = Lru(MiB)

    async def date_order(self, reader: PassageReader, near: StoredPassage) -> Settled:
        """Of the document that has this passage. It is the same for every query."""
        version = near.id.version
        count = reader.passage_counts[version]
        if (settled := self._date_orders.get((version, count))) is None:
            places = np.linspace(0, count - 1, _SAMPLED_PLACES).astype(int).tolist()
            origin, start = reader.origins[version], PassageId(version, 0)
            ids = (origin.beside(start, n) if origin.format else (version, n, 0) for n in places)
            sample = [*(await reader.read(map(PassageId._make, ids))).values()]
            texts = [text for stored in sample for text in _timestamps(stored, reader)]
            settled = settle(Entries.of(texts), max(s.arrived_us for s in (near, *sample)))
            self._date_orders.put((version, count), settled, 400)
        if settled.order is None:  # the sample has missed such dates
            return settle(Entries.of(_timestamps(near, reader)), near.arrived_us)
        return settled

    async def are_all_line_by_line(self, plan: Plan) -> bool:
        """Whether every document that the plan covers is a log, JSON lines or a table."""
        sampled = 0
        for session in plan.sessions:
            after, limit = "", _FIRST_LISTING
            while documents := await self._store.list_documents(session, after, limit):
                covered = [each for each in documents if _is_covered(each, plan)]
                if not all(_may_be_line_by_line(each.current.format) for each in covered):
                    return False
                for each in filter(_is_text_not_named_as_a_log, covered):
                    sampled += 1
                    if sampled <= _MAX_SAMPLED_DOCUMENTS and not await self._is_log(each):
                        return False
                if len(documents) < limit:
                    break
                after, limit = documents[-1].address.document, _LATER_LISTINGS
        return True

    async def _is_log(self, document: Document) -> bool:
        """Whether half of its first entries have a time. An empty one may yet become a log."""
        key = document.current.key
        if (is_log := self._are_logs.get(key)) is None:
            reader = PassageReader(self._store, {key: document.address})
            starts = await reader.current([PassageId(key, 0)])
            if not (first := await reader.read(reader.beside(starts, range(2)))):
                return True
            entries = entries_of([[each] for each in first.values()], "text", reader.origins)
            times = times_of(entries, (), np.full(len(entries), now_us()))
            is_log = bool(2 * np.count_nonzero(times.us != NO_TIME) >= len(entries))
            if document.current.passages > 2:
                self._are_logs.put(key, is_log, 200)
        return is_log


def _timestamps(stored: StoredPassage, reader: PassageReader) -> list[str]:
    syntax = reader.origins[stored.id.version].syntax_of(stored.passage)
    entries = entries_of([[stored]], syntax, reader.origins)
    return timestamps_in(entries, [stored.passage.meta])


def _is_covered(document: Document, plan: Plan) -> bool:
    is_complete = document.current.state == "complete"
    return covers(plan.filters, DocumentState(document.address.document, is_complete))


def _is_text_not_named_as_a_log(document: Document) -> bool:
    return document.current.format == "text" and not _LOG_NAME.search(document.address.document)


def _may_be_line_by_line(format: str | None) -> bool:
    return format in ("text", "jsonl", "csv") or bool(format and FORMATS[format].places == "sheets")
