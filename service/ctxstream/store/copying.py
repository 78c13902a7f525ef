"""Copying one store into another, as `ctxstream migrate` does, through the protocol alone.

Each commit's records count the passages copied so far, so an interrupted copy resumes from what the
target holds. Passage ids, generations and arrival times stay as they are.
"""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field, replace

from ctxstream.errors import Conflict
from ctxstream.model.document import Address, Document, Version
from ctxstream.model.passage import StoredPassage
from ctxstream.model.ranges import IdRanges
from ctxstream.model.replies import SessionTotals
from ctxstream.settings import MiB
from ctxstream.store.protocol import Addition, Change, Entry, Store
from ctxstream.text.analysis import analyze

_PAGE = 500
_BATCH_BYTES = 2 * MiB
_ENTRY_BYTES = 512
_UNFINISHED_US = 1
"""The `updated_us` of a version whose copy is under way."""


@dataclass(slots=True)
class Report:
    sessions: int = 0
    documents: int = 0
    passages: int = 0
    """In the source, staged versions included."""
    copied: int = 0
    """The passages that the target did not have yet."""
    problems: list[str] = field(default_factory=list)


async def copy_store(
    source: Store, target: Store, on_session: Callable[[SessionTotals], None]
) -> Report:
    """Copy what the target lacks, and then verify it. Nothing else in the target is changed."""
    report, after = Report(), ""
    while sessions := await source.list_sessions(after, _PAGE):
        for totals in sessions:
            after = totals["session"]
            await _copy_session(source, target, after, report)
            report.sessions += 1
            on_session(totals)
    report.problems += (await target.check())["problems"]
    return report


async def _copy_session(source: Store, target: Store, session: str, report: Report) -> None:
    batch, after = _Batch(target), ""
    while documents := await source.list_documents(session, after, _PAGE):
        after = documents[-1].address.document
        addresses = [document.address for document in documents]
        held = await target.documents(addresses)
        for document in documents:
            before = held.get(document.address)
            if before != document and _is_earlier_state(before, document):
                async for change in _changes(source, document, before):
                    entries = (entry for each in change.additions for entry in each.entries)
                    report.copied += sum(not entry.passage.is_unlisted for entry in entries)
                    await batch.add(change)
        await batch.commit()
        _verify(documents, await target.documents(addresses), report)
    if not after:  # the session has no documents left, but it still exists
        await target.commit([Change(Address(session, ""), None, None, [])])


def _verify(documents: list[Document], copies: dict[Address, Document], report: Report) -> None:
    for document in documents:
        report.documents += 1
        report.passages += sum(version.passages for version in document.versions)
        if copies.get(document.address) != document:
            report.problems.append(
                f"{'/'.join(document.address)} is different in the target, and was left alone."
                " To copy it, delete it there."
            )


def _is_earlier_state(held: Document | None, document: Document) -> bool:
    """Whether all that the target holds is an earlier state of the source's document."""
    return all(
        version.updated_us == _UNFINISHED_US
        or ((later := document.version(version.key)) and version.updated_us <= later.updated_us)
        for version in (held.versions if held else ())
    ) and all(  # after a removal, the passages that the target has are not the source's first
        version.node_changes == (now := document.version(version.key) or version).node_changes
        and (version.draft is None or version == now)
        for version in (held.versions if held else ())
    )


async def _changes(
    source: Store, document: Document, held: Document | None
) -> AsyncIterator[Change]:
    """The changes that turn `held`, the target's record, into the source's `document`."""
    address, before = document.address, held
    for version in document.versions:
        have = held.version(version.key) if held else None
        async for part, additions in _partial_copies(source, address.session, version, have):
            versions = [part] if version is document.current else [document.current, part]
            after = Document(address, *versions)
            yield Change(address, before, after, additions)
            before = after
    if before != document:  # only a stale copy of a staged version is left to drop
        yield Change(address, before, document, [])


