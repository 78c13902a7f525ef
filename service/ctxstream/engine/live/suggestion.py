"""Keeps a followed query's `did_you_mean` current."""

from ctxstream.engine.search.corrections import Suggestion
from ctxstream.engine.search.planning import Search
from ctxstream.engine.search.searches import Searches
from ctxstream.ranking.bm25 import Statistics
from ctxstream.ranking.rolling import Arrivals
from ctxstream.settings import MiB
from ctxstream.text.scanning import TermFilter

_MAX_UNSEEN_PASSAGES = 256
"""Past this, asking the store costs less than looking in them, and holds no memory."""
_FILTER_BYTES_A_SEGMENT_BYTE, _MAX_FILTER_BYTES = 4, MiB


class FollowedSuggestion:
    """A rolling ranking asks the store nothing, so nor does this unless a new passage matters."""

    def __init__(self, searches: Searches) -> None:
        self._searches = searches
        self._last = Suggestion(None)
        self._unseen: list[Arrivals] | None = None
        """The commits since the last round began. None if the store must be asked again."""
        self._is_due = True

    @property
    def current(self) -> Suggestion:
        return self._last

    def add(self, arrivals: Arrivals) -> None:
        if self._unseen is not None:
            self._unseen.append(arrivals)
            if sum(map(len, self._unseen)) > _MAX_UNSEEN_PASSAGES:
                self.reset()

    def reset(self) -> None:
        self._unseen = None

    def begin_round(self) -> None:
        """Call it before ranking: the statistics may lack what arrives from now on."""
        commits, self._unseen = self._unseen, []
        self._is_due = self._is_due or commits is None or self._may_change_with(commits)

    async def update(self, typed: Search, statistics: Statistics | None) -> None:
        """The arguments are those of `Searches.suggestion`."""
        if self._is_due or not typed.can_roll:
            self._last = await self._searches.suggestion(typed, statistics)
            self._is_due = False
            if not self._last.deciding_terms:  # no word is unknown, or the session is empty
                self.reset()

    def _may_change_with(self, commits: list[Arrivals]) -> bool:
        parts = [commit.searchable for commit in commits]
        size_bytes = sum(part.size_bytes for part in parts) * _FILTER_BYTES_A_SEGMENT_BYTE
        arrived = TermFilter(min(size_bytes + 1, _MAX_FILTER_BYTES))
        arrived.add_segments([each for part in parts for each in (part.content, part.title)])
        return bool(arrived.possible(self._last.deciding_terms.split(b" ")))
