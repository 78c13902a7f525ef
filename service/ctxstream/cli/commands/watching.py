"""The events of `ctxstream watch`, and how each kind of ranking is shown."""

from contextlib import ExitStack, aclosing
from functools import partial
from itertools import takewhile
from typing import Any, cast

from ctxstream.cli.commands.querying import DEFAULT_K, LARGEST_K, for_older_server
from ctxstream.cli.display.progress import ProgressView, drawn
from ctxstream.cli.display.results import hits_text, show_histogram, tell_notes
from ctxstream.cli.display.suggestions import Suggestions
from ctxstream.cli.display.tail import Tail
from ctxstream.cli.display.terminal import show, show_json, tell
from ctxstream.client.client import Client
from ctxstream.errors import BadRequest
from ctxstream.model.replies import Hit, Note, Ranking
from ctxstream.request.modes import mode_named

_BURST_K = 200
"""A burst of new lines comes k to a ranking, and yet each ranking holds k."""


class Watch:
    def __init__(
        self, client: Client, session: str, searching: dict[str, Any], as_json: bool
    ) -> None:
        preset = mode_named(searching.get("mode"))
        in_effect = {**preset.defaults, **searching, **preset.fixed}
        self._k = in_effect.get("k", DEFAULT_K)
        self._is_newest_first = in_effect.get("order") == "newest"
        if self._is_newest_first and searching.get("by") in ("line", "auto") and not as_json:
            searching = searching | {"k": max(self._k, _BURST_K)}
        self._client, self._session, self._searching = client, session, searching
        self._as_json = as_json
        self._progress = ProgressView(f"Watching {session}: {searching.get('q', '')}")
        self._drawing = ExitStack()
        self._is_drawn: bool | None = None
        """None until a top-K is to be shown."""
        self._told: list[Note] = []
        self._suggestions = Suggestions(corrects_typos=bool(in_effect.get("typos")))
        self._top: set[object] = set()
        self._tail = Tail()
        self._has_begun = False
        self._has_reconnected = False

    async def run(self) -> None:
        with self._drawing:
            try:
                await self._follow()
            except BadRequest as refusal:
                self._searching = for_older_server(self._searching, refusal)
                await self._follow()

    async def _follow(self) -> None:
        watch = partial(self._client.watch, session=self._session, on_reconnect=self._reconnected)
        async with aclosing(watch(**self._searching)) as events:
            async for event in events:
                if self._as_json:
                    show_json(event)
                elif event["event"] == "error":
                    tell(event["error"]["message"])
                elif event["event"] == "ranking":
                    await self._show(cast(Ranking, event))

    def _reconnected(self) -> None:
        self._has_reconnected = True

    async def _show(self, ranking: Ranking) -> None:
        tell_notes([note for note in ranking.get("notes", ()) if note not in self._told])
        self._told = ranking.get("notes", [])
        self._suggestions.tell(ranking)
        if self._is_newest_first and ranking.get("by") == "line":
            await self._show_new_lines(ranking)
        else:
            self._show_top({**ranking, "hits": ranking["hits"][: self._k]})
        if not (self._has_begun or self._is_drawn):
            show_histogram(ranking)
        self._has_begun, self._has_reconnected = True, False

    def _show_top(self, ranking: Ranking) -> None:
        self._progress.ranking = ranking
        if self._is_drawn is None:
            view = drawn(self._progress, as_json=False, stays=True)
            self._is_drawn = self._drawing.enter_context(view)
        new = [hit for hit in ranking["hits"] if _identity(hit) not in self._top]
        self._top = set(map(_identity, ranking["hits"]))
        if new and not self._is_drawn:
            show(hits_text({**ranking, "hits": new}) + ("" if "by" in ranking else "\n"))

    async def _show_new_lines(self, ranking: Ranking) -> None:
        self._drawing.close()  # `auto` may have been by passage so far
        self._is_drawn = None
        hits = ranking["hits"]
        if not self._has_begun:
            count = self._k
        elif self._has_reconnected:
            hits = await self._back_to_a_seen_line(ranking)
            count = len(list(takewhile(lambda hit: not self._tail.has_seen(hit), hits)))
        else:
            count = ranking.get("new_hits", 0)
        if text := self._tail.advance(hits, count):
            show(text)

    async def _back_to_a_seen_line(self, ranking: Ranking) -> list[Hit]:
        """The newest hits. More than a ranking holds may have come while the server was away."""
        search = partial(self._client.search, session=self._session, **self._searching)
        hits, page, cursor = [], ranking, None
        while page["next_cursor"] and not any(map(self._tail.has_seen, page["hits"])):
            page = await search(k=LARGEST_K, cursor=cursor)
            hits += page["hits"]
            cursor = page["next_cursor"]
        return hits or ranking["hits"]


def _identity(hit: Hit) -> object:
    """A passage holds many entries, and its snippet changes with the rarity of words."""
    if "pattern_id" in hit:
        return hit["pattern_id"]
    if "time" in hit:
        return hit["passage_id"], hit.get("snippet_line") or hit["snippet"]
    return hit["passage_id"]