async def _partial_copies(
    source: Store, session: str, version: Version, have: Version | None
) -> AsyncIterator[tuple[Version, list[Addition]]]:
    """Growing copies of a version, each with what it adds to the one before. The last is whole.

    `have` is the part that the target already holds.
    """
    if have == version:
        return
    count, ids = (have.passages, have.chunk_ids.copy()) if have else (0, IdRanges())
    # Unlike `count`, these include the unlisted passages.
    copied = to_skip = have.next_place if have and version.spec else count
    file = version.file and replace(version.file, checkpoint=None)
    part = replace(version, state="partial", reason="restart", updated_us=_UNFINISHED_US, file=file)
    part = replace(part, pieces=version.pieces and replace(version.pieces, draft=None))

    async def digests_of(chunk_ids: set[int]) -> dict[int, int]:
        new = sorted(each for each in chunk_ids if each in version.chunk_ids and each not in ids)
        for each in new:
            ids.add(each)
        return await source.digests(session, version.key, new) if new else {}

    async for page in source.export(session, version.key):
        passages, to_skip = page[to_skip:], max(to_skip - len(page), 0)
        if additions := _additions(version.key, passages):
            chunk_ids = set() if version.spec else {stored.id.place for stored in passages}
            digests = await digests_of(chunk_ids)
            for addition in additions:
                places = {entry.place for entry in addition.entries} & digests.keys()
                addition.digests = {place: digests.pop(place) for place in places}
            count += sum(not stored.passage.is_unlisted for stored in passages)
            copied += len(passages)
            part = replace(part, passages=count, next_place=copied, chunk_ids=ids.copy())
            yield part, additions
    first_id = 0
    while version.is_spooling and (
        pieces := await source.pieces(session, version.key, first_id, _BATCH_BYTES)
    ):
        first_id, digests = pieces[-1].id + 1, await digests_of({piece.id for piece in pieces})
        new = [piece for piece in pieces if piece.id in digests]
        part = replace(part, passages=count, next_place=copied, chunk_ids=ids.copy())
        yield part, [Addition(version.key, [], 0, digests, new)]
    blank = {  # the chunks that gave no passage
        n for low, high in version.chunk_ids.ranges for n in range(low, high + 1) if n not in ids
    }
    yield version, [Addition(version.key, [], 0, await digests_of(blank))] if blank else []


def _additions(version: int, passages: list[StoredPassage]) -> list[Addition]:
    """An addition for each run of passages with consecutive arrival times."""
    runs: list[Addition] = []
    for stored, terms in zip(passages, analyze(s.passage for s in passages), strict=True):
        if not runs or stored.arrived_us != runs[-1].arrived_us + len(runs[-1].entries):
            runs.append(Addition(version, [], stored.arrived_us))
        runs[-1].entries.append(Entry(stored.passage, terms, *stored.id[1:]))
    return runs


class _Batch:
    """Folds many small changes into one commit."""

    def __init__(self, target: Store) -> None:
        self._target = target
        self._changes: dict[Address, Change] = {}
        self._size_bytes = 0

    async def add(self, change: Change) -> None:
        if (first := self._changes.setdefault(change.address, change)) is not change:
            first.after = change.after
            first.additions += change.additions
        entries = (entry for addition in change.additions for entry in addition.entries)
        self._size_bytes += sum(len(entry.passage.content) + _ENTRY_BYTES for entry in entries)
        self._size_bytes += sum(len(p.data) for each in change.additions for p in each.pieces)
        if self._size_bytes >= _BATCH_BYTES:
            await self.commit()

    async def commit(self) -> None:
        expected, self._changes, self._size_bytes = self._changes, {}, 0
        found = await self._target.documents(expected)
        changes = [
            replace(change, before=found.get(change.address)) for change in expected.values()
        ]
        is_changed = any(change.before != expected[change.address].before for change in changes)
        if is_changed or await self._target.commit(changes):
            raise Conflict(
                "contended",
                "Something else is writing to the same documents in the target. Stop it, and run"
                " this again.",
            )
