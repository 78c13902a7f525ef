"""What the engine needs of a store.

A store keeps document records and the passages of their versions. It decides nothing about a
document: the engine reads a record, works out the next one, and commits it with the passages.
Only the passages of a document's `current` version are searched, counted or read.
"""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from ctxstream.errors import BadRequest, Unavailable
from ctxstream.model.chunk import Piece
from ctxstream.model.document import Address, Document
from ctxstream.model.passage import Passage, PassageId, StoredPassage
from ctxstream.model.replies import CheckReport, SessionTotals
from ctxstream.ranking.plan import Plan, Ranked
from ctxstream.store.candidates import Candidates, Wanted
from ctxstream.text.analysis import Terms
from ctxstream.text.query import Feature


@dataclass(slots=True)
class Entry:
    """A passage that is ready to be stored. `place` and `part` are those of its `PassageId`."""

    passage: Passage
    terms: Terms
    place: int
    part: int = 0


@dataclass(slots=True)
class Addition:
    """Passages and chunks that are added to the version with this key."""

    version: int
    entries: list[Entry]
    arrived_us: int
    """When the first entry arrived. Each one after it counts as a microsecond later."""
    digests: dict[int, int] = field(default_factory=dict)
    """For each new chunk id, a signed 64-bit digest of the chunk's data."""
    pieces: list[Piece] = field(default_factory=list)
    """For the version's spool, which the store empties once the version is no longer spooling."""


@dataclass(slots=True)
class Change:
    """What a commit does to one document. None stands for a document that does not exist."""

    address: Address
    before: Document | None
    after: Document | None
    additions: list[Addition]
    """In order of arrival. Each is to one of the versions in `after`."""
    removed_rows: list[int] = field(default_factory=list)
    """The `row` of each passage that leaves the current version."""

    @property
    def changes_nodes(self) -> bool:
        """Whether the current version is changed in place."""
        if self.before is None or self.after is None or self.swaps_version:
            return False
        return self.after.current.node_changes != self.before.current.node_changes

    @property
    def spent_spools(self) -> set[int]:
        """The keys of the versions whose pieces are no longer needed."""
        filled = {each.version for each in self.additions if each.pieces}
        return (_spooling(self.before) | filled) - _spooling(self.after)

    @property
    def dropped_versions(self) -> set[int]:
        return _keys(self.before) - _keys(self.after)

    @property
    def swaps_version(self) -> bool:
        """Whether the current version is replaced or deleted."""
        return self.before is not None and (
            self.after is None or self.after.current.key != self.before.current.key
        )


def _keys(document: Document | None) -> set[int]:
    return {version.key for version in document.versions} if document else set()


def _spooling(document: Document | None) -> set[int]:
    return {document.newest.key} if document and document.newest.is_spooling else set()


LinkField = Literal["link", "parent_link", "node_id"]


def too_slow() -> Unavailable:
    return Unavailable(
        "search_timeout",
        "The search ran past limits.search_timeout_s. Use fewer or rarer words, or fewer sessions.",
    )


def prefix_too_broad(feature: Feature, limit: int) -> BadRequest:
    return BadRequest(
        "prefix_too_broad",
        f"{feature.terms[0].decode()}* matches over {limit} words. Add a letter to it.",
    )


