"""Many operations, folded into one change for each document."""

from dataclasses import dataclass, field

from ctxstream.clock import now_us
from ctxstream.engine.documents.operations import AddChunks, Operation, Situation, Step
from ctxstream.errors import TooLarge
from ctxstream.model.document import Address, Document
from ctxstream.settings import Limits
from ctxstream.store.protocol import Addition, Change, Store


class ArrivalClock:
    """Gives each passage a microsecond of its own, never an earlier one than the last."""

    def __init__(self) -> None:
        self._next_us = 0

    def take(self, count: int) -> int:
        first_us = max(now_us(), self._next_us)
        self._next_us = first_us + count
        return first_us


@dataclass
class Batch:
    store: Store
    limits: Limits
    clock: ArrivalClock
    found: dict[Address, Document]
    """The documents as they were committed before."""
    _changes: dict[Address, Change] = field(default_factory=dict)
    _session_bytes: dict[str, int] = field(default_factory=dict)

    async def apply(self, address: Address, operation: Operation) -> Step:
        """An operation that raises leaves the batch as it was."""
        before = self.found.get(address)
        change = self._changes.setdefault(address, Change(address, before, before, []))
        digests = await self._digests(change, operation) if isinstance(operation, AddChunks) else {}
        step = operation.apply(Situation(address, change.after, now_us(), self.limits, digests))
        if self.limits.max_session_bytes:
            await self._charge(address.session, _bytes_of(step.document) - _bytes_of(change.after))

        change.after = step.document
        if step.version and (step.entries or step.digests):
            arrived_us = self.clock.take(len(step.entries))
            change.additions.append(
                Addition(step.version.key, step.entries, arrived_us, step.digests)
            )
        return step

    def changes(self) -> list[Change]:
        changes = [change for change in self._changes.values() if change.after is not change.before]
        for change in changes:
            after = change.after
            change.additions = [a for a in change.additions if after and after.version(a.version)]
        return changes

    async def _digests(self, change: Change, operation: AddChunks) -> dict[int, int]:
        version, ids = operation.repeats(change.address, change.after)
        if not ids:
            return {}
        digests = await self.store.digests(change.address.session, version, ids)
        for addition in change.additions:
            if addition.version == version:
                digests |= addition.digests
        return digests

    async def _charge(self, session: str, added_bytes: int) -> None:
        if session not in self._session_bytes:
            totals = await self.store.session(session)
            self._session_bytes[session] = totals["bytes"] if totals else 0
        if added_bytes > max(self.limits.max_session_bytes - self._session_bytes[session], 0):
            raise TooLarge(
                "session_too_large",
                f"A session may hold {self.limits.max_session_bytes} bytes. Delete documents from"
                f" {session}, or use another session.",
            )
        self._session_bytes[session] += added_bytes


def _bytes_of(document: Document | None) -> int:
    return sum(version.bytes for version in document.versions) if document else 0
