"""The search tool."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from ctxstream.errors import BadRequest, NotFound
from ctxstream.model.replies import Ranking
from ctxstream.request.modes import mode_named
from ctxstream.tools.arguments import SearchArguments
from ctxstream.tools.backend import Backend
from ctxstream.tools.pages import Page
from ctxstream.tools.results import Answer

_MIN_HIT_CHARS = 120
_PATTERN_CHARS = 460
"""With no k, it asks for as many patterns as are likely to fit. Too many cost a second scan."""
_MOST_PATTERNS = 100
_DEFAULT_K: int = SearchArguments.model_fields["k"].default


async def search(backend: Backend, arguments: SearchArguments) -> Answer:
    sessions = _sessions(arguments)
    again = partial(backend.search, session=sessions, **_options(arguments))
    most_hits = max(arguments.max_chars // _MIN_HIT_CHARS, _DEFAULT_K)
    if arguments.by == "pattern" and "k" not in arguments.model_fields_set:
        first = await again(k=min(max(arguments.max_chars // _PATTERN_CHARS, 1), _MOST_PATTERNS))
    else:
        first = await (again(k=most_hits) if arguments.k > most_hits else again())
    await _require_documents(backend, arguments, first)
    is_one = len(sessions) == 1 and not spans_all_sessions(arguments)
    page = Page(arguments, sessions[0] if is_one else None)
    return await page.fit(first, again)


async def whole_ranking(backend: Backend, arguments: SearchArguments) -> Ranking:
    """The plain ranking, for the gateway. A program reads it, so `max_chars` has no default."""
    cap = arguments.model_dump(include={"max_chars"}, exclude_unset=True)
    ranking = await backend.search(session=_sessions(arguments), **_options(arguments), **cap)
    await _require_documents(backend, arguments, ranking)
    return ranking


def _sessions(arguments: SearchArguments) -> Sequence[str]:
    if arguments.sessions and "session" in arguments.model_fields_set:
        raise BadRequest("bad_parameter", "Give session or sessions, not both.")
    return arguments.sessions or [arguments.session]


def spans_all_sessions(arguments: SearchArguments) -> bool:
    return arguments.all_sessions or mode_named(arguments.mode).requires_auth


def _options(arguments: SearchArguments) -> dict[str, Any]:
    """Only those that were given, so that a mode can set the others."""
    return arguments.model_dump(exclude={"session", "sessions", "max_chars"}, exclude_unset=True)


async def _require_documents(
    backend: Backend, arguments: SearchArguments, ranking: Ranking
) -> None:
    """A mistyped name must not pass for a document in which nothing matches.

    A glob that matches none gets a note from the engine.
    """
    if spans_all_sessions(arguments):
        return
    seen = {hit["document"] for hit in ranking["hits"]}
    for document in dict.fromkeys(arguments.document):
        if document not in seen and "*" not in document:
            await _require_document(backend, document, _sessions(arguments))


async def _require_document(backend: Backend, document: str, sessions: Sequence[str]) -> None:
    for session in sessions[1:]:
        with suppress(NotFound):
            await backend.get_document(document, session=session)
            return
    await backend.get_document(document, session=sessions[0])
