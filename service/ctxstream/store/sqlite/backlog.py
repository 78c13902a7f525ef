"""Which sessions the index is behind on, and which it should take next. No I/O, and no clock."""

from dataclasses import dataclass

_LONGEST_WAIT_S = 5.0
"""For how long a busy writer may put off a session in which a version has ended."""
_MANY_VERSIONS = 8
_MAX_CREDIT_BYTES = 2**20
"""How much of a step that paid more than was owed may count for later commits."""


@dataclass(slots=True)
class _Behind:
    passages: int = 0
    size_bytes: int = 0


class Backlog:
    """A writer that is idle indexes whatever is due. One that is busy does so in two cases.

    While the tails together are past `max_bytes`, or fill their memory, each commit must be paid
    for with as much indexing. And a session that is urgent gets up to half of the writer's time.
    """

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._sessions: dict[int, _Behind] = {}
        self._urgent_from_s: dict[int, float] = {}
        """In the order that they are to be taken."""
        self._total_bytes = self._owed_bytes = 0
        self._resting_until_s = 0.0

    def __bool__(self) -> bool:
        return bool(self._sessions)

    def add_stored(self, session_id: int, passages: int, size_bytes: int) -> None:
        """Passages that were stored earlier. No commit has to pay for these."""
        behind = self._sessions.setdefault(session_id, _Behind())
        behind.passages += passages
        behind.size_bytes += size_bytes
        self._total_bytes += size_bytes

    def add_committed(
        self, session_id: int, passages: int, size_bytes: int, is_memory_full: bool = False
    ) -> None:
        self.add_stored(session_id, passages, size_bytes)
        excess_bytes = max(min(size_bytes, self._total_bytes - self._max_bytes), 0)
        self._owed_bytes += size_bytes if is_memory_full else excess_bytes

    def version_ended(self, session_id: int, now_s: float, count: int = 1) -> None:
        """Many at once are part of one long upload of files, which is let run on."""
        if session_id in self._sessions:
            if count >= _MANY_VERSIONS and self._urgent_from_s.get(session_id):
                del self._urgent_from_s[session_id]
            self._urgent_from_s.setdefault(session_id, now_s + _LONGEST_WAIT_S)

    def slowed_a_search(self, session_id: int) -> None:
        if session_id in self._sessions:
            self._urgent_from_s.pop(session_id, None)
            self._urgent_from_s = {session_id: 0.0} | self._urgent_from_s

    def next_session(self, is_idle: bool, now_s: float) -> int | None:
        first = next(iter(self._urgent_from_s or self._sessions), None)
        if first is None or is_idle or self.is_in_debt:
            return first
        is_urgent = now_s >= max(self._urgent_from_s.get(first, now_s + 1), self._resting_until_s)
        return first if is_urgent else None

    @property
    def is_in_debt(self) -> bool:
        return self._owed_bytes > 0

    def note_step(self, session_id: int, passages_left: int, began_s: float, now_s: float) -> None:
        """After a step of the indexer, the session's tail has this many positions."""
        self._resting_until_s = now_s + (now_s - began_s)
        if behind := self._sessions.get(session_id):
            left_bytes = behind.size_bytes * passages_left // max(behind.passages, passages_left, 1)
            done_bytes = behind.size_bytes - left_bytes
            behind.passages, behind.size_bytes = passages_left, left_bytes
            self._total_bytes -= done_bytes
            if self.is_in_debt:
                self._owed_bytes = max(self._owed_bytes - done_bytes, -_MAX_CREDIT_BYTES)
            if not passages_left:
                self.discard(session_id)

    def note_failure(self, session_id: int, now_s: float) -> None:
        """A session that cannot be indexed must hold up neither commits nor other sessions."""
        self._owed_bytes, self._resting_until_s = 0, now_s + _LONGEST_WAIT_S
        self._urgent_from_s.pop(session_id, None)
        if session_id in self._sessions:
            self._sessions[session_id] = self._sessions.pop(session_id)

    def discard(self, session_id: int) -> None:
        self._total_bytes -= self._sessions.pop(session_id, _Behind()).size_bytes
        self._urgent_from_s.pop(session_id, None)
        if not self._sessions:
            self._owed_bytes = 0