class Store(Protocol):
    """A method raises a `CtxstreamError` if it knows a failure's cause, such as a full disk."""

    # Writing. Only the writer calls these, one call at a time.

    async def commit(self, changes: Sequence[Change]) -> set[Address]:
        """Make the changes durable and searchable. A session's first change creates it.

        Returns the documents that were left alone because another process changed them since
        `before` was read. After an exception, committing the same work again is safe.
        """

    async def delete_session(self, session: str) -> bool:
        """Hide a session at once, and leave its rows to `tidy`. False if there is no such one."""

    async def tidy(self, is_idle: bool) -> bool:
        """Do one short step of background work, such as indexing. True if more is due.

        Work may also fall due with time, or be left by another process, so call it now and then.
        """

    # Documents and sessions.

    async def documents(self, addresses: Collection[Address]) -> dict[Address, Document]:
        """The latest record of each document that exists."""

    async def digests(self, session: str, version: int, ids: Collection[int]) -> dict[int, int]:
        """By chunk id, the digests of those of these chunks that the version has committed."""

    async def pieces(
        self, session: str, version: int, first_id: int, min_bytes: int
    ) -> list[Piece]:
        """Spooled pieces from `first_id` on, by id. It may stop once they have `min_bytes`."""

    async def spool_bytes(self) -> int:
        """The size of all versions that are spooling."""

    async def list_documents(self, session: str, after: str, limit: int) -> list[Document]:
        """The documents whose names sort after `after`, in order of name."""

    async def list_sessions(
        self, after: str, limit: int, patterns: Collection[str] = ("*",)
    ) -> list[SessionTotals]:
        """The next sessions by name that match a pattern, in which `*` and `?` are wildcards."""

    async def session(self, session: str) -> SessionTotals | None:
        """`bytes` counts staged versions too; `passages` and `complete` do not."""

    async def unindexed(self, session: str | None = None) -> int:
        """How many passages the index has yet to take in, in one session or in all."""

    async def open_documents(self, before_us: int) -> list[Document]:
        """Some documents whose newest version is open and was last updated before `before_us`."""

    async def idle_sessions(self, before_us: int) -> list[str]:
        """Some sessions that were last written to before `before_us`."""

    async def changed_elsewhere(self, sessions: Mapping[str, int]) -> dict[str, list[Document]]:
        """Sessions that other processes may have changed, with the documents that they changed.

        `sessions` gives the time, in microseconds, when the caller began to follow each session.
        The changes are those since the last call; if that call gave another time for the session,
        or none, they are those since the given time.
        """

    # Passages.

    async def rank(self, plan: Plan) -> Ranked:
        """The exact ranking of all committed passages. Hits may lack trees and annotations."""

    async def candidates(self, wanted: Wanted) -> Candidates:
        """List all committed passages that match. A store may leave every one uncounted."""

    async def term_frequencies(
        self, sessions: Sequence[str], terms: Collection[bytes]
    ) -> dict[bytes, int]:
        """For those of these terms that occur, how many contents and titles have each.

        It is made for thousands of terms, of which few occur. None of them may have a digit.
        """

    async def with_ids(self, session: str, ids: Collection[PassageId]) -> list[StoredPassage]:
        """Those that are there, in the order of their ids. They may lack trees and annotations."""

    async def around(
        self, session: str, passage: PassageId, before: int, after: int
    ) -> list[StoredPassage]:
        """A passage and its neighbours in the order of their ids; empty if it is not there."""

    async def onward(
        self, session: str, start: PassageId, limit: int, *, only_pointers: bool = False
    ) -> list[StoredPassage]:
        """The version's passages from this id on, in order. They may lack trees and annotations."""

    async def linked(
        self,
        session: str,
        version: int,
        by: LinkField,
        values: Collection[str],
        limit: int,
        *,
        from_place: int = 0,
        is_backward: bool = False,
        with_unlisted: bool = False,
    ) -> list[StoredPassage]:
        """The version's passages whose field `by` is one of `values`, in the order of their ids.

        `is_backward` goes down from `from_place`. Those that come `with_unlisted`
        may lack trees and annotations.
        """

    async def named(
        self, session: str, node_ids: Collection[str], limit: int
    ) -> list[StoredPassage]:
        """Passages with these node ids in any of the session's documents, unlisted ones too."""

    # Administration. Other calls go on meanwhile.

    def export(self, session: str, version: int) -> AsyncIterator[list[StoredPassage]]:
        """All passages of a version, staged or not and unlisted too, in order of arrival."""

    async def reindex(self, session: str | None = None, version: int | None = None) -> int:
        """Index stored passages again: one version's, or all. Returns how many."""

    async def check(self) -> CheckReport:
        """Compare the index and the document records with the stored passages."""

    def snapshot(self) -> AbstractAsyncContextManager[Path]:
        """A consistent copy of everything, as a file that lasts as long as the context."""

    async def ping(self) -> None:
        """Raise the cause if the store cannot be reached, searched or written to."""

    def log_bytes(self) -> int:
        """The size of the write-ahead log; 0 for a store that has none of its own."""

    async def close(self) -> None: ...
