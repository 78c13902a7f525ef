"""Remarks on a ranking's `did_you_mean`."""

from ctxstream.cli.display.terminal import tell
from ctxstream.model.replies import Ranking


class Suggestions:
    """For the rankings of one query. Of a watch's many, only those with news get a remark."""

    def __init__(self, corrects_typos: bool) -> None:
        self._corrects_typos = corrects_typos
        self._offered: set[str] = set()
        self._searched: str | None = None

    def tell(self, ranking: Ranking) -> None:
        suggestion = ranking.get("did_you_mean")  # an older server sends none
        if self._corrects_typos:
            if suggestion != self._searched:
                tell(f"Showing results for '{suggestion or ranking['query']}'.")
            self._searched = suggestion
        elif suggestion and suggestion not in self._offered:
            tell(f"Did you mean '{suggestion}'? Add --typos to search for that.")
            self._offered.add(suggestion)
