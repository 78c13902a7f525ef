"""The search tool, and how a ranking is made to fit its budget."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from ctxstream.errors import BadRequest, NotFound
from ctxstream.model.modes import mode_named
from ctxstream.model.replies import Hit, Ranking, Receipt
from ctxstream.tools import wording
from ctxstream.tools.arguments import SearchArguments
from ctxstream.tools.backend import Backend
from ctxstream.tools.budget import data_budget, data_chars, fits, most_that_fit
from ctxstream.tools.results import Answer

Search = Callable[..., Awaitable[Ranking]]
"""The same search again, with some options changed."""

_MIN_HIT_CHARS = 120
_MIN_SNIPPET_CHARS = 40
_BULKY_META_CHARS = 500


async def search(backend: Backend, arguments: SearchArguments) -> Answer:
    sessions = _sessions(arguments)
    again = partial(backend.search, session=sessions, **_options(arguments))
    most_hits = data_budget(arguments.max_chars) // _MIN_HIT_CHARS
    first = await (again(k=most_hits) if arguments.k > most_hits else again())
    await _require_documents(backend, arguments, first)
    is_one = len(sessions) == 1 and not _spans_all_sessions(arguments)
    page = Page(arguments.max_chars, sessions[0] if is_one else None)
    return await page.fit(first, again)


async def whole_ranking(backend: Backend, arguments: SearchArguments) -> Ranking:
    """For a program, which has no context to spare: only a `max_chars` that it gave counts."""
    cap = arguments.model_dump(include={"max_chars"}, exclude_unset=True)
    ranking = await backend.search(session=_sessions(arguments), **_options(arguments), **cap)
    await _require_documents(backend, arguments, ranking)
    return ranking


@dataclass(frozen=True, slots=True)
class Page:
    max_chars: int
    session: str | None
    receipt: Receipt | None = None
    """Of the upload that the ranking came with."""

    async def fit(self, ranking: Ranking, again: Search) -> Answer:
        """Asks for less and cuts nothing itself, so that cursor, reference and sources hold."""
        hits_found = len(ranking["hits"])
        while len(hits := ranking["hits"]) > 1 and not self._fits(ranking, hits_found):
            answer_of = partial(self._first_hits, ranking)
            ranking = await again(k=most_that_fit(len(hits) - 1, answer_of, self.max_chars) or 1)
        room, is_shortened = self.max_chars, False
        while room > _MIN_SNIPPET_CHARS and not self._fits(ranking, hits_found, is_shortened):
            room, is_shortened = room // 2, True
            ranking = await again(k=1, max_chars=room)
        body, notes, data = self._parts(ranking, hits_found, is_shortened)
        return Answer(wording.within(self.max_chars, body, notes), data)

    def _first_hits(self, ranking: Ranking, count: int) -> Answer:
        hits = ranking["hits"]
        sources = ranking["sources"][:count]
        part: Ranking = {**ranking, "hits": hits[:count], "sources": sources, "next_cursor": "…"}
        return self._answer(part, len(hits))

    def _fits(self, ranking: Ranking, hits_found: int, is_shortened: bool = False) -> bool:
        return fits(self._answer(ranking, hits_found, is_shortened), self.max_chars)

    def _answer(self, ranking: Ranking, hits_found: int, is_shortened: bool = False) -> Answer:
        body, notes, data = self._parts(ranking, hits_found, is_shortened)
        return Answer("\n".join([body, *notes]), data)

    def _parts(
        self, ranking: Ranking, hits_found: int, is_shortened: bool
    ) -> tuple[str, list[str], Ranking | Receipt]:
        body = wording.ranking_text(ranking, self.session)
        notes = wording.ranking_notes(ranking, self.session, len(ranking["hits"]) < hits_found)
        if is_shortened:
            notes = wording.shortened_notes(ranking)
        if not fits(Answer("", ranking), self.max_chars):
            hits = [_without_bulk(hit) for hit in ranking["hits"]]
            if hits != ranking["hits"]:
                ranking = {**ranking, "hits": hits}
                notes.append("Large meta was left out; read gives it.")
        if self.receipt is None:
            return body, notes, ranking
        body = f"{wording.receipt_text(self.receipt)}\n{body}"
        return body, notes, {**self.receipt, "ranking": ranking}


def _without_bulk(hit: Hit) -> Hit:
    return {**hit, "meta": {}} if data_chars(hit["meta"]) > _BULKY_META_CHARS else hit


def _sessions(arguments: SearchArguments) -> Sequence[str]:
    if arguments.sessions and "session" in arguments.model_fields_set:
        raise BadRequest("bad_parameter", "Give session or sessions, not both.")
    return arguments.sessions or [arguments.session]


def _spans_all_sessions(arguments: SearchArguments) -> bool:
    return arguments.all_sessions or mode_named(arguments.mode).requires_auth


def _options(arguments: SearchArguments) -> dict[str, Any]:
    """Only those that were given, so that a mode can set the others."""
    return arguments.model_dump(exclude={"session", "sessions", "max_chars"}, exclude_unset=True)


async def _require_documents(
    backend: Backend, arguments: SearchArguments, ranking: Ranking
) -> None:
    """A mistyped name must not pass for a document in which nothing matches."""
    if _spans_all_sessions(arguments):
        return
    seen = {hit["document"] for hit in ranking["hits"]}
    for document in dict.fromkeys(arguments.document):
        if document not in seen:
            await _require_document(backend, document, _sessions(arguments))


async def _require_document(backend: Backend, document: str, sessions: Sequence[str]) -> None:
    for session in sessions[1:]:
        with suppress(NotFound):
            await backend.get_document(document, session=session)
            return
    await backend.get_document(document, session=sessions[0])
